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
SLACK_CELLS = 2
MAX_COMPARED_CELLS = 20_000


@dataclass(frozen=True)
class Walls:
    """The occupied cells of an `OccupancyGrid`."""

    cells: NDArray[np.bool_]
    resolution_m: float
    map_from_grid: Transform

    @classmethod
    def of(cls, grid: Any) -> Walls | None:
        """None for a grid that is empty or malformed."""
        info, origin = grid.info, grid.info.origin
        turn = Transform(qz=origin.orientation.z, qw=origin.orientation.w).yaw
        is_placed = (
            np.isfinite([origin.position.x, origin.position.y, turn]).all() and 0 < info.resolution < 1e3
        )
        if not is_placed or not 0 < info.width * info.height == len(grid.data):
            return None
        cells = np.asarray(grid.data, np.int8).reshape(info.height, info.width) >= OCCUPIED_PERCENT
        return cls(cells, info.resolution, Transform.planar(origin.position.x, origin.position.y, turn))

    def name(self) -> str:
        """The same for the same walls in the same place, whenever they were loaded."""
        origin = self.map_from_grid
        placing = [round(value * 1000) for value in (self.resolution_m, origin.x, origin.y, origin.yaw)]
        digest = hashlib.sha256(repr((self.cells.shape, placing)).encode())
        digest.update(np.packbits(self.cells).tobytes())
        return digest.hexdigest()[:16]

    def extends(self, earlier: Walls) -> bool:
        """Whether this is a later version of the same map, as SLAM publishes every few seconds."""
        rows, columns = np.nonzero(earlier.cells)
        centres = np.c_[columns + 0.5, rows + 0.5, np.zeros(len(rows))][
            :: len(rows) // MAX_COMPARED_CELLS + 1
        ]
        if not len(centres):
            return True
        points = (self.map_from_grid.inverse() @ earlier.map_from_grid).apply(centres * earlier.resolution_m)
        places = np.floor(points[:, 1::-1] / self.resolution_m)
        inside = places[((places >= 0) & (places < self.cells.shape)).all(axis=1)].astype(int)
        near_wall = cv2.dilate(self.cells.view(np.uint8), np.ones((2 * SLACK_CELLS + 1,) * 2, np.uint8))
        return bool(near_wall[inside[:, 0], inside[:, 1]].sum() >= KEPT_WALLS * len(centres))
