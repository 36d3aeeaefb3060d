"""The working size of a picture, and the patches that it is divided into."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Points = NDArray[np.float32]  # n × 2: x and y, in pixels

LONG_SIDE_PX = 320
SHORTEST_SIDE_PX = 32

# Rows of left, top, right and bottom, as shares of the picture.
# A 3×3 grid, row by row, then four patches of the same size on its inner crossings.
_ORIGINS = [(x, y) for starts in ((0, 1, 2), (0.5, 1.5)) for y in starts for x in starts]
PATCHES = np.array([(x, y, x + 1, y + 1) for x, y in _ORIGINS]) / 3
CENTRAL_WINDOW = np.array([(0.25, 0.25, 0.75, 0.75)])


def to_working_size(pixels: Pixels) -> Pixels:
    """Every camera is measured at one size, so that cues and thresholds mean the same for all."""
    height, width = pixels.shape[:2]
    zoom = LONG_SIDE_PX / max(height, width)
    size = [max(round(side * zoom), SHORTEST_SIDE_PX) for side in (width, height)]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def inside(windows: NDArray[np.float64], points: Points, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Whether each window (a row) holds each point (a column) of a picture of that shape."""
    x, y = points[:, 0] / shape[1], points[:, 1] / shape[0]
    left, top, right, bottom = windows.T[:, :, None]
    return (left <= x) & (x < right) & (top <= y) & (y < bottom)
