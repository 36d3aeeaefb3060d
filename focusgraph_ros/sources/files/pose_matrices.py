"""Poses that are written as matrices: one a line, as KITTI's, or one a file, as ScanNet's."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.trajectory import transform_of
from focusgraph_ros.sources.files.tables import plain_number

SIZES = (12, 16)


def matrix_pose(cells: Sequence[str]) -> Transform | None:
    """3 × 4 or 4 × 4 numbers, row by row. None where tracking was lost."""
    refusal = InputError("The numbers are no 3 × 4 or 4 × 4 pose matrix, row by row: check their order.")
    try:
        values = [float(plain_number(cell)) for cell in cells]
    except ValueError:
        raise refusal from None
    if len(values) not in SIZES:
        raise refusal
    if not math.isfinite(sum(values)) or not any(values[:12]):
        return None
    matrix = np.reshape([*values, 0, 0, 0, 1][:16], (4, 4))
    turn = matrix[:3, :3]
    is_rigid = np.allclose(turn @ turn.T, np.eye(3), atol=0.05) and np.linalg.det(turn) > 0
    if not is_rigid or not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-3):
        raise refusal
    return transform_of(matrix)
