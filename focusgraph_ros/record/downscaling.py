"""A frame at the size at which it is stored."""

from __future__ import annotations

from dataclasses import replace

import cv2

from focusgraph_ros.core.frames import Depth, Frame, Picture

PICTURE_SIDE, DEPTH_SIDE = 640, 160  # the longer one, in pixels


def shrunk(frame: Frame) -> Frame:
    return replace(frame, picture=_picture(frame.picture), depth=frame.depth and _depth(frame.depth))


def _picture(picture: Picture) -> Picture:
    return cv2.resize(picture, _size(picture.shape, PICTURE_SIDE), interpolation=cv2.INTER_AREA)


def _depth(depth: Depth) -> Depth:
    """Nearest pixels, since an average across an edge is a distance at which nothing stands."""
    height, width = depth.millimetres.shape
    size = _size((height, width), DEPTH_SIDE)
    small = cv2.resize(depth.millimetres, size, interpolation=cv2.INTER_NEAREST_EXACT)
    across, down = size[0] / width, size[1] / height
    fx, fy, cx, cy = depth.intrinsics
    intrinsics = (fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
    return Depth(small, intrinsics, depth.frame_from_camera)


def _size(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    height, width = shape[:2]
    scale = min(1.0, side / max(height, width))
    return max(1, round(width * scale)), max(1, round(height * scale))
