"""FORTE's exact selection of K = 32 frames, in CPU time.

Smooth relevance is harder than random: more frames are a new maximum, and so enter the envelope. With rising
relevance all of them do.
"""

from __future__ import annotations

import numpy as np

from benchmarks.harness import Row, cpu_seconds
from focusgraph_ros.forte.coverage import Floats
from focusgraph_ros.forte.selection import select

FRAMES, KEYFRAMES = 10_000, 32


def measure() -> list[Row]:
    kinds = {
        "random": np.random.default_rng(0).random(FRAMES),
        "wavy": np.sin(np.linspace(0, 16, FRAMES)) ** 2,
        "rising": np.linspace(0, 1, FRAMES),
    }
    rows = []
    for kind, relevance in kinds.items():
        plain_s, ours_s = _compare(relevance)
        what = f"N = {FRAMES:,}, {kind} relevance"
        rows.append(Row(what, 1e3 * ours_s, "ms", 1e3 * plain_s, "the O(KN²) recurrence in NumPy", 10))
    short, long = np.linspace(0, 1, FRAMES), np.linspace(0, 1, 10 * FRAMES)
    short_s, long_s = cpu_seconds(lambda: _ours(short), lambda: _ours(long), repeats=3)
    return [
        *rows,
        Row("Time for 10 times the frames, rising relevance", long_s / short_s, "times", at_most=15),
    ]


def _compare(relevance: Floats) -> list[float]:
    if not np.isclose(_value(relevance, _ours(relevance)), _value(relevance, _quadratic(relevance))):
        raise AssertionError("The two selections differ in value.")
    return cpu_seconds(lambda: _quadratic(relevance), lambda: _ours(relevance), repeats=3)


def _ours(relevance: Floats) -> list[int]:
    return select(np.arange(len(relevance)), relevance, KEYFRAMES, len(relevance), 1).tolist()


def _reward(gaps: Floats) -> Floats:
    return np.log1p(gaps * (KEYFRAMES + 1) / FRAMES)


def _value(relevance: Floats, chosen: list[int]) -> float:
    return relevance[chosen].sum() + _reward(np.diff([0, *chosen, FRAMES])).sum()


def _quadratic(relevance: Floats) -> list[int]:
    """The recurrence at its best in NumPy: each gap's reward is computed once, for all layers."""
    times = np.arange(FRAMES, dtype=float)
    best, previous = np.full((KEYFRAMES, FRAMES), -np.inf), np.zeros((KEYFRAMES, FRAMES), int)
    best[0] = relevance + _reward(times)
    for i in range(1, FRAMES):
        arriving = best[:-1, :i] + _reward(times[i] - times[:i])
        previous[1:, i] = arriving.argmax(axis=1)
        best[1:, i] = relevance[i] + arriving[np.arange(KEYFRAMES - 1), previous[1:, i]]
    path = [int(np.argmax(best[-1] + _reward(FRAMES - times)))]
    for layer in previous[:0:-1]:
        path.append(layer[path[-1]])
    return path[::-1]
