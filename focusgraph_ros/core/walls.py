"""A map is its walls: two grids show one map if their walls agree wherever both know them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.grid import FREE, WALL, Grid

NEAR_M = 0.2  # two walls this near are one
AGREED = 0.85  # of a grid's walls, where the other grid knows the place
SHARED = 0.25  # of the larger grid's walls; a smaller part, such as one corridor, may fit anywhere
ROUNDING = 0.005  # map_saver writes the origin with three digits
REDRAW_M, TILE_M = 3.0, 8.0  # a loop closure may shift each part of a map this far
MOST_POINTS, FITTED_POINTS = 4000, 60  # of a map, and of a tile to choose its shift


@dataclass(frozen=True)
class Overlap:
    """Metres of one grid's walls, by what another grid has in their place."""

    on_walls_m: float
    on_floor_m: float

    @property
    def agrees(self) -> bool:
        return self.on_walls_m >= AGREED * (self.on_walls_m + self.on_floor_m)


class Walls:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        is_wall, is_free = grid.cells == WALL, grid.cells == FREE
        # Only a wall's face counts, and only by its length: maps differ in how they fill a wall.
        step = max(1, round(NEAR_M / grid.resolution_m))
        faces = np.argwhere(is_wall & _grown(is_free, 1))
        faces = faces[np.unique(faces // step @ [grid.cells.shape[1], 1], return_index=True)[1]]
        self.length_m = len(faces) * step * grid.resolution_m
        self._points = grid.points_at(faces[:: len(faces) // MOST_POINTS + 1])
        self._margin = step + 1
        is_near = _grown(np.pad(is_wall, self._margin), step)
        self._verdicts = is_near.view(np.int8) - (np.pad(is_free, self._margin) & ~is_near)

    def shared_m(self, other: Walls, redraw_m: float = 0.0) -> float | None:
        """The length of the walls that both grids have. None if the grids contradict each other."""
        far_m = max(abs(at) for one in (self, other) for at in (one.grid.origin.x, one.grid.origin.y))
        reach_m, tile_m = (redraw_m, TILE_M) if redraw_m else (min(ROUNDING * far_m, 0.5), math.inf)
        there, back = self.overlap(other, reach_m, tile_m), other.overlap(self, reach_m, tile_m)
        return min(there.on_walls_m, back.on_walls_m) if there.agrees and back.agrees else None

    def matches(self, other: Walls) -> bool:
        """Whether there is enough agreement to take two grids for one map, with nothing else known."""
        if self.grid.origin == other.grid.origin and np.array_equal(self.grid.cells, other.grid.cells):
            return True
        shared_m = self.shared_m(other) or 0.0
        return shared_m > SHARED * max(self.length_m, other.length_m)

    def overlap(self, other: Walls, reach_m: float = 0.0, tile_m: float = math.inf) -> Overlap:
        """The walls of each square tile are first shifted, by up to `reach_m`, to where they fit best."""
        if not len(points := self._points):
            return Overlap(0.0, 0.0)
        steps_m = NEAR_M * np.arange(-(count := round(reach_m / NEAR_M)), count + 1)
        shifts = np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 1, 2)
        shifts = shifts[np.linalg.norm(shifts[:, 0], axis=1).argsort()]
        tiles = np.unique((points - points.min(axis=0)) // tile_m, axis=0, return_inverse=True)[1].ravel()
        best = []
        for tile in range(tiles.max() + 1):
            own = points[tiles == tile]
            fits = other._verdicts_at(own[:: len(own) // FITTED_POINTS + 1] + shifts) > 0
            best.append(other._verdicts_at(own + shifts[fits.sum(axis=1).argmax()]))
        found, each_m = np.concatenate(best), self.length_m / len(points)
        return Overlap(float((found > 0).sum() * each_m), float((found < 0).sum() * each_m))

    def _verdicts_at(self, points_xy: NDArray[np.float64]) -> NDArray[np.int8]:
        """1 near a wall, -1 on free floor, and 0 where nothing is known."""
        cells = (self.grid.cells_at(points_xy) + self._margin).clip(0, np.subtract(self._verdicts.shape, 1))
        return self._verdicts[cells[..., 0], cells[..., 1]]


def _grown(marks: NDArray[np.bool_], cells: int) -> NDArray[np.bool_]:
    return cv2.dilate(marks.view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)) > 0
