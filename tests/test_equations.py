"""The equations of `network.py` are the ones that run: in training, in use and in the exports, with no flag."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf

import word_rnn
from tests.helpers import TINY, as_language_model, random_model
from word_rnn import network
from word_rnn.export.onnx_model import build_onnx
from word_rnn.nn import plain
from word_rnn.nn.kernels.choosing import can_be_fast
from word_rnn.store.loading import load_checkpoint


def without_a_forget_gate(ops, projected, kernel, h, c):
    input_gate, _, candidate, output_gate = ops.split(projected + ops.matmul(h, kernel), 4)
    c = c + ops.sigmoid(input_gate) * ops.tanh(candidate)
    return ops.sigmoid(output_gate) * ops.tanh(c), c


def with_a_clipped_memory(ops, projected, kernel, h, c):
    input_gate, forget_gate, candidate, output_gate = ops.split(projected + ops.matmul(h, kernel), 4)
    c = ops.sigmoid(forget_gate) * c + ops.sigmoid(input_gate) * ops.tanh(candidate)
    c = 10 - ops.relu(10 - c) ** 1
    return ops.sigmoid(output_gate) * ops.tanh(c), c


def with_coupled_gates(ops, projected, kernel, h, c):
    forget_gate, candidate, output_gate = ops.split(projected + ops.matmul(h, kernel), 3)
    c = ops.sigmoid(forget_gate) * c + ops.sigmoid(-forget_gate) * ops.tanh(candidate)
    return ops.sigmoid(output_gate) * ops.tanh(c), c


def minimal_gated_unit(ops, projected, kernel, h, gain):
    to_forget, to_candidate = ops.split(projected, 2)
    forget_kernel, candidate_kernel = ops.split(kernel, 2)
    forget_gate = ops.sigmoid(to_forget + h @ forget_kernel)
    candidate = gain**2 * ops.tanh(to_candidate + ops.matmul(forget_gate * h, candidate_kernel))
    return ((1 - forget_gate) * h + forget_gate * candidate,)


def capped_logits(ops, features, table, bias):
    return 3 * ops.tanh((ops.matmul(features, table, transposed=True) + bias) / 3)


@pytest.fixture
def edit(monkeypatch):
    """Gives a function another body, as a change to its file does."""
    return lambda function, edited: monkeypatch.setattr(function, "__code__", edited.__code__)


@pytest.fixture
def train(corpus, monkeypatch):
    monkeypatch.setattr("word_rnn.training.reports.report_extensions", lambda *_: [])
    options = TINY | {"seq_length": 5, "max_steps": 60, "mix": "network", "learning_rate": 0.02}
    return lambda **more: word_rnn.train(corpus, **options | more)


def assert_onnx_agrees(model):
    session = onnxruntime.InferenceSession(build_onnx(model, "").SerializeToString())
    used = as_language_model(model)
    ids = [1, *used.encode("The king spoke")]
    state = np.zeros(model.architecture.state_shape(1), np.float32)
    _, state = session.run(None, {"ids": [ids[:2]], "state": state})
    logprobs, _ = session.run(None, {"ids": [ids[2:]], "state": state})
    np.testing.assert_allclose(logprobs[0, -1], used.start("The king spoke").logprobs(), atol=1e-4)


def test_the_plain_and_the_fast_kernels_learn_alike(train):
    sampled = {"softmax": "sampled", "sampled_words": 16}
    plain, fast = (train(kernels=kernels, **sampled)["valid_perplexity"] for kernels in ("plain", "fast"))
    assert plain == pytest.approx(fast, rel=1e-3)


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_the_shipped_cells_get_the_fast_kernels_and_onnxs_own_operators(cell):
    assert can_be_fast(cell)
    assert cell.upper() in {node.op_type for node in build_onnx(random_model(model=cell), "").graph.node}


@pytest.mark.parametrize(
    ("function", "edited"),
    [(network.lstm, without_a_forget_gate), (network.lstm, with_a_clipped_memory), (network.logits, capped_logits)],
)
def test_an_edit_turns_the_fast_kernels_off_and_reaches_onnx(edit, capsys, function, edited):
    edit(function, edited)
    assert not can_be_fast("lstm") and "have changed" in capsys.readouterr().err
    operators = {node.op_type for node in build_onnx(random_model(), "").graph.node}
    assert ("LSTM" in operators) == (function is network.logits)
    assert_onnx_agrees(random_model())


def test_so_does_a_lost_gate(edit, monkeypatch):
    edit(network.lstm, with_coupled_gates)
    monkeypatch.setitem(network.CELLS, "lstm", network.Cell(network.lstm, ("forget", "candidate", "output"), 2))
    assert not can_be_fast("lstm")
    assert_onnx_agrees(random_model())


def test_so_does_a_change_to_the_gradients_alone(monkeypatch):
    straight_through = plain.TENSORFLOW._replace(tanh=lambda x: x + tf.stop_gradient(tf.tanh(x) - x))
    monkeypatch.setattr(plain, "TENSORFLOW", straight_through)
    assert not can_be_fast("lstm")


def test_so_does_another_cost(edit):
    def doubled(features, table, bias, targets, log_inclusion):
        return 2 * features[0, 0], features[0, 0]

    edit(plain.plain_softmax_cost, doubled)
    assert not can_be_fast("lstm")


def test_an_edited_cell_is_trained_and_scored_as_written(train, corpus):
    def scored():
        return word_rnn.load("save").evaluate(corpus / "play.valid.txt", unknown="pooled").perplexity

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network.lstm, "__code__", without_a_forget_gate.__code__)
        summary = train(precision="bfloat16")
        as_trained = scored()
    assert summary["precision"] == "float32" and as_trained == pytest.approx(summary["valid_perplexity"], rel=0.1)
    assert scored() > 1.3 * as_trained


def test_a_new_cell_needs_only_its_function_and_its_entry(train, monkeypatch, capsys):
    monkeypatch.setitem(
        network.CELLS, "gru", network.Cell(minimal_gated_unit, ("forget", "candidate"), vectors={"gain": 1})
    )
    assert train(model="gru")["valid_perplexity"] < 4 and "has no fast kernel" in capsys.readouterr().err
    assert word_rnn.load("save").predict("ANNA:\nThe king spoke", top=1)[0].word == "to"
    model = load_checkpoint(Path("save"))[0].model
    assert np.ptp(model.weights["layer0/gain"]) > 0 and model.weights["layer0/gain"].min() > 0.3
    assert_onnx_agrees(model)
    monkeypatch.delitem(network.CELLS, "gru")
    with pytest.raises(word_rnn.WordRnnError, match="needs the cell 'gru'"):
        word_rnn.load("save")
