"""Reading a whole memory at once, without an object for each frame."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.store.database import Store

FRAME_COLUMNS = np.dtype(
    [(name, np.int64) for name in ("id", "clip_id", "source_index", "stamp_ns", "is_event", "lost_patches")]
    + [(name, float) for name in ("x", "y")]
)


def frame_columns(store: Store) -> NDArray[np.void]:
    """Every frame, in the order recorded. x and y are NaN where there is no pose."""
    sql = f"SELECT {', '.join(FRAME_COLUMNS.names or ())} FROM frames ORDER BY session_id, id"
    return np.fromiter(store.rows(sql), FRAME_COLUMNS)


def pose_runs(store: Store) -> list[tuple[int, int, str | None, bool]]:
    """Where the session or the frame of the poses changes: (position, session, pose frame, is odometry)."""
    rows = store.rows(
        """SELECT position, session_id, pose_frame, is_odometry FROM (
            SELECT row_number() OVER recorded - 1 AS position, session_id, pose_frame, is_odometry,
                lag(session_id) OVER recorded AS last_session, lag(pose_frame) OVER recorded AS last_frame
            FROM frames WINDOW recorded AS (ORDER BY session_id, id))
        WHERE session_id IS NOT last_session OR pose_frame IS NOT last_frame ORDER BY position"""
    )
    return [(position, session_id, frame, bool(odometry)) for position, session_id, frame, odometry in rows]
