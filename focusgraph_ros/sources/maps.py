"""A name for a map, from its content."""

import hashlib
from typing import Any

import numpy as np

OCCUPIED_PERCENT = 65  # map_server's threshold


def map_id_of(grid: Any) -> str:
    """The same for every `OccupancyGrid` with the same walls in the same place, whenever it was loaded."""
    info, origin = grid.info, grid.info.origin
    placing = (info.resolution, origin.position.x, origin.position.y, origin.orientation.z)
    digest = hashlib.sha256(repr([info.width, *(round(float(value), 3) + 0.0 for value in placing)]).encode())
    digest.update(np.packbits(np.asarray(grid.data, np.int8) >= OCCUPIED_PERCENT).tobytes())
    return digest.hexdigest()[:16]
