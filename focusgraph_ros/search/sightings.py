"""Sightings: the stretches of frames that show a thing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.search.trace import Trace, end_to_end_s

SEEN = 9.0  # the best score at which a thing is as likely seen as not
SPREAD = 1.2  # the score that multiplies those odds by e
# As shares of the best score: what a sighting's peak must reach, and what its other frames must.
PEAK_SHARE, PEAK_SPREAD, EDGE_SHARE = 0.58, 0.08, 0.48
CERTAIN = SEEN + 3 * SPREAD
GAP_S = 2.5  # out of sight for longer than this, a thing is sighted anew


@dataclass(frozen=True)
class Sighting:
    frames: list[StoredFrame]
    scores: Floats
    confidence: float

    @classmethod
    def certain(cls, frame: StoredFrame) -> Sighting:
        return cls([frame], np.array([CERTAIN]), 1.0)

    @property
    def best(self) -> StoredFrame:
        return self.frames[int(self.scores.argmax())]


@dataclass(frozen=True)
class Sightings:
    all: list[Sighting]
    trace: Trace


def presence(trace: Trace) -> float:
    """The probability that the thing was seen at all."""
    return float(expit((trace.best - SEEN) / SPREAD))


def chances(trace: Trace) -> Floats:
    """The probability that each frame shows it."""
    if trace.best <= 0:
        return np.zeros_like(trace.scores)
    return presence(trace) * expit((trace.scores / trace.best - PEAK_SHARE) / PEAK_SPREAD)


def sightings(trace: Trace) -> list[Sighting]:
    """In the order recorded."""
    by_frame = chances(trace)
    if by_frame.max(initial=0) < 0.5:
        return []
    showing = np.flatnonzero(trace.scores >= EDGE_SHARE * trace.best)
    is_apart = np.diff(end_to_end_s(trace.frames)[showing]) > GAP_S
    return [
        Sighting([trace.frames[index] for index in run], trace.scores[run], float(by_frame[run].max()))
        for run in np.split(showing, 1 + np.flatnonzero(is_apart))
        if by_frame[run].max() >= 0.5
    ]
