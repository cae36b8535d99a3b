"""An ONNX graph on the standard LSTM, GRU and RNN operators, with the state as an input and an output."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from word_rnn.messages import WordRnnError
from word_rnn.model import NORMALIZE_EPSILON, NORMALIZED_RMS, Model, layer_names

OPSET = 17
IR_VERSION = 8
_MAX_BYTES = 2_000_000_000  # of a protocol buffer
_GATE_ORDER = ("input", "output", "forget", "update", "reset", "candidate")  # ONNX's, for all cells


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: Any, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Inputs are names or constants. Returns the name of the first output."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = outputs or [f"{operator.lower()}{len(self.nodes)}"]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs[0]

    def normalize(self, flow: str) -> str:
        mean_square = self.add("ReduceMean", self.add("Mul", flow, flow), axes=[-1])
        root = self.add("Sqrt", self.add("Add", mean_square, NORMALIZE_EPSILON))
        return self.add("Mul", flow, self.add("Div", NORMALIZED_RMS, root))


def build_onnx(model: Model, description: str) -> onnx.ModelProto:
    architecture, weights = model.architecture, model.weights
    if 4 * architecture.parameters > _MAX_BYTES:
        raise WordRnnError("The model is larger than the 2 GB that an ONNX file holds. Use --format saved_model.")
    graph = _Graph()
    embedding = graph.constant(weights["embedding"])
    by_time = graph.add("Transpose", "ids")
    flow = graph.add("Gather", embedding, graph.add("Max", by_time, 0))  # [time, rows, width]
    has_id = graph.add("Unsqueeze", graph.add("GreaterOrEqual", by_time, 0), [2])
    flow = graph.add("Where", has_id, flow, 0.0)  # a word that has no id is read as zeros
    flow = graph.normalize(flow) if architecture.normalize else flow
    layer_states = []
    for layer in range(architecture.num_layers):
        outputs, layer_state = _recurrent_layer(graph, model, layer, flow)
        flow = graph.add("Add", flow, outputs) if architecture.residual and layer else outputs
        layer_states.append(layer_state)
    if "projection" in weights:
        flow = graph.add("MatMul", flow, weights["projection"])
    if architecture.normalize:
        flow = graph.add("Mul", graph.normalize(flow), weights["output_gain"])
    table = graph.add("Transpose", embedding if architecture.tie_embeddings else weights["output_embedding"])
    features = graph.add("Transpose", flow, perm=[1, 0, 2])  # [rows, time, features]
    logits = graph.add("Add", graph.add("MatMul", features, table), weights["output_bias"])
    graph.add("LogSoftmax", logits, outputs=["logprobs"], axis=-1)
    graph.add("Concat", *layer_states, outputs=["next_state"], axis=0)

    describe = helper.make_tensor_value_info
    state = describe("state", TensorProto.FLOAT, architecture.state_shape("rows"))
    next_state = describe("next_state", TensorProto.FLOAT, architecture.state_shape("rows"))
    ids = describe("ids", TensorProto.INT64, ["rows", "time"])
    logprobs = describe("logprobs", TensorProto.FLOAT, ["rows", "time", architecture.vocab_size])
    result = helper.make_model(
        helper.make_graph(graph.nodes, "word_rnn", [ids, state], [logprobs, next_state], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="word_rnn",
    )
    helper.set_model_props(result, {"vocabulary": description})
    onnx.checker.check_model(result)
    return result


def _recurrent_layer(graph: _Graph, model: Model, layer: int, inputs: str) -> tuple[str, str]:
    """The outputs [time, rows, units] and the last state [1, part, rows, units]."""
    cell = model.architecture.cell

    def reordered(array: np.ndarray) -> np.ndarray:
        gates = dict(zip(cell.gates, np.split(array.T, len(cell.gates)), strict=True))
        return np.concatenate([gates[name] for name in _GATE_ORDER if name in gates])[None]

    input_kernel, recurrent_kernel, bias = (reordered(model.weights[name]) for name in layer_names(layer))
    state = graph.add("Gather", "state", layer)
    last = [f"layer{layer}_part{part}" for part in range(cell.state_parts)]
    outputs = graph.add(
        model.architecture.model.upper(),
        inputs,
        input_kernel,
        recurrent_kernel,
        np.concatenate([bias, np.zeros_like(bias)], 1),
        "",  # no sequence lengths
        *(graph.add("Gather", state, [part]) for part in range(cell.state_parts)),
        outputs=[f"layer{layer}", *last],
        hidden_size=model.architecture.rnn_size,
    )
    return graph.add("Squeeze", outputs, [1]), graph.add("Unsqueeze", graph.add("Concat", *last, axis=0), [0])
