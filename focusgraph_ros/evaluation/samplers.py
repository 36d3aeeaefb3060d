"""Published ways to choose `count` keyframes, for comparison. Each returns ascending positions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from focusgraph_ros.forte.acquisition import normalise

Floats = NDArray[Any]

AKS_PEAK = 0.8
MAXVOL_GAIN = 1.01  # a swap must grow the volume by this factor


def uniform(length: int, count: int) -> list[int]:
    return sorted(set(np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist()))


def top_k(scores: Floats, count: int) -> list[int]:
    return sorted(np.argsort(-scores, kind="stable")[:count].tolist())


def aks(scores: Floats, count: int) -> list[int]:
    """Adaptive Keyframe Sampling: halve a stretch unless its best frames stand far above its mean."""
    scaled, max_depth = normalise(scores), int(math.log2(count))

    def within(start: int, stop: int, share: int, depth: int) -> list[int]:
        stretch = scaled[start:stop]
        has_peak = np.sort(stretch)[-count:].mean() - stretch.mean() > AKS_PEAK
        if has_peak or depth == max_depth or len(stretch) <= share:
            return [start + n for n in top_k(stretch, share)]
        middle, half = (start + stop) // 2, share // 2
        return within(start, middle, half, depth + 1) + within(middle, stop, share - half, depth + 1)

    return within(0, len(scores), count, 0)


def max_info(vectors: Floats, count: int) -> list[int]:
    """MaxInfo: reduce the embeddings by SVD, and keep the rows that span the largest volume (maxvol)."""
    if len(vectors) <= count:
        return list(range(len(vectors)))
    rows = np.linalg.svd(vectors.astype(float), full_matrices=False)[0][:, :count]
    chosen = qr(rows.T, mode="r", pivoting=True)[1][: rows.shape[1]]
    while True:
        gains = abs(np.linalg.solve(rows[chosen].T, rows.T))
        slot, row = np.unravel_index(gains.argmax(), gains.shape)
        if gains[slot, row] < MAXVOL_GAIN:
            return sorted(chosen.tolist())
        chosen[slot] = row
