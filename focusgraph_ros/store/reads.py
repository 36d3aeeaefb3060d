"""Reading sessions, clips and frames. Lists come in the order of the timeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.errors import DamagedFrameError, MissingFrameError
from focusgraph_ros.core.frames import Depth, Picture
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.records import Clip, Session, StoredFrame
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.epochs import ERROR_M
from focusgraph_ros.store.timeline import NUMBER, order_by

LARGEST_ID = 2**63 - 1
_CLIPS = """SELECT clips.id, session_id, clips.start_ns, end_ns, state, description
    FROM clips CROSS JOIN sessions ON sessions.id = session_id"""
_FRAMES = f"""SELECT frames.id, session_id, clip_id, source_index, stamp_ns, until_ns, is_event,
    pose_frame, is_odometry, x, y, z, qx, qy, qz, qw, camera, camera_yaw, robot, pinned_ns, {NUMBER},
    epoch_id, {ERROR_M} FROM frames CROSS JOIN sessions ON sessions.id = session_id"""
_CLIP_ORDER = f"ORDER BY {order_by('clips.start_ns')}, clips.id"
_FRAME_ORDER = f"ORDER BY {order_by('stamp_ns')}, frames.id"


def sessions(store: Store) -> list[Session]:
    """By id."""
    sql = "SELECT id, source, clock, utc_offset_s, map_id, robot, home_id NOT NULL FROM sessions ORDER BY id"
    return [Session(*row) for row in store.rows(sql)]


def clips(store: Store, since_ns: int = EARLIEST_NS, until_ns: int = LATEST_NS) -> list[Clip]:
    """The clips that overlap a span of time."""
    sql = f"{_CLIPS} WHERE end_ns >= ? AND clips.start_ns <= ? {_CLIP_ORDER}"
    return [Clip(*row) for row in store.rows(sql, [since_ns, until_ns])]


def clips_by_id(store: Store, clip_ids: Sequence[int]) -> list[Clip]:
    sql = f"{_CLIPS} WHERE clips.id {LISTED} {_CLIP_ORDER}"
    return [Clip(*row) for row in store.rows(sql, [id_list(clip_ids)])]


def frames_by_id(store: Store, frame_ids: Sequence[int]) -> list[StoredFrame]:
    sql = f"{_FRAMES} WHERE frames.id {LISTED} {_FRAME_ORDER}"
    return [_frame(row) for row in store.rows(sql, [id_list(frame_ids)])]


def frames_of(store: Store, clip_ids: Sequence[int]) -> list[StoredFrame]:
    """All but the damaged ones."""
    sql = f"{_FRAMES} WHERE clip_id {LISTED} AND NOT is_damaged {_FRAME_ORDER}"
    return [_frame(row) for row in store.rows(sql, [id_list(clip_ids)])]


def all_frames(store: Store) -> list[StoredFrame]:
    """All but the damaged ones."""
    return [_frame(row) for row in store.rows(f"{_FRAMES} WHERE NOT is_damaged {_FRAME_ORDER}")]


def frames_since(store: Store, session_id: int | None, since_ns: int) -> list[StoredFrame]:
    """Those of a session whose view lasted beyond that time."""
    clip_ids = "SELECT id FROM clips WHERE session_id = ?1 AND end_ns > ?2"
    sql = f"{_FRAMES} WHERE clip_id IN ({clip_ids}) AND until_ns > ?2 AND NOT is_damaged {_FRAME_ORDER}"
    return [_frame(row) for row in store.rows(sql, [session_id, since_ns])]


def last_frames_before(store: Store, frame_id: int) -> list[StoredFrame]:
    """Each session's last frame among those that were stored before this one."""
    rows = store.rows(
        """SELECT (
            SELECT f.id FROM clips c JOIN frames f ON f.clip_id = c.id
            WHERE c.session_id = s.id AND c.id <= (SELECT clip_id FROM frames WHERE id = ?1) AND f.id < ?1
            ORDER BY c.id DESC, f.id DESC LIMIT 1)
        FROM sessions s""",
        [frame_id],
    )
    return frames_by_id(store, [id_ for (id_,) in rows if id_])


def newest_frame(store: Store, until_ns: int = LATEST_NS, *, only_own: bool = False) -> StoredFrame | None:
    """The frame with which the timeline ends, among those stamped up to `until_ns`."""
    rows = store.rows(
        f"""{_FRAMES} WHERE frames.id IN (
            SELECT (
                SELECT f.id FROM clips c JOIN frames f ON f.clip_id = c.id
                WHERE c.session_id = s.id AND c.start_ns <= ?1 AND f.stamp_ns <= ?1
                ORDER BY c.end_ns DESC, f.stamp_ns DESC, f.camera DESC LIMIT 1)
            FROM sessions s WHERE s.home_id IS NULL OR NOT ?2)
        ORDER BY coalesce(pinned_ns, until_ns) DESC, {NUMBER} DESC, robot DESC LIMIT 1""",
        [until_ns, only_own],
    )
    return _frame(rows[0]) if rows else None


def signals(store: Store, frame_ids: Sequence[int]) -> tuple[list[int], Vectors, Vectors]:
    """Ids, PSFR's raw cues (corners, central corners, edges, entropy, lost patches) and histograms."""
    rows = store.rows(
        f"""SELECT corners, central_corners, edge_density, entropy, lost_patches, histogram, frames.id
        FROM frames JOIN pictures ON frame_id = frames.id CROSS JOIN sessions ON sessions.id = session_id
        WHERE frames.id {LISTED} {_FRAME_ORDER}""",
        [id_list(frame_ids)],
    )
    cues = np.array([row[:5] for row in rows], np.float32).reshape(-1, 5)
    histograms = np.array([np.frombuffer(row[5], "<f2") for row in rows], np.float32)
    return [row[6] for row in rows], cues, histograms


def jpeg(store: Store, frame_id: int) -> bytes:
    rows = store.rows("SELECT jpeg FROM pictures WHERE frame_id = ?", [max(0, min(frame_id, LARGEST_ID))])
    if not rows:
        raise MissingFrameError(store.path, frame_id)
    return rows[0][0]


def picture(store: Store, frame_id: int) -> Picture:
    return _decoded(store, frame_id, jpeg(store, frame_id))


def depth(store: Store, frame_id: int) -> Depth | None:
    sql = "SELECT png, fx, fy, cx, cy, x, y, z, qx, qy, qz, qw FROM depths WHERE frame_id = ?"
    for png, fx, fy, cx, cy, *camera in store.rows(sql, [frame_id]):
        return Depth(_decoded(store, frame_id, png), (fx, fy, cx, cy), Transform(*camera))
    return None


def _decoded(store: Store, frame_id: int, encoded: bytes) -> NDArray[Any]:
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED) if encoded else None
    if pixels is None:
        raise DamagedFrameError(store.path, frame_id)
    return pixels


def _frame(row: Any) -> StoredFrame:
    id_, session_id, clip_id, source_index, stamp_ns, until_ns, is_event, frame, is_odometry, *rest = row
    base = BasePose(frame, Transform(*rest[:7]), bool(is_odometry)) if frame else None
    return StoredFrame(
        id_, session_id, clip_id, source_index, stamp_ns, until_ns, bool(is_event), base, *rest[7:]
    )


def last_older_than(store: Store, age_ns: float, synchronised_now_ns: int | None) -> int:
    """The id up to which clips are surely older than `age_ns`, or 0.

    Stamps can't say: robots boot in 1970, and their clocks jump by years.
    There are two proofs: that much has been recorded since, or the clock was synchronised both then and now.
    A merged clip's age counts from its arrival, and what other robots recorded proves nothing.
    """
    return store.rows(
        """SELECT coalesce(max(id), 0) FROM (
            SELECT id, written_ns, total(end_ns - start_ns) FILTER (
                WHERE session_id IN (SELECT id FROM sessions WHERE home_id IS NULL)
            ) OVER (
                PARTITION BY camera ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS recorded_since_ns
            FROM clips)
        WHERE recorded_since_ns > ? OR ? - written_ns > ?""",
        [age_ns, synchronised_now_ns, age_ns],
    )[0][0]


def closed_clips(store: Store, up_to: int = LARGEST_ID, *, only_whole: bool = False) -> list[int]:
    """Oldest first."""
    sql = "SELECT id FROM clips WHERE id <= ? AND state != 'open' AND NOT (thinned AND ?) ORDER BY id"
    return [id_ for (id_,) in store.rows(sql, [up_to, only_whole])]
