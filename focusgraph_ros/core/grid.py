"""A map's occupancy grid."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from focusgraph_ros.core.geometry import Transform

UNKNOWN, FREE, WALL = -1, 0, 100


@dataclass(frozen=True, eq=False)
class Grid:
    cells: NDArray[np.int8]  # UNKNOWN, FREE or WALL; rows run along y and columns along x, from the origin
    resolution_m: float
    origin: Transform  # `map_from_grid`: the outer corner of cell [0, 0]
    stamp_ns: int = 0  # while recording: of the last picture before it came

    @cached_property
    def wall_distances_m(self) -> NDArray[np.float32]:
        """From each cell to the nearest wall."""
        is_open = (self.cells != WALL).view(np.uint8)
        return cv2.distanceTransform(is_open, cv2.DIST_L2, cv2.DIST_MASK_5) * np.float32(self.resolution_m)

    def cells_at(self, points_xy: ArrayLike) -> NDArray[np.intp]:
        """The row and the column of each point of the map. They may lie outside the grid."""
        local = (_complex(points_xy) - complex(self.origin.x, self.origin.y)) * np.exp(-1j * self.origin.yaw)
        return np.floor(np.stack([local.imag, local.real], axis=-1) / self.resolution_m).astype(np.intp)

    def points_at(self, cells: ArrayLike) -> NDArray[np.float64]:
        """The x and y of the middle of each cell, given as a row and a column."""
        local = (_complex(np.asarray(cells)[..., ::-1]) + 0.5 + 0.5j) * self.resolution_m
        points = local * np.exp(1j * self.origin.yaw) + complex(self.origin.x, self.origin.y)
        return np.stack([points.real, points.imag], axis=-1)

    def is_free(self, points_xy: ArrayLike, clearance_m: float = 0.0) -> NDArray[np.bool_]:
        """Whether each point is on known floor, with no wall within `clearance_m`."""
        cells = self.cells_at(points_xy)
        inside = cells.clip(0, np.subtract(self.cells.shape, 1))
        at = inside[..., 0], inside[..., 1]
        is_clear = (self.cells[at] == FREE) & (self.wall_distances_m[at] >= clearance_m)
        return is_clear & (cells == inside).all(axis=-1)


def _complex(points_xy: ArrayLike) -> NDArray[np.complex128]:
    points = np.asarray(points_xy, float)
    return points[..., 0] + 1j * points[..., 1]
