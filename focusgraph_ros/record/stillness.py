"""Whether a frame shows what the last stored one did. When in doubt it doesn't, and is stored."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from focusgraph_ros.core.frames import Frame, Picture
from focusgraph_ros.core.geometry import BasePose

GRID = (80, 60)  # a cell is large enough to average out noise, and too small to hide a key ring
CELL_STEPS = 4  # a camera that shakes by one of these, 2 pixels in 640, hasn't moved
CELL_CHANGE = 10  # of 255 levels, in any one cell and colour, beyond what noise explains
NOISE_PEAK = 6  # times the median change: the most that noise does to one cell of so many
MOST_NOISE = 3  # a median change beyond this is no noise
MOVE_M, TURN_RAD = 0.25, math.radians(10)


@dataclass(frozen=True)
class View:
    index: int
    stamp_ns: int
    cells: Picture
    lowest: Picture  # what each cell may become when the camera shakes
    highest: Picture
    pose: BasePose | None
    has_depth: bool

    @classmethod
    def of(cls, frame: Frame) -> View:
        shaken = _cells_when_shaken(frame.picture)
        cells, lowest, highest = shaken[len(shaken) // 2], shaken.min(axis=0), shaken.max(axis=0)
        return cls(frame.index, frame.stamp_ns, cells, lowest, highest, frame.pose, frame.depth is not None)

    def repeats(self, stored: View) -> bool:
        if self.has_depth > stored.has_depth or _is_news(self.pose, stored.pose):
            return False
        noise = np.median(cv2.absdiff(self.cells, stored.cells))
        change = max(self._beyond(stored), stored._beyond(self))  # something came, or something went
        return bool(noise <= MOST_NOISE and change <= CELL_CHANGE + NOISE_PEAK * noise)

    def _beyond(self, other: View) -> int:
        """The largest difference from `other` that shaking it can't explain."""
        return int(cv2.absdiff(self.cells, self.cells.clip(other.lowest, other.highest)).max())


def _cells_when_shaken(picture: Picture) -> Picture:
    """The grid's colours at 3 × 3 offsets."""
    width, height = (CELL_STEPS * cells for cells in GRID)
    steps = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    padded = cv2.copyMakeBorder(steps, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    crops = (padded[y : y + height, x : x + width] for y in range(3) for x in range(3))
    return np.array([cv2.resize(crop, GRID, interpolation=cv2.INTER_AREA) for crop in crops])


def _is_news(pose: BasePose | None, stored: BasePose | None) -> bool:
    """The robot has moved, as along a blank wall, or has come to know better where it is."""
    if pose is None or stored is None:
        return pose is not None
    if pose.frame != stored.frame:
        return not pose.is_odometry
    now, then = pose.frame_from_base, stored.frame_from_base
    turn_rad = abs(math.remainder(now.yaw - then.yaw, math.tau))
    return math.dist(now.translation, then.translation) > MOVE_M or turn_rad > TURN_RAD
