import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf

from tests.helpers import WORDS, random_checkpoint, save
from word_rnn.runtime.network import Network, log_softmax

SHAPES = {
    "default": {},
    "narrow": {"embedding_size": 7},
    "classic": {"tie_embeddings": False, "normalize": False, "residual": False},
}
IDS = np.random.default_rng(0).integers(len(WORDS), size=(3, 6))


def export(cli, format, output, **model):
    checkpoint = random_checkpoint(**model)
    assert (
        cli("export", "--save_dir", save(Path("save"), checkpoint), "--format", format, "--output", output).status == 0
    )
    return checkpoint.model


def assert_same_probabilities(model, run):
    """In two calls, so that the state is tested too."""
    network = Network(model.architecture, model.weights)
    expected = log_softmax(network.logits(network.advance(IDS.T.ravel(), network.zero_state(3))[0]))
    first, state = run(IDS[:, :2], network.zero_state(3))
    second, _ = run(IDS[:, 2:], state)
    np.testing.assert_allclose(np.concatenate([first, second], 1), expected.reshape(6, 3, -1).swapaxes(0, 1), atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_onnx(cli, cell, shape):
    model = export(cli, "onnx", "out/model.onnx", model=cell, **SHAPES[shape])
    session = onnxruntime.InferenceSession("out/model.onnx")
    assert_same_probabilities(
        model, lambda ids, state: session.run(["logprobs", "next_state"], {"ids": ids, "state": state})
    )
    description = json.loads(Path("out/model.onnx.vocabulary.json").read_text())
    assert (description["words"], description["tokenizer"]) == (WORDS, "words")
    assert json.loads(session.get_modelmeta().custom_metadata_map["vocabulary"]) == description


@pytest.mark.parametrize(("cell", "shape"), [("lstm", "narrow"), ("gru", "classic"), ("rnn", "default")])
def test_saved_model(cli, cell, shape):
    model = export(cli, "saved_model", "out", model=cell, **SHAPES[shape])
    loaded = tf.saved_model.load("out")

    def run(ids, state):
        outputs = loaded.signatures["serving_default"](ids=tf.constant(ids), state=tf.constant(state))
        return outputs["logprobs"], outputs["next_state"]

    assert_same_probabilities(model, run)
    assert json.loads(Path("out/assets.extra/vocabulary.json").read_text())["words"] == WORDS
    assert "already exists" in cli("export", "--format", "saved_model", "--output", "out").err


def test_word2vec(cli):
    model = export(cli, "word2vec", "vectors.txt", words=["<unk>", "\n", "café", " (", "\t", "\xa0"])
    header, *rows = [line.split() for line in Path("vectors.txt").read_text("utf-8").splitlines()]
    assert header == ["6", "12"] and [row[0] for row in rows] == ["<unk>", "<eos>", "café", "▁(", "\\t", "\\u00a0"]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), model.weights["embedding"], 1e-5)


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    save(Path("save"), random_checkpoint())
    assert "pip install onnx" in cli("export", "--format", "onnx", "--output", "model.onnx").err
