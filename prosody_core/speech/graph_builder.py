"""Writing an ONNX graph one operator at a time, with the quantised matrix products that the speech model uses.

Rounding to bytes turns a difference in the last bit into one that can change a word. So whatever is rounded later is
computed only with operators that give the same bits on AVX2 and AVX-512. The runtime's own Softmax, MultiHeadAttention
and MatMulNBits do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BYTE_ZERO = 128
"""The byte that stands for zero when values of either sign are stored unsigned."""

_RUNTIME_OPERATORS = {"BiasGelu", "DynamicQuantizeMatMul", "FusedMatMul", "MatMulIntegerToFloat", "MatMulNBits"}
# Seven bits for the signed side of a product: on processors without VNNI, eight would overflow.
_SIGNED_LEVELS = 63
# GELU is never below -0.17. A zero at byte 30 leaves room for that in any row that reaches 1.3.
_GELU_ZERO = 30
_GELU_LEAST_PEAK = 1.3
_BLOCK_WEIGHTS = 256
_INT8_ARITHMETIC = 4


@dataclass(frozen=True)
class QuantisedRows:
    levels: str
    peaks: str
    """What the highest byte stands for in each row."""
    zero: int


@dataclass(frozen=True)
class QuantisedColumns:
    """`levels * steps + means`, with a step and a mean for each column."""

    levels: str
    steps: str
    means: str


class GraphBuilder:
    """Values are known by their names. An array given in a value's place becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, name: str, value: str) -> None:
        """Rename `value` and give it out. Operators that are added later must read it by its new name."""
        for node in self._nodes:
            for names in (node.input, node.output):
                names[:] = [name if old == value else old for old in names]
        self._outputs.append(helper.make_empty_tensor_value_info(name))

    def apply(self, operator: str, *inputs: Any, further_outputs: Sequence[str] = (), **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        results = [f"value{len(self._nodes)}", *further_outputs]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
        return results[0]

    def _constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def peak(self, value: str, *, axis: int) -> str:
        return self.apply("ReduceMax", self.apply("Abs", value), axes=[axis])

    def split(self, value: str, count: int, *, axis: int) -> list[str]:
        others = [f"{value}.{index}" for index in range(1, count)]
        return [self.apply("Split", value, further_outputs=others, axis=axis), *others]

    def quantise_columns(self, value: str) -> QuantisedColumns:
        means = self.apply("ReduceMean", value, axes=[0])
        centred = self.apply("Sub", value, means)
        steps = self.apply("Add", self.apply("Div", self.peak(centred, axis=0), float(_SIGNED_LEVELS)), 1e-12)
        levels = self.apply("QuantizeLinear", self.apply("Div", centred, steps), 1.0, np.int8(0))
        return QuantisedColumns(levels, steps, means)

    def quantise_rows(self, value: str, *, after_gelu: bool = False, many: bool = True) -> QuantisedRows:
        """Bytes with a scale for each row: Whisper has a few of huge values, which on one scale would erase the rest.

        With `many`, `value` must be a matrix. That form has more operators, and passes over the values once less.
        """
        if after_gelu:
            peaks, zero = self.apply("Max", self.apply("ReduceMax", value, axes=[-1]), _GELU_LEAST_PEAK), _GELU_ZERO
        else:
            peaks, zero = self.peak(value, axis=-1), BYTE_ZERO
        step = 1 / (255 - zero)
        if many:
            steps = self.apply("Reshape", self.apply("Mul", peaks, step), [-1])
            zeros = self.apply("Expand", np.uint8(zero), self.apply("Shape", steps))
            return QuantisedRows(self.apply("QuantizeLinear", value, steps, zeros, axis=0), peaks, zero)
        levels = self.apply("QuantizeLinear", self.apply("Div", value, peaks), step, np.uint8(zero))
        return QuantisedRows(levels, peaks, zero)

    def multiply(self, rows: QuantisedRows, matrix: np.ndarray) -> str:
        """`rows @ matrix.T`."""
        steps = np.abs(matrix).max(axis=1) / _SIGNED_LEVELS + 1e-12
        levels = np.round(matrix.T / steps).astype(np.int8)
        steps /= 255 - rows.zero
        return self.apply("MatMulIntegerToFloat", rows.levels, levels, rows.peaks, steps, np.uint8(rows.zero))

    def multiply_roughly(self, value: str, matrix: np.ndarray) -> str:
        """`value @ matrix.T` with 4-bit weights, which halves the time for a few rows."""
        blocks = matrix.reshape(len(matrix), -1, _BLOCK_WEIGHTS)
        steps = np.abs(blocks).max(axis=2) / 7 + 1e-12
        levels = (np.round(blocks / steps[..., None]) + 8).astype(np.uint8)
        return self.apply(
            "MatMulNBits",
            value,
            levels[..., ::2] | levels[..., 1::2] << 4,
            steps,
            N=matrix.shape[0],
            K=matrix.shape[1],
            bits=4,
            block_size=_BLOCK_WEIGHTS,
            accuracy_level=_INT8_ARITHMETIC,
        )

    def softmax_parts(self, scores: str) -> tuple[str, str]:
        """The numerators of a softmax along the last axis, the largest of which is 1, and their sum."""
        weights = self.apply("Exp", self.apply("Sub", scores, self.apply("ReduceMax", scores, axes=[-1])))
        return weights, self.apply("ReduceSum", weights, [-1])

    def finish(self) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, "whisper", self._inputs, self._outputs, self._constants)
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=8)
