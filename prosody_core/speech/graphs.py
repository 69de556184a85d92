"""Whisper's published weights as int8 ONNX graphs that take sound of any length.

The usual exports insist on 30 s of input, hide the encoder's inner layers and need PyTorch to make.
"""

from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, TensorProto

from prosody_core.speech.graph_builder import BYTE_ZERO, GraphBuilder

_LAYERS = 6
_HEADS = 8
_HEAD_WIDTH = 64
_WIDTH = _HEADS * _HEAD_WIDTH
_ATTENTION_SCALE = _HEAD_WIDTH**-0.5

Weights = Mapping[str, np.ndarray]


class _Whisper(GraphBuilder):
    def __init__(self, weights: Weights, prefix: str) -> None:
        super().__init__()
        self.weights = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}

    def parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias. The projections of keys have no bias, and get zeros."""
        weight = self.weights[f"{name}.weight"]
        return weight, self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))

    def norm(self, value: str, name: str) -> str:
        return self.apply("LayerNormalization", value, *self.parameters(name))

    def linear(self, value: str, *names: str, after_gelu: bool = False, many: bool = True) -> str:
        """The results of those layers, side by side."""
        weight, bias = map(np.concatenate, zip(*map(self.parameters, names), strict=True))
        rows = self.quantise_rows(value, after_gelu=after_gelu, many=many)
        return self.apply("Add", self.multiply(rows, weight), bias)

    def feed_forward(self, state: str, layer: str, *, many: bool = True) -> str:
        weight, bias = self.parameters(f"{layer}.fc1")
        hidden = self.multiply(self.quantise_rows(self.norm(state, f"{layer}.final_layer_norm"), many=many), weight)
        return self.linear(self.apply("BiasGelu", hidden, bias), f"{layer}.fc2", after_gelu=True, many=many)

    def weigh(self, scores: str, values: str) -> str:
        """255 times the softmax of `scores`, times int8 `values`. A weight too small for a byte is left out, which
        gives it to the mean value.
        """
        weights, total = self.softmax_parts(scores)
        product = self.apply("MatMulInteger", self.apply("QuantizeLinear", weights, 1 / 255), values)
        return self.apply("Div", self.apply("Cast", product, to=TensorProto.FLOAT), total)


def build_encoder(weights: Weights) -> ModelProto:
    """`mel` (2 * frames, 80) and `positions` (frames) give `output` (frames, width).

    `standard.0` is the convolutions' result and `standard.N` that of N layers, with each frame standardised.
    """
    graph = _Whisper(weights, "model.encoder.")
    states = [_convolutions(graph, graph.input("mel"))]
    positions = graph.input("positions", TensorProto.INT64)
    state = graph.apply("Add", states[0], graph.apply("Gather", graph.weights["embed_positions.weight"], positions))
    for layer in range(_LAYERS):
        name = f"layers.{layer}"
        attended = _encoder_attention(graph, graph.norm(state, f"{name}.self_attn_layer_norm"), f"{name}.self_attn")
        state = graph.apply("Add", state, graph.linear(attended, f"{name}.self_attn.out_proj"))
        state = graph.apply("Add", state, graph.feed_forward(state, name))
        states.append(state)
    states[-1] = graph.norm(state, "layer_norm")
    for depth in (0, *range(2, _LAYERS + 1)):
        standard = graph.apply("LayerNormalization", states[depth], np.ones(_WIDTH), epsilon=1e-12)
        graph.output(f"standard.{depth}", standard)
    graph.output("output", states[-1])
    return graph.finish()


def _convolutions(graph: _Whisper, mel: str) -> str:
    """Each is a matrix product on three neighbouring rows, so that the larger can run in int8."""

    def neighbours(value: str, *, stride: int) -> str:
        padded = graph.apply("Pad", value, [1, 0, 1, 0])
        ranges = ((0, -2), (1, -1), (2, np.iinfo(np.int32).max))
        shifted = [graph.apply("Slice", padded, [start], [end], [0], [stride]) for start, end in ranges]
        return graph.apply("Concat", *shifted, axis=1)

    def kernel(name: str) -> np.ndarray:
        return graph.weights[f"{name}.weight"].transpose(0, 2, 1).reshape(_WIDTH, -1)

    first = graph.apply("MatMul", neighbours(mel, stride=1), kernel("conv1").T)
    first = graph.apply("BiasGelu", first, graph.weights["conv1.bias"])
    second = graph.multiply(graph.quantise_rows(neighbours(first, stride=2), after_gelu=True), kernel("conv2"))
    return graph.apply("BiasGelu", second, graph.weights["conv2.bias"])


def _encoder_attention(graph: _Whisper, normed: str, name: str) -> str:
    """In int8, and a head at a time, so that the scores stay in the processor's cache."""
    rows = graph.quantise_rows(normed)
    query, key, value = (graph.multiply(rows, graph.weights[f"{name}.{part}_proj.weight"]) for part in "qkv")
    # The mean key is dropped, as it adds the same to every score of a query.
    keys, values = graph.quantise_columns(key), graph.quantise_columns(value)
    query = graph.apply("Add", query, graph.weights[f"{name}.q_proj.bias"])
    query = graph.apply("Mul", query, graph.apply("Mul", keys.steps, _ATTENTION_SCALE))
    heads = []
    for head_query, head_keys, head_values in zip(
        graph.split(query, _HEADS, axis=1),
        graph.split(graph.apply("Transpose", keys.levels), _HEADS, axis=0),
        graph.split(values.levels, _HEADS, axis=1),
        strict=True,
    ):
        heads.append(graph.weigh(graph.apply("DynamicQuantizeMatMul", head_query, head_keys, 1.0), head_values))
    attended = graph.apply("Mul", graph.apply("Concat", *heads, axis=1), graph.apply("Div", values.steps, 255.0))
    return graph.apply("Add", attended, graph.apply("Add", values.means, graph.weights[f"{name}.v_proj.bias"]))


def build_memory(weights: Weights) -> ModelProto:
    """The encoder's `output` gives what each decoder layer attends to. Every step reads it all, so it is in bytes.

    `keys.N` (heads, 64, frames) and `values.N` (heads, frames, 64) are differences from the mean frame, in units of
    `key_steps.N` and `value_steps.N` (heads, 1, 64). The mean key is dropped, as it adds the same to every score, and
    the mean value is `value_means.N`. `key_offsets.N` (heads, 1, frames) are the scores of a query of zeros.
    """
    graph = _Whisper(weights, "model.decoder.")
    rows = graph.quantise_rows(graph.input("output"))
    by_head = [_HEADS, 1, _HEAD_WIDTH]
    for layer in range(_LAYERS):
        name = f"layers.{layer}.encoder_attn"
        keys, values = (
            graph.quantise_columns(graph.multiply(rows, graph.weights[f"{name}.{part}_proj.weight"])) for part in "kv"
        )
        key_levels = graph.apply("Reshape", graph.apply("Transpose", keys.levels), [_HEADS, _HEAD_WIDTH, -1])
        offsets = graph.apply("MatMulInteger", np.full(by_head, BYTE_ZERO, np.uint8), key_levels)
        value_means = graph.apply("Add", values.means, graph.weights[f"{name}.v_proj.bias"])
        # The steps also hold those of the bytes that `_cross_attention` multiplies by.
        outputs = {
            "keys": key_levels,
            "key_steps": graph.apply("Reshape", graph.apply("Mul", keys.steps, _ATTENTION_SCALE / 127), by_head),
            "key_offsets": graph.apply("Cast", offsets, to=TensorProto.FLOAT),
            "values": graph.apply("Transpose", graph.apply("Reshape", values.levels, [0, _HEADS, -1]), perm=[1, 0, 2]),
            "value_steps": graph.apply("Reshape", graph.apply("Div", values.steps, 255.0), by_head),
            "value_means": graph.apply("Reshape", value_means, by_head),
        }
        for role, value in outputs.items():
            graph.output(f"{role}.{layer}", value)
    return graph.finish()


def build_decoder(weights: Weights) -> ModelProto:
    """`embedded` tokens (windows, tokens, width), their `positions`, a `mask` to add to their scores for each other,
    the memories and the past give the new past, and the `state` (windows, width) after the last token.
    """
    graph = _Whisper(weights, "model.decoder.")
    positions, mask = graph.input("positions", TensorProto.INT64), graph.input("mask")
    placed = graph.apply("Gather", graph.weights["embed_positions.weight"], positions)
    state = graph.apply("Add", graph.input("embedded"), placed)

    def into_heads(state: str, attention: str, parts: str) -> str:
        normed = graph.norm(state, f"{attention}_layer_norm")
        projected = graph.linear(normed, *(f"{attention}.{part}_proj" for part in parts), many=False)
        return graph.apply("Transpose", graph.apply("Reshape", projected, [0, 0, -1, _HEAD_WIDTH]), perm=[0, 2, 1, 3])

    def add_heads(state: str, attention: str, heads: str) -> str:
        joined = graph.apply("Reshape", graph.apply("Transpose", heads, perm=[0, 2, 1, 3]), [0, 0, -1])
        return graph.apply("Add", state, graph.linear(joined, f"{attention}.out_proj", many=False))

    for layer in range(_LAYERS):
        own, cross = f"layers.{layer}.self_attn", f"layers.{layer}.encoder_attn"
        state = add_heads(state, own, _self_attention(graph, into_heads(state, own, "qkv"), mask, layer))
        state = add_heads(state, cross, _cross_attention(graph, into_heads(state, cross, "q"), layer))
        state = graph.apply("Add", state, graph.feed_forward(state, f"layers.{layer}", many=False))
    graph.output("state", graph.norm(graph.apply("Gather", state, -1, axis=1), "layer_norm"))
    return graph.finish()


def _self_attention(graph: _Whisper, heads: str, mask: str, layer: int) -> str:
    query, *new = graph.split(heads, 3, axis=1)
    keys, values = (f"present.{layer}.{part}" for part in "kv")
    for name, latest in zip((keys, values), new, strict=True):
        graph.output(name, graph.apply("Concat", graph.input(name.replace("present", "past")), latest, axis=2))
    scores = graph.apply("FusedMatMul", query, keys, transB=1, alpha=_ATTENTION_SCALE)
    weights, total = graph.softmax_parts(graph.apply("Add", scores, mask))
    return graph.apply("Div", graph.apply("MatMul", weights, values), total)


def _cross_attention(graph: _Whisper, heads: str, layer: int) -> str:
    """In plain integer products, which have a fast path for one row as long as they are given no zero point."""

    def memory(role: str, kind: int = TensorProto.FLOAT) -> str:
        return graph.input(f"{role}.{layer}", kind)

    query = graph.quantise_rows(graph.apply("Mul", heads, memory("key_steps")), many=False)
    scores = graph.apply("MatMulInteger", query.levels, memory("keys", TensorProto.INT8))
    scores = graph.apply("Sub", graph.apply("Cast", scores, to=TensorProto.FLOAT), memory("key_offsets"))
    attended = graph.weigh(graph.apply("Mul", scores, query.peaks), memory("values", TensorProto.INT8))
    return graph.apply("Add", graph.apply("Mul", attended, memory("value_steps")), memory("value_means"))


def build_rough_logits(embeddings: np.ndarray) -> ModelProto:
    """The decoder's `state` gives `logits` from 4-bit `embeddings`: enough to tell which few tokens are in question."""
    graph = GraphBuilder()
    # What all the tokens have in common is kept out of the rounding.
    mean = embeddings.mean(axis=0)
    particular = graph.multiply_roughly(graph.input("state"), embeddings - mean)
    graph.output("logits", graph.apply("Add", particular, graph.apply("MatMul", "state", mean[:, None])))
    return graph.finish()
