"""Sightings: the stretches of frames that show a thing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from focusgraph_ros.recall.trace import Trace, end_to_end_s
from focusgraph_ros.store.records import StoredFrame

SEEN = 9.5  # the evidence at which a thing is as likely seen as not
SPREAD = 1.2  # the evidence that multiplies those odds by e
NEIGHBOUR_WEIGHT = 0.2  # of each neighbouring frame in a frame's evidence
NEIGHBOUR_S = 1.5
EDGE_SHARE = 0.6  # a sighting lasts while the evidence keeps this share of the best
PEAK_SHARE = 0.8  # and counts if it reaches this share of the best
GAP_S = 2.5  # out of sight for longer than this, a thing is sighted anew


@dataclass(frozen=True)
class Sighting:
    frames: list[StoredFrame]
    scores: NDArray[np.float64]

    @property
    def best(self) -> StoredFrame:
        return self.frames[int(self.scores.argmax())]

    @property
    def evidence(self) -> float:
        return float(self.scores.max())

    @property
    def confidence(self) -> float:
        return confidence(self.evidence)


def confidence(evidence: float) -> float:
    """The probability that the thing was seen."""
    return float(expit((evidence - SEEN) / SPREAD))


def joined(trace: Trace) -> NDArray[np.float64]:
    """Each frame's evidence with that of its neighbours, who see a real thing too and a chance likeness less."""
    scores, steps = trace.scores.copy(), np.diff(trace.scores)
    steps[np.isnan(steps) | (np.diff(end_to_end_s(trace.frames)) > NEIGHBOUR_S)] = 0
    scores[:-1] += NEIGHBOUR_WEIGHT * steps
    scores[1:] -= NEIGHBOUR_WEIGHT * steps
    return scores


def sightings(trace: Trace) -> list[Sighting]:
    """In the order recorded. If the thing was not seen, the one that came closest, so that callers can say so."""
    scores = joined(trace)
    scored = np.flatnonzero(~np.isnan(scores))
    if not len(scored):
        return []
    best = scores[scored].max()
    showing = np.flatnonzero(scores[scored] >= min(EDGE_SHARE * best, best))
    apart = np.diff(end_to_end_s(trace.frames)[scored[showing]]) > GAP_S
    runs = np.split(scored[showing], 1 + np.flatnonzero(apart))
    found = [Sighting([trace.frames[index] for index in run], scores[run]) for run in runs]
    return [sighting for sighting in found if sighting.evidence >= min(max(PEAK_SHARE * best, SEEN), best)]
