"""The model's forward pass as a graph to look at: for TensorBoard, and as Graphviz text."""

import tensorflow as tf

from word_rnn.architecture import Architecture
from word_rnn.nn.model import features
from word_rnn.nn.recurrence import plain_layer
from word_rnn.nn.softmax import plain_softmax_cost


def trace_forward(architecture: Architecture, rows: int) -> tf.Graph:
    """One time step of the plain twins, which read like the equations."""
    with tf.Graph().as_default() as graph:
        placeholder = tf.compat.v1.placeholder
        weights = {
            name: placeholder(tf.float32, shape, f"weights/{name}") for name, shape in architecture.shapes().items()
        }
        words, targets = placeholder(tf.int32, [1, rows], "words"), placeholder(tf.int32, [rows], "targets")
        state = placeholder(tf.float32, architecture.state_shape(rows), "state")
        embedded = tf.gather(weights["embedding"], words, name="embedding/lookup")
        outputs, _ = features(architecture, weights, embedded, state, plain_layer)
        with tf.name_scope("softmax"):
            cost, _ = plain_softmax_cost(
                outputs, weights[architecture.output_table], weights["output_bias"], targets, None
            )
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
