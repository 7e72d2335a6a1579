"""An ONNX graph under construction, whose tensors do arithmetic like arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from netgraph.exchange.infix import Operand

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}
_OPSET = helper.make_opsetid("", 14)
"""Old enough for most runtimes, and the first in which ONNX Runtime has all this in float64."""


class Tensor(Operand):
    """A value in the graph, of shape (height, rows)."""

    def __init__(self, graph: "Graph", name: str, dtype: DTypeLike, height: int) -> None:
        self.graph, self.name, self.dtype, self.height = graph, name, np.dtype(dtype), height

    def apply(self, operator: str, *operands: Any) -> "Tensor":
        return self.op(_OPERATORS[operator] if len(operands) == 2 else "Neg", *operands)

    def op(self, kind: str, *operands: Any, **attributes: Any) -> "Tensor":
        """Add a node whose result is like this tensor. Numbers and lists take its type."""
        names = [
            each.name if isinstance(each, Tensor) else self.graph.constant(each, self.dtype)
            for each in operands or [self]
        ]
        return Tensor(
            self.graph, self.graph.node(kind, names, **attributes), self.dtype, self.height
        )

    def resized(self, height: int) -> "Tensor":
        """Note the height, after a node that changes it."""
        return Tensor(self.graph, self.name, self.dtype, height)

    def cast(self, dtype: DTypeLike) -> "Tensor":
        if self.dtype == dtype:
            return self
        node = self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
        return Tensor(self.graph, node.name, dtype, self.height)

    def total(self) -> "Tensor":
        """The sum of the lines."""
        return self.op("ReduceSum", self, np.array([0], np.int64)).resized(1)

    def pick(self, indices: Sequence[int]) -> "Tensor":
        """`self[indices]`."""
        if len(indices) == self.height and list(indices) == list(range(self.height)):
            return self
        return self.op("Gather", self, np.array(indices, np.int64)).resized(len(indices))


def stacked(parts: list[Tensor]) -> Tensor:
    """The parts, one below the other."""
    if len(parts) == 1:
        return parts[0]
    return parts[0].op("Concat", *parts, axis=0).resized(sum(part.height for part in parts))


class Graph:
    """Collects nodes between one float64 input and one float64 output, both (rows, columns)."""

    def __init__(self, columns: int) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple[Any, ...], onnx.TensorProto] = {}
        self.input = Tensor(self, "inputs", np.float64, columns)

    def constant(self, value: ArrayLike, dtype: DTypeLike) -> str:
        """An array keeps its own type. Equal constants are stored once."""
        array = value if isinstance(value, np.ndarray) else np.array(value, dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return self._constants[key].name

    def node(self, kind: str, inputs: list[str], **attributes: Any) -> str:
        name = f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def serialized(self, outputs: Tensor, metadata: dict[str, str]) -> bytes:
        """The model that gives the transpose of `outputs`."""
        self._nodes.append(helper.make_node("Transpose", [outputs.name], ["outputs"], perm=[1, 0]))
        ends = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["rows", width])]
            for name, width in (("inputs", self.input.height), ("outputs", outputs.height))
        ]
        graph = helper.make_graph(
            self._nodes, "network", ends[0], ends[1], [*self._constants.values()]
        )
        model = helper.make_model_gen_version(
            graph, opset_imports=[_OPSET], producer_name="netgraph"
        )
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())
