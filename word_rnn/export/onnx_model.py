"""The network as an ONNX graph, with the state as an input and an output."""

import numpy as np
import onnx
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from word_rnn import trial_inputs
from word_rnn.export.onnx_graph import Graph, Value
from word_rnn.messages import WordRnnError
from word_rnn.model import Model
from word_rnn.network import Cell, Network, gru, logits, lstm, project, rnn
from word_rnn.predictors.network_predictor import run_layer
from word_rnn.tokens.vocabulary import NO_ID

_MAX_BYTES = 2_000_000_000  # of a protocol buffer
_STANDARD_OPERATORS = {lstm: "LSTM", gru: "GRU", rnn: "RNN"}
_GATE_ORDER = ("input", "output", "forget", "update", "reset", "candidate")  # ONNX's, for all cells


def build_onnx(model: Model, description: str, quantize: bool = False) -> onnx.ModelProto:
    architecture = model.architecture
    if 4 * architecture.parameters > _MAX_BYTES:
        raise WordRnnError("The model is larger than the 2 GB that an ONNX file holds. Use --format saved_model.")
    graph = Graph("word_rnn", quantize)
    ids = graph.input("ids", ["rows", "time"], TensorProto.INT64)
    state = graph.input("state", architecture.state_shape("rows"))
    if not model.vocabulary.is_open:  # `tokenizer.json` cannot give NO_ID, so it gives the id after the last
        ids = graph.add("Where", graph.add("Less", ids, np.array(architecture.vocab_size)), ids, np.array(NO_ID))

    layer = _standard_layer if _is_standard(architecture.cell) else _traced_layer
    network = Network(architecture, graph.ops, layer)
    labels = graph.input("label", ["rows"], TensorProto.INT64) if architecture.labels else None
    features, last_states = network.features(model.weights, graph.add("Transpose", ids), state, labels=labels)
    by_row = graph.add("Transpose", features, perm=[1, 0, 2])
    scores = logits(graph.ops, by_row, model.weights[architecture.output_table], model.weights["output_bias"])

    graph.output("logprobs", graph.add("LogSoftmax", scores, axis=-1), ["rows", "time", architecture.vocab_size])
    graph.output("next_state", _stacked(last_states), architecture.state_shape("rows"))
    result = graph.as_model()
    helper.set_model_props(result, {"vocabulary": description})
    onnx.checker.check_model(result)
    return result


def _traced_layer(
    cell: Cell, inputs: Value, state: Value, input_kernel: np.ndarray, kernel: np.ndarray, bias: np.ndarray
) -> tuple[Value, Value]:
    """The cell's own equations, as the body of a loop over time."""
    graph = inputs.graph
    body = Graph(f"{state.name}/step", graph.quantize)
    parts = [body.input(f"{body.name}/part{part}") for part in range(cell.state_parts)]
    next_parts = cell.step(body.ops, body.input(f"{body.name}/projected"), kernel, *parts)
    for number, value in enumerate([*next_parts, next_parts[0]]):  # the last one is gathered over time
        body.output(f"{body.name}/output{number}", value)

    first_parts = [state[part] for part in range(cell.state_parts)]
    projected = project(graph.ops, inputs, input_kernel, bias)
    loop = {"body": body.as_graph(), "num_scan_inputs": 1}
    *last_parts, outputs = graph.add_with_outputs(cell.state_parts + 1, "Scan", *first_parts, projected, **loop)
    return outputs, _stacked(last_parts)


def _standard_layer(cell: Cell, inputs: Value, state: Value, *weights: np.ndarray) -> tuple[Value, Value]:
    """ONNX's own operator for the cell, which runtimes do faster."""
    graph = inputs.graph

    def reordered(array: np.ndarray) -> np.ndarray:
        gates = dict(zip(cell.gates, np.split(array.T, len(cell.gates)), strict=True))
        return np.concatenate([gates[name] for name in _GATE_ORDER if name in gates])[None]

    input_kernel, kernel, bias = map(reordered, weights)
    outputs, *last_parts = graph.add_with_outputs(
        1 + cell.state_parts,
        _STANDARD_OPERATORS[cell.step],
        inputs,
        input_kernel,
        kernel,
        np.concatenate([bias, np.zeros_like(bias)], 1),
        None,  # no sequence lengths
        *(state[[part]] for part in range(cell.state_parts)),
        hidden_size=kernel.shape[-1],
    )
    return graph.add("Squeeze", outputs, np.array([1])), graph.add("Concat", *last_parts, axis=0)


def _is_standard(cell: Cell) -> bool:
    """Whether ONNX has an operator for the cell, and that gives what its equations give."""
    if cell.step not in _STANDARD_OPERATORS or cell.vectors:
        return False
    inputs, state, *weights = trial_inputs.layer_inputs(cell)
    steps, rows, width = inputs.shape
    expected, _ = run_layer([rows] * steps, cell, inputs.reshape(-1, width), state, *weights)

    graph = Graph("trial")
    outputs, _ = _standard_layer(cell, graph.input("inputs"), graph.input("state"), *weights)
    graph.output("outputs", outputs)
    try:
        with np.errstate(over="ignore"):
            found = ReferenceEvaluator(graph.as_model()).run(None, {"inputs": inputs, "state": state})
    except (ValueError, TypeError, RuntimeError):  # the cell has gained or lost a gate or a part
        return False
    return trial_inputs.difference([np.reshape(list(found), expected.shape)], [expected]) < trial_inputs.ROUNDING


def _stacked(values: list[Value]) -> Value:
    graph = values[0].graph
    return graph.add("Concat", *(graph.add("Unsqueeze", value, np.array([0])) for value in values), axis=0)
