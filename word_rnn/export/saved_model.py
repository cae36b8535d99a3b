"""A TensorFlow SavedModel with a serving signature, made of standard operations only."""

from pathlib import Path

import tensorflow as tf

from word_rnn.nn.model import features
from word_rnn.nn.recurrence import plain_layer
from word_rnn.store.checkpoint import Model


def write_saved_model(model: Model, folder: Path) -> None:
    architecture, module = model.architecture, tf.Module()
    variables = {name: tf.Variable(value, trainable=False) for name, value in model.weights.items()}
    module.weights = list(variables.values())
    layers, parts, _, units = architecture.state_shape(1)

    def serve(ids: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        weights = {name: variable.read_value() for name, variable in variables.items()}

        def step(before: tuple[tf.Tensor, tf.Tensor], step_ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return features(
                architecture, weights, tf.gather(weights["embedding"], step_ids)[None], before[1], plain_layer
            )

        outputs, states = tf.scan(
            step, tf.transpose(ids), (tf.zeros([tf.shape(ids)[0], architecture.feature_size]), state)
        )
        logits = tf.einsum("trf,wf->rtw", outputs, weights[architecture.output_table]) + weights["output_bias"]
        return {"logprobs": tf.nn.log_softmax(logits), "next_state": states[-1]}

    signature = [
        tf.TensorSpec([None, None], tf.int64, "ids"),
        tf.TensorSpec([layers, parts, None, units], tf.float32, "state"),
    ]
    module.serve = tf.function(serve, input_signature=signature, autograph=False)
    tf.saved_model.save(module, str(folder), signatures=module.serve)
