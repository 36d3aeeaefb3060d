"""The newest grid of each map."""

from __future__ import annotations

import zlib

import numpy as np
from sqlite_utils import Database

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.store.database import Store


def grid(store: Store, map_id: str | None) -> Grid | None:
    sql = "SELECT cells, width, resolution_m, x, y, yaw FROM maps WHERE map_id = ?"
    for packed, width, resolution_m, *origin in store.rows(sql, [map_id]):
        cells = np.frombuffer(zlib.decompress(packed), np.int8).reshape(-1, width)
        return Grid(cells, resolution_m, Transform.planar(*origin))
    return None


def save(db: Database, map_id: str, grid: Grid) -> None:
    origin, packed = grid.origin, zlib.compress(grid.cells.tobytes(), 1)
    db.execute(
        """INSERT OR REPLACE INTO maps (map_id, cells, width, resolution_m, x, y, yaw)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [map_id, packed, grid.cells.shape[1], grid.resolution_m, origin.x, origin.y, origin.yaw],
    )
