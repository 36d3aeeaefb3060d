"""Every frame of a memory as columns, which is how a report draws a day's 170,000."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.store.database import Store
from focusgraph_ros.store.timeline import NUMBER

Columns = NDArray[np.void]
_COLUMNS = {  # by name: the SQL and the type
    "id": ("frames.id", np.int64),
    "session_id": ("sessions.id", np.int64),
    "camera": ("frames.camera", object),
    "clip_id": ("clip_id", np.int64),
    "clip_start_ns": ("clips.start_ns", np.int64),
    "clip_end_ns": ("end_ns", np.int64),
    "is_thinned": ("thinned", bool),
    "source_index": ("source_index", np.int64),
    "stamp_ns": ("stamp_ns", np.int64),
    "until_ns": ("until_ns", np.int64),
    "is_event": ("is_event", np.int64),
    "lost_patches": ("lost_patches", np.int64),
    "pose_frame": ("pose_frame", object),
    "is_odometry": ("is_odometry", bool),
    "epoch_id": ("coalesce(epoch_id, 0)", np.int64),
    "x": ("x", float),
    "y": ("y", float),
}


def frame_columns(store: Store) -> Columns:
    """Session by session, and each camera's frames together. x and y are NaN where there is no pose."""
    rows = store.rows(
        f"""SELECT {", ".join(sql for sql, _ in _COLUMNS.values())}
        FROM frames JOIN clips ON clips.id = clip_id JOIN sessions ON sessions.id = frames.session_id
        ORDER BY coalesce(pinned_ns, sessions.start_ns), pinned_ns NOT NULL, {NUMBER}, sessions.id,
            frames.camera, clips.start_ns, clip_id, frames.id"""
    )
    return np.fromiter(rows, [(name, kind) for name, (_, kind) in _COLUMNS.items()])
