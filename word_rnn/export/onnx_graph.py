"""ONNX's array functions, for the equations of `network.py`. They compute nothing: each adds a node to a graph."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial, partialmethod
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from word_rnn.network import Ops
from word_rnn.store.packing import in_8_bits

OPSET = 17
IR_VERSION = 8


@dataclass(frozen=True)
class Value:
    """An array that the graph will compute."""

    graph: "Graph"
    name: str

    def _apply(self, operator: str, other: Any) -> "Value":
        return self.graph.add(operator, self, other)

    def _apply_to(self, operator: str, other: Any) -> "Value":
        return self.graph.add(operator, other, self)

    def __neg__(self) -> "Value":
        return self.graph.add("Neg", self)

    def __getitem__(self, index: int | list[int]) -> "Value":
        return self.graph.add("Gather", self, np.array(index))

    __add__ = __radd__ = partialmethod(_apply, "Add")
    __mul__ = __rmul__ = partialmethod(_apply, "Mul")
    __sub__ = partialmethod(_apply, "Sub")
    __rsub__ = partialmethod(_apply_to, "Sub")
    __truediv__ = partialmethod(_apply, "Div")
    __rtruediv__ = partialmethod(_apply_to, "Div")
    __pow__ = partialmethod(_apply, "Pow")
    __matmul__ = partialmethod(_apply, "MatMul")
    __array_ufunc__ = None  # so that NumPy leaves `array * value` to this class


class Graph:
    def __init__(self, name: str, quantize: bool = False) -> None:
        self.name = name
        self.quantize = quantize
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._stored: dict[int, tuple[Value, Any]] = {}  # by identity, so that a tied table is stored once

    @property
    def ops(self) -> Ops:
        return Ops(
            matmul=lambda x, matrix, transposed=False: x @ (self.add("Transpose", matrix) if transposed else matrix),
            split=lambda x, parts: self.add_with_outputs(parts, "Split", x, axis=-1),
            mean=partial(self.add, "ReduceMean", axes=[-1]),
            look_up=self._look_up,
            sigmoid=partial(self.add, "Sigmoid"),
            tanh=partial(self.add, "Tanh"),
            relu=partial(self.add, "Relu"),
            sqrt=partial(self.add, "Sqrt"),
            scope=nullcontext,
        )

    def input(self, name: str, shape: Any = None, kind: int = TensorProto.FLOAT) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def output(self, name: str, value: Value, shape: Any = None) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Each input is a value, an array, a number, or None for one that is left out."""
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> tuple[Value, ...]:
        input_names = list(map(self._name_of, inputs))
        names = [f"{self.name}/{operator}{len(self._nodes)}.{number}" for number in range(count)]
        self._nodes.append(helper.make_node(operator, input_names, names, **attributes))
        return tuple(Value(self, name) for name in names)

    def as_graph(self) -> onnx.GraphProto:
        return helper.make_graph(self._nodes, self.name, self._inputs, self._outputs, self._constants)

    def as_model(self) -> onnx.ModelProto:
        versions = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            self.as_graph(), opset_imports=versions, ir_version=IR_VERSION, producer_name="word_rnn"
        )

    def _name_of(self, value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, Value):
            return value.name
        if id(value) not in self._stored:
            self._stored[id(value)] = self._store(_as_array(value)), value  # kept, or its identity could be reused
        return self._stored[id(value)][0].name

    def _store(self, array: np.ndarray) -> Value:
        is_matrix = array.ndim > 1 and array.shape[-2] > 1
        if not (self.quantize and is_matrix):
            return self._constant(array)
        # Runtimes work this product out once, as they load. A DequantizeLinear they would repeat at every step.
        units, scales = map(self._constant, in_8_bits(array))
        return self.add("Cast", units, to=TensorProto.FLOAT) * scales

    def _constant(self, array: np.ndarray) -> Value:
        name = f"{self.name}/constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def _look_up(self, table: np.ndarray, ids: Value) -> Value:
        zero = np.array(0)
        has_id = self.add("Unsqueeze", self.add("GreaterOrEqual", ids, zero), np.array([-1]))
        return self.add("Where", has_id, self.add("Gather", table, self.add("Max", ids, zero)), 0)


def _as_array(value: Any) -> np.ndarray:
    """A plain number is one of the equations'. Only an array of whole numbers is an index."""
    is_index = isinstance(value, np.ndarray) and value.dtype.kind == "i"
    return np.asarray(value, np.int64 if is_index else np.float32)
