"""A TensorFlow SavedModel with a serving signature, made of standard operations only."""

from pathlib import Path

import tensorflow as tf

from word_rnn.model import Model
from word_rnn.nn.model import Network, Tensors, logits, plain_layer, plain_softmax_cost


def write_saved_model(model: Model, folder: Path) -> None:
    network = Network(model.architecture, plain_layer, plain_softmax_cost)
    variables = {name: tf.Variable(value, trainable=False) for name, value in model.weights.items()}

    def serve(ids: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        weights = network.prepare({name: variable.read_value() for name, variable in variables.items()})

        def step(before: Tensors, step_ids: tf.Tensor) -> Tensors:
            return network.features(weights, step_ids[None], before[1])

        no_features = tf.zeros([tf.shape(ids)[0], model.architecture.feature_size])
        features, states = tf.scan(step, tf.transpose(ids), (no_features, state))
        scores = logits(tf.transpose(features, [1, 0, 2]), weights["output_embedding"], weights["output_bias"])
        return {"logprobs": tf.nn.log_softmax(scores), "next_state": states[-1]}

    signature = [
        tf.TensorSpec([None, None], tf.int64, "ids"),
        tf.TensorSpec(model.architecture.state_shape(rows=None), tf.float32, "state"),
    ]
    module = tf.Module()
    module.weights = list(variables.values())
    module.serve = tf.function(serve, input_signature=signature, autograph=False)
    tf.saved_model.save(module, str(folder), signatures=module.serve)
