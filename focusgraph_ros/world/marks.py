"""Marks: the parts of a frame with depth that may each be one thing of a name, placed on the map."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from focusgraph_ros.core.boxes import WHOLE, Box, Outline
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN, Points, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.trace import small_spot
from focusgraph_ros.store import reads
from focusgraph_ros.world.cloud import MOST, Cloud, Mask

DROP = 0.3  # a mark scores near the frame's best, by this share of the way to its worst
MOST_MARKS = 8  # in one frame, of those that the detector did not name
SLIVER = 0.03  # of the picture; a thinner part is the side of something, seen edge-on
FLAT = ("depictions", "appliances", "furniture")
DETECTED = 0.7  # the detector's probability from which its name for a box counts
# What a view gains in clarity, in units of score: for each metre, cut by the picture's side, and outlined.
RANGE_GAIN, CUT_GAIN, OUTLINE_GAIN = -1.0, -2.5, 2.0


class Marker:
    """For one question, since a correction may move the frames."""

    def __init__(self, looks: Looks, ground: Callable[[StoredFrame], Hashable], ticket: Ticket) -> None:
        self._looks, self.ground, self._ticket = looks, ground, ticket
        self._clouds: LRUCache[int, Cloud | None] = LRUCache(128)

    def cloud(self, frame: StoredFrame) -> Cloud | None:
        if frame.id not in self._clouds:
            pose, depth = frame.pose, reads.depth(self._looks.store, frame.id)
            self._clouds[frame.id] = Cloud(depth, pose.frame_from_base.z) if pose and depth else None
        return self._clouds[frame.id]

    def marks(self, frame: StoredFrame, judge: Judge, detects: bool) -> list[ThingView]:
        """The boxes that the detector gives that name; else the outlines that score best; else a spot."""
        self._ticket.check()
        if not (cloud := self.cloud(frame)):
            return []
        windows = self._looks.embedder.windows
        scores = judge.probe.scores(self._looks.views(frame, WHOLE, self._ticket))
        heat, outlines = _heat(cloud, windows, scores), self._outlines(frame) if detects else []
        named = [one for one in outlines if judge.is_its_name(one.name) and one.chance >= DETECTED]
        if named and not (named := [one for one in named if not _is_printed(one, cloud)]):
            return []
        if marks := [
            replace(mark, clarity=mark.clarity + 2 * OUTLINE_GAIN, detected=one.chance)
            for one in named
            if (mark := self._mark(frame, one.box, cloud.foreground(one.box), heat))
        ]:
            return marks
        least = heat.max() - DROP * np.ptp(heat)
        parts = [(one.box, cloud.foreground(one.box)) for one in outlines]
        parts += [(cloud.box_of(mask), mask) for mask in cloud.bodies]
        parts = [(box, mask) for box, mask in parts if mask.any() and min(box.width, box.height) >= SLIVER]
        parts = [(box, mask) for box, mask in parts if heat[mask].mean() >= least]
        kept: list[ThingView] = []
        parts.sort(key=lambda part: -heat[part[1]].mean() - np.log10(part[1].sum()))
        for box, mask in parts:
            if len(kept) < MOST_MARKS and not any(is_within(box, one.box) for one in kept):
                kept += filter(None, [self._mark(frame, box, mask, heat)])
        box = small_spot(windows, scores)
        if not any(
            max(box.shared(one.box), one.box.shared(box)) > SEEN and one.box.area > box.area / 8
            for one in kept
        ):
            kept += filter(None, [self.placed(ThingView(frame, box, score=float(scores.max())))])
        return kept

    def placed(self, view: ThingView) -> ThingView | None:
        """With the extent of what is in its box, if depth gives one."""
        if not (cloud := self.cloud(view.frame)):
            return None
        mark = self._mark(view.frame, view.box, cloud.foreground(view.box), np.zeros(cloud.shape))
        return mark and replace(
            view, extent=mark.extent, ground=mark.ground, clarity=mark.clarity - OUTLINE_GAIN
        )

    def points(self, view: ThingView) -> Points:
        """Those of a placed view, found again."""
        if not ((cloud := self.cloud(view.frame)) and view.extent):
            return np.zeros((0, 3))
        points = cloud.points[cloud.mask_of(view.box) & cloud.is_solid].astype(float)
        return points[view.extent.holds(points, 0.02)]

    def _outlines(self, frame: StoredFrame) -> list[Outline]:
        """Without second boxes around the same thing."""
        kept: list[Outline] = []
        for one in self._looks.outlines(frame, self._ticket):
            shares = [(one.box.shared(o.box), o.box.shared(one.box), o.name == one.name) for o in kept]
            if not any(min(a, b) > MOST or (is_like and max(a, b) > 0.85) for a, b, is_like in shares):
                kept.append(one)
        return kept

    def _mark(self, frame: StoredFrame, box: Box, mask: Mask, heat: Floats) -> ThingView | None:
        if not ((cloud := self.cloud(frame)) and mask.sum() > 2):
            return None
        is_cut = box.left < 0.01 or box.right > 0.99  # a low camera cuts most things at the top or the bottom
        clarity = (
            RANGE_GAIN * cloud.range_m[mask].mean() + CUT_GAIN * is_cut + OUTLINE_GAIN + np.log(box.area) / 2
        )
        score = float(heat[mask].mean())
        return ThingView(
            frame, box, cloud.extent(mask), 0.0, True, self.ground(frame), score, float(clarity), True
        )


def is_within(one: Box, other: Box) -> bool:
    """Whether either lies mostly in the other."""
    return max(one.shared(other), other.shared(one)) > MOST


def _is_printed(outline: Outline, cloud: Cloud) -> bool:
    """Of what the detector names, only a screen, a clock or a built-in machine lies flat in a wall."""
    may_be_flat = (name for group in FLAT for name in vocabulary.everyday(group=group))
    inside = cloud.mask_of(outline.box) & cloud.is_solid
    is_flat = inside.any() and cloud.stands_out[inside].mean() < 1 - MOST
    return bool(is_flat and vocabulary.usual(outline.name) not in may_be_flat)


def _heat(cloud: Cloud, windows: Vectors, scores: Vectors) -> Floats:
    """Each pixel's score, from those of the windows that cover it. The whole picture's has no say."""
    first = min(1, len(scores) - 1)
    covers = np.array([cloud.mask_of(Box(*window)) for window in windows[first:].tolist()])
    highest = np.where(covers, scores[first:, None, None], -np.inf).max(axis=0)
    return (highest + np.tensordot(scores[first:], covers, 1) / np.maximum(covers.sum(axis=0), 1)) / 2
