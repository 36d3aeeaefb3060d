"""Whether a circle of floor is free. Depth has to show the floor itself: what was not seen is not clear."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.rounds import Outcome
from focusgraph_ros.world.cloud import MAX_RANGE_M, Cloud

STEP_M = 0.1  # a spot of floor was seen if a pixel lies this near
SEEN_SHARE = 0.95
SMALLEST_M2 = 0.07**2  # of an obstacle, as the camera faces it
HEADROOM_M = 2.0


def clearance(cloud: Cloud, middle: Pose, radius_m: float, error_m: float) -> tuple[Outcome, Box]:
    """With the box of what stands there, or else of the floor. `error_m` is the bound on the pose's error."""
    ground, heights_m = cloud.points[..., :2] - (middle.x, middle.y), cloud.points[..., 2]
    is_near = (cloud.range_m > 0) & (cloud.range_m < MAX_RANGE_M)
    is_floor, away_m = is_near & ~cloud.is_solid, np.linalg.norm(ground, axis=-1)
    floor_m = np.median(heights_m[is_floor]) if is_floor.any() else heights_m.min()
    is_inside, is_low = away_m < radius_m, heights_m < floor_m + HEADROOM_M
    for outcome, blocks in (
        (Outcome.FAILED, is_low & is_inside & cloud.is_solid),
        (Outcome.NOT_SEEN, is_low & (away_m < radius_m + error_m) & cloud.stands_out),
    ):
        if np.square(cloud.range_m[blocks] / cloud.depth.intrinsics[0]).sum() > SMALLEST_M2:
            return outcome, cloud.box_of(blocks)
    if not (is_floor & is_inside).any():
        return Outcome.NOT_SEEN, WHOLE
    spots = np.mgrid[-radius_m : radius_m : STEP_M / 2, -radius_m : radius_m : STEP_M / 2].reshape(2, -1).T
    gaps_m, _ = KDTree(ground[is_floor]).query(spots[np.linalg.norm(spots, axis=1) < radius_m])
    is_whole = np.mean(gaps_m < STEP_M) >= SEEN_SHARE
    return Outcome.PASSED if is_whole else Outcome.NOT_SEEN, cloud.box_of(is_floor & is_inside)
