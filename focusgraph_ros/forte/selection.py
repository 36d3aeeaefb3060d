"""The exact best keyframes by relevance and coverage, in O(KN): appendix A.3 of the FORTE paper."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.forte.coverage import Indices, even_gap_s, gap_reward

LEAST_RISE = 1e-200  # lines as good as parallel cross far away, but at a finite time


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
    lines = np.flatnonzero(best[:-1] > np.maximum.accumulate(np.r_[-np.inf, best[:-2]]))
    # Most lines that never lead lose to their own neighbours, which NumPy sees for all at once.
    lines = lines[np.diff(_overtakings(lines, times, best, tau_s, beta), append=len(times)) > 0]
    starts = _overtakings(lines, times, best, tau_s, beta)

    time_s, value = times.data, best.data  # a memoryview is the quickest way to single numbers
    leaders: list[int] = []
    firsts = [0]  # the frame from which each leads, after a floor that none reaches
    for line, start in zip(lines.tolist(), starts.tolist(), strict=True):
        while start <= firsts[-1]:
            del leaders[-1], firsts[-1]
            top = leaders[-1]
            rise = -math.expm1((value[top] - value[line]) / beta) or LEAST_RISE
            start = bisect_left(time_s, time_s[top] - tau_s + (time_s[line] - time_s[top]) / rise, line + 1)
        leaders.append(line)
        firsts.append(start)
    return np.repeat(leaders, np.diff(firsts[1:], append=len(times)))


def _overtakings(lines: Indices, times: Floats, best: Floats, tau_s: float, beta: float) -> Indices:
    """The frame from which each line beats the one before it: the paper's X(p, q)."""
    rise = np.maximum(-np.expm1(-np.diff(best[lines]) / beta), LEAST_RISE)
    crossings_s = times[lines[:-1]] - tau_s + np.diff(times[lines]) / rise
    return np.maximum(np.r_[0, np.searchsorted(times, crossings_s)], lines + 1)
