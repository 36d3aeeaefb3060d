"""What a frame looks like, and the scaling that makes cues comparable."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from focusgraph_ros.psfr.corners import Pixels, to_working_size

CANNY_THRESHOLDS = (50, 150)
HSV_BINS = (12, 6, 6)
SCALING_PERCENTILES = (5, 95)


@dataclass(frozen=True)
class Appearance:
    edge_density: float  # e: the share of pixels on a Canny edge
    entropy: float  # h: of the grey levels, in bits
    histogram: NDArray[np.float32]  # 432 joint HSV bins, of unit length


def appearance(picture: Pixels) -> Appearance:
    small = to_working_size(picture)
    gray = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    levels = cv2.calcHist([gray], [0], None, [256], [0, 256])
    shares = levels[levels > 0] / gray.size
    hsv = cv2.cvtColor(small, cv2.COLOR_BGR2HSV)
    histogram = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 180, 0, 256, 0, 256]).ravel()
    return Appearance(
        edge_density=cv2.countNonZero(cv2.Canny(gray, *CANNY_THRESHOLDS)) / gray.size,
        entropy=float(shares @ np.log2(1 / shares)),
        histogram=histogram / np.linalg.norm(histogram),
    )


def scale(raw: ArrayLike) -> NDArray[np.float32]:
    """The paper's S: each column of n × 5 cues from 0 at its 5th percentile to 1 at its 95th.

    The columns are corners, central corners, edge density, entropy and lost patches. One that hardly ever
    changes is scaled between its extremes instead, so that a rare blank frame or event still stands out.
    """
    cues = np.asarray(raw, np.float32)
    if not len(cues):
        return cues
    low, high = np.percentile(cues, SCALING_PERCENTILES, axis=0)
    low, high = np.where(high > low, (low, high), (cues.min(axis=0), cues.max(axis=0)))
    return np.clip((cues - low) / np.where(high > low, high - low, 1), 0, 1).astype(np.float32)
