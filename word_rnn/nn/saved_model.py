"""The plain network as a SavedModel, for TensorFlow Serving and for phones."""

from pathlib import Path

import tensorflow as tf

from word_rnn.model import Model
from word_rnn.network import Architecture, Network, logits
from word_rnn.nn.ops import TENSORFLOW, Tensors
from word_rnn.nn.plain import plain_layer
from word_rnn.tokens.vocabulary import NO_ID


def write_saved_model(model: Model, folder: Path) -> None:
    architecture = model.architecture
    network = Network(architecture, TENSORFLOW, plain_layer)
    variables = {name: tf.Variable(value, trainable=False) for name, value in model.weights.items()}

    def read(ids: tf.Tensor, state: tf.Tensor, label: tf.Tensor | None) -> Tensors:
        """One id for each row gives the features [rows, width] and the next state."""
        if not model.vocabulary.is_open:  # `tokenizer.json` cannot give NO_ID, so it gives the id after the last
            ids = tf.where(ids < architecture.vocab_size, ids, tf.constant(NO_ID, tf.int64))
        weights = {name: variable.read_value() for name, variable in variables.items()}
        features, last_states = network.features(weights, ids[None], state, labels=label)
        return features[0], tf.stack(last_states)

    def logprobs(features: tf.Tensor) -> tf.Tensor:
        table = variables[architecture.output_table]
        return tf.nn.log_softmax(logits(TENSORFLOW, features, table, variables["output_bias"]))

    def serve(ids: tf.Tensor, state: tf.Tensor, label: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        first = tf.zeros([tf.shape(ids)[0], architecture.feature_size]), state
        features, states = tf.scan(lambda before, now: read(now, before[1], label), tf.transpose(ids), first)
        return {"logprobs": logprobs(tf.transpose(features, [1, 0, 2])), "next_state": states[-1]}

    def step(ids: tf.Tensor, state: tf.Tensor, label: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        """With no loop and no open size, so that LiteRT's own operators are enough."""
        features, next_state = read(ids[:, 0], state, label)
        return {"logprobs": logprobs(features)[None], "next_state": next_state}

    module = tf.Module()
    module.weights = list(variables.values())
    module.serve = tf.function(serve, input_signature=_inputs(architecture, size=None), autograph=False)
    module.step = tf.function(step, input_signature=_inputs(architecture, size=1), autograph=False)
    tf.saved_model.save(module, str(folder), signatures={"serving_default": module.serve, "step": module.step})


def _inputs(architecture: Architecture, size: int | None) -> list[tf.TensorSpec]:
    """`size` is the number of rows, and of time steps."""
    inputs = [
        tf.TensorSpec([size, size], tf.int64, "ids"),
        tf.TensorSpec(architecture.state_shape(rows=size), tf.float32, "state"),
    ]
    if architecture.labels:
        inputs.append(tf.TensorSpec([size], tf.int64, "label"))
    return inputs
