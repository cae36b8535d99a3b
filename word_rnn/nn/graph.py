"""The plain network as a graph for other tools: for TensorBoard, as Graphviz text, and as a SavedModel."""

from pathlib import Path

import tensorflow as tf

from word_rnn.model import Model
from word_rnn.network import Architecture, Network, logits
from word_rnn.nn.ops import TENSORFLOW, Tensors
from word_rnn.nn.plain import plain_layer, plain_softmax_cost


def trace_forward(architecture: Architecture, rows: int) -> tf.Graph:
    """One time step of the plain network, which reads like the equations."""
    network = Network(architecture, TENSORFLOW, plain_layer)
    placeholder = tf.compat.v1.placeholder
    with tf.Graph().as_default() as graph:
        shapes = architecture.shapes()
        weights = {name: placeholder(tf.float32, shapes[name], f"weights/{name}") for name in shapes}
        state = placeholder(tf.float32, architecture.state_shape(rows), "state")
        words = placeholder(tf.int32, [1, rows], "words")
        labels = placeholder(tf.int32, [1, rows], "labels") if architecture.labels else None
        features, last_states = network.features(weights, words, state, labels=labels)
        tf.stack(last_states, name="next_state")
        targets = placeholder(tf.int32, [rows], "targets")
        with tf.name_scope("softmax"):
            table = weights[architecture.output_table]
            cost, _ = plain_softmax_cost(features[0], table, weights["output_bias"], targets, None)
        tf.identity(cost, "cost")
    return graph


def as_graphviz(graph: tf.Graph) -> str:
    """A box for each top-level scope, an ellipse for each input and weight, and shapes on the arrows."""

    def node(operation: tf.Operation) -> str:
        return str(operation.name if operation.type == "Placeholder" else operation.name.split("/")[0])

    lines: dict[str, None] = {}  # as an ordered set
    for operation in graph.get_operations():
        if operation.type != "Placeholder":
            lines[f'  "{node(operation)}" [shape=box];'] = None
        for tensor in operation.inputs:
            if node(tensor.op) != node(operation):
                lines[f'  "{node(tensor.op)}" -> "{node(operation)}" [label="{tensor.shape.as_list()}"];'] = None
    return "\n".join(["digraph model {", *lines, "}", ""])


def write_saved_model(model: Model, folder: Path) -> None:
    network = Network(model.architecture, TENSORFLOW, plain_layer)
    variables = {name: tf.Variable(value, trainable=False) for name, value in model.weights.items()}

    def serve(ids: tf.Tensor, state: tf.Tensor, label: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        weights = {name: variable.read_value() for name, variable in variables.items()}

        def step(before: Tensors, step_ids: tf.Tensor) -> Tensors:
            features, last_states = network.features(weights, step_ids[None], before[1], labels=label)
            return features[0], tf.stack(last_states)

        no_features = tf.zeros([tf.shape(ids)[0], model.architecture.feature_size])
        features, states = tf.scan(step, tf.transpose(ids), (no_features, state))
        table = weights[model.architecture.output_table]
        scores = logits(TENSORFLOW, tf.transpose(features, [1, 0, 2]), table, weights["output_bias"])
        return {"logprobs": tf.nn.log_softmax(scores), "next_state": states[-1]}

    signature = [
        tf.TensorSpec([None, None], tf.int64, "ids"),
        tf.TensorSpec(model.architecture.state_shape(rows=None), tf.float32, "state"),
    ]
    if model.architecture.labels:
        signature.append(tf.TensorSpec([None], tf.int64, "label"))
    module = tf.Module()
    module.weights = list(variables.values())
    module.serve = tf.function(serve, input_signature=signature, autograph=False)
    tf.saved_model.save(module, str(folder), signatures=module.serve)
