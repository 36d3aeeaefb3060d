"""A route that is driven again: the same footage as a camera sees it from a little aside, in other light."""

from __future__ import annotations

import cv2
import numpy as np

from focusgraph_ros.core.frames import Picture

MARGIN = 1.15  # each picture is enlarged by this, so that a turned camera has something to see
TURN_DEGREES, SHIFT_SHARE, ZOOM_SHARE = 1.0, 0.02, 0.015  # standard deviations, for each frame
SENSOR_NOISE = 3.0


def relit(pictures: list[Picture], random: np.random.Generator) -> list[Picture]:
    """One lap. Its brightness, contrast and tint are its own, and so is each frame's aim and noise."""
    gains, gamma = random.uniform(0.7, 1.15) * random.uniform(0.92, 1.08, 3), random.uniform(0.8, 1.25)
    curve = 255 * gains * (np.arange(256)[:, None] / 255) ** gamma
    lap = []
    for picture in pictures:
        size = np.array(picture.shape[1::-1])
        zoom = MARGIN * random.normal(1, ZOOM_SHARE)
        aim = cv2.getRotationMatrix2D((size / 2).tolist(), random.normal(0, TURN_DEGREES), zoom)
        aim[:, 2] += random.normal(0, SHIFT_SHARE, 2) * size
        seen = cv2.warpAffine(picture, aim, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        lit = cv2.LUT(seen, curve[None].astype(np.float32))
        lit += SENSOR_NOISE * random.standard_normal(lit.shape, np.float32)
        lap.append(lit.clip(0, 255).astype(np.uint8))
    return lap
