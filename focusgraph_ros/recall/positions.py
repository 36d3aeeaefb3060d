"""Where a sighted thing stands, from depth, and where to stand to face it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.answers import Point, Pose
from focusgraph_ros.sources.frames import Depth
from focusgraph_ros.store.records import StoredFrame

FLOOR_M = 0.05  # what lies within this of the base's height is the floor
THICKNESS_M = 0.4
GRID = 56  # depth is sampled on a grid of this many points a side
WINDOW_SOFTNESS = 2.0  # logits: a window that scores this much less counts 1/e as much


def locate(
    frame: StoredFrame, depth: Depth, windows: NDArray[np.float32], scores: NDArray[np.float32]
) -> NDArray[np.float64] | None:
    """The middle of the nearest substantial surface in the windows that show the thing."""
    across, down = (axis.ravel() for axis in np.meshgrid(*[(np.arange(GRID) + 0.5) / GRID] * 2))
    height, width = depth.millimetres.shape
    range_m = depth.millimetres[(down * height).astype(int), (across * width).astype(int)] / 1000
    fx, fy, cx, cy = depth.intrinsics
    rays = np.c_[(across * width - cx) / fx, (down * height - cy) / fy, np.ones(len(across))]
    points = depth.frame_from_camera.apply(rays * range_m[:, None])

    left, top, right, bottom = windows.T[..., None]
    covers = (left <= across) & (across <= right) & (top <= down) & (down <= bottom)
    heat = (covers * scores[:, None]).sum(axis=0) / covers.sum(axis=0)
    weights = np.exp((heat - heat.max()) / WINDOW_SOFTNESS) * (range_m > 0)
    if frame.pose:
        weights *= np.where(np.abs(points[:, 2] - frame.pose.frame_from_base.z) < FLOOR_M, 0.01, 1)
    if not weights.any():
        return None
    by_range = np.argsort(range_m)
    nearest_m = range_m[by_range][np.searchsorted(np.cumsum(weights[by_range]), 0.15 * weights.sum())]
    return np.average(points, axis=0, weights=weights * (np.abs(range_m - nearest_m) <= THICKNESS_M))


def approach(position: Point, driven: Sequence[Pose], stand_off_m: float) -> Pose | None:
    """The driven pose nearest to the stand-off distance, turned to face the thing."""

    def miss_m(pose: Pose) -> float:
        beyond_m = math.hypot(position.x - pose.x, position.y - pose.y) - stand_off_m
        return max(beyond_m, -2 * beyond_m)  # too close is worse than too far

    if not (poses := [pose for pose in driven if pose.frame == position.frame]):
        return None
    pose = min(poses, key=miss_m)
    return Pose(pose.frame, pose.x, pose.y, math.atan2(position.y - pose.y, position.x - pose.x))
