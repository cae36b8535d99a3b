"""What fine-tuning makes of a model before its first step, and what it promises of the end."""

import re
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import TINY, assert_same_arrays, exported_whole, plan_of, play, random_checkpoint, write
from tests.training.scripted import latest, stop_at, train
from word_rnn.predictors.contexts import read_context
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select
from word_rnn.sampling import writing_models
from word_rnn.sampling.request import make_request
from word_rnn.sampling.settings import SampleSettings
from word_rnn.sampling.writer import Writer
from word_rnn.sampling.writing_models import WritingModels
from word_rnn.store.loading import load_checkpoint

STORY = """"I don't know," said Anna--and left. The boys' dog barked at Ben.
She said, "He can't say 'yes' to it."
"""
CURLY = "“I don’t know,” said Anna—and left.\nShe said, “He is glad.”\n"
LINES = "Anna said he is glad\n"
BRITISH = "‘I don’t know,’ said Anna – and left.\nShe said, ‘He is glad.’\n"


@pytest.fixture
def old():
    train(write(Path("old.txt"), STORY * 30), save_dir="old", max_steps=1, mix="all")
    return load_checkpoint(Path("old"))[0].model


def start_on(text, **given):
    """The plan, and each word's first vector."""
    plan = plan_of(data_dir=str(write(Path("new.txt"), text)), init_from="old", **given)
    return plan, dict(zip(plan.blank.vocabulary.words, plan.starting_weights()["embedding"], strict=True))


def vector(model, word):
    return model.weights["embedding"][model.vocabulary.ids[word]]


@pytest.mark.parametrize(
    ("text", "heirs"),
    [
        (CURLY, {"“": '"\r', " “": ' "', "”": '"', "—": "--", "don’t": "don't", "can’t": "can't"}),
        (BRITISH, {"‘": '"\r', " ‘": ' "', "’": '"', " – ": "--", "don’t": "don't", "can’t": "can't"}),
    ],
)
def test_the_texts_marks_take_over_what_the_model_knows(old, text, heirs):
    _, vectors = start_on(text * 30)
    for heir, word in heirs.items():
        assert word not in vectors
        np.testing.assert_array_equal(vectors[heir], vector(old, word))


def test_straight_marks_take_over_from_curly_ones_too():
    train(write(Path("old.txt"), CURLY * 30), save_dir="old", max_steps=1)
    _, vectors = start_on(STORY * 30)
    np.testing.assert_array_equal(vectors["don't"], vector(latest("old").model, "don’t"))
    assert not re.search("[“”’—]", "".join(vectors))


def test_a_text_with_both_kinds_of_mark_keeps_both(old):
    plan, vectors = start_on(CURLY * 30 + STORY * 10)
    assert plan.train.unknown_rate == 0
    np.testing.assert_array_equal(vectors["don't"], vectors["don’t"])
    np.testing.assert_array_equal(vectors['"'], vectors["”"])


def test_lowercase_and_strip_punctuation_leave_only_words_that_can_occur(old):
    _, vectors = start_on("I don't know, said Anna.\n" * 30, lowercase=True, strip_punctuation=True)
    assert all(re.fullmatch(r"[a-z']+|<unk>|\n", word) for word in vectors)
    for word in ("I", "Anna", "Ben", "don't"):
        np.testing.assert_array_equal(vectors[word.lower()], vector(old, word))


def test_a_new_word_starts_from_the_words_that_look_like_it(old):
    _, vectors = start_on("ANNA marked it.\n" * 30)
    np.testing.assert_array_equal(vectors["ANNA"], vector(old, "Anna"))
    np.testing.assert_array_equal(vectors["marked"], vector(old, "barked"))


def test_a_whole_word_is_no_ending(old):
    _, vectors = start_on("The zebra saw a cat.\n" * 30)
    np.testing.assert_array_equal(vectors["cat"], vectors["zebra"])
    assert not np.array_equal(vectors["cat"], vector(old, "at"))


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("new_share", [0.05, 0.9])
def test_a_new_word_starts_at_its_frequency(tied, new_share):
    words = ["<unk>", "\n", *(f"w{number}" for number in range(38))]
    checkpoint = random_checkpoint(words=words[:30], tie_embeddings=tied)
    checkpoint.model.weights["output_bias"] += 7
    checkpoint.model.weights["output_bias"][0] = -20  # the unknown word was never a target
    exported_whole(checkpoint, Path("old"))
    chances = np.append(np.full(28, (1 - new_share) / 28), np.arange(1, 11) * new_share / 55)
    plan, _ = start_on(" ".join(np.random.default_rng(0).choice(words[2:], 5000, p=chances)), valid_fraction=0.0)
    text = plan.train
    network = NetworkPredictor(plan.model(plan.starting_weights()))
    contexts = Rows(text[np.arange(5000).reshape(500, 10)])
    state = network.advance(select(network.start(), [0] * 500), contexts)
    np.testing.assert_allclose(np.exp(network.logprobs(state)).mean(0)[30:], text.counts[30:] / 5000, rtol=0.3)


def test_stranger_text_gets_more_epochs_and_a_higher_rate(old):
    familiar, strange = (start_on(text)[0].settings for text in (STORY * 20, STORY * 20 + "Quux zork blip.\n" * 40))
    afresh = plan_of(data_dir="new.txt", rnn_size=TINY["rnn_size"]).settings
    assert familiar.num_epochs < strange.num_epochs <= afresh.num_epochs
    assert familiar.learning_rate < strange.learning_rate <= afresh.learning_rate
    assert familiar.weight_decay == 0 and familiar.layer_rate_share == 1


def test_only_new_words_are_hidden_for_being_rare(old):
    plan, _ = start_on("She said it.\n" * 60 + "The dog met a zebra.\n", valid_fraction=0.0)
    vocabulary = plan.blank.vocabulary
    ids = np.concatenate([plan.batches.read(epoch, 0).targets for epoch in range(200)], None)
    times = {word: np.count_nonzero(ids == vocabulary.ids[word]) for word in ("dog", "zebra", "<unk>")}
    assert times["zebra"] < 0.75 * times["dog"] and times["<unk>"]


@pytest.mark.parametrize("drawing", [{}, {"temperature": 5}])
def test_samples_have_no_mark_or_name_of_the_earlier_text(old, drawing):
    train(write(Path("new.txt"), CURLY * 30), init_from="old", max_steps=1)
    model = word_rnn.load()
    text = model.generate(n=600, seed=0, **drawing)
    assert "Anna" in text and not re.search("[\"']|--|Ben", text)
    assert "Ben" in model.generate("Ben", n=600, seed=0, temperature=5, no_echo=True)


@pytest.mark.parametrize("content", [LINES * 30, (LINES + "\n") * 30], ids=["lines", "stanzas"])
def test_bare_samples_start_near_the_state_that_the_text_leaves(old, content):
    train(write(Path("new.txt"), content), init_from="old", max_steps=1, layout="lines")
    model = word_rnn.load(mix="network")
    models = WritingModels(Mixture(load_checkpoint(Path("save"))[0].model, "network"))
    (draft,) = Writer(make_request(models, {"n": 1, "seed": 0})).finished_drafts(1)

    def distance_after(context):
        (guess,) = model.predict(context, candidates=[draft.kept.text])
        return abs(draft.kept.logprob - np.log(guess.probability))

    assert distance_after(content) < distance_after("") / 5


def test_a_run_that_only_harms_the_model_ends_with_the_weights_that_it_began_with(trained, cli):
    data = write(Path("new.txt"), play(seed=7))
    start = plan_of(data_dir=str(data), init_from=str(trained.save)).starting_weights()
    options = "--learning_rate 0.5 --warmup_steps 0 --max_steps 3 --on_divergence warn --threads 1"
    result = cli("train", data, "--init_from", trained.save, *options.split())
    assert result.status == 0 and "No validation has beaten the starting weights" in result.err
    assert_same_arrays(load_checkpoint(Path("save"))[0].model.weights, start)
    assert (
        word_rnn.load().evaluate(data).bits_per_character
        < word_rnn.load(trained.save).evaluate(data).bits_per_character
    )


def test_a_stopped_run_ends_as_an_unbroken_one(trained):
    data = write(Path("new.txt"), play(nouns=("king", "wizard", "dragon"), seed=3))
    options = {"init_from": trained.save, "max_steps": 8, "precision": TINY["precision"], "threads": 1}
    word_rnn.train(data, save_dir="whole", **options)
    word_rnn.train(data, extensions=[stop_at(3)], **options)
    word_rnn.train(resume=True, threads=1)
    assert_same_arrays(latest().model.weights, latest("whole").model.weights)


def test_a_shortlist_keeps_the_words_in_use_and_their_odds(old, monkeypatch):
    monkeypatch.setattr(writing_models, "COMMON_WORDS", 4)
    train(write(Path("new.txt"), CURLY * 30), init_from="old", max_steps=1)
    models = WritingModels(Mixture(load_checkpoint(Path("save"))[0].model))
    unprimed, of_known_words, short = (
        models.in_its_own_style(SampleSettings(prime=prime)) for prime in ("", "Anna", "The DOG")
    )
    words = set(short.predictor.model.vocabulary.words)
    assert {"Anna", "glad", "dog", "."} <= words and "barked" not in words
    assert unprimed is of_known_words and "dog" not in unprimed.predictor.model.vocabulary.ids

    def next_words(predictor):
        return predictor.network.logprobs(read_context(predictor, "She said, “He")[1])[0]

    assert np.ptp(next_words(short.predictor) - next_words(models.whole)[short.whole_ids]) < 1e-5
    (sample,) = word_rnn.load().samples(lines=1, seed=0)
    assert sample.logprob == pytest.approx(word_rnn.load().score(sample.text).logprob, rel=1e-4)


def test_a_fine_tuned_word_has_one_square_and_a_run_keeps_the_kind_that_it_began_with(trained):
    data = write(Path("new.txt"), play(seed=3))
    sampled = {"softmax": "sampled", "sampled_words": 16, "precision": TINY["precision"], "threads": 1}
    word_rnn.train(data, init_from=trained.save, max_steps=1, **sampled)
    assert latest().training_state["square/embedding"].shape[1] == 1
    assert plan_of(resume=True, softmax="full").one_square_a_word
    assert not plan_of(data_dir=str(data), save_dir="new", **sampled).one_square_a_word
