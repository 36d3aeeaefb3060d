"""Which marks show the same thing. All of it is pure."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.search.things.marks import Mark, adjoin, shared

SLACK_M = 0.3  # how far two views of one thing may be apart, by errors in their poses
UPWARD_SLACK_M = 0.15  # poses drift less in height
LARGE_M = 1.1  # a wider thing is seen in parts, so whatever of its name touches it is part of it
HIDDEN_M = 0.5  # between two wide parts, such as the ends of a bed that is seen from low down
OTHER_COLOUR = 28.0  # in CIELAB
SCORE_DROP = 6.0  # a view that is not checked scores within this of the one that is
SCRAP = 0.35  # of the area or the width of a mark beside it: a leg or a handle
UNMATCHED = 1e3


@dataclass(eq=False)
class Track:
    """A thing while it is being worked on."""

    anchor: Mark  # its best checked view
    ground: Hashable
    views: dict[int, ThingView] = field(default_factory=dict)  # those that are stored or checked, by frame
    ids: list[int] = field(default_factory=list)  # of its rows
    marks: dict[int, Mark] = field(default_factory=dict)  # that agree with it, by frame

    @property
    def checked(self) -> list[ThingView]:
        return [view for view in self.views.values() if view.is_seen and view.confidence]

    @property
    def all_views(self) -> list[ThingView]:
        agreeing = {id_: view_of(mark, self.ground) for id_, mark in self.marks.items()}
        return sorted((agreeing | self.views).values(), key=lambda view: view.frame.order)

    @property
    def extent(self) -> Extent:
        return Extent.around([view.extent for view in self.all_views if view.is_seen])


def view_of(mark: Mark, ground: Hashable, confidence: float = 0.0) -> ThingView:
    return ThingView(mark.frame, mark.box, mark.extent, confidence, True, ground)


def looks_alike(first: Mark, second: Mark) -> bool:
    """A spot takes in too much background to have a colour of its own."""
    is_other = np.linalg.norm(first.colour - second.colour) > OTHER_COLOUR
    return not (first.is_body and second.is_body and is_other)


def match(tracks: Sequence[Track], marks: Sequence[Mark]) -> dict[Track, Mark]:
    """One frame's marks are shared out together, so that an error in its pose can't mix up a row."""
    if not (tracks and (marks := _outermost(marks))):
        return {}
    costs = np.array([[_cost(track, mark) for mark in marks] for track in tracks])
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {tracks[row]: marks[column] for row, column in pairs if costs[row, column] < UNMATCHED}


def is_like(first: Mark, second: Mark) -> bool:
    """Whether two marks are probably of one body, whatever that is."""
    a, b = first.extent, second.extent
    is_near = np.linalg.norm(np.subtract(a.middle, b.middle)) < SLACK_M + max(_width_m(a), _width_m(b)) / 4
    return bool(is_near and first.is_body == second.is_body and _are_as_tall(a, b))


def is_explained(mark: Mark, tracks: Sequence[Track]) -> bool:
    """Whether the mark is a known thing, a part of one, or the background that shares its windows."""
    for track in tracks:
        if (own := track.marks.get(mark.frame.id)) is None:
            is_inside = track.anchor.extent.holds(np.array(mark.extent.middle), SLACK_M / 2)
            if is_inside and (mark.frame.id in track.views or looks_alike(track.anchor, mark)):
                return True
        elif (
            own is mark
            or _overlap(mark, own)
            or (not mark.is_body and (own.is_body or adjoin(own.box, mark.box)))
        ):
            return True
    return False


def are_one(first: Track, second: Track) -> bool:
    """Two things are one if they touch, unless some frame shows them as two of a size."""
    a, b = first.extent, second.extent
    narrow_m, wide_m = sorted(map(_width_m, (a, b)))
    most_m = HIDDEN_M if narrow_m > LARGE_M else SLACK_M if narrow_m < SCRAP * wide_m else SLACK_M / 2
    if first.ground != second.ground or a.gaps_m(b).max() > most_m:
        return False
    if _is_row(first, second):
        return False
    if wide_m > LARGE_M:
        return True
    is_apart = _side_by_side(first, second) and _footprint_share(a, b) < 0.6
    return looks_alike(first.anchor, second.anchor) and not is_apart


def joined(first: Track, second: Track) -> Track:
    best = max(first, second, key=lambda track: np.prod(track.anchor.extent.size_m))
    other = second if best is first else first
    ids = [*first.ids, *second.ids]
    views, theirs = other.views | best.views, {view.frame.id: view for view in other.all_views}
    for view in best.all_views:
        if (part := theirs.get(view.frame.id)) and view.is_seen and part.is_seen:
            low, high = (
                np.minimum(view.extent.low, part.extent.low),
                np.maximum(view.extent.high, part.extent.high),
            )
            box, confidence = Box.enclosing([view.box, part.box]), max(view.confidence, part.confidence)
            views[view.frame.id] = ThingView(
                view.frame, box, Extent.between(low, high), confidence, True, view.ground
            )
    return Track(best.anchor, best.ground, views, ids, other.marks | best.marks)


def _is_row(first: Track, second: Track) -> bool:
    """Whether most frames show them side by side. From afar a row of things is one large body."""
    return _side_by_side(first, second) > max(len(first.marks), len(second.marks)) / 2


def _side_by_side(first: Track, second: Track) -> int:
    """How many frames show them as two bodies, neither of which is a scrap of the other."""
    theirs = {view.frame.id: view for view in second.all_views if view.is_seen}
    pairs = [(v, theirs[v.frame.id]) for v in first.all_views if v.is_seen and v.frame.id in theirs]
    return sum(not _overlap(a, b) and _are_as_tall(a.extent, b.extent) for a, b in pairs) * (
        first.anchor.is_body and second.anchor.is_body
    )


def _cost(track: Track, mark: Mark) -> float:
    anchor = track.anchor
    offset_m = np.subtract(mark.extent.middle, anchor.extent.middle)
    half_size_m = np.maximum(anchor.extent.size_m, mark.extent.size_m) / 2
    reach_m = np.add(half_size_m, (SLACK_M, SLACK_M, UPWARD_SLACK_M))
    is_too_large = _width_m(mark.extent) > 2 * _width_m(anchor.extent) + SLACK_M
    if (np.abs(offset_m) > reach_m).any() or is_too_large:
        return UNMATCHED
    if mark.score < anchor.score - SCORE_DROP or not looks_alike(anchor, mark):
        return UNMATCHED
    if _width_m(anchor.extent) > LARGE_M and mark.is_body and mark.score > anchor.score - SCORE_DROP / 2:
        return -mark.box.width * mark.box.height  # what was checked may be only a part of it
    growth_m = np.subtract(mark.extent.size_m, anchor.extent.size_m)
    return float(offset_m @ offset_m + growth_m @ growth_m / 4 + 0.5 * (anchor.is_body != mark.is_body))


def _outermost(marks: Sequence[Mark]) -> list[Mark]:
    """Without the spots that lie on a body, which would give a second thing a place beside the first."""
    bodies = [mark for mark in marks if mark.is_body]
    return bodies + [
        m for m in marks if not m.is_body and not any(shared(m.box, b.box) > 0.5 for b in bodies)
    ]


def _overlap(mark: Mark | ThingView, own: Mark | ThingView) -> bool:
    is_behind = _are_as_tall(mark.extent, own.extent) and mark.extent.gap_m(own.extent) > 0.1
    is_in_line = max(shared(mark.box, own.box), shared(own.box, mark.box)) > 0.5 and not is_behind
    is_stacked = _footprint_share(mark.extent, own.extent) > 0.5 and mark.extent.gaps_m(own.extent)[2] < 0.15
    small, large = sorted(one.box.width * one.box.height for one in (mark, own))
    narrow_m, wide_m = sorted(_width_m(one.extent) for one in (mark, own))
    is_scrap = (small < SCRAP * large or narrow_m < SCRAP * wide_m) and mark.extent.gaps_m(
        own.extent
    ).max() < SLACK_M
    return is_in_line or is_stacked or is_scrap


def _are_as_tall(a: Extent, b: Extent) -> bool:
    return min(a.size_m[2], b.size_m[2]) > 0.5 * max(a.size_m[2], b.size_m[2])


def _footprint_share(a: Extent, b: Extent) -> float:
    """Of the smaller. A flat face has no area, so each is taken to be a few centimetres thick."""
    common = np.maximum(0.05 - a.gaps_m(b)[:2], 0).prod()
    return float(common / min(np.add(one.size_m[:2], 0.05).prod() for one in (a, b)))


def _width_m(extent: Extent) -> float:
    return max(extent.size_m[:2])
