"""The plain network as a graph to look at: for TensorBoard, and as Graphviz text."""

import tensorflow as tf

from word_rnn.network import Architecture, Network
from word_rnn.nn.ops import TENSORFLOW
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
