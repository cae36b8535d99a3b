import math

import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import assert_same_arrays, random_model
from word_rnn.cluster import Cluster
from word_rnn.config import TrainSettings
from word_rnn.loop.progress import Progress
from word_rnn.nn.devices import Hardware
from word_rnn.nn.model import features
from word_rnn.nn.optimizer import Parameters
from word_rnn.nn.recurrence import plain_layer
from word_rnn.nn.replicas import Replicas
from word_rnn.nn.softmax import plain_softmax_cost
from word_rnn.nn.updater import TensorFlowUpdater
from word_rnn.text.batches import Batch

IDS = np.random.default_rng(0).integers(15, size=(5, 6), dtype=np.int32)
BATCH = Batch(IDS[:-1], IDS[1:], np.ones(6, bool))


def make_updater(model, shards=1, **options):
    settings = TrainSettings(batch_size=6, seq_length=4, dropout=0, **options)
    hardware = Hardware("cpu", "test", ["/cpu:0"], "float32", shards)
    replicas = Replicas(hardware.devices, Cluster(), None)
    return TensorFlowUpdater(model.architecture, model.weights, settings, np.ones(15), None, hardware, replicas)


@pytest.mark.parametrize(("tied", "shards", "clip"), [(True, 2, 0.05), (False, 1, 0)])
def test_a_whole_step_is_gradient_descent_on_the_plain_model(tied, shards, clip):
    model = random_model(tie_embeddings=tied, embedding_size=8)
    shape, weights = model.architecture, {name: tf.constant(value) for name, value in model.weights.items()}
    with tf.GradientTape() as tape:
        tape.watch(weights)
        embedded = tf.one_hot(BATCH.inputs, 15) @ weights["embedding"]
        outputs, state = features(shape, weights, embedded, tf.zeros(shape.state_shape(6)), plain_layer)
        table, bias = weights[shape.output_table], weights["output_bias"]
        cost = plain_softmax_cost(outputs, table, bias, BATCH.targets.ravel(), None)[0] / 24
    gradients = tape.gradient(cost, weights)
    scale = clip / tf.linalg.global_norm(list(gradients.values())) if clip else 1

    updater = make_updater(model, shards, optimizer="sgd", grad_clip=clip)
    assert updater.update(BATCH, Progress(10), 0.5)["cost"] == pytest.approx(float(cost), rel=1e-5)
    for name, found in updater.weights().items():
        np.testing.assert_allclose(found, weights[name] - 0.5 * scale * gradients[name], atol=1e-6, err_msg=name)
        np.testing.assert_allclose(updater.gradients()[name], gradients[name], atol=1e-6)
    np.testing.assert_allclose(updater.training_state()["carried_state"], state, atol=1e-5)


def test_a_step_that_is_not_finite_changes_nothing():
    model = random_model()
    updater = make_updater(model)
    poisoned = np.full(model.architecture.state_shape(6), np.nan, np.float32)
    updater.restore(model.weights, {"carried_state": poisoned})
    assert math.isnan(updater.update(BATCH, Progress(10), 0.1)["cost"])
    assert_same_arrays(updater.weights(), model.weights)
    assert not any(array.any() for array in updater.training_state().values())
    assert math.isfinite(updater.update(BATCH, Progress(10), 0.1)["cost"])


def step(parameters, gradient, words=None):
    parameters.apply({"embedding": tf.constant(gradient)}, tf.constant(1.0), tf.constant(0.1), words)
    return parameters.served()["embedding"].numpy()


def test_adamw_follows_its_equations():
    random = np.random.default_rng(0)
    weight, mean, square = random.normal(size=(4, 3)).astype(np.float32), 0, 0
    parameters = Parameters({"embedding": weight}, TrainSettings(beta1=0.9, beta2=0.99, weight_decay=0.5))
    for count in (1, 2, 3):
        gradient = random.normal(size=(4, 3)).astype(np.float32)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weight = np.exp(-0.05) * weight - 0.1 * (mean / (1 - 0.9**count)) / np.sqrt(square / (1 - 0.99**count))
        np.testing.assert_allclose(step(parameters, gradient), weight, atol=1e-5)


def test_sparse_updates_catch_up_with_dense_ones():
    random, settings = np.random.default_rng(0), TrainSettings(beta2=0.9, weight_decay=0.5)
    table = random.normal(size=(5, 3)).astype(np.float32)
    sparse, dense = (Parameters({"embedding": table}, settings) for _ in range(2))
    for words in ([0, 1], [0, 2], [0, 3], [1, 2]):
        gradient = np.zeros_like(table)
        gradient[words] = random.normal(size=(2, 3))
        found, expected = step(sparse, gradient[words], tf.constant(words)), step(dense, gradient)
        np.testing.assert_allclose(found[words], expected[words], atol=1e-5)
    np.testing.assert_array_equal(found[4], table[4])


def test_the_average_trails_the_weights_by_its_lag():
    parameters = Parameters({"embedding": np.zeros((1, 1), np.float32)}, TrainSettings(optimizer="sgd"))
    for _ in range(100):
        step(parameters, [[-10.0]])
        parameters.update_average(0.2)
    assert parameters.served()["embedding"].numpy().item() == pytest.approx(80, abs=1)
    assert parameters.export_memory()["latest/embedding"].item() == pytest.approx(100)
