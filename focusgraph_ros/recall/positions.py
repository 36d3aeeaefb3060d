"""Where a sighted thing stands, from depth, and where to stand to face it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from focusgraph_ros.core.answers import Point, Pose
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.records import StoredFrame

FLOOR_M = 0.05  # what lies within this of the base's height is the floor
RADIUS_M = 0.3  # of a column of points that may be the thing
GRID = 56  # depth is sampled on this many points a side
SHOWING_DROP = 5.0  # a window that scores this much less than the best does not show the thing
FIT_SLACK = 0.05  # among columns that fit this well, the nearest is the thing and the rest stand behind it


def locate(
    frame: StoredFrame, depth: Depth, windows: NDArray[np.float32], scores: NDArray[np.float32]
) -> NDArray[np.float64] | None:
    """The middle of the column of points that fills the windows that show the thing, and no others.

    The nearest surface would be the door frame that the thing was seen through.
    """
    across, down = (axis.ravel() for axis in np.meshgrid(*[(np.arange(GRID) + 0.5) / GRID] * 2))
    range_m, points = _points(depth, across, down)
    if len(windows) > 1:  # the whole picture says nothing of where
        windows, scores = windows[1:], scores[1:]
    left, top, right, bottom = windows.T[..., None]
    covers = (left <= across) & (across <= right) & (top <= down) & (down <= bottom)
    floor_z = frame.pose.frame_from_base.z if frame.pose else np.inf
    is_solid, in_best = (range_m > 0) & (np.abs(points[:, 2] - floor_z) > FLOOR_M), covers[scores.argmax()]
    if not len(seeds := np.flatnonzero(is_solid & in_best)):
        return None

    columns = (cdist(points[seeds, :2], points[:, :2]) < RADIUS_M) & is_solid
    filled = np.sqrt(columns @ (covers / covers.sum(axis=1, keepdims=True)).T)
    fit = 1 - cdist(filled, [np.maximum(scores - scores.max() + SHOWING_DROP, 0)], "cosine")[:, 0]
    nearest = np.where(fit >= fit.max() - FIT_SLACK, range_m[seeds], np.inf).argmin()
    return points[columns[nearest] & in_best].mean(axis=0)


def _points(
    depth: Depth, across: NDArray[np.float64], down: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The range and the position of the pixels at these shares of the picture's width and height."""
    height, width = depth.millimetres.shape
    range_m = depth.millimetres[(down * height).astype(int), (across * width).astype(int)] / 1000
    fx, fy, cx, cy = depth.intrinsics
    rays = np.c_[(across * width - cx) / fx, (down * height - cy) / fy, np.ones(len(across))]
    return range_m, depth.frame_from_camera.apply(rays * range_m[:, None])


def approach(position: Point, driven: Sequence[Pose], stand_off_m: float) -> Pose | None:
    """The driven pose nearest to the stand-off distance, turned to face the thing."""

    def miss_m(pose: Pose) -> float:
        beyond_m = math.hypot(position.x - pose.x, position.y - pose.y) - stand_off_m
        return max(beyond_m, -2 * beyond_m)  # too close is worse than too far

    if not (poses := [pose for pose in driven if pose.frame == position.frame]):
        return None
    pose = min(poses, key=miss_m)
    return Pose(pose.frame, pose.x, pose.y, math.atan2(position.y - pose.y, position.x - pose.x))
