import math

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels as registry

from tests.helpers import assert_same_arrays, random_model
from tests.nn.updaters import make_updater
from word_rnn.data.batches import Batch
from word_rnn.loop.progress import Progress
from word_rnn.network import Network
from word_rnn.nn.dropout import Dropout
from word_rnn.nn.kernels import checks
from word_rnn.nn.kernels.choosing import fast_kernels
from word_rnn.nn.ops import TENSORFLOW, flatten_time
from word_rnn.nn.optimizer import Optimizer
from word_rnn.nn.plain import plain_layer, plain_softmax_cost
from word_rnn.train_settings import StepSettings

IDS = np.random.default_rng(0).integers(15, size=(5, 6), dtype=np.int32)
BATCH = Batch(IDS[:-1], IDS[1:], np.ones(6, bool))


@pytest.mark.parametrize(("tied", "shards", "clip"), [(True, 2, 0.05), (False, 1, 0)])
def test_a_whole_step_is_gradient_descent_on_the_plain_model(tied, shards, clip):
    model = random_model(tie_embeddings=tied, embedding_size=8)
    shape, weights = model.architecture, {name: tf.constant(value) for name, value in model.weights.items()}
    network = Network(shape, TENSORFLOW, plain_layer)
    softmax = weights[shape.output_table], weights["output_bias"]
    with tf.GradientTape() as tape:
        tape.watch(weights)
        features, state = network.features(weights, BATCH.inputs, tf.zeros(shape.state_shape(6)))
        cost = plain_softmax_cost(flatten_time(features), *softmax, BATCH.targets.ravel(), None)[0] / 24
    gradients = {name: tf.convert_to_tensor(gradient) for name, gradient in tape.gradient(cost, weights).items()}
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


def step(optimizer, gradient, words=None):
    optimizer.apply({"embedding": tf.constant(gradient)}, tf.constant(1.0), tf.constant(0.1), words)
    return optimizer.served()["embedding"].numpy()


def test_adamw_follows_its_equations():
    random = np.random.default_rng(0)
    weight, mean, square = random.normal(size=(4, 3)).astype(np.float32), 0, 0
    optimizer = Optimizer({"embedding": weight}, StepSettings(beta1=0.9, beta2=0.99, weight_decay=0.5))
    for count in (1, 2, 3):
        gradient = random.normal(size=(4, 3)).astype(np.float32)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weight = np.exp(-0.05) * weight - 0.1 * (mean / (1 - 0.9**count)) / np.sqrt(square / (1 - 0.99**count))
        np.testing.assert_allclose(step(optimizer, gradient), weight, atol=1e-5)


@pytest.mark.parametrize("share", [0.0, 0.25])
def test_only_the_layers_matrices_learn_at_their_share_of_the_rate(share):
    shapes = {"embedding": (2, 2), "label_input": (2, 2), "layer0/bias": (2,), "layer0/input_kernel": (2, 2)}
    ones = {name: np.ones(shape, np.float32) for name, shape in shapes.items()}
    optimizer = Optimizer(ones, StepSettings(layer_rate_share=share))
    optimizer.apply({name: tf.constant(ones[name]) for name in ones}, tf.constant(1.0), tf.constant(0.1), None)
    moved = [1 - optimizer.served()[name].numpy().mean() for name in shapes]
    np.testing.assert_allclose(moved, [0.1, 0.1, 0.1, 0.1 * share], atol=1e-5)


def test_the_numbers_of_a_word_can_share_one_square():
    weights, gradient = {"embedding": np.zeros((2, 2), np.float32)}, [[3.0, 4.0], [0.1, 0.0]]
    shared, resumed, usual = (Optimizer(weights, StepSettings(), is_shared) for is_shared in (True, True, False))
    np.testing.assert_allclose(step(shared, gradient), -0.1 * 2**0.5 * np.array([[0.6, 0.8], [1, 0]]), rtol=1e-4)
    resumed.restore({"embedding": step(usual, gradient)}, usual.export_memory())
    np.testing.assert_allclose(*(each.export_memory()["square/embedding"] for each in (shared, resumed)), rtol=1e-6)


def test_sparse_updates_catch_up_with_dense_ones():
    random = np.random.default_rng(0)
    table = random.normal(size=(5, 3)).astype(np.float32)
    sparse, dense = (Optimizer({"embedding": table}, StepSettings(beta2=0.9, weight_decay=0.5)) for _ in range(2))
    for words in ([0, 1], [0, 2], [0, 3], [1, 2]):
        gradient = np.zeros_like(table)
        gradient[words] = random.normal(size=(2, 3))
        found, expected = step(sparse, gradient[words], tf.constant(words)), step(dense, gradient)
        np.testing.assert_allclose(found[words], expected[words], atol=1e-5)
    np.testing.assert_array_equal(found[4], table[4])


def test_the_average_trails_the_weights_by_its_lag():
    optimizer = Optimizer({"embedding": np.zeros((1, 1), np.float32)}, StepSettings(optimizer="sgd"))
    for _ in range(100):
        step(optimizer, [[-10.0]])
        optimizer.update_average(0.2)
    assert optimizer.served()["embedding"].numpy().item() == pytest.approx(80, abs=1)
    assert optimizer.export_memory()["latest/embedding"].item() == pytest.approx(100)


def adam(beta1=0.0):
    return Optimizer({"embedding": np.ones((3, 1), np.float32)}, StepSettings(beta1=beta1, weight_decay=0.5))


def test_sampling_after_the_exact_softmax_does_not_decay_again():
    exact, resumed = adam(), adam()
    for _ in range(20):
        weights = step(exact, [[0.0]] * 3)
    resumed.restore({"embedding": weights}, exact.export_memory())
    np.testing.assert_allclose(step(resumed, [[0.0]], tf.constant([1]))[1], weights[1] * np.exp(-0.05), rtol=1e-6)


@pytest.mark.parametrize(("rule", "beta1"), [("adam", 0.9), ("sgd", 0.0)])
def test_another_rule_goes_on_from_the_average_at_its_usual_pace(rule, beta1):
    before = Optimizer({"embedding": np.ones((3, 1), np.float32)}, StepSettings(optimizer=rule))
    for _ in range(30):
        average = step(before, [[1.0]] * 3)
        before.update_average(0.2)
    resumed = Optimizer({"embedding": average}, StepSettings(beta1=beta1))
    resumed.restore({"embedding": average}, before.export_memory())
    step(resumed, [[1.0]] * 3)
    resumed.update_average(0.2)
    moved = (before.read()["embedding"] - resumed.read()["embedding"]).numpy()
    assert (moved > 0).all() and (moved < 0.101).all()  # the rate is 0.1
    assert (resumed.served()["embedding"].numpy() < average).all()


def runs_on_a_gpu(node):
    def allows(constraint):
        return node.attr[constraint.name].type in constraint.allowed_values.list.type

    found = registry.get_registered_kernels_for_op(node.op).kernel
    return any(kernel.device_type in ("GPU", "DEFAULT") and all(map(allows, kernel.constraint)) for kernel in found)


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this TensorFlow lists no GPU kernels")
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_every_operation_of_a_gpu_step_has_a_gpu_kernel(monkeypatch, cell):
    monkeypatch.setattr(checks, "difference_from_plain", lambda layer, cell: 0.0)
    model = random_model(model=cell, num_layers=1, embedding_size=8)
    updater = make_updater(model, kind="gpu", precision="bfloat16", softmax="sampled", sampled_words=8)
    state = tf.zeros(model.architecture.state_shape(6))
    dropout = Dropout(np.float32(0.1), np.zeros(2, np.int64))
    sampled = (np.arange(15, dtype=np.int32), np.zeros(15, np.float32))
    stored = {name: tf.constant(value) for name, value in model.weights.items()}
    weights = fast_kernels(model.architecture.cell, "gpu", tf.bfloat16).prepare(model.architecture, stored)
    steps = [
        updater.compiled_step.get_concrete_function(BATCH, state, sampled, dropout, np.float32(0.1)),
        updater.evaluator.compiled_step.get_concrete_function(weights, BATCH, state),
    ]
    nodes = []
    for traced in steps:
        graph = traced.graph.as_graph_def()
        nodes += graph.node
        for function in graph.library.function:
            if not function.attr["_XlaMustCompile"].b:  # XLA makes its own kernels
                nodes += function.node_def
    assert ("CudnnRNNV3" in {node.op for node in nodes}) == (cell == "lstm")
    assert {node.op for node in nodes if not runs_on_a_gpu(node)} == set()
