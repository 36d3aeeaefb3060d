"""A name for a map, from its content."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import Transform

OCCUPIED_PERCENT = 65  # map_server's threshold
KEPT_WALLS = 0.9  # the share of a map's walls that its next version must keep
NEW_WALLS = 0.05  # the share of the next version's walls that may stand where the floor was free
CLUTTER_CELLS = 20  # or so many, such as the legs of a few people
FREE_PERCENT = 25
SLACK_CELLS = 2
MAX_COMPARED_CELLS = 20_000


@dataclass(frozen=True)
class Walls:
    """The occupied and the free cells of an `OccupancyGrid`."""

    cells: NDArray[np.bool_]
    free: NDArray[np.bool_]
    resolution_m: float
    map_from_grid: Transform

    @classmethod
    def of(cls, grid: Any) -> Walls | None:
        """None for a grid that is empty or malformed."""
        info, origin = grid.info, grid.info.origin
        turn = Transform(qz=origin.orientation.z, qw=origin.orientation.w).yaw
        is_placed = np.isfinite([origin.position.x, origin.position.y, turn]).all()
        if not (is_placed and 0 < info.resolution < 1e3 and 0 < info.width * info.height == len(grid.data)):
            return None
        percent = np.asarray(grid.data, np.int8).reshape(info.height, info.width)
        return cls(
            percent >= OCCUPIED_PERCENT,
            (percent >= 0) & (percent <= FREE_PERCENT),
            info.resolution,
            Transform.planar(origin.position.x, origin.position.y, turn),
        )

    def name(self) -> str:
        """The same for the same walls in the same place, whenever they were loaded."""
        origin = self.map_from_grid
        placing = [round(value * 1000) for value in (self.resolution_m, origin.x, origin.y, origin.yaw)]
        digest = hashlib.sha256(repr((self.cells.shape, placing)).encode())
        digest.update(np.packbits(self.cells).tobytes())
        return digest.hexdigest()[:16]

    def extends(self, earlier: Walls) -> bool:
        """Whether this is a later version of the same map, as SLAM publishes every few seconds.

        It keeps the earlier walls, and adds walls only where nothing was known.
        """
        kept, walls_before = earlier._count_on(self, self._near_walls()), earlier.cells.sum()
        added = self._count_on(earlier, earlier.free & ~earlier._near_walls())
        return bool(
            kept >= KEPT_WALLS * walls_before and added <= max(CLUTTER_CELLS, NEW_WALLS * self.cells.sum())
        )

    def _near_walls(self) -> NDArray[np.bool_]:
        return cv2.dilate(self.cells.view(np.uint8), np.ones((2 * SLACK_CELLS + 1,) * 2, np.uint8)) > 0

    def _count_on(self, other: Walls, marks: NDArray[np.bool_]) -> float:
        """About how many of these walls' cells lie on the marked cells of the other grid."""
        rows, columns = np.nonzero(self.cells)
        if not len(rows):
            return 0.0
        stride = len(rows) // MAX_COMPARED_CELLS + 1
        centres = np.c_[columns + 0.5, rows + 0.5, np.zeros(len(rows))][::stride]
        points = (other.map_from_grid.inverse() @ self.map_from_grid).apply(centres * self.resolution_m)
        places = np.floor(points[:, 1::-1] / other.resolution_m)
        inside = places[((places >= 0) & (places < marks.shape)).all(axis=1)].astype(int)
        return float(marks[inside[:, 0], inside[:, 1]].sum() * len(rows) / len(centres))
