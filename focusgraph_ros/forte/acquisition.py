"""Adaptive scoring: spend a budget of model calls where relevance is likely, or nothing is known."""

from __future__ import annotations

import heapq
from collections.abc import Callable

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.forte import gp
from focusgraph_ros.forte.coverage import Indices, even_gap_s, gain
from focusgraph_ros.settings.algorithms import ForteSettings

ROUNDS = 4


def score_adaptively(
    times_s: ArrayLike,
    score: Callable[[Indices], ArrayLike],
    budget: int,
    settings: ForteSettings,
    known: ArrayLike | None = None,
) -> Floats:
    """Each frame's score as measured, or NaN where it was not.

    `score` is given batches of frames, `budget` in all: half evenly spread, and the rest over four rounds.
    `known` holds the scores that cost nothing, and NaN elsewhere.
    """
    order = np.argsort(np.asarray(times_s), kind="stable")
    times = np.asarray(times_s, float)[order]
    scores = np.full(len(times), np.nan) if known is None else np.asarray(known, float)[order]

    def measure(batch: Indices) -> None:
        if len(batch):
            scores[batch] = score(order[batch])

    unscored = np.flatnonzero(np.isnan(scores))
    if budget >= len(unscored):
        measure(unscored)
    elif budget > 0:
        tau_s = even_gap_s(times[-1] - times[0], budget + len(times) - len(unscored))
        spread = (budget + 1) // 2
        measure(unscored[(2 * np.arange(spread) + 1) * len(unscored) // (2 * spread)])
        for size in filter(None, map(len, np.array_split(np.arange(budget - spread), ROUNDS))):
            predicted = predict_relevance(times, scores, settings)
            measure(choose_batch(times, predicted, size, tau_s, settings.exploration_weight))
    return scores[np.argsort(order)]


def normalise(scores: Floats) -> Floats:
    """Scores from 0 at the least to 1 at the greatest. Equal scores become 0, and NaN stays NaN."""
    shifted = scores - np.nanmin(scores)
    return shifted / (np.nanmax(shifted) or 1)


def predict_relevance(times_s: Floats, scores: Floats, settings: ForteSettings) -> Floats:
    """μ between 0 and 1 for the unscored frames, and NaN for the scored."""
    seen = ~np.isnan(scores)
    seen_s, relevance, unseen_s = times_s[seen], normalise(scores[seen]), times_s[~seen]
    predicted = np.full(len(times_s), np.nan)
    try:
        predicted[~seen] = gp.predict(seen_s, relevance, unseen_s, settings.length_scale_s, settings.noise)
    except LinAlgError:  # scores so dense leave little to predict
        predicted[~seen] = np.interp(unseen_s, seen_s, relevance)
    return np.clip(predicted, 0, 1)


def choose_batch(times_s: Floats, predicted: Floats, size: int, tau_s: float, beta: float) -> Indices:
    """Frames taken one at a time by μ + β · coverage gain. Those whose μ is NaN are already covered.

    A choice changes the gains in its own gap only, so a heap holds the best frame of each gap.
    """
    heap: list[tuple[float, int, int, int]] = []

    def offer(left: int, right: int) -> None:
        if right - left > 1:
            within = slice(left + 1, right)
            left_s, right_s = times_s[max(left, 0)], times_s[min(right, len(times_s) - 1)]
            values = predicted[within] + beta * gain(times_s[within], left_s, right_s, tau_s)
            heapq.heappush(heap, (-values.max(), left + 1 + int(values.argmax()), left, right))

    covered = np.flatnonzero(np.isnan(predicted)).tolist()
    for left, right in zip([-1, *covered], [*covered, len(times_s)], strict=True):
        offer(left, right)
    batch = []
    for _ in range(size):
        _, frame, left, right = heapq.heappop(heap)
        batch.append(frame)
        offer(left, frame)
        offer(frame, right)
    return np.sort(batch)
