"""One thing's score along the frames that were searched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search.probes import Probe

CUT_S = 10.0  # what any longer gap between frames counts as
NEIGHBOUR_S = 1.5
NEIGHBOUR_WEIGHT = 0.15  # of each neighbouring frame in a frame's score
EXAMPLE_VIEWS = 6
EXAMPLE_WEIGHT = 0.6
EXAMPLE_SOFTNESS = 2.0  # a view with this much less score counts 1/e as much


@dataclass(frozen=True)
class Coverage:
    """What a search left out."""

    unembedded: frozenset[int] = frozenset()  # the ids of clips
    is_complete: bool = True  # no clip that was likely to hold the thing was left out


@dataclass(frozen=True)
class Trace:
    frames: list[StoredFrame]  # in the order recorded
    scores: Floats  # each frame's score, in logits
    view_scores: Vectors  # frames × views
    context: Vectors  # the part of each frame's score that its setting gives
    probe: Probe
    coverage: Coverage

    @property
    def best(self) -> float:
        return float(self.scores.max(initial=-np.inf))

    def scaled_to(self, best: float) -> Trace:
        return replace(self, scores=self.scores * best / self.best)


def trace_of(probe: Probe, frames: list[StoredFrame], views: Vectors, coverage: Coverage) -> Trace:
    """The words say whether the thing was seen. Its own best views then help to say where else.

    Words match a thing from some sides only, where the thing looks much like itself from any.
    """
    if not frames:
        return Trace([], np.empty(0), np.empty((0, 1), np.float32), np.empty(0, np.float32), probe, coverage)
    context = probe.context(views)
    view_scores = probe.score_views(views) + context[:, None]
    scores = with_neighbours(frames, view_scores.max(axis=1))
    if (best := scores.max()) > 0:
        alike = best * _likeness(views, view_scores, scores) + (context - context[scores.argmax()])[:, None]
        view_scores += EXAMPLE_WEIGHT * (alike - view_scores)
        scores = with_neighbours(frames, view_scores.max(axis=1))
        scores += best - scores.max()
    return Trace(frames, scores, view_scores, context, probe, coverage)


def with_neighbours(frames: Sequence[StoredFrame], scores: Vectors) -> Floats:
    """The frames beside one see a real thing too, and a chance likeness less."""
    joined = scores.astype(float)
    steps = np.diff(joined) * (np.diff(end_to_end_s(frames)) <= NEIGHBOUR_S)
    joined[:-1] += NEIGHBOUR_WEIGHT * steps
    joined[1:] -= NEIGHBOUR_WEIGHT * steps
    return joined


def end_to_end_s(frames: Sequence[StoredFrame]) -> Floats:
    """The frames' times with standstills and long gaps closed up, so that hours swamp nothing."""
    gaps_s = [
        min(max(frame.stamp_ns - previous.until_ns, 0) / 1e9, CUT_S)
        if frame.session_id == previous.session_id
        else CUT_S
        for previous, frame in pairwise(frames)
    ]
    return np.cumsum([0.0, *gaps_s])[: len(frames)]


def _likeness(views: Vectors, view_scores: Vectors, scores: Floats) -> Vectors:
    """From 0 for the average view to 1 for the best."""
    top = np.argsort(-scores)[:EXAMPLE_VIEWS]
    examples, average = views[top, view_scores[top].argmax(axis=1)], views.mean(axis=(0, 1))
    weights = np.exp((scores[top] - scores.max()) / EXAMPLE_SOFTNESS).astype(np.float32)
    direction = np.average(examples, axis=0, weights=weights) - average
    span = ((examples - average) @ direction).max()
    if span < 1e-3:  # every view is the same
        return np.ones_like(view_scores)
    return (views @ direction - average @ direction) / span
