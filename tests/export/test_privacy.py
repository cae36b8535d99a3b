"""An export is for other people: it holds nothing that would give its text away, and is still a whole model."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf

import word_rnn
from tests.chat import RARE_NAME, SECRETS, chat, secrets_in
from tests.helpers import STORED, TINY, contents, play, random_model, save, write
from tests.training.scripted import train
from word_rnn.export.privacy import without_private_labels
from word_rnn.model import LABEL_LINES, TIMES_SEEN
from word_rnn.sources.rules import ReadingRules
from word_rnn.store.loading import load_checkpoint

OUTPUTS = {"a.zip": "model", "folder": "model", "a.onnx": "onnx", "graph": "saved_model", "a.txt": "word2vec"}
PRIVATE = [RARE_NAME, *(secret for secret in SECRETS.values() if secret[:2].isalpha() or secret.isdigit())]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    train(write(folder / "chat.txt", chat()), base="english", save_dir=folder / "save", log_dir=folder, max_steps=1)
    return folder / "save"


@pytest.fixture(scope="module")
def from_scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scratch")
    options = TINY | {"num_epochs": 4, "learning_rate": 0.02, "valid_fraction": 0.01}
    word_rnn.train(write(folder / "chat.txt", chat()), save_dir=folder / "save", log_dir=folder, **options)
    return folder / "save"


@pytest.fixture
def export(cli):
    def run(source, name="a.zip", *flags):
        result = cli("export", "--save_dir", source, "--format", OUTPUTS[name], "--output", f"out/{name}", *flags)
        assert result.status == 0, result.err
        return result

    return run


def private_words_in_the_exports():
    for path in Path("out").glob("*.zip"):
        zipfile.ZipFile(path).extractall("out/unzipped")
    return {word for word in PRIVATE for content in contents(Path("out")).values() if word.encode() in content}


def stored(path="out/a.zip"):
    return load_checkpoint(Path(path))[0]


@pytest.mark.parametrize("name", OUTPUTS)
def test_no_format_holds_a_rare_word_unless_asked(export, from_scratch, name):
    (said,) = [line for line in export(from_scratch, name).err.splitlines() if "Left out" in line]
    assert "--keep_private" in said and not private_words_in_the_exports()
    assert "Left out" not in export(from_scratch, name, "--keep_private", "--overwrite").err
    assert len(private_words_in_the_exports()) >= 5


def test_a_tuned_model_keeps_the_bases_words_and_no_trace_of_which_it_used_once(export, tuned):
    export(tuned)
    model, whole = stored().model, stored(tuned).model
    assert not private_words_in_the_exports() and "zorbles" in model.vocabulary.ids
    known = stored(tuned).record.known_words
    assert model.vocabulary.words[:known] == whole.vocabulary.words[:known]
    assert sorted(model.facts) == ["foreign_words", "times_seen", "word_counts"] and list(model.mixture) == ["recent"]
    once, never = model.vocabulary.encode(["pregnant", "horse"])
    assert whole.facts["word_counts"][once] == 1
    assert all(model.facts[name][once] == model.facts[name][never] for name in ("word_counts", "times_seen"))
    assert stored().record.corpus is None and not model.common_codes and whole.common_codes


def test_the_order_of_words_does_not_depend_on_the_order_of_the_text(export):
    lines = [f"we saw {word} today" for word in ("yak", "emu", "gnu", "asp")] * 3
    orders = []
    for text in (lines, lines[::-1]):
        train(write(Path("a.txt"), "\n".join(text)), max_steps=1, layout="lines")
        for name in ("a.zip", "a.onnx"):
            export("save", name, "--overwrite")
        orders += [stored().model.vocabulary.words, json.loads(Path("out/a.onnx.vocabulary.json").read_text())["words"]]
    assert all(order == orders[0] for order in orders) and "yak" in orders[0]


def test_it_writes_in_its_own_way_and_can_be_fine_tuned(export, from_scratch):
    export(from_scratch)
    samples = [sample.text for sample in word_rnn.load("out/a.zip").samples(lines=1, count=50, seed=0)]
    assert all(text.startswith(("Ida:", "Joe:")) for text in samples) and not secrets_in("".join(samples))
    assert word_rnn.load("out/a.zip").generate(n=30, seed=0) != word_rnn.load("out/a.zip").generate(
        n=30, seed=0, top_p=1
    )
    train(write(Path("new.txt"), play(40)), init_from="out/a.zip", max_steps=1)
    assert {"zorbles", "king"} <= set(word_rnn.load().vocabulary)


def test_the_unknown_word_takes_over_the_share_of_those_left_out(export, trained):
    export(trained.save, "folder")
    whole, shared = (word_rnn.load(path, mix="network") for path in (trained.save, "out/folder"))
    gone = [index for index, word in enumerate(whole.vocabulary) if word not in shared.vocabulary]
    context = "ANNA:\nThe king spoke to the queen, in"
    before = np.exp(whole.start(context).logprobs())
    after = np.exp(shared.start(context).logprobs())
    assert before[gone].sum() > 0.1 and after[0] == pytest.approx(before[0] + before[gone].sum(), abs=0.03)


@pytest.mark.parametrize("name", ["a.onnx", "graph"])
def test_in_a_graph_a_rare_word_keeps_its_id_is_read_as_unknown_and_is_never_predicted(export, from_scratch, name):
    export(from_scratch, name)
    about = json.loads(next(Path("out").rglob("*vocabulary.json")).read_text())
    model = word_rnn.load(from_scratch)
    state = np.zeros([size or 1 for size in about["state_shape"]], np.float32)

    def logprobs(text):
        ids = np.array([[about["line_end_id"], *model.encode(text)]])
        if name == "a.onnx":
            return onnxruntime.InferenceSession("out/a.onnx").run(None, {"ids": ids, "state": state})[0][0]
        graph = tf.saved_model.load("out/graph")
        return graph.serve(tf.constant(ids), tf.constant(state))["logprobs"].numpy()[0]

    rare, common = model.encode(f"{RARE_NAME} zorbles")
    assert (about["words"][rare], about["labels"][rare], about["words"][common]) == ("", "", "zorbles")
    found = logprobs(f"Joe: I saw {RARE_NAME}")
    assert not np.exp(found[:, rare]).any()
    np.testing.assert_array_equal(found, logprobs("Joe: I saw Zzyzx"))


def test_a_code_needs_more_repeats_than_a_word_to_be_public(export):
    train(
        write(Path("a.txt"), "the zorble has Otter7Lamp\n" * 3 + "we meet in B52x\n" * 5), max_steps=1, layout="lines"
    )
    export("save")
    assert {"zorble", "B52x"} <= set(stored().model.vocabulary.words) and not private_words_in_the_exports()


def test_fine_tuning_makes_no_secret_public(export, from_scratch):
    """Neither on other text, nor on the same chat a week later."""
    train(write(Path("other.txt"), play(40)), init_from=from_scratch, save_dir="other", max_steps=1)
    train(write(Path("later.txt"), chat(450)), init_from="other", save_dir="later", max_steps=1)
    export("other", "folder")
    export("later")
    assert not private_words_in_the_exports() and "zorbles" in stored("out/folder").model.vocabulary.ids


def as_an_earlier_release_stored_it(source):
    checkpoint = stored(source)
    facts = {name: values for name, values in checkpoint.model.facts.items() if name != TIMES_SEEN}
    return save(Path("old"), replace(checkpoint, model=replace(checkpoint.model, facts=facts)))


def test_an_older_tuned_model_gives_the_same_words(export, tuned, monkeypatch):
    monkeypatch.setattr("word_rnn.store.times_seen.WORDS_OF_THE_FIRST_BASE", stored(tuned).record.known_words)
    export(tuned, "folder")
    export(as_an_earlier_release_stored_it(tuned))
    assert stored().model.vocabulary.words == stored("out/folder").model.vocabulary.words


def test_an_older_model_that_was_tuned_twice(export, tuned):
    train(write(Path("other.txt"), play(40)), init_from=tuned, max_steps=1)
    export(as_an_earlier_release_stored_it("save"))
    assert not private_words_in_the_exports() and "horse" in stored().model.vocabulary.ids


@pytest.mark.parametrize("has_text", [True, False])
@pytest.mark.parametrize("options", [{"preset": "classic"}, {"initializer": "scaled"}], ids=str)
def test_an_older_model_without_counts(export, options, has_text):
    train(write(Path("chat.txt"), chat()), max_steps=1, valid_fraction=0, **options)
    checkpoint = stored("save")
    save(Path("old"), replace(checkpoint, model=replace(checkpoint.model, facts={})))
    if not has_text:
        Path("chat.txt").unlink()
    export("old")
    can_only_judge_by_looks = "preset" in options and not has_text
    assert private_words_in_the_exports() == ({RARE_NAME} if can_only_judge_by_looks else set())
    assert "zorbles" in stored().model.vocabulary.ids


@pytest.mark.parametrize("source", ["1-stopped/save", "2-stopped/save", "3-first-shape/model.zip"])
def test_stored_models_of_each_format(export, source):
    export(STORED / source)
    assert not any(name.startswith(("phrases", "sentence")) for name in stored().model.facts)
    words = stored().model.vocabulary.words
    assert "the" in words and not any(word.startswith("town") for word in words)
    assert word_rnn.load("out/a.zip").generate(n=9)


def test_the_base_leaves_whole(export, cli):
    assert "Nothing had to" in cli("export", "--base", "english", "--format", "model", "--output", "base.zip").err
    line = "I will not dance with zzyzx , sir."
    expected = word_rnn.load(base="english").score(line).logprob
    assert word_rnn.load("base.zip").score(line).logprob == pytest.approx(expected, rel=1e-4)


def test_a_text_of_rare_words_alone_is_refused(cli):
    train(write(Path("a.txt"), "One two. Three four. Five six."), max_steps=1)
    assert "--keep_private" in cli("export", "--format", "model", "--output", "a.zip").err
    assert not Path("a.zip").exists()


@pytest.mark.parametrize(("label_by", "kept"), [("speaker", ("Ana",)), ("mood", ("Ana", "Stranger"))])
def test_a_rare_speaker_is_as_private_as_a_rare_word(label_by, kept):
    model = random_model(labels=("Ana", "Stranger", "x@y.org"))
    model = replace(model, rules=ReadingRules(label_by=label_by), facts={LABEL_LINES: np.array([3, 2, 4, 0])})
    shared = without_private_labels(model)
    assert shared.architecture.labels == kept and len(shared.weights["label_input"]) == len(kept)
