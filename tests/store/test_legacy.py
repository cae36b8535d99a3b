"""Save folders of hunkim/word-rnn-tensorflow: real ones where they are at hand, and ones written here."""

import argparse
import json
import os
import pickle
import shutil

import numpy as np
import pytest
import tensorflow as tf

import word_rnn
from tests.helpers import SHARED, contents, needs_shared, run_python, write
from word_rnn.messages import WordRnnError
from word_rnn.store.loading import load_checkpoint

WORDS, UNITS = sorted(["a", "b,", "café", "d", "中文"]), 4
CELLS = {
    "lstm": {"basic_lstm_cell": 4},
    "gru": {"gru_cell/gates": 2, "gru_cell/candidate": 1},
    "rnn": {"basic_rnn_cell": 1},
}


def write_old_folder(folder, model="lstm", layers=3, names=("kernel", "bias")):
    shapes = {"embedding": (5, UNITS), "softmax_w": (UNITS, 5), "softmax_b": (5,)}
    for layer in range(layers):
        for scope, gates in CELLS[model].items():
            prefix = f"multi_rnn_cell/cell_{layer}/{scope}"
            shapes |= {f"{prefix}/{names[0]}": (2 * UNITS, gates * UNITS), f"{prefix}/{names[1]}": (gates * UNITS,)}
    random = np.random.default_rng(0)
    values = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    config = argparse.Namespace(
        model=model, rnn_size=UNITS, num_layers=layers, batch_size=2, seq_length=5, learning_rate=0.01
    )
    write(folder / "config.pkl", pickle.dumps(config))
    write(folder / "words_vocab.pkl", pickle.dumps((WORDS, {word: index for index, word in enumerate(WORDS)})))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        for name, value in values.items():
            for suffix, initial in (("", value), ("/Adam", value / 10), ("/Adam_1", value**2)):
                tf.compat.v1.Variable(initial, name=f"rnnlm/{name}{suffix}")
        session.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.train.Saver().save(session, str(folder / "model.ckpt"), 6, write_meta_graph=False)
    write(folder / "checkpoint", 'model_checkpoint_path: "C:\\\\Users\\\\me\\\\save\\\\model.ckpt-6"\r\n')
    return values


def original_probabilities(values, model, words):
    """The original's equations, on the original's variables."""
    cells = list(values.values())[3:]
    states, per_layer = np.zeros((3, 2, UNITS)), len(cells) // 3

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    for word in words:
        x = values["embedding"][WORDS.index(word)]
        for layer, (h, c) in enumerate(states):
            kernel, bias, *candidate = cells[layer * per_layer :][:per_layer]
            z = np.r_[x, h] @ kernel + bias
            if model == "lstm":
                i, j, f, o = np.split(z, 4)
                c[:] = c * sigmoid(f + 1) + sigmoid(i) * np.tanh(j)
                h[:] = sigmoid(o) * np.tanh(c)
            elif model == "gru":
                r, u = np.split(sigmoid(z), 2)
                h[:] = u * h + (1 - u) * np.tanh(np.r_[x, r * h] @ candidate[0] + candidate[1])
            else:
                h[:] = np.tanh(z)
            x = h
    weights = np.exp(x @ values["softmax_w"] + values["softmax_b"])
    return dict(zip(WORDS, weights / weights.sum(), strict=True))


@pytest.mark.parametrize("names", [("kernel", "bias"), ("weights", "biases")])
@pytest.mark.parametrize("model", CELLS)
def test_an_old_folder_gives_the_originals_probabilities(tmp_path, model, names):
    values = write_old_folder(tmp_path, model, names=names)
    before = contents(tmp_path)
    for path in (tmp_path, tmp_path / "model.ckpt-6"):
        found = {p.word: p.probability for p in word_rnn.load(path).predict("café a 中文")}
        assert found == pytest.approx(original_probabilities(values, model, ["café", "a", "中文"]), abs=1e-5)
    assert contents(tmp_path) == before


def test_a_folder_name_is_no_pattern(tmp_path):
    values = write_old_folder(tmp_path / "old")
    checkpoint, _ = load_checkpoint((tmp_path / "old").rename(tmp_path / "save [old]"))
    np.testing.assert_array_equal(checkpoint.model.weights["embedding"], values["embedding"])


def test_pickles_from_python_2(tmp_path):
    write_old_folder(tmp_path)
    write(
        tmp_path / "config.pkl",
        b"ccopy_reg\n_reconstructor\n(cargparse\nNamespace\nc__builtin__\nobject\nNtR"
        b"(dS'model'\nS'lstm'\nsS'rnn_size'\nI4\nsS'num_layers'\nI3\nsb.",
    )
    write(tmp_path / "words_vocab.pkl", b"((lS'a'\naS'b,'\naS'caf\\xc3\\xa9'\naS'd'\naV\\u4e2d\\u6587\na(dt.")
    assert load_checkpoint(tmp_path)[0].model.vocabulary.words == WORDS


def test_a_pickle_that_asks_for_anything_else_is_refused_by_name(tmp_path):
    write_old_folder(tmp_path)
    write(tmp_path / "config.pkl", b"cos\nmkdir\n(S'made'\ntR.")
    with pytest.raises(WordRnnError, match=r"config\.pkl is refused.*os\.mkdir"):
        word_rnn.load(tmp_path)
    assert not os.path.exists("made")


@pytest.mark.parametrize(
    "part", ["config.pkl", "words_vocab.pkl", "checkpoint", "model.ckpt-6.index", "model.ckpt-6.data-00000-of-00001"]
)
def test_a_cut_or_missing_part_is_named(tmp_path, part):
    write_old_folder(tmp_path)
    write(tmp_path / part, (tmp_path / part).read_bytes()[:20])
    with pytest.raises(WordRnnError, match=f"{part} is (cut|damaged)"):
        word_rnn.load(tmp_path)
    (tmp_path / part).unlink()
    with pytest.raises(WordRnnError, match=f"{part} is missing"):
        word_rnn.load(tmp_path)


@pytest.mark.parametrize(
    ("part", "content"),
    [("words_vocab.pkl", (["a"], {"a": 0}))]
    + [
        ("config.pkl", argparse.Namespace(**{"model": "lstm", "rnn_size": UNITS, "num_layers": 3} | change))
        for change in ({"model": "gru"}, {"rnn_size": 5}, {"num_layers": 2}, {"num_layers": 4})
    ],
)
def test_a_mismatched_part_is_named(tmp_path, part, content):
    write_old_folder(tmp_path)
    write(tmp_path / part, pickle.dumps(content))
    with pytest.raises(WordRnnError, match=part):
        word_rnn.load(tmp_path)


def test_a_converted_folder_needs_no_tensorflow(tmp_path, cli):
    write_old_folder(tmp_path / "old")
    assert cli("convert", "--save_dir", "old", "--output", "new").status == 0
    script = (
        "import sys, word_rnn; print(ascii(word_rnn.load('new').generate('a', 9, seed=1)), 'tensorflow' in sys.modules)"
    )
    assert run_python("-c", script).stdout == f"{word_rnn.load('old').generate('a', 9, seed=1)!a} False\n"
    assert "already holds a model" in cli("convert", "--save_dir", "old", "--output", "new").err


def test_continuing_in_the_old_folder_leaves_its_files_whole(tmp_path):
    write_old_folder(tmp_path / "old", layers=1)
    before, seen = contents(tmp_path / "old"), {}

    class Look(word_rnn.Extension):
        def before_training(self, run):
            seen.update(run.updater.training_state(), place=(run.progress.epoch, run.progress.position))

    summary = word_rnn.train(
        write(tmp_path / "input.txt", " ".join(WORDS * 10)),
        init_from="old",
        save_dir="old",
        num_epochs=2,
        extensions=[Look()],
    )
    assert (summary["steps"], seen["place"], seen["updates"]) == (10, (1, 2), 7)
    np.testing.assert_allclose(
        seen["mean/embedding"] * 10, load_checkpoint(tmp_path / "old/model.ckpt-6")[0].model.weights["embedding"], 1e-5
    )
    assert before.items() <= contents(tmp_path / "old").items() and load_checkpoint(tmp_path / "old")[0].step == 10


@needs_shared
@pytest.mark.parametrize("model", CELLS)
def test_real_folders_give_what_the_original_gave(tmp_path, cli, model):
    folder = shutil.copytree(SHARED / "legacy" / model, tmp_path / "old")
    expected, costs = json.loads((folder / "expected.json").read_text()), []
    predictions = json.loads(cli("predict", expected["prime"], "--save_dir", folder, "--json").out)
    for found, wanted in zip(predictions, expected["next_words"], strict=True):
        assert (found["word"], found["probability"]) == (wanted["word"], pytest.approx(wanted["probability"], abs=1e-4))
    sample = ["sample", "--save_dir", folder, "--prime", expected["prime"], "-q"]
    assert cli(*sample, "--sample", 0, "-n", 30).out == expected["greedy_n30"] + "\n"
    assert cli(*sample, "--pick", 2, "--width", 4, "-n", 20).out == expected["beam_width4_n20"] + "\n"

    class Costs(word_rnn.Extension):
        def after_batch(self, run):
            costs.append(run.values["cost"])

    word_rnn.train(SHARED / "legacy/text", init_from=folder, max_steps=1058, extensions=[Costs()])
    assert costs == pytest.approx(expected["first_costs_of_next_epoch"], abs=1e-3)
