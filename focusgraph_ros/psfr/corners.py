"""A picture's working size and patches, and the Shi–Tomasi corners seeded in them, in working pixels."""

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


MAX_CORNERS = 80  # C
CORNERS_PER_PATCH = 12  # m
DUPLICATE_RADIUS_PX = 4  # ρ
SPACING_PX = 6
QUALITY = 0.25  # of the best response in the patch
MIN_RESPONSE = 3e-4  # above sensor noise, whose corners would be lost at every frame
_BLOCK = np.ones(3, np.float32)
# OpenCV's, for Sobel's weights, the block's side and the grey levels.
_RESPONSE_SCALE = 0.5 / (4 * 3 * 255) ** 2


def corner_response(gray: Pixels) -> NDArray[np.float32]:
    """The smaller eigenvalue of the gradients in each 3×3 block: `cv2.cornerMinEigenVal`, but faster."""
    # One block is allocated, since getting fresh pages for each step took longer than the arithmetic.
    dx, dy, xy, trace = np.empty((4, *gray.shape), np.float32)
    dx[:], dy[:] = cv2.spatialGradient(gray)
    np.multiply(dx, dy, out=xy)
    dx *= dx
    dy *= dy
    np.add(dx, dy, out=trace)
    difference = np.subtract(dx, dy, out=dx)
    for terms, weights in ((trace, _BLOCK), (difference, _BLOCK), (xy, 2 * _BLOCK)):
        cv2.sepFilter2D(terms, -1, _BLOCK, weights, dst=terms)
    trace -= cv2.magnitude(difference, xy, dy)
    trace *= _RESPONSE_SCALE
    return trace


def detect(gray: Pixels) -> Points:
    """Each patch's best corners, strongest first. The patches overlap, so they share one response map."""
    response = corner_response(gray)
    neighbourhood_best = cv2.dilate(response, np.ones((2 * SPACING_PX - 1,) * 2, np.uint8))
    peaks = np.flatnonzero((response == neighbourhood_best) & (response >= MIN_RESPONSE))
    peaks = peaks[np.argsort(-response.take(peaks), kind="stable")]
    points = np.array(np.divmod(peaks, gray.shape[1])[::-1], np.float32).T

    member = inside(PATCHES, points, gray.shape)
    strength = member * response.take(peaks)
    good = strength > QUALITY * strength.max(axis=1, keepdims=True, initial=0)
    return points[(good & (good.cumsum(axis=1) <= CORNERS_PER_PATCH)).any(axis=0)]


def top_up(tracks: Points, gray: Pixels) -> Points:
    """The tracks, then the strongest new corners that repeat none of the points before them."""
    if len(tracks) >= MAX_CORNERS:
        return tracks
    fresh = detect(gray)
    points = np.concatenate([tracks, fresh])
    x, y = np.ascontiguousarray(points.T)
    squared_px = (fresh[:, :1] - x) ** 2 + (fresh[:, 1:] - y) ** 2
    is_repeat = np.tril(squared_px < DUPLICATE_RADIUS_PX**2, len(tracks) - 1).any(axis=1)
    return np.concatenate([tracks, fresh[~is_repeat]])[:MAX_CORNERS]
