import onnx
import pytest

from prosody_core.speech.weights import converted_folder

# Each was seen to give the same bits on AVX2 and AVX-512. Compare the two before adding another.
ARITHMETIC = {
    "Abs",
    "Add",
    "BiasGelu",
    "Cast",
    "Div",
    "Exp",
    "LayerNormalization",
    "Max",
    "Mul",
    "QuantizeLinear",
    "Sub",
}
PRODUCTS = {"DynamicQuantizeMatMul", "FusedMatMul", "MatMul", "MatMulInteger", "MatMulIntegerToFloat"}
REDUCTIONS = {"ReduceMax", "ReduceMean", "ReduceSum"}
COPIES = {"Concat", "Expand", "Gather", "Pad", "Reshape", "Shape", "Slice", "Split", "Transpose"}


@pytest.mark.parametrize("name", ["encoder", "memory", "decoder"])
def test_no_operators_result_depends_on_the_processor(name):
    graph = onnx.load(converted_folder() / f"{name}.onnx", load_external_data=False).graph
    assert {node.op_type for node in graph.node} <= ARITHMETIC | PRODUCTS | REDUCTIONS | COPIES
