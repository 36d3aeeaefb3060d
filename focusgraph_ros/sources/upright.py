"""The frames of a camera that is mounted on its side or upside down, turned upright."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from focusgraph_ros.core.frames import Depth, Frame
from focusgraph_ros.core.geometry import Transform

MIN_LEVEL = 0.35  # the cosine of the steepest view that still has a top and a bottom


def upright(frame: Frame, rotation_deg: int, base_from_camera: Transform | None = None) -> Frame:
    """`rotation_deg` turns the picture clockwise. Where it is 0, the mount says how far.

    Either way the result is upright, so the depth's pose loses its roll even if tf never knew the mount's.
    """
    roll = _roll(base_from_camera) if base_from_camera else None
    quarters = -rotation_deg // 90 % 4 if rotation_deg else roll or 0
    if not quarters and not roll:
        return frame
    depth = frame.depth and _turned(frame.depth, quarters, quarters if roll is None else roll)
    return replace(frame, picture=np.ascontiguousarray(np.rot90(frame.picture, quarters)), depth=depth)


def heading(base_from_camera: Transform) -> float | None:
    """Where the camera looks, in radians to the left of straight ahead. None if that is up or down."""
    ahead, left, _ = base_from_camera.rotation.as_matrix()[:, 2]
    return math.atan2(left, ahead) if math.hypot(ahead, left) >= MIN_LEVEL else None


def _roll(base_from_camera: Transform) -> int | None:
    """The anticlockwise quarter turns that set the picture upright, or None if it looks up or down."""
    right_up, down_up, _ = base_from_camera.rotation.as_matrix()[2]
    if math.hypot(right_up, down_up) < MIN_LEVEL:
        return None
    return round(math.atan2(right_up, -down_up) / (math.pi / 2)) % 4


def _turned(depth: Depth, quarters: int, roll: int) -> Depth:
    millimetres, (fx, fy, cx, cy) = depth.millimetres, depth.intrinsics
    for _ in range(quarters):
        fx, fy, cx, cy = fy, fx, cy, millimetres.shape[1] - 1 - cx
        millimetres = np.rot90(millimetres)
    camera = depth.frame_from_camera @ Transform.planar(0, 0, roll * math.pi / 2)
    return Depth(np.ascontiguousarray(millimetres), (fx, fy, cx, cy), camera)
