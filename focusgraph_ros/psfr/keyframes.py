"""Stage 2: a fixed number of informative, unlike frames. It needs no question."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

# Corners, central corners, edge density, entropy, lost patches.
CUE_WEIGHTS = np.array([0.35, 0.30, 0.15, 0.15, 0.05])
# Rank, histogram change and quality: each one's share of the axis along which slots are spaced.
AXIS_SHARES = np.array([0.5, 0.35, 0.15])
NOVELTY_WEIGHT = 1.0
NEARNESS_WEIGHT = 1.0
# Distances along that axis, in slots.
PEAK_REACH = 0.25
SEARCH_REACH = 0.5
SUPPRESSION_REACH = 0.4
STRONG_PEAK = 2.0  # standard deviations above the mean change


def select(S: Floats, H: Floats, A: Iterable[int], K: int) -> list[int]:
    """K of the candidate frames A in ascending order, or all if there are no more. The names are the paper's.

    S holds every frame's scaled cues (n × 5) and H its histogram (n × 432).
    """
    candidates = sorted({int(index) for index in A})
    if K <= 0:
        return []
    if len(candidates) <= K:
        return candidates
    quality, histograms = S[candidates] @ CUE_WEIGHTS, H[candidates]
    change = np.r_[0, np.clip(1 - np.einsum("ij,ij->i", histograms[1:], histograms[:-1]), 0, 1)]
    position = K * _content_axis(change, quality)

    chosen: list[int] = []
    is_free, is_suppressed = np.ones(len(candidates), bool), np.zeros(len(candidates), bool)
    for slot in _slots(position, change, K):
        distance = np.abs(position - slot)
        allowed = is_free & ~is_suppressed if (is_free & ~is_suppressed).any() else is_free
        near = np.flatnonzero(allowed & (distance <= max(SEARCH_REACH, distance[allowed].min())))
        novelty = 1 - (histograms[near] @ histograms[chosen].T).max(axis=1, initial=0)
        best = int(
            near[np.argmax(quality[near] + NOVELTY_WEIGHT * novelty - NEARNESS_WEIGHT * distance[near])]
        )
        chosen.append(best)
        is_free[best] = False
        is_suppressed |= np.abs(position - position[best]) < SUPPRESSION_REACH
    return [candidates[index] for index in sorted(chosen)]


def _content_axis(change: Floats, quality: Floats) -> Floats:
    """Each frame's place between 0 and 1. Stretches that change, or hold more, take more room."""
    signals = np.array([np.ones(len(change)), change, quality]) + 1e-3  # a flat signal counts as rank
    room = AXIS_SHARES @ (signals / signals.sum(axis=1, keepdims=True))
    return np.cumsum(room) - room / 2


def _slots(position: Floats, change: Floats, count: int) -> list[float]:
    """Equal steps along the axis, each moved to a strong peak of change if one is near."""
    peaks = np.flatnonzero(change > change.mean() + STRONG_PEAK * change.std())
    slots = []
    for slot in np.arange(count) + 0.5:
        near = peaks[np.abs(position[peaks] - slot) <= PEAK_REACH]
        slots.append(position[near[np.argmax(change[near])]] if len(near) else slot)
    return slots
