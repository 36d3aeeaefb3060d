"""One thing's score along the frames that were searched, from their stored views alone."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.index.new_views import tile_boxes
from focusgraph_ros.search.probes import Probe

CUT_S = 10.0  # what any longer gap between frames counts as
THINNED_STEP_S = 1.0  # and a gap that thinning left, so that it does not cut a sighting in two
NEIGHBOUR_S = 1.5
NEIGHBOUR_WEIGHT = 0.2  # of each neighbouring frame in a frame's score


@dataclass(frozen=True)
class Glance:
    """What the stored views of one frame say."""

    score: float
    box: Box
    alternative: int  # which of the probe's fits best
    window_scores: Vectors
    scene: Vectors  # the view of the whole picture


@dataclass(frozen=True)
class Trace:
    frames: list[StoredFrame]  # by stream, and in the order recorded
    times_s: Floats  # end to end
    scores: Floats
    glances: list[Glance]
    probe: Probe


def view_boxes(windows: Vectors) -> list[Box]:
    """Of a frame's views, and then of its tiles' views."""
    return [*(Box(*window) for window in windows.tolist()), *tile_boxes(windows)]


def glance(probe: Probe, boxes: Sequence[Box], views: Vectors, tiles: Vectors | None) -> Glance:
    """A frame's best window, averaged with its best tile if it has tiles: the two err differently."""
    every = views if tiles is None else np.concatenate([views, tiles])
    matches, handicap = probe.matches(every), probe.handicap(every)
    scores, count = matches.max(axis=1) - handicap, len(views)
    parts = [scores[:count]] if tiles is None else [scores[:count], scores[count:]]
    best = int(scores[1:].argmax()) + 1 if len(scores) > 1 else 0  # the whole picture says nothing of where
    score = float(np.mean([part.max() for part in parts]))
    return Glance(
        score, boxes[best], int(matches[best].argmax()), matches[:count].max(axis=1), views[0].copy()
    )


def trace_of(
    probe: Probe, frames: Sequence[StoredFrame], glances: Mapping[int, Glance], thinned: Collection[int]
) -> Trace:
    """Of those frames that have a glance. `thinned` holds the ids of clips."""
    frames = by_stream([frame for frame in frames if frame.id in glances])
    listed = [glances[frame.id] for frame in frames]
    # The frames beside one see a real thing too, and a chance likeness less.
    scores = np.array([one.score for one in listed])
    steps = NEIGHBOUR_WEIGHT * np.diff(scores) * (np.diff(end_to_end_s(frames)) <= NEIGHBOUR_S)
    scores[:-1] += steps
    scores[1:] -= steps
    return Trace(frames, end_to_end_s(frames, thinned), scores, listed, probe)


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
        return min(gap_s, THINNED_STEP_S if is_thinned else CUT_S)

    return np.cumsum([0.0, *(step_s(*pair) for pair in pairwise(frames))])[: len(frames)]
