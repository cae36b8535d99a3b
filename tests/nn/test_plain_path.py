"""`--kernels plain` trains with the equations of `nn/model.py`, whatever they are."""

import pytest
import tensorflow as tf

import word_rnn
from tests.helpers import TINY
from word_rnn.nn import model
from word_rnn.nn.kernels import cells
from word_rnn.training import train as wiring


@pytest.fixture
def perplexity(corpus, monkeypatch):
    monkeypatch.setattr(wiring, "report_extensions", lambda *_: [])
    options = TINY | {"seq_length": 5, "max_steps": 60, "mix": "network", "learning_rate": 0.02}
    return lambda **more: word_rnn.train(corpus, **options | more)["valid_perplexity"]


def test_the_plain_and_the_fast_kernels_learn_alike(perplexity):
    sampled = {"softmax": "sampled", "sampled_words": 16}
    assert perplexity(kernels="plain", **sampled) == pytest.approx(perplexity(**sampled), rel=1e-3)


def test_a_changed_equation_changes_the_cost(perplexity, monkeypatch):
    whole = perplexity(kernels="plain")
    monkeypatch.setattr(model, "lstm", lambda projected, kernel, h, c: (tf.zeros_like(h), tf.zeros_like(c)))
    assert perplexity(kernels="plain") > 3 * whole


def test_a_cell_without_a_fast_twin_gets_the_plain_kernels(perplexity, monkeypatch, capsys):
    monkeypatch.delitem(cells.FAST_CELLS, "gru")
    assert perplexity(model="gru", precision="bfloat16") < 4
    assert "precision float32; plain kernels" in capsys.readouterr().err
