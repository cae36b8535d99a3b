"""A model that was trained with --label_by, in each command that uses one."""

import json
import random
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf

import word_rnn
from tests.helpers import TINY, random_model, write
from tests.scoring.models import table
from word_rnn import WordRnnError
from word_rnn.model import SamplingDefaults
from word_rnn.sampling.filters import MAX_LEAD, VOICE_POWER, in_its_voice
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.text_so_far import after_prime

PHONE = "+44 7700 900123"
LAST_WORDS = {"farm": ["cow", "hen"], "sea": ["cod", "eel"], "Sky": ["owl", "jay"], PHONE: ["ant"]}
POSTS = {"farm": 500, "sea": 170, "Sky": 20, PHONE: 2}


def posts(sizes, last_words=LAST_WORDS):
    """The label shows only at the end of a post, so it must be remembered until then."""
    chance = random.Random(0)
    slots = [["I", "We", "They"], ["saw", "fed", "lost", "found"], ["the", "a", "one"], ["old", "wet", "fat", "shy"]]
    rows = [
        f"{label},{' '.join(map(chance.choice, [*slots, last_words[label]]))}."
        for label, size in sizes.items()
        for _ in range(size)
    ]
    return "\n".join(["place,text", *rows]) + "\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    text = write(folder / "posts.csv", posts(POSTS))
    word_rnn.train(text, label_by="place", save_dir=folder / "save", log_dir=folder, num_epochs=8, **TINY)
    return folder / "save"


def is_of(label, text):
    return text.rstrip(".\n").split()[-1] in LAST_WORDS[label]


@pytest.mark.parametrize("label", ["farm", "sea", "Sky"])
def test_samples_are_in_the_labels_voice_even_if_it_is_rare(save, label):
    samples = word_rnn.load(save).samples(count=20, label=label.upper(), seed=0)
    assert sum(is_of(label, sample.text) for sample in samples) >= 18
    assert {sample.label for sample in samples} == {label}


def test_a_post_that_repeats_another_is_written_again(save):
    samples = word_rnn.load(save).samples(count=20, label="Sky", seed=0)
    assert len({sample.text for sample in samples}) >= 19


def test_no_label_is_a_word_of_the_model(save, cli):
    assert not {"farm", "sea", "Sky"} & set(word_rnn.load(save).vocabulary)
    assert json.loads(cli("info", "--save_dir", save, "--json").out)["labels"] == list(POSTS)


def test_without_a_label_each_sample_draws_one_by_its_share(save):
    samples = word_rnn.load(save).samples("We saw", count=150, seed=0)
    drawn = Counter(sample.label for sample in samples)
    assert drawn["farm"] / 150 == pytest.approx(500 / 692, abs=0.1) and drawn["sea"] > 20
    assert sum(is_of(sample.label, sample.text) for sample in samples) > 135


def test_a_samples_logprob_is_its_score_under_its_label(save):
    model = word_rnn.load(save)
    for sample in model.samples(count=8, seed=0):
        assert sample.logprob == pytest.approx(model.score(sample.text, label=sample.label).logprob, abs=1e-3)


@pytest.mark.parametrize(("label", "other"), [("farm", "sea"), ("sea", "farm")])
def test_each_command_tells_whose_line_it_is(save, cli, label, other):
    line = f"We saw the old {LAST_WORDS[label][0]}."
    write(Path("a.txt"), line + "\n")
    write(Path("a.csv"), f"text\n{line}\n")

    def figures(under):
        def run(*command):
            return cli(*command, "--save_dir", save, "--label", under).out

        return [
            float(table(run("score", "a.txt"))[0]["logprob"]),
            float(table(run("score", "a.csv", "--column", "text"))[0]["logprob"]),
            -json.loads(run("eval", "a.txt", "--json"))["perplexity"],
            float(table(run("predict", "We saw the old", "--candidates", LAST_WORDS[label][0]))[0]["probability"]),
            word_rnn.load(save).start("We saw the", label=under).after("old").logprob(LAST_WORDS[label][0]),
        ]

    assert np.greater(figures(label), figures(other)).all()


def test_with_no_label_the_network_expects_each_voice_about_by_its_share(save):
    offered = {each.word: each.probability for each in word_rnn.load(save, "network").predict("We saw the old")}
    assert offered["cow"] + offered["hen"] == pytest.approx(0.72, abs=0.2) and offered["cod"] > 0.03


@pytest.mark.parametrize("command", [["sample"], ["predict", "We"], ["score", __file__], ["eval", __file__]])
def test_an_unknown_label_is_refused_with_the_known_ones(save, trained, cli, command):
    result = cli(*command, "--save_dir", save, "--label", "moon")
    assert result.status == 1 and "Its labels are: farm, sea, Sky" in result.err and not result.out
    assert "has no labels" in cli(*command, "--save_dir", trained.save, "--label", "moon").err


def test_a_text_without_the_labels_can_be_compared_with(save):
    other = write(Path("other.csv"), "text\nWe saw the old cow.\nI fed a hen.\n")
    assert word_rnn.load(save).samples("We saw the old", corpus=other, seed=0)[0].copied is not None


def test_an_export_keeps_the_labels_but_for_a_strangers_number(save, cli):
    assert "1 rare label" in cli("export", "--save_dir", save, "--format", "model", "--output", "a.zip").err
    shared = word_rnn.load("a.zip")
    assert shared.labels == ("farm", "sea", "Sky") and is_of("sea", shared.generate(label="sea", temperature=0))
    cli("export", "--save_dir", save, "--format", "model", "--output", "b.zip", "--keep_private")
    assert PHONE in word_rnn.load("b.zip").labels


def test_the_graphs_take_a_label_for_each_row(save, cli):
    for format in ("onnx", "saved_model"):
        cli("export", "--save_dir", save, "--format", format, "--output", format)
    about = json.loads(Path("onnx.vocabulary.json").read_text())
    model = word_rnn.load(save, "network")
    names = ["sea", None, "farm"]
    inputs = {
        "ids": np.array([[about["line_end_id"], *model.encode("We saw the old")]] * 3),
        "state": np.zeros([size or 3 for size in about["state_shape"]], np.float32),
        "label": np.array([about["label_names"].index(name) if name else -1 for name in names]),
    }
    expected = np.exp([model.start("We saw the old", label=name).logprobs() for name in names])
    served = tf.saved_model.load("saved_model").signatures["serving_default"](**inputs)["logprobs"]
    for logprobs in (onnxruntime.InferenceSession("onnx").run(["logprobs"], inputs)[0], served):
        np.testing.assert_allclose(np.exp(logprobs[:, -1]), expected, atol=0.01)  # but for the rare word's share


def test_fine_tuning_keeps_the_labels_and_adds_new_ones_and_a_blend_has_them_all(save):
    text = write(Path("more.csv"), posts({"SEA": 60, "pond": 60}, {"SEA": ["cod"], "pond": ["frog"]}))
    word_rnn.train(text, label_by="place", init_from=save, num_epochs=6, batch_size=8, precision="float32")
    model = word_rnn.load("save")
    assert model.labels == (*POSTS, "pond") and model.generate(label="pond", temperature=0).endswith("frog.")
    assert {sample.label for sample in model.samples(count=30, seed=0)} == {"sea", "pond"}
    blended = word_rnn.load(word_rnn.blend([save, "save"]))
    assert blended.labels == ("farm", "sea", "Sky", "pond")
    assert {"farm", "pond"} <= {sample.label for sample in blended.samples(count=40, seed=0)}


def test_a_run_is_not_resumed_on_other_labels(save):
    shutil.copytree(save, "save")
    write(Path("swapped.csv"), posts(POSTS).replace("Sky,", "sea,", 1))
    with pytest.raises(WordRnnError, match="is not what the run"):
        word_rnn.train("swapped.csv", resume=True)


def test_a_voice_favours_its_own_words_but_no_word_takes_over():
    """The label doubles the odds of one word in the first case, and makes them twenty times as high in the second."""
    model = replace(random_model(labels=("a",)), sampling=SamplingDefaults())
    text = after_prime(Punctuation(model), "", [], True)._replace(label="a")
    before = model.is_word / model.is_word.sum()
    for factor in (2, 20):
        after = before.copy()
        in_its_voice(model, lambda _, factor=factor: np.where(np.arange(len(before)) == 3, factor, 1), after, text)
        assert after.sum() == pytest.approx(1) and before[3] < after[3] < before[3] * MAX_LEAD**VOICE_POWER * 1.1
