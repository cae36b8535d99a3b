"""Whole steps of the default recipe against equations that share no arithmetic with it."""

import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import random_model
from tests.nn.updaters import make_updater
from word_rnn.data.batches import Batch
from word_rnn.loop.progress import Progress
from word_rnn.nn.dropout import Dropout
from word_rnn.nn.sampled_words import WordSampler

WORDS, UNITS, ROWS, TIME, SAMPLED, SEED = 300, 12, 6, 4, 64, 5
RATE, BETA2, DECAY, CLIP, DROPOUT = 0.01, 0.9, 2.0, 0.2, 0.25
COUNTS = 1000 / np.arange(1, WORDS + 1)


def masks(step, shards):
    """For the inputs of the two layers and of the softmax. Each shard draws those of its own rows."""
    dropout = Dropout(tf.constant(DROPOUT), tf.constant([SEED, step], tf.int64))
    edges = [ROWS * shard // shards for shard in range(shards + 1)]
    for site in range(3):
        parts = [
            dropout.for_row(first).apply(tf.ones([1, last - first, UNITS]), site, layers=2)[0]
            for first, last in zip(edges, edges[1:], strict=False)
        ]
        yield np.concatenate(parts).astype(np.float64)


def normalized(x):
    return 0.5 * x / tf.sqrt(tf.reduce_mean(x * x, -1, keepdims=True) + 1e-6)


def plain_cost(weights, batch, state, words, log_inclusion, masks):
    state = [[part * batch.keeps_state[:, None] for part in layer] for layer in state]
    costs = []
    for inputs, targets in zip(batch.inputs, batch.targets, strict=True):
        x = normalized(np.eye(WORDS)[inputs] @ weights["embedding"])
        for layer, (h, c) in enumerate(state):
            gates = (x * masks[layer]) @ weights[f"layer{layer}/input_kernel"] + weights[f"layer{layer}/bias"]
            i, f, g, o = tf.split(gates + h @ weights[f"layer{layer}/recurrent_kernel"], 4, axis=1)
            c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
            h = tf.sigmoid(o) * tf.tanh(c)
            state[layer] = [h, c]
            x = x + h if layer else h
        features = normalized(x) * weights["output_gain"] * masks[2]
        logits = features @ tf.transpose(weights["embedding"]) + weights["output_bias"]
        # A sampled word stands for 1 / (its chance of being sampled) words; the target stands for itself.
        stands_for = np.zeros((ROWS, WORDS))
        stands_for[:, words] = np.exp(-log_inclusion)
        stands_for[range(ROWS), targets] = 1
        total = tf.reduce_sum(stands_for * tf.exp(logits), 1)
        costs.append(tf.math.log(total) - tf.reduce_sum(np.eye(WORDS)[targets] * logits, 1))
    return tf.reduce_mean(costs), np.array(state)


@pytest.mark.parametrize("shards", [2, 6])
def test_default_steps_follow_the_plain_equations(shards):
    model = random_model(words=[f"w{number}" for number in range(WORDS)])
    recipe = {"beta2": BETA2, "weight_decay": DECAY, "grad_clip": CLIP, "dropout": DROPOUT}
    updater = make_updater(model, shards, COUNTS, seed=SEED, softmax="sampled", sampled_words=SAMPLED, **recipe)
    sampler = WordSampler(COUNTS, SAMPLED, SEED)
    weights = {name: value.astype(np.float64) for name, value in model.weights.items()}
    squares = {name: np.zeros_like(value) for name, value in weights.items()}
    state = np.zeros(model.architecture.state_shape(ROWS))
    updated_at = np.zeros(WORDS)
    random = np.random.default_rng(0)

    for step in range(1, 6):
        ids = random.choice(WORDS, (TIME + 1, ROWS), p=COUNTS / COUNTS.sum()).astype(np.int32)
        batch = Batch(ids[:-1], ids[1:], np.arange(ROWS) != step)
        words, log_inclusion = sampler.sample(ids.ravel(), step)
        tensors = {name: tf.constant(value) for name, value in weights.items()}
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            cost, state = plain_cost(tensors, batch, state, words, log_inclusion, list(masks(step, shards)))
        gradients = {name: gradient.numpy() for name, gradient in tape.gradient(cost, tensors).items()}
        norm = np.sqrt(sum(np.sum(gradient**2) for gradient in gradients.values()))
        assert norm > CLIP and len(words) == SAMPLED

        for name, weight in weights.items():
            # Only the sampled rows of a word table move. They catch up with the decay of the steps they missed.
            rows, waited = (words, step - updated_at[words]) if len(weight) == WORDS else (slice(None), 1)
            waited = np.reshape(waited, [-1, 1][: weight.ndim])
            gradient = gradients[name][rows] * CLIP / norm
            squares[name][rows] = BETA2**waited * squares[name][rows] + (1 - BETA2) * gradient**2
            if weight.ndim == 2:
                weight[rows] *= np.exp(-RATE * DECAY * waited)
            weight[rows] -= RATE * np.sqrt(1 - BETA2**step) * gradient / (np.sqrt(squares[name][rows]) + 1e-8)
        updated_at[words] = step

        figures = updater.update(batch, Progress(10, step), RATE)
        assert figures["cost"] == pytest.approx(float(cost), rel=1e-5)
        assert figures["gradient_norm"] == pytest.approx(norm, rel=1e-4)
        np.testing.assert_allclose(updater.training_state()["carried_state"], state, atol=1e-4)
        for name, found in updater.weights().items():
            np.testing.assert_allclose(found, weights[name], atol=RATE / 100, err_msg=name)
    assert set(updated_at) == {0, 1, 2, 3, 4, 5}
