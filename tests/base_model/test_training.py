"""The base's own optimiser, with made-up vectors in place of GPT-2's."""

import bz2
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

import word_rnn
from base_model import muon, optimizer, training
from base_model.packing import pack
from tests.helpers import TINY, assert_same_arrays, random_model, write
from tests.training.scripted import latest, stop_at
from word_rnn.train_settings import StepSettings


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    def vectors(words):
        return np.random.default_rng(0).standard_normal((len(words), 32), np.float32)

    monkeypatch.setattr(optimizer, "gpt2_vectors", vectors)


@pytest.mark.parametrize("shape", [(8, 32), (32, 8)])
def test_muon_makes_strong_and_faint_directions_alike(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal(shape, np.float32), full_matrices=False)
    matrix = left * np.geomspace(0.7, 0.01, 8, dtype=np.float32) @ right
    strengths = left.T @ muon.equalized(tf.constant(matrix)).numpy() @ right.T
    np.testing.assert_allclose(strengths, np.eye(8), atol=0.33)


def test_a_word_that_no_step_has_seen_learns_through_the_map():
    model = random_model()
    subject = optimizer.BaseOptimizer(model.vocabulary.words, model.weights, StepSettings())
    before = subject.served()["embedding"].numpy()
    words = tf.constant([2, 3])
    gradients = {name: tf.ones_like(weight) for name, weight in subject.read(words).items()}
    subject.apply(gradients, tf.constant(1.0), tf.constant(0.01), words)
    assert before.std() == pytest.approx(optimizer.TABLE_DEVIATION, rel=1e-3)
    assert (subject.served()["embedding"].numpy()[5] != before[5]).all()


def test_a_stopped_run_ends_as_an_unbroken_one_and_packs_to_an_ordinary_model(corpus, monkeypatch):
    small = TINY | {"embedding_size": 16, "learning_rate": 0.03, "warmup_steps": 2, "batch_size": 2}
    monkeypatch.setattr("word_rnn.training.reports.report_extensions", lambda *_: [])
    monkeypatch.setattr(training, "SETTINGS", training.SETTINGS | small)
    assert training.train(corpus, Path("whole"))
    with monkeypatch.context() as patch:
        patch.setitem(training.SETTINGS, "extensions", [stop_at(5)])
        assert not training.train(corpus, Path("stopped"))
    assert training.train(corpus, Path("stopped"))
    assert_same_arrays(latest("stopped/save").model.weights, latest("whole/save").model.weights)

    pack(Path("whole/save"), [write(Path("prose.txt.bz2"), bz2.compress(b"The king spoke.\n" * 50))], Path("tiny.zip"))
    assert word_rnn.load("tiny.zip").predict("ANNA:\nThe king spoke", top=1)[0].word == "to"
    assert b"fingerprints" not in zipfile.ZipFile("tiny.zip").read("counts.safetensors")
    stored = safetensors.numpy.load(zipfile.ZipFile("tiny.zip").read("weights.safetensors"))
    assert stored["embedding"].dtype == stored["layer0/recurrent_kernel"].dtype == np.int8
