"""The exact best keyframes by relevance and coverage, in O(KN): appendix A.3 of the FORTE paper."""

from __future__ import annotations

import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from focusgraph_ros.forte.coverage import Floats, Indices, even_gap_s, gap_reward


def select(
    times_s: ArrayLike, relevance: ArrayLike, count: int, duration_s: float, coverage_weight: float
) -> Indices:
    """The `count` frames, in order of time, that maximise Σ relevance + β · coverage of [0, duration_s].

    Frames whose relevance is NaN are unscored, and never chosen.
    """
    times, scores = np.asarray(times_s, float), np.asarray(relevance, float)
    if not np.all((times >= 0) & (times <= duration_s)):
        raise ValueError(f"Times must lie between 0 and the duration, {duration_s} s.")
    pool = np.argsort(times, kind="stable")
    pool = pool[np.isfinite(scores[pool])]
    if count <= 0 or count >= len(pool):
        return pool[: max(count, 0)]
    if coverage_weight == 0:
        return pool[np.sort(np.argsort(-scores[pool], kind="stable")[:count])]
    return pool[_best_path(times[pool], scores[pool], count, duration_s, coverage_weight)]


def _best_path(times: Floats, scores: Floats, count: int, duration_s: float, beta: float) -> list[int]:
    tau_s = even_gap_s(duration_s, count)
    best = scores + beta * gap_reward(times, tau_s)  # D[m, i]: of m frames, the last of which is i
    layers = []
    for first in range(1, count):  # no earlier frame has enough frames before it
        previous = _predecessors(times, best, tau_s, beta)
        arriving = best[previous] + beta * gap_reward(times[first:] - times[previous], tau_s)
        best = np.r_[np.full(first, -np.inf), scores[first:] + arriving]
        layers.append((first, previous))
    path = [int(np.argmax(best + beta * gap_reward(duration_s - times, tau_s)))]
    for first, previous in reversed(layers):
        path.append(int(previous[path[-1] - first]))
    return path[::-1]


def _predecessors(times: Floats, best: Floats, tau_s: float, beta: float) -> Indices:
    """For each frame i after the first feasible one, the j < i that maximises best[j] + β f(tᵢ − tⱼ).

    Exponentiated, each j is a line in tᵢ, and only a strict new maximum of `best` can ever lead. The paper
    queries the upper envelope as it grows. Here a line's lead starts no earlier than the frame after its
    own, so the finished envelope answers every query at once.
    """
    records = np.flatnonzero(best[:-1] > np.maximum.accumulate(np.r_[-np.inf, best[:-2]]))
    # A lead starts at a (time, frame): the frame tells apart those that share a time.
    envelope: list[tuple[tuple[float, int], int, float, float]] = []
    columns = (records, times[records], best[records], times[records + 1])
    for line, time_s, value, next_s in zip(*(column.tolist() for column in columns), strict=True):
        start = eligible = (next_s, line + 1)
        while envelope:
            top_start, _, top_s, top_value = envelope[-1]
            rise = -math.expm1((top_value - value) / beta) or sys.float_info.min
            crossing_s = top_s - tau_s + (time_s - top_s) / rise
            start = (crossing_s, 0) if crossing_s > next_s else eligible
            if start > top_start:
                break
            envelope.pop()
        envelope.append((start, line, time_s, value))
    starts, lines, _, _ = zip(*envelope, strict=True)
    start_times, start_frames = zip(*starts, strict=True)
    first_led = np.maximum(np.searchsorted(times, start_times), start_frames)
    return np.repeat(lines, np.diff(first_led, append=len(times)))
