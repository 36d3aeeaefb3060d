"""Embeddings, and the arithmetic that every package does on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Vectors = NDArray[np.float32]
Floats = NDArray[np.float64]


def unit(vectors: NDArray[np.generic]) -> Vectors:
    values = vectors.astype(np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-9)


def quantised(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    peaks = np.maximum(np.abs(vectors, dtype=np.float32).max(axis=1, keepdims=True), 1e-9)
    return np.rint(vectors / peaks * 127).astype(np.int8)


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of them, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]
