"""Which map the robot is on, told by the walls of each grid that comes."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from focusgraph_ros.core.grid import UNKNOWN, WALL, Grid
from focusgraph_ros.core.walls import AGREED, REDRAW_M, SHARED, Walls
from focusgraph_ros.store import maps
from focusgraph_ros.store.database import Store

MAPPING_M = 15.0  # SLAM's grid changes before the robot has driven this far
GROWTH = 1.25  # a new map is looked for among the stored ones again each time that it has grown so much


@dataclass(frozen=True)
class Recognition:
    map_id: str
    goes_on: bool  # the poses so far hold on it, though they may have had another name for it
    is_newest: bool  # the grid is to be kept as the map's


class Mapping:
    """A grid that goes on from the last keeps its name. Any other takes that of a stored map, or a new one.

    A part of a stored map doesn't replace it, since SLAM may go on to draw another building around that part.
    """

    def __init__(self, store: Store, map_id: str | None) -> None:
        """A `map_id` holds whatever the walls are."""
        self._store, self._is_named, self._map_id = store, bool(map_id), map_id
        self._last: Walls | None = None
        self._whole: Walls | None = None  # the stored map that the last grid is a part of
        self._search_at_m = 0.0  # of walls
        self._has_grown, self._changed_at_m = False, -math.inf

    def is_under_way(self, driven_m: float) -> bool:
        return self._has_grown and driven_m - self._changed_at_m <= MAPPING_M

    def recognise(self, grid: Grid, driven_m: float, closure_m: float) -> Recognition | None:
        """None for the same grid again. `closure_m` is the length of the last loop closure."""
        last = self._last
        if last and last.grid.origin == grid.origin and np.array_equal(last.grid.cells, grid.cells):
            return None
        self._last = walls = Walls(grid)
        if goes_on := bool(last and _goes_on(last, walls, self.is_under_way(driven_m), closure_m)):
            assert last
            self._has_grown |= bool((grid.cells != UNKNOWN).sum() > (last.grid.cells != UNKNOWN).sum())
            self._changed_at_m = driven_m
        else:
            self._has_grown = False
        if self._is_named:
            return Recognition(self._map_id or "", goes_on=True, is_newest=True)
        if not goes_on or (self._whole and not walls.matches(self._whole)):
            self._map_id, self._whole, self._search_at_m = None, None, 0.0
        if walls.length_m >= self._search_at_m:
            self._search_at_m = GROWTH * walls.length_m + 1
            if found := maps.matching(self._store, walls, but=self._map_id):
                (self._map_id, self._whole), self._search_at_m = found, math.inf
        if self._whole and (walls.shared_m(self._whole) or 0.0) >= AGREED * self._whole.length_m:
            self._whole = None
        self._map_id = self._map_id or maps.unused(self._store, name_of(grid))
        return Recognition(self._map_id, goes_on, is_newest=not self._whole)


def name_of(grid: Grid) -> str:
    """The same for the same walls in the same place. Memories of format 2 know a map only by this."""
    origin = grid.origin
    placing = [round(value * 1000) for value in (grid.resolution_m, origin.x, origin.y, origin.yaw)]
    digest = hashlib.sha256(repr((grid.cells.shape, placing)).encode())
    digest.update(np.packbits(grid.cells == WALL).tobytes())
    return digest.hexdigest()[:16]


def _goes_on(last: Walls, walls: Walls, is_mapping: bool, closure_m: float) -> bool:
    """It has grown, or was edited, or SLAM has drawn it anew."""
    if (shared_m := walls.shared_m(last)) is not None and shared_m >= SHARED * last.length_m:
        return True
    shared_m = walls.shared_m(last, redraw_m=REDRAW_M + closure_m) if is_mapping else None
    return (shared_m or 0.0) > 0.5 * max(walls.length_m, last.length_m)
