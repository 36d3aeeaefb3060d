"""Which marks show the same thing. All of it is pure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.core.things import SEEN, Extent, Thing, ThingView
from focusgraph_ros.world.marks import is_within

MARGIN_M = 0.08  # on each side of an extent, for errors in depth and in poses
SAME_SHARE = 0.3  # of the smaller of two extents lies in the other, if they are of one thing
WEAKER = 5.0  # a view that is not judged scores within this of the one that is


def grouped(name: str, marks: Sequence[Sequence[ThingView]], known: Sequence[Thing] = ()) -> list[Thing]:
    """`marks` are by frame. One frame's are shared out together, so that a row of like things stays a row."""
    found = list(known)
    for views in sorted(filter(None, marks), key=lambda some: -max(v.score + v.clarity for v in some)):
        fits = np.array([[_fit(view, thing) for thing in found] for view in views]).reshape(len(views), -1)
        pairs = {row: at for row, at in zip(*linear_sum_assignment(-fits), strict=True) if fits[row, at]}
        for row, view in enumerate(views):
            if row in pairs:
                found[pairs[row]] = found[pairs[row]].with_views([view])
            else:
                found.append(Thing(0, name, (view,)))
    at = 0
    while at < len(found):
        if (
            twin := next((n for n, one in enumerate(found) if n != at and are_one(found[at], one)), None)
        ) is None:
            at += 1
        else:
            at, twin = sorted((at, twin))
            found[at] = merged(found[at], found.pop(twin))
    return [thing if thing.id else _cleaned(thing) for thing in found]


def overlap(one: Extent, other: Extent) -> float:
    return max(one.shared(other, MARGIN_M), other.shared(one, MARGIN_M))


def are_one(first: Thing, second: Thing) -> bool:
    """Two things are one if they take the same room, unless frames show them side by side."""
    if first.ground != second.ground or first.extent.gaps_m(second.extent).max() > 2 * MARGIN_M:
        return False
    theirs = {view.frame.id: view for view in second.seen if view.is_outlined}
    both = [(v.box, theirs[v.frame.id].box) for v in first.seen if v.is_outlined and v.frame.id in theirs]
    apart = sum(not is_within(*pair) for pair in both)
    if apart > max(len(both) - apart, min(len(first.seen), len(second.seen)) / 4):
        return False
    # A wide thing is seen in parts, which only touch.
    is_wide = max(*first.extent.size_m[:2], *second.extent.size_m[:2]) > TOLERANCE_M
    return overlap(first.extent, second.extent) > (SAME_SHARE / 3 if is_wide else SAME_SHARE)


def is_part_of(part: Thing, whole: Thing) -> bool:
    """Depth cuts one thing into several bodies. Two that touch are two things only if they are alike in size,
    take different room, and were each seen more than once.
    """
    a, b = part.extent, whole.extent
    reach_m = max(2 * MARGIN_M, min(max(a.size_m[:2]), max(b.size_m[:2])) / 4)
    if part.ground != whole.ground or a.gaps_m(b).max() > reach_m:
        return False
    return not are_alike(a, b) or overlap(a, b) > SEEN or min(len(part.seen), len(whole.seen)) == 1


def are_alike(one: Extent, other: Extent) -> bool:
    sizes_m = np.array([(max(each.size_m[:2]), each.size_m[2]) for each in (one, other)])
    return bool((sizes_m.min(axis=0) > sizes_m.max(axis=0) / 2).all())


def merged(first: Thing, second: Thing) -> Thing:
    """With the older id, and the surer verdict."""
    best, other = sorted((first, second), key=lambda one: (one.verdict.is_settled, one.confidence))[::-1]
    id_ = min(filter(None, (first.id, second.id)), default=0)
    return replace(best, id=id_).with_views(other.rated(0.0).views)


def without_false_moves(things: Sequence[Thing]) -> list[Thing]:
    """A thing that has gone while its like came within the error of the poses has not moved."""
    found = list(things)
    for old, new in combinations(sorted(things, key=lambda one: one.first_seen.order), 2):
        if old in found and new in found and old.is_gone and old.last_seen.order < new.first_seen.order:
            reach_m = max(TOLERANCE_M, old.last_seen.error_m + new.first_seen.error_m)
            if old.distance_m(new) <= reach_m and old.extent.gaps_m(new.extent)[2] < 0:
                first = replace(old.seen[0], extent=new.extent, confidence=0.0)
                views = (first, *(view for view in new.views if view.frame.order >= new.first_seen.order))
                found = [one for one in found if one not in (old, new)]
                found.append(replace(new, id=old.id or new.id, views=views))
    return found


def _fit(view: ThingView, thing: Thing) -> float:
    """0 if the mark can't be of the thing."""
    if (
        not view.extent
        or view.ground != thing.ground
        or view.extent.gaps_m(thing.extent).max() > 2 * MARGIN_M
    ):
        return 0.0
    shares = view.extent.shared(thing.extent, MARGIN_M), thing.extent.shared(view.extent, MARGIN_M)
    is_weak = thing.id and view.score + view.clarity * view.is_outlined < -WEAKER / 2
    return 0.0 if is_weak or max(shares) < SAME_SHARE else sum(shares)


def _cleaned(thing: Thing) -> Thing:
    """A spot takes in background, and a weak view may show what stands there now."""
    views = [view for view in thing.views if view.is_outlined] or list(thing.views)
    top = max(view.score for view in views)
    return replace(thing, views=tuple(view for view in views if view.score >= top - WEAKER))
