"""Whisper's published weights as int8 ONNX graphs that take sound of any length.

The usual exports insist on 30 s of input, hide the encoder's inner layers and need PyTorch to make.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HEAD_WIDTH = 64
_INTO_HEADS = np.array([0, 0, -1, HEAD_WIDTH])
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}
# Seven bits: processors without VNNI overflow on eight, and would give other scores.
_WEIGHT_LEVELS = 63


class _Graph:
    def __init__(self, weights: Mapping[str, np.ndarray], prefix: str) -> None:
        self.weights = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
        self.width = len(self.weights["layer_norm.weight"])
        self.layers = [name.removesuffix(".fc1.bias") for name in sorted(self.weights) if name.endswith(".fc1.bias")]
        self._scaled: dict[str, tuple[str, str]] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str | np.ndarray, outputs: Sequence[str] = (), **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"value{len(self._nodes)}", *outputs]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
        return results[0]

    def _constant(self, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def expose(self, value: str, name: str) -> str:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        return name

    def norm(self, value: str, name: str) -> str:
        return self.apply("LayerNormalization", value, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def linear(self, value: str, name: str, *, scale: float = 1.0) -> str:
        product = self.multiply(value, self.weights[f"{name}.weight"] * scale)
        bias = self.weights.get(f"{name}.bias")
        return product if bias is None else self.apply("Add", product, bias * scale)

    def multiply(self, value: str, matrix: np.ndarray) -> str:
        if value not in self._scaled:
            # Whisper has a few frames of huge values; on one shared scale they would erase the rest.
            peaks = self.apply("ReduceMax", self.apply("Abs", value), axes=[-1])
            self._scaled[value] = self.apply("Div", value, peaks), peaks
        scaled, peaks = self._scaled[value]
        steps = np.abs(matrix).max(axis=1) / _WEIGHT_LEVELS + 1e-12
        levels = np.round(matrix.T / steps).astype(np.int8)
        return self.apply("Mul", self.apply("DynamicQuantizeMatMul", scaled, levels, steps), peaks)

    def attend(self, query: str, *keys_and_values: str, **attributes: Any) -> str:
        return self.apply(
            "MultiHeadAttention", query, *keys_and_values, num_heads=self.width // HEAD_WIDTH, **attributes
        )

    def consult(self, query: str, keys: str, values: str) -> str:
        """Attention to the memory, by a query already scaled. Only plain products have a fast path for one row."""
        heads = self.apply("Transpose", self.apply("Reshape", query, _INTO_HEADS), perm=[0, 2, 1, 3])
        attended = self.apply("MatMul", self.apply("Softmax", self.apply("MatMul", heads, keys)), values)
        return self.apply("Reshape", self.apply("Transpose", attended, perm=[0, 2, 1, 3]), np.array([0, 0, -1]))

    def add_self_attention(self, state: str, layer: str, *past: str, **attributes: Any) -> str:
        normed = self.norm(state, f"{layer}.self_attn_layer_norm")
        projected = [self.linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        attended = self.attend(*projected, *past, **attributes)
        return self.apply("Add", state, self.linear(attended, f"{layer}.self_attn.out_proj"))

    def add_feed_forward(self, state: str, layer: str) -> str:
        hidden = self.apply("Gelu", self.linear(self.norm(state, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.apply("Add", state, self.linear(hidden, f"{layer}.fc2"))

    def finish(self, inputs: Mapping[str, int], outputs: Sequence[str]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "whisper",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=8).SerializeToString()


def build_encoder(weights: Mapping[str, np.ndarray]) -> bytes:
    """`mel` (1, 80, 2 * frames) and `positions` (frames) give `stem`, `layers.N` and the last one's `output`."""
    graph = _Graph(weights, "model.encoder.")
    state = "mel"
    for name, stride in (("conv1", 1), ("conv2", 2)):
        kernel, bias = graph.weights[f"{name}.weight"], graph.weights[f"{name}.bias"]
        state = graph.apply("Gelu", graph.apply("Conv", state, kernel, bias, pads=[1, 1], strides=[stride]))
    state = graph.apply("Transpose", state, perm=[0, 2, 1])
    outputs = [graph.expose(state, "stem")]
    state = graph.apply("Add", state, graph.apply("Gather", graph.weights["embed_positions.weight"], "positions"))
    for layer in graph.layers:
        state = graph.add_feed_forward(graph.add_self_attention(state, layer), layer)
        outputs.append(graph.expose(state, layer))
    outputs[-1] = graph.expose(graph.norm(state, "layer_norm"), "output")
    return graph.finish({"mel": TensorProto.FLOAT, "positions": TensorProto.INT64}, outputs)


def build_memory(weights: Mapping[str, np.ndarray]) -> bytes:
    """`output` gives each decoder layer's keys (1, heads, 64, frames) and values (1, heads, frames, 64)."""
    graph = _Graph(weights, "model.decoder.")
    outputs = []
    for layer in graph.layers:
        for part, order in (("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])):
            projected = graph.linear("output", f"{layer}.encoder_attn.{part}_proj")
            heads = graph.apply("Reshape", projected, _INTO_HEADS)
            outputs.append(graph.expose(graph.apply("Transpose", heads, perm=order), f"memory.{layer}.{part}"))
    return graph.finish({"output": TensorProto.FLOAT}, outputs)


def build_decoder(weights: Mapping[str, np.ndarray], vocabulary: Sequence[int]) -> bytes:
    """`tokens`, their `positions`, the memory and the past give the next token's logits and the new past.

    Tokens are indices into `vocabulary`, the subset of Whisper's that is kept.
    """
    graph = _Graph(weights, "model.decoder.")
    inputs = dict.fromkeys(("tokens", "positions"), int(TensorProto.INT64))
    embeddings = graph.weights["embed_tokens.weight"][vocabulary]
    embedded = graph.apply("Cast", graph.apply("Gather", embeddings.astype(np.float16), "tokens"), to=TensorProto.FLOAT)
    state = graph.apply("Add", embedded, graph.apply("Gather", graph.weights["embed_positions.weight"], "positions"))
    presents: list[str] = []
    for layer in graph.layers:
        past, present, memory = ([f"{role}.{layer}.{part}" for part in "kv"] for role in ("past", "present", "memory"))
        inputs |= dict.fromkeys(past + memory, TensorProto.FLOAT)
        presents += present
        state = graph.add_self_attention(state, layer, "", "", "", *past, outputs=present, unidirectional=1)
        normed = graph.norm(state, f"{layer}.encoder_attn_layer_norm")
        query = graph.linear(normed, f"{layer}.encoder_attn.q_proj", scale=HEAD_WIDTH**-0.5)
        heard = graph.linear(graph.consult(query, *memory), f"{layer}.encoder_attn.out_proj")
        state = graph.add_feed_forward(graph.apply("Add", state, heard), layer)
    state = graph.norm(graph.apply("Gather", state, np.array([-1]), axis=1), "layer_norm")
    return graph.finish(inputs, [graph.expose(graph.multiply(state, embeddings), "logits"), *presents])
