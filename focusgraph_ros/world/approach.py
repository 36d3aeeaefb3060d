"""Where to stand to face a thing."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from focusgraph_ros.core.answers import Pose, on_the_ground
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.things import Thing

CLEARANCE_M = 0.35  # of the robot's middle, from a wall or from the thing


def approach(thing: Thing, driven: Sequence[Pose], grid: Grid | None, stand_off_m: float) -> Pose | None:
    """Near the stand-off distance, on a side from which it was seen, and on ground that is known to be free.

    That is where the robot drove, or where the map is free on a straight way from there towards the thing.
    """
    middle, extent = np.array(thing.extent.middle[:2]), thing.extent
    seen_from = [pose for view in thing.placed if (pose := on_the_ground(view.frame.pose))]
    if not seen_from:
        return None
    sights = np.array([(pose.x, pose.y) for pose in seen_from]) - middle
    spots = np.array([(pose.x, pose.y) for pose in (*seen_from, *driven)]) - middle
    if grid:
        for sight in sights:
            way = (
                np.linspace(1, 0, max(int(np.linalg.norm(sight) / grid.resolution_m * 2), 2))[:, None] * sight
            )
            is_open = np.logical_and.accumulate(grid.is_free(way + middle))  # it may graze a door's frame
            spots = np.r_[spots, way[is_open & grid.is_free(way + middle, CLEARANCE_M)]]
    ranges_m, sights_m = (np.linalg.norm(some, axis=1).clip(1e-6) for some in (spots, sights))
    # Beyond the lines of sight there may be a wall between.
    is_in_sight = (spots @ sights.T > math.sqrt(0.5) * np.outer(ranges_m, sights_m)).any(axis=1)
    gaps_m = np.linalg.norm(np.maximum(np.abs(spots) - np.divide(extent.size_m[:2], 2), 0), axis=1)
    beyond_m = np.minimum(ranges_m - stand_off_m, gaps_m - 2 * CLEARANCE_M)
    misses_m = np.where(is_in_sight, np.maximum(beyond_m, -2 * beyond_m), np.inf)  # too close is worse
    x, y = spots[misses_m.argmin()]
    return Pose(thing.position.frame, float(middle[0] + x), float(middle[1] + y), math.atan2(-y, -x))
