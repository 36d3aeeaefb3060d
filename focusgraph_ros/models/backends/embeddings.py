"""What embedders have in common, whatever runs them: windows, batches and a cache of texts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.models.interfaces import encodable

TEXTS_AT_ONCE = 16
LONGEST_SENTENCE_TOKENS = 256
REMEMBERED_TEXTS = 2048
WINDOWS_A_SIDE = 5
WINDOW_SHARE = 2 / 7  # of a side: 4 patches of 14


def window_grid(patches_a_side: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The whole picture, then each window row by row: its box as fractions, and the patches outside it."""
    size = max(round(WINDOW_SHARE * patches_a_side), 1)
    starts = np.linspace(0, patches_a_side - size, WINDOWS_A_SIDE).round().astype(int)
    boxes = [(0, 0, patches_a_side, patches_a_side)]
    boxes += [(left, top, left + size, top + size) for top, left in product(starts, starts)]
    outside = np.ones((len(boxes), patches_a_side, patches_a_side), bool)
    for mask, (left, top, right, bottom) in zip(outside, boxes, strict=True):
        mask[top:bottom, left:right] = False
    return (np.array(boxes) / patches_a_side).astype(np.float32), outside.reshape(len(boxes), -1)


class Remembered:
    """Encodes only the texts that it has not met lately."""

    def __init__(self, encode: Callable[[Sequence[str]], Vectors]) -> None:
        self._encode = encode
        self._vectors: LRUCache[str, Vectors] = LRUCache(REMEMBERED_TEXTS)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        found = {text: self._vectors[text] for text in texts if text in self._vectors}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        for start in range(0, len(missing), TEXTS_AT_ONCE):  # kept as they come, in case the deadline is near
            batch = missing[start : start + TEXTS_AT_ONCE]
            vectors = in_batches(self._encode, [encodable(text) for text in batch], TEXTS_AT_ONCE)
            for text, vector in zip(batch, vectors, strict=True):
                found[text] = self._vectors[text] = vector.copy()
        return np.array([found[text] for text in texts], np.float32)


def in_batches(encode: Callable[[Any], Vectors], items: Sequence[Any], size: int) -> Vectors:
    """The items' vectors, of unit length."""
    if not len(items):
        return np.zeros((0, 0), np.float32)
    vectors = np.concatenate([encode(items[start : start + size]) for start in range(0, len(items), size)])
    if not np.isfinite(vectors).all():
        raise ArithmeticError("its vectors are not finite")
    return unit(vectors)
