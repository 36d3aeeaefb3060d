"""The papers' metrics. `truth` has one set of frames for each goal, and the worst goal decides."""

from __future__ import annotations

import math
from collections.abc import Collection, Container, Sequence, Sized
from typing import Any, Protocol

BETA_SQUARED = 2.0


class Frames(Sized, Container[Any], Protocol):
    """A set of frames, which need not be listed one by one."""


def inclusion(selected: Collection[Any], truth: Sequence[Frames]) -> float:
    """1 if every goal has a selected frame (FocusGraph's equation 5)."""
    return float(all(_hits(selected, goal) for goal in truth))


def intersection(selected: Collection[Any], truth: Sequence[Frames]) -> float:
    """The share of the selected frames that show a goal."""
    return min(_hits(selected, goal) for goal in truth) / max(len(selected), 1)


def f_beta(selected: Collection[Any], truth: Sequence[Frames]) -> float:
    """F√2 of that share and of the share of the goal's frames that were selected."""
    return min(
        (1 + BETA_SQUARED) * _hits(selected, goal) / max(BETA_SQUARED * len(goal) + len(selected), 1)
        for goal in truth
    )


def relaxed_accuracy(
    predicted: Sequence[Collection[Any]], truth: Sequence[Frames], *, strict: bool = False
) -> float:
    """FindingDory's score: the product, over the goals in order, of the share of right frames.

    Its official code skips a pair with an empty list, so saying nothing scores 1. `strict` scores that 0.
    """
    if not truth or len(predicted) != len(truth):
        return 0.0
    return math.prod(
        _hits(frames, goal) / len(frames) if frames and goal else float(not (strict and (frames or goal)))
        for frames, goal in zip(predicted, truth, strict=True)
    )


def _hits(selected: Collection[Any], goal: Frames) -> int:
    return sum(frame in goal for frame in selected)
