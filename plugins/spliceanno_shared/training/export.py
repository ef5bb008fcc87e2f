"""A trained network as an ONNX graph in 8 bits.

Its sums are of whole numbers, so a score depends neither on its batch nor on the processor.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from spliceanno_shared.training.layers import Dense

_LARGEST_WEIGHT = 63
"""With 7 bits, no pair of products can overflow on a processor without VNNI."""


class Value(NamedTuple):
    """A tensor of the graph: bytes that stand for `(byte - zero) * step`, or else floats."""

    name: str
    step: float = 0.0
    zero: int = 0


def step_for(*samples: Tensor) -> float:
    """For values from 0 up, of which the very highest may be cut."""
    return max(float(np.quantile(each.detach().numpy(), 0.99995)) for each in samples) / 255


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def looked_up(self, name: str, table: Tensor, width: int) -> tuple[np.ndarray, Value]:
        """The table in bytes, and an input of `width` of its rows side by side."""
        values = table.detach().numpy()
        step = float(np.quantile(np.abs(values), 0.9995)) / 127
        shape = ["rows", width * values.shape[1]]
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, shape))
        return np.clip(np.rint(values / step) + 128, 0, 255).astype(np.uint8), Value(
            name, step, 128
        )

    def shaped(self, x: Value, width: int) -> Value:
        return x._replace(name=self.node("Reshape", x.name, [-1, width]))

    def columns(self, x: Value, start: int, stop: int) -> Value:
        return x._replace(name=self.node("Slice", x.name, [start], [stop], [1]))

    def joined(self, parts: Sequence[Value]) -> Value:
        """They must have one step."""
        return parts[0]._replace(name=self.node("Concat", *(part.name for part in parts), axis=1))

    def dense(self, x: Value, layer: Dense, step: float) -> Value:
        """Bytes cannot go below their zero, which is the ReLU."""
        return self.linear(self.shaped(x, layer.weight.shape[1]), *layer.folded(), step)

    @torch.no_grad()
    def linear(self, x: Value, weight: Tensor, bias: Tensor, step: float = 0.0) -> Value:
        """Without a step, the result is in floats."""
        steps = (weight.abs().amax(dim=1).clamp(min=1e-4) / _LARGEST_WEIGHT).numpy()
        whole = np.rint(weight.numpy().T / steps).astype(np.int8)
        inputs = [x.name, np.float32(x.step), np.uint8(x.zero), whole, steps, 0 * whole[0]]
        inputs.append(np.rint(bias.numpy() / steps / x.step).astype(np.int32))
        inputs += [np.float32(step), np.uint8(0)] if step else []
        return Value(self.node("QGemm", *inputs, domain="com.microsoft"), step)

    def stored(self, *outputs: Value) -> np.ndarray:
        types = (onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8)
        described = [
            helper.make_tensor_value_info(x.name, types[x.step > 0], None) for x in outputs
        ]
        graph = helper.make_graph(self._nodes, "network", self._inputs, described, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return np.frombuffer(model.SerializeToString(), np.uint8)
