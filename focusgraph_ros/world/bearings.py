"""Placing things with no depth, where the lines of sight from several poses meet."""

from __future__ import annotations

import math

import numpy as np

from focusgraph_ros.core.things import Extent, Thing

LEAST_ANGLE_RAD, LEAST_BASE_M = math.radians(15), 0.5  # between the lines, and between their poses
WORST_MISS_RAD = math.radians(6)  # of the lines, on average
NEAREST_M, FARTHEST_M = 0.3, 8.0
SIZE_M = (1.0, 1.0, 0.0)  # bearings give none, and can't tell closer things apart


def extent_by_bearings(thing: Thing, field_of_view_rad: float) -> Extent | None:
    """None unless the lines meet well, and in front of all their poses."""
    best, lines = thing.best.frame, []
    for view in thing.seen:
        # A part of a panorama has another angle than the camera's.
        if view.frame.pose and view.frame.epoch_id == best.epoch_id and "#" not in view.frame.camera:
            base = view.frame.pose.frame_from_base
            aside = math.atan((1 - 2 * view.box.middle[0]) * math.tan(field_of_view_rad / 2))
            lines.append((base.x, base.y, base.z, base.yaw + (view.frame.camera_yaw or 0.0) + aside))
    if len(lines) < 3:
        return None
    starts, (heights, headings) = np.array(lines)[:, :2], np.array(lines).T[2:]
    ahead, across = np.c_[np.cos(headings), np.sin(headings)], np.c_[-np.sin(headings), np.cos(headings)]
    point = np.linalg.lstsq(across, (across * starts).sum(axis=1), rcond=None)[0]
    along_m, aside_m = (((point - starts) * axis).sum(axis=1) for axis in (ahead, across))
    is_sound = (
        np.ptp(np.unwrap(headings)) >= LEAST_ANGLE_RAD
        and np.ptp(starts @ across.mean(axis=0)) >= LEAST_BASE_M
        and NEAREST_M < along_m.min() <= along_m.max() < FARTHEST_M
        and np.abs(aside_m / along_m).mean() < WORST_MISS_RAD
    )
    return Extent((float(point[0]), float(point[1]), float(heights.mean())), SIZE_M) if is_sound else None
