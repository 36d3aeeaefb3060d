"""Reading an `OccupancyGrid`."""

from __future__ import annotations

from typing import Any

import numpy as np

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import FREE, UNKNOWN, WALL, Grid

OCCUPIED_PERCENT, FREE_PERCENT = 65, 25  # map_saver's thresholds


def grid_of(message: Any, stamp_ns: int = 0) -> Grid | None:
    """None for a grid that is empty or malformed."""
    info, origin = message.info, message.info.origin
    turn = Transform(qz=origin.orientation.z, qw=origin.orientation.w).yaw
    is_placed = np.isfinite([origin.position.x, origin.position.y, turn]).all()
    if not (is_placed and 1e-3 < info.resolution < 1e3 and 0 < info.width * info.height == len(message.data)):
        return None
    percent = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    cells = np.full(percent.shape, UNKNOWN, np.int8)
    cells[percent >= OCCUPIED_PERCENT], cells[percent.view(np.uint8) <= FREE_PERCENT] = WALL, FREE
    return Grid(
        cells, info.resolution, Transform.planar(origin.position.x, origin.position.y, turn), stamp_ns
    )
