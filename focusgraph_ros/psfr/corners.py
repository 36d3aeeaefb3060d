"""Seeding Shi–Tomasi corners, patch by patch. Lengths are in pixels at the working size."""

from __future__ import annotations

import cv2
import numpy as np

from focusgraph_ros.psfr.patches import PATCHES, Pixels, Points, inside

MAX_CORNERS = 80  # C
CORNERS_PER_PATCH = 12  # m
DUPLICATE_RADIUS_PX = 4  # ρ
SPACING_PX = 6
QUALITY = 0.25  # of the best response in the patch
MIN_RESPONSE = 3e-4  # above sensor noise, whose corners would be lost at every frame


def detect(gray: Pixels) -> Points:
    """Each patch's best corners, strongest first. The patches overlap, so they share one response map."""
    response = cv2.cornerMinEigenVal(gray, 3)
    neighbourhood_best = cv2.dilate(response, np.ones((2 * SPACING_PX - 1,) * 2, np.uint8))
    peaks = np.flatnonzero(response >= np.maximum(neighbourhood_best, MIN_RESPONSE))
    peaks = peaks[np.argsort(-response.flat[peaks], kind="stable")]
    rows, columns = np.divmod(peaks, gray.shape[1])
    points = np.column_stack([columns, rows]).astype(np.float32)

    member = inside(PATCHES, points, gray.shape)
    strength = member * response.flat[peaks]
    good = strength > QUALITY * strength.max(axis=1, keepdims=True, initial=0)
    return points[(good & (good.cumsum(axis=1) <= CORNERS_PER_PATCH)).any(axis=0)]


def top_up(tracks: Points, gray: Pixels) -> Points:
    """The tracks, then the strongest new corners that repeat none of the points before them."""
    if len(tracks) >= MAX_CORNERS:
        return tracks
    fresh = detect(gray)
    points = np.concatenate([tracks, fresh])
    squared_px = (fresh[:, :1] - points[:, 0]) ** 2 + (fresh[:, 1:] - points[:, 1]) ** 2
    is_repeat = np.tril(squared_px < DUPLICATE_RADIUS_PX**2, len(tracks) - 1).any(axis=1)
    return np.concatenate([tracks, fresh[~is_repeat]])[:MAX_CORNERS]
