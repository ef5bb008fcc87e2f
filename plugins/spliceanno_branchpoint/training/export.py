"""The student as an 8-bit ONNX graph."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization

from spliceanno_branchpoint.training.layers import SYMBOLS, WIDTH, Convolution, Local, Network


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = value if isinstance(value, np.ndarray) else value.detach().contiguous().numpy()
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def convolve(self, x: str, layer: Convolution) -> str:
        norm, reach = layer.norm, layer.dilation * (layer.width // 2)
        assert norm.running_var is not None
        assert norm.running_mean is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        kernel, bias = (
            layer.kernel() * gain[:, None, None, None],
            norm.bias - gain * norm.running_mean,
        )
        return self(
            "Conv", x, kernel, bias, pads=[0, reach, 0, reach], dilations=[1, layer.dilation]
        )


def float_graph(network: Network, block: int) -> onnx.ModelProto:
    """One-hot bases `(1, intron, position, symbol)` in, logits `(intron, position, head)` out.

    The introns are the rows of one image, which onnxruntime convolves fastest.
    """
    node = _Graph()
    x = node.convolve(node("Transpose", "bases", perm=[0, 3, 1, 2]), network.stem)
    x = node("Relu", node("Add", x, network.place))
    blocks: Any = network.blocks
    for layer in blocks:
        if isinstance(layer, Local):
            change = node("Relu", node.convolve(x, layer.convolution))
        else:
            heard = node("MatMul", node("Relu", node.convolve(x, layer.before)), layer.across.T)
            change = node.convolve(heard, layer.after)
        x = node("Add", x, change)
    x = node("Transpose", node("Relu", node.convolve(x, network.last)), perm=[0, 2, 3, 1])
    # The last step stays in floats: 8 bits would leave only 256 different scores.
    x = node("MatMul", x, network.heads.weight[:, :, 0, 0].T, name="heads")
    assert network.heads.bias is not None
    node("Add", x, network.prior[0].T + network.heads.bias, name="logits")
    floats = onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        node.nodes,
        "branchpoint-net",
        [helper.make_tensor_value_info("bases", floats, [1, block, WIDTH, SYMBOLS])],
        [
            helper.make_tensor_value_info(
                "logits", floats, [1, block, WIDTH, network.prior.shape[1]]
            )
        ],
        node.constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def quantised(model: onnx.ModelProto, samples: list[np.ndarray]) -> bytes:
    class Samples(quantization.CalibrationDataReader):
        feeds = iter({"bases": sample} for sample in samples)

        def get_next(self) -> Any:
            return next(self.feeds, None)

    logging.disable(logging.WARNING)  # it advises steps that this graph does not need
    try:
        with TemporaryDirectory() as folder:
            quantization.quantize_static(
                model,
                path := Path(folder, "model.onnx"),
                Samples(),
                quant_format=quantization.QuantFormat.QOperator,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                # 7-bit weights cannot overflow on processors without VNNI, so all score alike.
                reduce_range=True,
                nodes_to_exclude=["heads", "logits"],
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.02},
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
