"""Sightings: runs of frames that may show a thing, each with a probability of its own."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.search.trace import Trace

SEEN, SURE = 0.5, 0.8  # the probability at which a thing is said to be seen, and at which it may be driven to
MOVED = 0.1  # the assumed probability that a thing has moved between two sightings
UNCHECKED = 0.75  # the most that a sighting gets if the MLLM has not judged it
GAP_S = 2.5  # out of sight for longer than this, a thing is sighted anew
RUN_DROP, RUN_SHARE = 6.0, 0.6  # a run's frames score within this of its peak, and are this share as likely


@dataclass(frozen=True)
class Sighting:
    """Until it is checked, it is a candidate."""

    frames: list[StoredFrame]
    scores: Floats
    best: StoredFrame
    confidence: float
    name: str = ""  # which of the names that were looked for it shows
    box: Box = WHOLE  # in `best`
    clues: Mapping[str, float] = field(default_factory=dict)  # what each check said
    rival: str = ""  # the other name that fits its enlarged view best
    is_checked: bool = False
    words: str = ""  # that were read on it, where it was found by them
    flaw: str = ""  # why it is not the one asked for, such as "it is red"
    span_s: tuple[float, float] = (math.nan, math.nan)  # in the trace's time

    @classmethod
    def certain(cls, frame: StoredFrame) -> Sighting:
        return cls([frame], np.zeros(1), frame, 1.0, is_checked=True)

    @property
    def holds(self) -> bool:
        return self.confidence >= SEEN

    def touches(self, other: Sighting) -> bool:
        """Whether the thing was hardly out of sight between the two, for any of the robot's cameras."""
        if self.best.session_id != other.best.session_id:
            return False
        start_ns = max(self.frames[0].stamp_ns, other.frames[0].stamp_ns)
        end_ns = min(self.frames[-1].until_ns, other.frames[-1].until_ns)
        closed_up_s = np.maximum(self.span_s[0] - other.span_s[1], other.span_s[0] - self.span_s[1])
        return bool((start_ns - end_ns) / 1e9 <= GAP_S or closed_up_s <= GAP_S)


@dataclass(frozen=True)
class Coverage:
    """What a search left out."""

    unindexed: frozenset[int] = frozenset()  # the ids of clips whose frames wait to be embedded, or read
    left_out: tuple[StoredFrame, ...] = ()  # of those, and of likely clips that there was no room for

    @property
    def is_complete(self) -> bool:
        return not self.left_out


@dataclass(frozen=True)
class Sightings:
    all: list[Sighting]  # those that don't hold too
    trace: Trace
    chances: Floats  # that each of the trace's frames shows the thing, before any check
    coverage: Coverage


def runs(times_s: Floats, scores: Floats, chances: Floats) -> Iterator[tuple[int, slice]]:
    """Each peak, the highest first, with the frames around it that are likely to show the same.

    A peak takes its lower slopes too, so that they are not checked as candidates of their own.
    """
    is_free = np.isfinite(scores)

    def around(peak: int, belongs: NDArray[np.bool_]) -> slice:
        ends = []
        for step in (-1, 1):
            end, index = peak, peak + step
            while 0 <= index < len(scores) and is_free[index] and abs(times_s[index] - times_s[end]) <= GAP_S:
                end = index if belongs[index] else end
                index += step
            ends.append(end)
        return slice(ends[0], ends[1] + 1)

    for peak in np.argsort(-scores, kind="stable").tolist():
        if is_free[peak]:
            is_slope = scores >= scores[peak] - RUN_DROP
            yield peak, around(peak, is_slope & (chances >= RUN_SHARE * chances[peak]))
            is_free[around(peak, is_slope)] = False


def distinct(sightings: Iterable[Sighting]) -> list[Sighting]:
    """One for each time that the thing was in sight. A doubtful one beside one that holds is part of it."""
    # By session, then time. A session's id would depend on the order in which memories were merged.
    by_time = sorted(sightings, key=lambda one: one.frames[0].order[1:])
    held: list[Sighting] = []
    for one in (one for one in by_time if one.holds):
        held.append(_joined(held.pop(), one) if held and held[-1].touches(one) else one)
    return held + [one for one in by_time if not one.holds and not any(map(one.touches, held))]


def _joined(first: Sighting, second: Sighting) -> Sighting:
    frames, scores = first.frames + second.frames, np.concatenate([first.scores, second.scores])
    order = sorted(range(len(frames)), key=lambda index: frames[index].order)
    # A trace has its cameras end to end, so a span across two would cover all that lies between them.
    stream = frames[order[-1]].stream
    ends_s = [end for one in (first, second) if one.frames[-1].stream == stream for end in one.span_s]
    return replace(
        max(first, second, key=lambda one: (one.is_checked, one.confidence, one.scores.max())),
        frames=[frames[index] for index in order],
        scores=scores[order],
        span_s=(float(np.fmin.reduce(ends_s)), float(np.fmax.reduce(ends_s))),
    )


def real_before(chances: Sequence[float], most: int) -> Floats:
    """Chances × (most + 1): the probability that 0, 1 … `most` of those before each one are real."""
    counts = np.zeros((len(chances) + 1, most + 1))
    counts[0, 0] = 1
    for row, chance in enumerate(chances):
        counts[row + 1] = counts[row] * (1 - chance)
        counts[row + 1, 1:] += counts[row, :-1] * chance
    return counts[:-1]
