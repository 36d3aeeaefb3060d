"""One name's score along the frames that were searched, from their stored views alone."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search.probes import Probe

CUT_S = 10.0  # what any longer gap between frames counts as
GAP_S = 2.5  # out of sight for longer than this, a thing is sighted anew
SLOPE_DROPS = (1.0, 6.0)  # how far below it the slopes of an unlikely peak reach, and those of a certain one
RUN_SHARE = 0.6  # a run's frames are this share as likely as its peak
SPOT_DROP = 1.5  # the windows that show a thing match within this of the best


@dataclass(frozen=True)
class Glance:
    """What the stored views of one frame say."""

    score: float
    alternative: int  # which of the probe's fits best
    matches: Vectors  # of each view
    part: Vectors  # the view that scores best
    scene: Vectors  # the view of the whole picture

    @classmethod
    def of(cls, probe: Probe, views: Vectors) -> Glance:
        """Weighing a view against its rivals is the costly step, so only the best few are."""
        matches = probe.matches(views)
        few = np.argsort(-matches.max(axis=1))[:3]
        best = few[(scores := probe.scores(views[few])).argmax()]
        alternative = int(matches[best].argmax())
        return cls(float(scores.max()), alternative, matches.max(axis=1), views[best].copy(), views[0].copy())


@dataclass(frozen=True)
class Trace:
    frames: list[StoredFrame]  # by stream, and in the order recorded
    times_s: Floats  # end to end
    scores: Floats
    glances: list[Glance]

    @classmethod
    def of(
        cls, frames: Sequence[StoredFrame], glances: Mapping[int, Glance], thinned: Collection[int]
    ) -> Trace:
        """Of those frames that have a glance. `thinned` holds the ids of clips."""
        frames = by_stream(frames)
        kept = [index for index, frame in enumerate(frames) if frame.id in glances]
        listed = [glances[frames[index].id] for index in kept]
        scores = np.array([one.score for one in listed])
        # Frames that were thinned or left out add nothing, so their gap does not cut a sighting in two.
        times_s = np.cumsum(np.diff(end_to_end_s(frames, thinned), prepend=0)[kept])
        return cls([frames[index] for index in kept], times_s, scores, listed)

    def runs(self, chances: Floats) -> Iterator[tuple[int, slice]]:
        """Each peak, the highest first, with the frames around it that are likely to show the same.

        A peak takes its lower slopes too, so that they are not checked as candidates of their own. A faint
        peak takes little, or it would take all: a small thing scores hardly more than the rest.
        """
        times_s, scores, is_free = self.times_s, self.scores, np.ones(len(self.frames), bool)

        def around(peak: int, belongs: NDArray[np.bool_]) -> slice:
            ends = []
            for step in (-1, 1):
                end, at = peak, peak + step
                while 0 <= at < len(scores) and is_free[at] and abs(times_s[at] - times_s[end]) <= GAP_S:
                    end = at if belongs[at] else end
                    at += step
                ends.append(end)
            return slice(ends[0], ends[1] + 1)

        for peak in np.argsort(-scores, kind="stable").tolist():
            if is_free[peak]:
                is_slope = scores >= scores[peak] - np.interp(chances[peak], (0, 1), SLOPE_DROPS)
                yield peak, around(peak, is_slope & (chances >= RUN_SHARE * chances[peak]))
                is_free[around(peak, is_slope)] = False


def spot(windows: Vectors, matches: Vectors) -> Box:
    """The part of a picture that matches: its best window, and those that touch it and match as well."""
    best = Box(*windows[matches.argmax()].tolist())
    good = (Box(*window) for window in windows[1:][matches[1:] >= matches.max() - SPOT_DROP].tolist())
    return WHOLE if best == WHOLE else Box.enclosing(box for box in good if box.shared(best))


def small_spot(windows: Vectors, matches: Vectors) -> Box:
    """The same, but the whole picture wins only if the embedder has no other window."""
    return spot(windows, np.r_[-np.inf, matches[1:]])


def by_stream(frames: Sequence[StoredFrame]) -> list[StoredFrame]:
    """Each camera's frames together, since only those are neighbours."""
    streams: dict[tuple[int, str], list[StoredFrame]] = {}
    for frame in sorted(frames, key=lambda frame: frame.order):
        streams.setdefault(frame.stream, []).append(frame)
    return [frame for stream in streams.values() for frame in stream]


def end_to_end_s(frames: Sequence[StoredFrame], thinned: Collection[int] = ()) -> Floats:
    """The frames' times with standstills and long gaps closed up, so that hours swamp nothing."""

    def step_s(previous: StoredFrame, frame: StoredFrame) -> float:
        gap_s = max(frame.stamp_ns - previous.until_ns, 0) / 1e9
        if frame.stream != previous.stream:
            return CUT_S
        is_thinned = (frame.clip_id in thinned or previous.clip_id in thinned) and gap_s < 2 * CUT_S
        return min(gap_s, GAP_S / 2 if is_thinned else CUT_S)

    return np.cumsum([0.0, *(step_s(*pair) for pair in pairwise(frames))])[: len(frames)]
