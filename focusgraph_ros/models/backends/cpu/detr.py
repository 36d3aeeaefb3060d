"""The detector: DETR (Carion and others, 2020), which boxes each of several like things by itself."""

from __future__ import annotations

import json

import cv2
import numpy as np
from scipy.special import softmax

from focusgraph_ros.core.boxes import Box, Outline
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import towers
from focusgraph_ros.models.backends.cpu.graph import Graph
from focusgraph_ros.models.backends.cpu.stages import Stages
from focusgraph_ros.models.backends.files import Weights, loading, model_file

WIDTH, HEIGHT, STRIDE = 640, 448, 32  # pixels
BLOCKS, LAYERS, HEADS, CHANNELS = (3, 4, 6, 3), 6, 8, 256
FAINTEST = 0.3  # the probability that a box holds anything
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], "f4") * 255  # of ImageNet


class Detr:
    def __init__(self, name: str, threads: int) -> None:
        with loading(name):
            self._tower = Stages(Weights(name), detr, threads)
            self._names = json.loads(model_file(name, "config.json").read_bytes())["id2label"]

    def outlines(self, picture: Picture, ticket: Ticket) -> list[Outline]:
        """The likeliest first."""
        pixels = (cv2.resize(picture, (WIDTH, HEIGHT))[..., ::-1] - _MEAN) / _SPREAD
        [rows] = self._tower(pixels.transpose(2, 0, 1)[None], ticket)
        chances, middles, sizes = softmax(rows[:, 4:], axis=1)[:, :-1], rows[:, :2], rows[:, 2:4]
        corners = np.c_[middles - sizes / 2, middles + sizes / 2].clip(0, 1).tolist()
        return [
            Outline(Box(*corners[row]), self._names[str(chances[row].argmax())], float(chances[row].max()))
            for row in np.argsort(-chances.max(axis=1))
            if chances[row].sum() >= FAINTEST
        ]


def detr(weights: Weights) -> towers.Stages:
    """From pixels to a box and the classes' logits for each query."""
    for number, blocks in enumerate(BLOCKS):
        graph = Graph()
        yield graph, [_resnet_stage(graph, weights, number, blocks)]
    graph = Graph()
    projection = (weights[f"model.input_projection.{part}"] for part in ("weight", "bias"))
    rows = graph("Reshape", graph("Conv", graph.input("x", 4), *projection), [1, CHANNELS, -1])
    yield graph, [_transformer(graph, weights, graph("Transpose", rows, perm=[0, 2, 1]))]


def _resnet_stage(graph: Graph, weights: Weights, number: int, blocks: int) -> str:
    def convolved(maps: str, layer: str, norm: str, stride: int = 1) -> str:
        root = "model.backbone.conv_encoder.model"
        gain, bias, mean, variance = (
            weights[f"{root}.{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + np.float32(1e-5))
        kernel = weights[f"{root}.{layer}.weight"] * gain[:, None, None, None]
        pads = [kernel.shape[-1] // 2] * 4
        return graph("Conv", maps, kernel, bias - mean * gain, strides=[stride] * 2, pads=pads)

    maps = graph.input("x", 4)
    if not number:
        maps = graph("Relu", convolved(maps, "conv1", "bn1", 2))
        maps = graph("MaxPool", maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for index in range(blocks):
        block, stride = f"layer{number + 1}.{index}", 2 if number and not index else 1
        change = graph("Relu", convolved(maps, f"{block}.conv1", f"{block}.bn1"))
        change = graph("Relu", convolved(change, f"{block}.conv2", f"{block}.bn2", stride))
        if not index:
            maps = convolved(maps, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        maps = graph("Relu", graph("Add", maps, convolved(change, f"{block}.conv3", f"{block}.bn3")))
    return maps


def _transformer(graph: Graph, weights: Weights, rows: str) -> str:
    def linear(given: str, layer: str) -> str:
        return graph("Add", graph("MatMul", given, weights[f"{layer}.weight"].T), weights[f"{layer}.bias"])

    def normed(given: str, layer: str) -> str:
        return graph("LayerNormalization", given, weights[f"{layer}.weight"], weights[f"{layer}.bias"])

    def attended(layer: str, asking: str, asking_at: str, asked: str, asked_at: str) -> str:
        parts = (graph("Add", asking, asking_at), graph("Add", asked, asked_at), asked)
        inputs = (linear(part, f"{layer}.{name}_proj") for part, name in zip(parts, "qkv", strict=True))
        change = linear(graph("MultiHeadAttention", *inputs, num_heads=HEADS), f"{layer}.out_proj")
        return normed(graph("Add", asking, change), f"{layer}_layer_norm")

    def fed_forward(layer: str, given: str) -> str:
        change = linear(graph("Relu", linear(given, f"{layer}.fc1")), f"{layer}.fc2")
        return normed(graph("Add", given, change), f"{layer}.final_layer_norm")

    learnt = weights["model.query_position_embeddings.weight"][None]
    places, slots, queries = map(graph.constant, (_places(), learnt, np.zeros_like(learnt)))
    for layer in (f"model.encoder.layers.{index}" for index in range(LAYERS)):
        rows = fed_forward(layer, attended(f"{layer}.self_attn", rows, places, rows, places))
    for layer in (f"model.decoder.layers.{index}" for index in range(LAYERS)):
        queries = attended(f"{layer}.self_attn", queries, slots, queries, slots)
        queries = fed_forward(layer, attended(f"{layer}.encoder_attn", queries, slots, rows, places))
    boxes = queries = normed(queries, "model.decoder.layernorm")
    for index, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = graph(activation, linear(boxes, f"bbox_predictor.layers.{index}"))
    return graph("Concat", boxes, linear(queries, "class_labels_classifier"), axis=2)


def _places() -> Vectors:
    """Sines and cosines of each feature's row, then of its column."""
    shape = np.array([HEIGHT, WIDTH]) // STRIDE
    angles = 2 * np.pi * (np.indices(shape).reshape(2, -1).T + 1) / shape
    waves = angles[..., None] / 10_000 ** np.linspace(0, 1, CHANNELS // 4, endpoint=False)
    return np.stack([np.sin(waves), np.cos(waves)], axis=-1).reshape(1, -1, CHANNELS).astype(np.float32)
