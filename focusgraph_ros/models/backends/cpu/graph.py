"""Writing an ONNX graph whose matrix products are in int8.

A transformer's activations have a few channels far larger than the rest, and rounding to int8 would wipe out
the small ones. So a layer's input is first turned by a Hadamard matrix, which spreads each channel over a
block of them. Its weights are turned alike, which leaves the product as it was (as in QuaRot).
Then each token and each output channel gets a scale of its own. No calibration data is needed.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from focusgraph_ros.core.vectors import Vectors

BLOCK = 64  # channels that are mixed
ZERO = np.uint8(128)
# With signs in no pattern, so that channels that are all positive don't add up in one.
_SIGNS = np.random.RandomState(0).choice([-1, 1], (BLOCK, 1))
_TURN = (_SIGNS * hadamard(BLOCK) / BLOCK**0.5).astype(np.float32)
_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = (
    "FastGelu",
    "GroupQueryAttention",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
    "QuickGelu",
)


class Graph:
    """Values are known by their names. Activations are batch × tokens × channels."""

    def __init__(self) -> None:
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, rank: int = 3, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An operator's result. An input is a name, or else a constant."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = [f"v{len(self._nodes)}.{index}" for index in range(count)]
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, rows: str, weight: Vectors, bias: Vectors | None = None) -> str:
        """rows @ weight.T + bias."""
        return self.linears(rows, [(weight, bias)])[0]

    def linears(self, rows: str, layers: list[tuple[Vectors, Vectors | None]]) -> list[str]:
        """Several layers on one input, which is rounded once."""
        turned = self("MatMul", self("Reshape", rows, [-1, BLOCK]), _TURN)
        turned = self("Reshape", turned, self("Shape", rows))
        peaks = self("Max", self("ReduceMax", self("Abs", turned), [-1]), np.float32(1e-20))
        codes = self("QuantizeLinear", self("Div", turned, peaks), np.float32(1 / 127), ZERO)
        results = []
        for weight, bias in layers:
            weight_codes, steps = rounded((weight.reshape(-1, BLOCK) @ _TURN).reshape(weight.shape))
            product = self("MatMulIntegerToFloat", codes, weight_codes.T, np.float32(1 / 127), steps, ZERO)
            product = self("Mul", product, peaks)
            results.append(product if bias is None else self("Add", product, bias))
        return results

    def model(self, outputs: list[str]) -> onnx.ModelProto:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_model(
            helper.make_graph(self._nodes, "stage", self._inputs, results, self._constants),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=10,
        )

    def save(self, path: Path, outputs: list[str]) -> None:
        """The weights go in a file beside it, which ONNX Runtime maps in place of copying it."""
        beside = f"{path.stem}.data"
        onnx.save(
            self.model(outputs), path, save_as_external_data=True, location=beside, size_threshold=2**16
        )


def rounded(weight: Vectors) -> tuple[np.ndarray, Vectors]:
    """int8 codes, and each row's step."""
    peaks = np.abs(weight).max(axis=1)
    if pairs_overflow():
        peaks = np.maximum(peaks, np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1))
    steps = np.maximum(peaks, 1e-20) / 127
    return np.rint(weight / steps[:, None]).astype(np.int8), steps


@cache
def pairs_overflow() -> bool:
    """Without VNNI, x86 adds two neighbouring products in 16 bits: their weights must sum to at most 128."""
    graph, one = Graph(), np.float32(1)
    weights = np.full((BLOCK, BLOCK), 127, np.int8)
    product = graph("MatMulIntegerToFloat", graph.input("x", 2, TensorProto.UINT8), weights, one, one)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1  # by default it pins a spinning thread to each core, even if that is off
    session = ort.InferenceSession(
        graph.model([product]).SerializeToString(), options, ["CPUExecutionProvider"]
    )
    (sums,) = session.run(None, {"x": np.full((BLOCK, BLOCK), 255, np.uint8)})
    return bool(sums.min() < BLOCK * 255 * 127)
