"""Whether a frame should show a thing, by geometry alone."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Points
from focusgraph_ros.search.things.cloud import MAX_RANGE_M, projected
from focusgraph_ros.search.things.tracks import SLACK_M

EDGE = 0.04  # of the picture's width, which an error in the pose could hide
LEAST_IN_VIEW, MOST_HIDDEN, LEAST_MEASURED = 0.7, 0.15, 0.5  # shares of the thing's points
FARTHER = 1.6  # times the range from which it was recognised
SEEN_THROUGH = 0.7  # the share of its points behind which depth finds room
SAME_SIDE = math.cos(math.radians(45))


@dataclass(frozen=True)
class Prospect:
    """A clear view of a thing's place."""

    frame: StoredFrame
    box: Box
    is_seen_through: bool
    quality: float


def prospect(frame: StoredFrame, depth: Depth, points: Points, seen_from: Points) -> Prospect | None:
    """None if the place is out of view, hidden or too far. `seen_from` is where the camera once saw it."""
    shares, range_m = projected(depth, points)
    across, down = shares.T
    is_in = (range_m > 0) & (down >= 0) & (down < 1)
    if is_in.mean() < LEAST_IN_VIEW or across[is_in].min() < EDGE or across[is_in].max() > 1 - EDGE:
        return None
    now, then = depth.frame_from_camera.translation - points.mean(axis=0), seen_from - points.mean(axis=0)
    now_m, then_m = float(np.linalg.norm(now)), float(np.linalg.norm(then))
    if now_m > min(FARTHER * then_m, MAX_RANGE_M):
        return None
    columns, rows = (shares[is_in] * depth.millimetres.shape[::-1]).astype(int).T
    measured_m = depth.millimetres[rows, columns] / 1000
    beyond_m = (measured_m - range_m[is_in])[measured_m > 0]
    if len(beyond_m) < LEAST_MEASURED * len(rows) or np.mean(beyond_m < -1.5 * SLACK_M) > MOST_HIDDEN:
        return None
    is_seen_through = bool(np.mean(beyond_m > SLACK_M / 2) >= SEEN_THROUGH)
    is_same_side = now @ then > SAME_SIDE * now_m * then_m
    # From another side, a surface at its place may be the back of the wall that it hangs on.
    if not (is_same_side or np.mean(beyond_m > SLACK_M) >= SEEN_THROUGH):
        return None
    low, high = shares[is_in].min(axis=0), shares[is_in].max(axis=0)
    box = Box(*low.tolist(), *(high + 1e-3).tolist())
    return Prospect(frame, box, is_seen_through, -now_m - abs(box.middle[0] - 0.5))
