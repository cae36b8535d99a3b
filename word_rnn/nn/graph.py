"""The plain network as a graph for other tools: for TensorBoard, as Graphviz text, and as a SavedModel."""

from pathlib import Path

import tensorflow as tf

from word_rnn.model import Architecture, Model
from word_rnn.nn.model import Network, Tensors, logits, plain_layer, plain_softmax_cost


def trace_forward(architecture: Architecture, rows: int) -> tf.Graph:
    """One time step of the plain network, which reads like the equations."""
    network = Network(architecture, plain_layer, plain_softmax_cost)
    placeholder = tf.compat.v1.placeholder
    with tf.Graph().as_default() as graph:
        shapes = architecture.shapes()
        weights = network.prepare({name: placeholder(tf.float32, shapes[name], f"weights/{name}") for name in shapes})
        state = placeholder(tf.float32, architecture.state_shape(rows), "state")
        features, _ = network.features(weights, placeholder(tf.int32, [1, rows], "words"), state)
        cost, _ = network.cost(weights, features, placeholder(tf.int32, [rows], "targets"), None)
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
