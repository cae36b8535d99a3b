import json
import re
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from tokenizers import Tokenizer

import word_rnn
from tests.helpers import ROOT, WORDS, contents, random_checkpoint, save
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select

SHAPES = {
    "default": {},
    "narrow": {"embedding_size": 7},
    "classic": {"tie_embeddings": False, "normalize": False, "residual": False},
}
IDS = np.random.default_rng(0).integers(len(WORDS), size=(3, 6))
IDS[1, 2] = -1  # an unknown word of the classic tokenizer


def export(cli, format, output, **model):
    checkpoint = random_checkpoint(**model)
    assert (
        cli("export", "--save_dir", save(Path("save"), checkpoint), "--format", format, "--output", output).status == 0
    )
    return checkpoint.model


def assert_same_probabilities(model, run):
    """In two calls, so that the state is tested too."""
    predictor = NetworkPredictor(model)
    start = select(predictor.start(), [0] * 3)
    expected = [predictor.logprobs(predictor.advance(start, Rows(IDS[:, :end]))) for end in range(1, 7)]
    _, state = run(np.ones((3, 1), np.int64), np.zeros(model.architecture.state_shape(3), np.float32))
    np.testing.assert_allclose(run(IDS, state)[0], np.stack(expected, 1), atol=1e-4)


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


@pytest.mark.parametrize(("cell", "shape", "labels"), [("lstm", "narrow", ("a", "b")), ("gru", "classic", ())])
def test_the_step_of_a_saved_model_converts_for_a_phone(cli, cell, shape, labels):
    checkpoint = random_checkpoint(model=cell, labels=labels, **SHAPES[shape])
    cli("export", "--save_dir", save(Path("save"), checkpoint), *["--format", "saved_model", "--output", "out"])
    converted = tf.lite.TFLiteConverter.from_saved_model("out", signature_keys=["step"]).convert()
    step = Interpreter(model_content=converted).get_signature_runner("step")
    expected = word_rnn.load("save").start(label=labels[1] if labels else None)
    inputs = {"state": np.zeros(checkpoint.model.architecture.state_shape(1), np.float32)}
    inputs |= {"label": np.array([1])} if labels else {}
    ids = [1, *Tokenizer.from_file("out/assets.extra/tokenizer.json").compile().encode("The king spoke, not").ids]
    for word, next_word in pairwise(ids):
        outputs = step(ids=np.array([[word]]), **inputs)
        np.testing.assert_allclose(outputs["logprobs"][0, 0], expected.logprobs(), atol=1e-4)
        inputs["state"] = outputs["next_state"]
        expected = expected.after(next_word)


@pytest.mark.parametrize("format", ["onnx", "saved_model"])
def test_a_graph_without_an_unknown_word_reads_the_id_after_the_last_as_none(cli, format):
    export(cli, format, "out", words=WORDS[2:], tokenizer="classic")
    inputs = {"ids": np.array([[-1], [len(WORDS) - 2], [0]]), "state": np.zeros((2, 2, 3, 12), np.float32)}
    if format == "onnx":
        (logprobs,) = onnxruntime.InferenceSession("out").run(["logprobs"], inputs)
    else:
        logprobs = tf.saved_model.load("out").signatures["serving_default"](**inputs)["logprobs"]
    assert np.allclose(logprobs[0], logprobs[1]) and not np.allclose(logprobs[0], logprobs[2])


def test_the_quantized_base_is_small_and_gives_nearly_the_networks_probabilities(cli):
    assert cli(*["export", "--base", "english", "--format", "onnx", "--quantize", "--output", "q.onnx"]).status == 0
    assert Path("q.onnx").stat().st_size <= 25_000_000
    model = word_rnn.load(base="english", mix="network")
    line = "She opened the door, and saw that it was already too late to go back to the house."
    ids = np.array([1, *model.encode(line), 1])
    shape = json.loads(Path("q.onnx.vocabulary.json").read_text())["state_shape"]
    inputs = {"ids": ids[None, :-1], "state": np.zeros([size or 1 for size in shape], np.float32)}
    (logprobs,) = onnxruntime.InferenceSession("q.onnx").run(["logprobs"], inputs)
    found = np.take_along_axis(logprobs[0], ids[1:, None], 1).sum()
    assert found == pytest.approx(model.score(line).logprob, rel=0.005)
    assert (
        "--format onnx"
        in cli(*["export", "--base", "english", "--format", "model", "--quantize", "--output", "q.zip"]).err
    )


def test_word2vec(cli):
    model = export(cli, "word2vec", "vectors.txt", words=["<unk>", "\n", "café", " (", "\t", "\xa0"])
    header, *rows = [line.split() for line in Path("vectors.txt").read_text("utf-8").splitlines()]
    assert header == ["6", "12"] and [row[0] for row in rows] == ["<unk>", "<eos>", "café", "▁(", "\\t", "\\u00a0"]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), model.weights["embedding"], 1e-5)


def test_tokens_that_print_alike_get_distinct_keys(cli):
    export(cli, "word2vec", "vectors.txt", words=["<unk>", "\n", "<eos>", "\\<eos>", " (", "▁("])
    keys = [line.split()[0] for line in Path("vectors.txt").read_text("utf-8").splitlines()[1:]]
    assert keys == ["<unk>", "<eos>", "\\<eos>", "\\\\<eos>", "▁(", "\\▁("]
    assert json.loads(Path("vectors.txt.vocabulary.json").read_text())["labels"] == keys


def test_an_exported_model_scores_alike_and_holds_no_path(cli, trained, corpus):
    assert (
        cli("export", "--save_dir", trained.save, "--format", "model", "--output", "shared", "--keep_private").status
        == 0
    )
    lines = ["The king spoke to the queen."]
    assert list(word_rnn.load("shared").score(lines)) == list(word_rnn.load(trained.save).score(lines))
    files = contents(Path("shared"))
    assert not any(path.name.startswith("training") for path in files)
    assert not any(corpus.parent.name.encode() in data for data in files.values())
    assert "already exists" in cli("export", "--save_dir", trained.save, "--format", "model", "--output", "shared").err


def test_a_graph_says_that_it_is_the_network_alone_and_takes_encoded_text(cli, trained):
    result = cli("export", "--save_dir", trained.save, "--format", "onnx", "--output", "m.onnx", "--keep_private")
    assert "network alone" in result.err
    model = word_rnn.load(trained.save, mix="network")
    description = json.loads(Path("m.onnx.vocabulary.json").read_text())
    ids = [description["line_end_id"], *model.encode("The king spoke")]
    state = np.zeros([size or 1 for size in description["state_shape"]], np.float32)
    (logprobs,) = onnxruntime.InferenceSession("m.onnx").run(["logprobs"], {"ids": [ids], "state": state})
    np.testing.assert_allclose(logprobs[0, -1], model.start("The king spoke").logprobs(), atol=1e-4)


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    save(Path("save"), random_checkpoint())
    assert "pip install onnx" in cli("export", "--format", "onnx", "--output", "model.onnx").err


def test_the_programs_in_the_docs_run(cli, trained, capsys):
    for format, output in {"onnx": "model.onnx", "saved_model": "poet"}.items():
        cli("export", "--save_dir", trained.save, "--format", format, "--output", output)
    for program in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8")):
        exec(program)
    likeliest = word_rnn.load(trained.save, "network").predict("The king")[0].word
    assert capsys.readouterr().out.splitlines()[-1] == likeliest and Path("poet.tflite").exists()
