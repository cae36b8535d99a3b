"""Each fast kernel against its plain twin, in values and gradients."""

import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import random_model
from word_rnn.network import CELLS, Network, logits
from word_rnn.nn.dropout import Dropout
from word_rnn.nn.kernels import checks, choosing, fusion, softmax
from word_rnn.nn.kernels.cells import FAST_CELLS
from word_rnn.nn.kernels.layers import cudnn_layer, fast_layer
from word_rnn.nn.kernels.softmax import fast_softmax_cost
from word_rnn.nn.ops import TENSORFLOW
from word_rnn.nn.plain import plain_layer, plain_softmax_cost
from word_rnn.nn.sampled_words import WordSampler
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows

PRECISIONS = pytest.mark.parametrize(("dtype", "tolerance"), [(tf.float32, 1e-5), (tf.bfloat16, 0.04)])


def normal(*shapes):
    random = np.random.default_rng(0)
    return [tf.constant(random.normal(0, 0.4, shape), tf.float32) for shape in shapes]


def values_and_gradients(function, arguments, dtypes):
    @tf.function(autograph=False)
    def run():
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            values = [tf.cast(value, tf.float32) for value in function(*map(tf.cast, arguments, dtypes))]
            cost = tf.reduce_sum(tf.sin(values[0])) if values[0].shape.rank else 0.5 * values[0]
        return [*values, *tape.gradient(cost, arguments)]

    return run()


def assert_close(found, expected, tolerance):
    for found_part, expected_part in zip(found, expected, strict=True):
        np.testing.assert_allclose(found_part, expected_part, atol=tolerance * np.abs(expected_part).max())


@PRECISIONS
@pytest.mark.parametrize("model", [name for name, cell in CELLS.items() if cell.step in FAST_CELLS])
def test_the_fast_layer(model, dtype, tolerance):
    gates = len(CELLS[model].gates) * 8
    state, *arguments = normal((CELLS[model].state_parts, 3, 8), (5, 3, 6), (6, gates), (8, gates), (gates,))

    def results(layer, dtype):
        dtypes = [tf.float32, dtype, dtype, dtype]
        return values_and_gradients(lambda x, *weights: layer(CELLS[model], x, state, *weights), arguments, dtypes)

    assert_close(results(fast_layer, dtype), results(plain_layer, tf.float32), tolerance)


def test_the_fast_layer_works_without_xla(monkeypatch):
    monkeypatch.setattr(fusion, "has_xla", lambda: False)
    assert checks.difference_from_plain(fast_layer, CELLS["lstm"]) < 1e-5


@PRECISIONS
@pytest.mark.parametrize("sampled", [False, True])
def test_the_fast_softmax(sampled, dtype, tolerance):
    inclusion, *arguments = normal((40,), (30, 8), (40, 8), (40,))
    likeliest = np.argmax(arguments[0] @ tf.transpose(arguments[1]) + arguments[2], 1)
    targets = tf.constant(np.where(np.arange(30) % 2, likeliest, np.arange(30) % 7), tf.int32)
    log_inclusion = -tf.abs(inclusion) if sampled else None

    def results(cost, dtype):
        return values_and_gradients(
            lambda *parts: cost(*parts, targets, log_inclusion), arguments, [tf.float32, dtype, tf.float32]
        )

    found, expected = results(fast_softmax_cost, dtype), results(plain_softmax_cost, tf.float32)
    assert abs(found.pop(1) - expected.pop(1)) <= (dtype == tf.bfloat16)  # a near tie may round either way
    assert_close(found, expected, tolerance)


@pytest.mark.parametrize("block", [7, 8, 1024])
def test_validation_in_blocks_of_words_is_exact(monkeypatch, block):
    monkeypatch.setattr(softmax, "BLOCK_WORDS", block)
    features, table, bias = normal((80, 8), (40, 8), (40,))
    scores = logits(TENSORFLOW, 100 * features, table, bias).numpy()  # so large that a plain exponential would overflow
    targets = np.append(np.arange(40), scores[40:].argmax(1)).astype(np.int32)
    logprobs, top_logprobs = softmax.blockwise_logprobs(100 * features, table, bias, targets)
    assert_close([-logprobs], [tf.nn.sparse_softmax_cross_entropy_with_logits(targets, scores)], 1e-5)
    np.testing.assert_array_equal(logprobs >= top_logprobs, scores.argmax(1) == targets)


def test_sampled_words_stand_in_for_the_rest():
    counts = 1e6 / np.arange(1, 5001)
    chances, sampler, random = counts / counts.sum(), WordSampler(counts, 512, seed=0), np.random.default_rng(0)
    totals = []
    for step in range(100):
        batch = random.choice(5000, 200, p=chances)
        words, log_inclusion = sampler.sample(batch, step)
        assert len(words) == len(set(words)) == 512 and set(batch) <= set(words)
        totals.append((chances[words] / np.exp(log_inclusion)).sum())
    assert np.mean(totals) == pytest.approx(1, abs=0.01)


def test_a_batch_of_rare_words_enlarges_the_sample():
    words, _ = WordSampler(np.ones(9000), 512, seed=0).sample(np.arange(4000, 5000), 0)
    assert len(words) == 1280 and set(range(4000, 5000)) <= set(words)


def test_dropout_keeps_the_mean_and_follows_its_seed():
    def mask(step, row=0, site=0):
        return (
            Dropout(tf.constant(0.25), tf.constant([0, step], tf.int64))
            .for_row(row)
            .apply(tf.ones([2, 100, 100]), site, layers=1)
            .numpy()
        )

    assert mask(1).mean() == pytest.approx(1, abs=0.03) and np.mean(mask(1) == 0) == pytest.approx(0.25, abs=0.02)
    assert (mask(1) == mask(1)).all()
    assert all((mask(1) != other).any() for other in (mask(2), mask(1, row=1), mask(1, site=1)))


@pytest.mark.parametrize("model", CELLS)
@pytest.mark.parametrize(
    "shape", [{}, {"embedding_size": 7}, {"tie_embeddings": False, "normalize": False, "residual": False}]
)
def test_numpy_and_tensorflow_give_the_same_probabilities(model, shape):
    made = random_model(model=model, **shape)
    architecture, weights = made.architecture, {name: tf.constant(value) for name, value in made.weights.items()}
    ids, (state,) = np.random.default_rng(0).integers(-1, 15, size=(6, 3)), normal(architecture.state_shape(3))
    features, last = Network(architecture, TENSORFLOW, plain_layer).features(weights, ids, state)
    scores = logits(TENSORFLOW, features[-1], weights[architecture.output_table], weights["output_bias"])
    predictor = NetworkPredictor(made)
    before = {"layers": state.numpy().transpose(2, 0, 1, 3), "features": features[0].numpy()}
    after = predictor.advance(before | {"label": np.full(len(ids.T), -1)}, Rows(ids.T))
    assert_close(
        [np.exp(predictor.logprobs(after)), after["layers"].transpose(1, 2, 0, 3)], [tf.nn.softmax(scores), last], 2e-5
    )


def gpu_layer(model):
    return choosing.fast_kernels(CELLS[model], "gpu", tf.float32).layer


def test_cudnn_gives_way_when_it_fails_or_differs(monkeypatch, capsys):
    assert gpu_layer("gru") is fast_layer and not capsys.readouterr().err
    if not tf.config.list_physical_devices("GPU"):
        assert gpu_layer("lstm") is fast_layer and "failed" in capsys.readouterr().err
    monkeypatch.setattr(choosing, "cudnn_layer", lambda cell, inputs, *rest: plain_layer(cell, 1.5 * inputs, *rest))
    assert gpu_layer("lstm") is fast_layer and "differs" in capsys.readouterr().err


@pytest.mark.parametrize("model", ["lstm", "rnn"])
@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16])
def test_cudnns_real_operation_builds_with_its_gradient(model, dtype):
    """TensorFlow checks the arguments, and works out the shapes, with no GPU. 5 steps of 3 rows, from 7 to 4 units."""
    parts = CELLS[model].state_parts
    gate_units = 4 * len(CELLS[model].gates)
    shapes = [(5, 3, 7), (7, gate_units), (4, gate_units), (gate_units,)]

    def differentiate(inputs, *weights):
        with tf.GradientTape() as tape:
            tape.watch([inputs, *weights])
            outputs, state = cudnn_layer(CELLS[model], inputs, tf.zeros([parts, 3, 4]), *weights)
        return outputs, state, *tape.gradient(outputs, [inputs, *weights])

    traced = tf.function(differentiate).get_concrete_function(*map(tf.TensorSpec, shapes, [tf.float32, *[dtype] * 3]))
    assert [result.shape for result in traced.outputs] == [(5, 3, 4), (parts, 3, 4), *shapes]
    forward, backward = (operation for operation in traced.graph.get_operations() if "Cudnn" in operation.type)
    assert (forward.type, backward.type) == ("CudnnRNNV3", "CudnnRNNBackpropV3")
    assert [given.shape for given in forward.inputs[:4]] == [
        (3, 5, 7),
        (3, 1, 4),
        (3, 1, 4),
        [(7 + 4 + 2) * gate_units],
    ]
    assert tf.get_static_value(forward.inputs[4]).tolist() == [5, 5, 5]  # cuDNN 9 refuses to run without these


@pytest.mark.parametrize("model", ["lstm", "rnn"])
def test_cudnn_gets_its_weights_in_the_documented_layout(monkeypatch, model):
    def documented(input, input_h, input_c, params, sequence_lengths, rnn_mode, time_major, is_training):
        """Each gate's input matrix [units, width], each one's recurrent matrix, then two biases; i, f, g, o."""
        assert not time_major
        width, units, gates = input.shape[2], input_h.shape[2], {"lstm": 4, "rnn_tanh": 1}[rnn_mode]
        w, r, b1, b2 = (
            tf.split(part, gates) for part in tf.split(params, [gates * units * n for n in (width, units, 1, 1)])
        )
        h, c, outputs = input_h[:, 0], input_c[:, 0], []
        for x in tf.unstack(input, axis=1):
            z = [
                x @ tf.transpose(tf.reshape(w[k], [units, width]))
                + h @ tf.transpose(tf.reshape(r[k], [units, units]))
                + b1[k]
                + b2[k]
                for k in range(gates)
            ]
            if gates == 4:
                c = tf.sigmoid(z[1]) * c + tf.sigmoid(z[0]) * tf.tanh(z[2])
            outputs.append(h := tf.sigmoid(z[3]) * tf.tanh(c) if gates == 4 else tf.tanh(z[0]))
        return tf.stack(outputs, 1), h[:, None], c[:, None], None, None

    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", documented)
    assert gpu_layer(model) is cudnn_layer
