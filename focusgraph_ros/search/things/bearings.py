"""Placing things with no depth, where the lines of sight from several poses meet."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.things import Extent, Points, Thing, ThingView
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search.sightings import Sighting, Sightings
from focusgraph_ros.store import epochs, things
from focusgraph_ros.store.database import Store

LEAST_ANGLE_RAD, LEAST_BASE_M = math.radians(15), 0.5  # between the lines, and between their poses
WORST_MISS_RAD = math.radians(6)  # of the lines, on average
NEAREST_M, FARTHEST_M = 0.3, 8.0
FRAME_DROP, WINDOW_DROP = 3.0, 2.0  # what scores within this of the best shows the thing
SAME_M = 1.5  # bearings are coarse, so two things must be this far apart to be told apart
SIZE_M = (0.5, 0.5, 0.0)  # which bearings don't give


def placed(
    store: Store, name: str, found: Sightings, windows: Vectors, field_of_view_rad: float
) -> list[Thing]:
    """The things of that name, with those of the checked sightings added and stored."""
    known, grounds = things.things(store, name, with_denied=True), epochs.epochs(store)
    scores = {f.id: one.window_scores for f, one in zip(found.trace.frames, found.trace.glances, strict=True)}
    for sighting in (one for one in found.all if one.holds and one.is_checked and one.best.pose):
        point = meeting_point(*_lines(sighting, scores, windows, field_of_view_rad))
        if point is None or not (pose := sighting.best.pose):
            continue
        extent = Extent((float(point[0]), float(point[1]), pose.frame_from_base.z), SIZE_M)
        view = ThingView(sighting.best, sighting.box, extent, sighting.confidence)
        view = replace(view, ground=things.ground_of(view.frame, grounds))
        same = [
            t for t in known if t.ground == view.ground and math.dist(t.extent.middle[:2], point) < SAME_M
        ]
        views = {one.frame.id: one for one in (view, *(one for thing in same for one in thing.views))}
        ids = [thing.id for thing in same]
        thing = Thing(min(ids, default=0), name, tuple(sorted(views.values(), key=lambda v: v.frame.order)))
        with suppress(MemoryFileError):
            thing = replace(thing, id=things.save(store, name, thing.views, ids) or 0)
        known = [*(one for one in known if one not in same), thing]
    denied = things.denied(store, name)
    return [thing for thing in known if thing.id not in denied]


def meeting_point(starts: Points, headings: Floats) -> Floats | None:
    """On the ground. None unless the lines meet well, and in front of all their poses."""
    if len(starts) < 3 or np.ptp(np.unwrap(headings)) < LEAST_ANGLE_RAD:
        return None
    ahead, across = np.c_[np.cos(headings), np.sin(headings)], np.c_[-np.sin(headings), np.cos(headings)]
    point = np.linalg.lstsq(across, (across * starts).sum(axis=1), rcond=None)[0]
    along_m, aside_m = (((point - starts) * axis).sum(axis=1) for axis in (ahead, across))
    is_sound = along_m.min() > NEAREST_M and along_m.max() < FARTHEST_M
    has_base = np.ptp(starts @ across.mean(axis=0)) >= LEAST_BASE_M
    return point if is_sound and has_base and np.abs(aside_m / along_m).mean() < WORST_MISS_RAD else None


def _lines(
    sighting: Sighting, scores: dict[int, Vectors], windows: Vectors, field_of_view_rad: float
) -> tuple[Points, Floats]:
    starts, headings, middles = [], [], windows[1:, [0, 2]].mean(axis=1)
    for frame, score in zip(sighting.frames, sighting.scores, strict=True):
        is_clear = score >= sighting.scores.max() - FRAME_DROP and frame.id in scores and len(middles)
        if is_clear and frame.pose and frame.epoch_id == sighting.best.epoch_id:
            parts = scores[frame.id][1:]
            across = np.average(middles, weights=np.maximum(parts - parts.max() + WINDOW_DROP, 0))
            base, aside = frame.pose.frame_from_base, (1 - 2 * across) * math.tan(field_of_view_rad / 2)
            starts.append((base.x, base.y))
            headings.append(base.yaw + (frame.camera_yaw or 0.0) + math.atan(aside))
    return np.array(starts), np.array(headings)
