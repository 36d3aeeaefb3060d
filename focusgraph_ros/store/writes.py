"""What the recorder writes. A function that takes `db` is one part of the caller's transaction."""

from __future__ import annotations

import time
from dataclasses import astuple, dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from focusgraph_ros.core.frames import Depth, Frame, Origin
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.store import timeline
from focusgraph_ros.store.database import Store

JPEG_QUALITY = 80


@dataclass(frozen=True)
class Cues:
    """PSFR's raw cues, named as their columns are."""

    is_event: bool
    corners: int
    central_corners: int
    edge_density: float
    entropy: float
    lost_patches: int
    motion: float


@dataclass(frozen=True)
class Progress:
    """How far a recording has been ingested, over all its sessions."""

    session_id: int  # the latest
    start_ns: int
    next_index: int
    frames_read: int
    frames_rejected: int
    is_finished: bool


def progress(store: Store, fingerprint: str | None) -> Progress | None:
    rows = store.rows(
        """SELECT id, start_ns, next_index, frames_read, frames_rejected, finished
        FROM sessions WHERE fingerprint = ? ORDER BY id""",
        [fingerprint],
    )
    if not rows:
        return None
    ids, starts_ns, next_indices, read, rejected, finished = zip(*rows, strict=True)
    return Progress(ids[-1], starts_ns[0], next_indices[-1], sum(read), sum(rejected), bool(finished[-1]))


def has_session(db: Database, session_id: int | None) -> bool:
    return db.execute("SELECT 1 FROM sessions WHERE id = ?", [session_id]).fetchone() is not None


def start_session(db: Database, origin: Origin, start_ns: int) -> int:
    close_clips(db)
    return _insert(
        db,
        "sessions",
        source=origin.name.encode(errors="replace").decode(),  # a file's name need not be Unicode
        fingerprint=origin.fingerprint,
        clock=origin.clock,
        utc_offset_s=time.localtime(start_ns // SECOND_NS).tm_gmtoff,
        start_ns=start_ns,
        pinned_ns=timeline.make_way(db, origin, start_ns),
    )


def advance_session(
    db: Database, session_id: int, map_id: str | None, next_index: int, more_read: int, more_rejected: int
) -> None:
    db.execute(
        """UPDATE sessions SET map_id = coalesce(map_id, ?), next_index = max(next_index, ?),
        frames_read = frames_read + ?, frames_rejected = frames_rejected + ? WHERE id = ?""",
        [map_id, next_index, more_read, more_rejected, session_id],
    )


def finish_session(db: Database, session_id: int) -> None:
    """The recording was read to its end, which finishes its earlier sessions too."""
    close_clips(db)
    db.execute(
        """UPDATE sessions SET finished = 1
        WHERE id = ? OR fingerprint = (SELECT fingerprint FROM sessions WHERE id = ?)""",
        [session_id, session_id],
    )


def close_clips(db: Database, but_for_session: int | None = None, camera: str | None = None) -> None:
    """Those of one camera, or of all."""
    sql = """UPDATE clips SET state = 'closed'
        WHERE state = 'open' AND session_id IS NOT ? AND camera = coalesce(?, camera)"""
    db.execute(sql, [but_for_session, camera])


def add_frame(
    db: Database,
    session_id: int,
    epoch_id: int | None,
    frame: Frame,
    cues: Cues,
    histogram: NDArray[Any],
    written_ns: int | None,
) -> int:
    """Add a frame to its camera's open clip, or to a new one. Returns the clip's number of frames."""
    stamp_ns, camera = frame.stamp_ns, frame.camera
    sql = "SELECT id FROM clips WHERE state = 'open' AND session_id = ? AND camera = ?"
    if row := db.execute(sql, [session_id, camera]).fetchone():
        clip_id = row[0]
    else:
        clip_id = _insert(
            db, "clips", session_id=session_id, camera=camera, start_ns=stamp_ns, end_ns=stamp_ns
        )
    columns = vars(cues) | {"source_index": frame.index, "stamp_ns": stamp_ns, "until_ns": stamp_ns}
    columns |= {"camera": camera, "camera_yaw": frame.camera_yaw}
    if pose := frame.pose:
        columns |= vars(pose.frame_from_base) | {"pose_frame": pose.frame, "is_odometry": pose.is_odometry}
        columns["error_m"] = pose.error_m
    frame_id = _insert(db, "frames", session_id=session_id, clip_id=clip_id, epoch_id=epoch_id, **columns)
    jpeg = cv2.imencode(".jpg", frame.picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    _insert(db, "pictures", frame_id=frame_id, histogram=histogram.astype("<f2").tobytes(), jpeg=jpeg)
    if frame.depth:
        _add_depth(db, frame_id, frame.depth)
    _extend_clip(db, clip_id, stamp_ns, written_ns)
    return db.execute("SELECT count(*) FROM frames WHERE clip_id = ?", [clip_id]).fetchone()[0]


def extend_view(
    db: Database, session_id: int, camera: str, source_index: int, until_ns: int, written_ns: int | None
) -> bool:
    """Note that a camera's last frame still shows the view. False if that frame has been deleted."""
    row = db.execute(
        """SELECT id, clip_id FROM frames WHERE source_index = ? AND clip_id = (
            SELECT id FROM clips WHERE session_id = ? AND camera = ? ORDER BY id DESC LIMIT 1)""",
        [source_index, session_id, camera],
    ).fetchone()
    if row:
        db.execute("UPDATE frames SET until_ns = ? WHERE id = ?", [until_ns, row[0]])
        _extend_clip(db, row[1], until_ns, written_ns)
    return row is not None


def _extend_clip(db: Database, clip_id: int, end_ns: int, written_ns: int | None) -> None:
    db.execute("UPDATE clips SET end_ns = ?, written_ns = ? WHERE id = ?", [end_ns, written_ns, clip_id])


def _add_depth(db: Database, frame_id: int, depth: Depth) -> None:
    png = cv2.imencode(".png", depth.millimetres, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1].tobytes()
    values = [frame_id, *map(float, (*depth.intrinsics, *astuple(depth.frame_from_camera))), png]
    db.execute(f"INSERT INTO depths VALUES ({', '.join('?' * len(values))})", values)


def _insert(db: Database, table: str, **columns: Any) -> int:
    # sqlite3 would store a NumPy number as a blob.
    values = [value.item() if isinstance(value, np.generic) else value for value in columns.values()]
    sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(sql, values).lastrowid or 0
