"""The default models' networks as ONNX graphs. Each is a run of stages, between which a job can pause."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from onnx import TensorProto

from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import sizes
from focusgraph_ros.models.backends.cpu.graph import Graph
from focusgraph_ros.models.backends.embeddings import window_grid
from focusgraph_ros.models.backends.files import Weights

Stages = Iterator[tuple[Graph, list[str]]]  # each with its outputs


def siglip_pictures(weights: Weights) -> Stages:
    """From patches to a vector for each window."""
    yield from _vision(weights, "vision_model")
    graph, head = Graph(), "vision_model.head"
    patches = _normed(graph, graph.input("x"), weights, "vision_model.post_layernorm")
    query, key, value = np.split(weights[f"{head}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(weights[f"{head}.attention.in_proj_bias"], 3)
    # There is one query, so it is multiplied into the keys' weights. Their bias is lost in the softmax.
    probe = (query @ weights[f"{head}.probe"].ravel() + query_bias) / sizes.HEAD**0.5
    key = (probe[:, None] * key).reshape(sizes.ENCODER_HEADS, sizes.HEAD, -1).sum(axis=1)
    logits = graph("Transpose", graph("MatMul", patches, key.T), perm=[0, 2, 1])
    _, outside = window_grid(sizes.SIGLIP_SIDE // sizes.PATCH)
    masks = np.where(outside, -np.inf, 0).astype(np.float32)
    shares = graph("Softmax", graph("Add", graph("Unsqueeze", logits, [2]), masks))
    values = graph("Reshape", _exact(graph, patches, value, value_bias), [0, 0, -1, sizes.HEAD])
    pooled = graph("MatMul", shares, graph("Transpose", values, perm=[0, 2, 1, 3]))
    pooled = graph("Reshape", graph("Transpose", pooled, perm=[0, 2, 1, 3]), [0, 0, -1])
    pooled = _exact(graph, pooled, *_layer(weights, f"{head}.attention.out_proj"))
    normed = _normed(graph, pooled, weights, f"{head}.layernorm")
    hidden = graph("FastGelu", _exact(graph, normed, *_layer(weights, f"{head}.mlp.fc1")))
    change = _exact(graph, hidden, *_layer(weights, f"{head}.mlp.fc2"))
    yield graph, [graph("Add", pooled, change)]


def siglip_phrases(weights: Weights) -> Stages:
    """From tokens' embeddings to the phrase's vector, which is read at the last position."""
    graph = Graph()
    yield graph, [graph("Add", graph.input("x"), weights["text_model.embeddings.position_embedding.weight"])]
    yield from _encoder(weights, "text_model")
    graph = Graph()
    last = _normed(
        graph, graph("Gather", graph.input("x"), -1, axis=1), weights, "text_model.final_layer_norm"
    )
    yield graph, [_exact(graph, last, *_layer(weights, "text_model.head"))]


def smolvlm_pictures(weights: Weights) -> Stages:
    """From patches to the decoder's picture tokens, one for each square of patches."""
    yield from _vision(weights, "model.vision_model")
    graph, side = Graph(), sizes.SMOLVLM_SIDE // sizes.PATCH // sizes.PATCHES_A_TOKEN_SIDE
    patches = _normed(graph, graph.input("x"), weights, "model.vision_model.post_layernorm")
    squares = graph("Reshape", patches, [0, side, sizes.PATCHES_A_TOKEN_SIDE, side, -1])
    squares = graph("Reshape", graph("Transpose", squares, perm=[0, 1, 3, 2, 4]), [0, side * side, -1])
    yield graph, [graph.linear(squares, weights["model.connector.modality_projection.proj.weight"])]


def smolvlm_decoder(weights: Weights) -> Stages:
    """A Llama. Each stage takes and gives its layers' keys and values, and the last gives logits."""
    for first in range(0, sizes.DECODER_LAYERS, sizes.LAYERS_A_STAGE):
        graph = Graph()
        rows = graph.input("x")
        lengths = (
            graph.input("last_positions", 1, TensorProto.INT32),
            graph.input("length", 0, TensorProto.INT32),
        )
        rotary = graph.input("cos", 2), graph.input("sin", 2)
        present: list[str] = []
        for index in range(first, first + sizes.LAYERS_A_STAGE):
            layer = f"model.text_model.layers.{index}"
            past = [graph.input(f"past{len(present) + part}", 4) for part in range(2)]
            packed = np.concatenate([weights[f"{layer}.self_attn.{part}_proj.weight"] for part in "qkv"])
            mixed, *cache = graph.several(
                3,
                "GroupQueryAttention",
                graph.linear(_rms_normed(graph, rows, weights, f"{layer}.input_layernorm"), packed),
                *("", "", *past, *lengths, *rotary),
                num_heads=sizes.DECODER_HEADS,
                kv_num_heads=sizes.KEY_HEADS,
                do_rotary=1,
            )
            rows = graph("Add", rows, graph.linear(mixed, weights[f"{layer}.self_attn.o_proj.weight"]))
            gate, up = graph.linears(
                _rms_normed(graph, rows, weights, f"{layer}.post_attention_layernorm"),
                [(weights[f"{layer}.mlp.{part}_proj.weight"], None) for part in ("gate", "up")],
            )
            hidden = graph("Mul", graph("QuickGelu", gate, alpha=1.0), up)  # which is SiLU
            rows = graph("Add", rows, graph.linear(hidden, weights[f"{layer}.mlp.down_proj.weight"]))
            present += cache
        yield graph, [rows, *present]
    graph = Graph()
    last = _rms_normed(graph, graph.input("x", 2), weights, "model.text_model.norm")
    yield graph, [graph.linear(last, weights["lm_head.weight"]), last]


def minilm(weights: Weights) -> Stages:
    """A BERT, from the sum of its tokens' and positions' embeddings to each token's state."""

    def dense(rows: str, name: str) -> str:
        return _exact(graph, rows, *_layer(weights, name))

    def added(rows: str, hidden: str, name: str) -> str:
        total = graph("Add", rows, dense(hidden, f"{name}.dense"))
        return _normed(graph, total, weights, f"{name}.LayerNorm", 1e-12)

    graph = Graph()
    rows = graph("Add", graph.input("x"), weights["embeddings.token_type_embeddings.weight"][0])
    yield graph, [_normed(graph, rows, weights, "embeddings.LayerNorm", 1e-12)]
    for index in range(sizes.MINILM_LAYERS):
        graph, layer = Graph(), f"encoder.layer.{index}"
        rows = graph.input("x")
        parts = [dense(rows, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = graph("MultiHeadAttention", *parts, num_heads=sizes.MINILM_HEADS)
        rows = added(rows, mixed, f"{layer}.attention.output")
        hidden = graph("Gelu", dense(rows, f"{layer}.intermediate.dense"))
        yield graph, [added(rows, hidden, f"{layer}.output")]


def _vision(weights: Weights, tower: str) -> Stages:
    graph = Graph()
    kernel, bias = _layer(weights, f"{tower}.embeddings.patch_embedding")
    positions = weights[f"{tower}.embeddings.position_embedding.weight"]
    yield graph, [_exact(graph, graph.input("x"), kernel.reshape(len(kernel), -1), bias + positions)]
    yield from _encoder(weights, tower)


def _encoder(weights: Weights, tower: str) -> Stages:
    for first in range(0, sizes.ENCODER_LAYERS, sizes.LAYERS_A_STAGE):
        graph = Graph()
        rows = graph.input("x")
        for index in range(first, first + sizes.LAYERS_A_STAGE):
            layer = f"{tower}.encoder.layers.{index}"
            parts = graph.linears(
                _normed(graph, rows, weights, f"{layer}.layer_norm1"),
                [_layer(weights, f"{layer}.self_attn.{part}_proj") for part in "qkv"],
            )
            mixed = graph("MultiHeadAttention", *parts, num_heads=sizes.ENCODER_HEADS)
            rows = graph("Add", rows, graph.linear(mixed, *_layer(weights, f"{layer}.self_attn.out_proj")))
            normed = _normed(graph, rows, weights, f"{layer}.layer_norm2")
            hidden = graph("FastGelu", graph.linear(normed, *_layer(weights, f"{layer}.mlp.fc1")))
            rows = graph("Add", rows, graph.linear(hidden, *_layer(weights, f"{layer}.mlp.fc2")))
        yield graph, [rows]


def _exact(graph: Graph, rows: str, weight: Vectors, bias: Vectors) -> str:
    return graph("Add", graph("MatMul", rows, weight.T), bias)


def _normed(graph: Graph, rows: str, weights: Weights, name: str, epsilon: float = 1e-6) -> str:
    return graph("LayerNormalization", rows, *_layer(weights, name), epsilon=epsilon)


def _rms_normed(graph: Graph, rows: str, weights: Weights, name: str) -> str:
    return graph("SimplifiedLayerNormalization", rows, weights[f"{name}.weight"], epsilon=1e-5, axis=-1)


def _layer(weights: Weights, name: str) -> tuple[Vectors, Vectors]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]
