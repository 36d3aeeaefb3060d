"""Evenly spaced keyframes: the ablation of PSFR's second stage, and the seed of its evolution."""

from collections.abc import Sequence

import numpy as np


def select(S: np.ndarray, H: np.ndarray, A: Sequence[int], K: int) -> list[int]:
    candidates = sorted(A)
    if len(candidates) <= K:
        return candidates
    return [candidates[round(rank)] for rank in np.linspace(0, len(candidates) - 1, K)]
