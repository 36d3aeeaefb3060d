"""The newest grid of each map."""

from __future__ import annotations

import zlib

import numpy as np
from sqlite_utils import Database

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.walls import Walls
from focusgraph_ros.store import epochs
from focusgraph_ros.store.database import Store


def grid(store: Store, map_id: str | None) -> Grid | None:
    sql = "SELECT cells, width, resolution_m, x, y, yaw FROM maps WHERE map_id = ?"
    for packed, width, resolution_m, *origin in store.rows(sql, [map_id]):
        cells = np.frombuffer(zlib.decompress(packed), np.int8).reshape(-1, width)
        return Grid(cells, resolution_m, Transform.planar(*origin))
    return None


def names(store: Store) -> list[str]:
    """The one that was saved last comes first."""
    return [map_id for (map_id,) in store.rows("SELECT map_id FROM maps ORDER BY rowid DESC")]


def unused(store: Store, name: str) -> str:
    """Two maps may grow from the same first grid."""
    taken = [map_id for map_id in names(store) if map_id.startswith(name)]
    return next(one for one in (name, *(f"{name}-{n + 2}" for n in range(len(taken)))) if one not in taken)


def matching(store: Store, walls: Walls, but: str | None = None) -> tuple[str, Walls] | None:
    for map_id in names(store):
        if map_id != but and (stored := grid(store, map_id)) and walls.matches(whole := Walls(stored)):
            return map_id, whole
    return None


def claim(db: Database, name: str, map_id: str) -> None:
    """Poses that know their map only by one of its grids' names are on it."""
    if name != map_id and not db.execute("SELECT 1 FROM maps WHERE map_id = ?", [name]).fetchone():
        epochs.put_on_map(db, map_id, "map_id = ?", [name])


def save(db: Database, map_id: str, grid: Grid) -> None:
    origin, packed = grid.origin, zlib.compress(grid.cells.tobytes(), 1)
    db.execute(
        """INSERT OR REPLACE INTO maps (map_id, cells, width, resolution_m, x, y, yaw)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [map_id, packed, grid.cells.shape[1], grid.resolution_m, origin.x, origin.y, origin.yaw],
    )
