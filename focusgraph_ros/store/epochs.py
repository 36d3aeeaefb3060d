"""Pose epochs: the stretches in which poses go on from each other on one map.

An epoch is open while its recorder runs on its map. A jump ends the last one, and raises the error bound of
every open one in the frame that jumped.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.core.records import PoseEpoch, StoredFrame
from focusgraph_ros.store.database import Store

_EPOCHS = "SELECT id, session_id, map_id, is_odometry, jump_m, is_open, error_m FROM pose_epochs"
# Of a frame or a place.
ERROR_M = "max(error_m, coalesce((SELECT e.error_m FROM pose_epochs e WHERE e.id = epoch_id), 0))"


def epochs(store: Store) -> dict[int, PoseEpoch]:
    return {id_: PoseEpoch(*rest) for id_, *rest in store.rows(_EPOCHS)}


def epoch(store: Store, epoch_id: int | None) -> PoseEpoch | None:
    return next((PoseEpoch(*rest) for _, *rest in store.rows(f"{_EPOCHS} WHERE id = ?", [epoch_id])), None)


def ground_of(frame: StoredFrame, known: Mapping[int, PoseEpoch]) -> Hashable:
    """Equal for frames whose poses can be compared, whatever their errors. None for a frame with no pose."""
    if not (frame.pose and (epoch := known.get(frame.epoch_id or 0))):
        return None
    return frame.epoch_id if epoch.is_odometry else (epoch.map_id or epoch.session_id, frame.pose.frame)


def current(
    db: Database,
    session_id: int | None,
    map_id: str | None,
    pose_frame: str,
    is_odometry: bool,
    is_open: bool = True,
) -> int:
    """The id of the epoch that a new pose belongs to. It begins if there is none."""
    values = [session_id, map_id, pose_frame, is_odometry, is_open]
    columns = "session_id, map_id, pose_frame, is_odometry, is_open"
    sql = f"SELECT id FROM pose_epochs WHERE ({columns}) IS (?, ?, ?, ?, ?) AND jump_m IS NULL"
    if row := db.execute(sql, values).fetchone():
        return row[0]
    return db.execute(f"INSERT INTO pose_epochs ({columns}) VALUES (?, ?, ?, ?, ?)", values).lastrowid or 0


def open_in(db: Database, pose_frame: str, after_id: int) -> dict[int, PoseEpoch]:
    """A reset of odometry voids its poses however old they are, so `after_id` doesn't limit those."""
    sql = f"{_EPOCHS} WHERE is_open AND pose_frame = ? AND (is_odometry OR id > ?)"
    return {id_: PoseEpoch(*rest) for id_, *rest in db.execute(sql, [pose_frame, after_id]).fetchall()}


def end(db: Database, epoch_id: int, jump_m: float, error_m: float) -> None:
    sql = "UPDATE pose_epochs SET jump_m = coalesce(jump_m, ?), error_m = ? WHERE id = ?"
    db.execute(sql, [jump_m, error_m, epoch_id])


def end_stage(db: Database) -> int:
    """End the epochs on the map with no jump, and give the highest id so far."""
    db.execute("UPDATE pose_epochs SET jump_m = 0 WHERE is_open AND jump_m IS NULL AND NOT is_odometry")
    return db.execute("SELECT coalesce(max(id), 0) FROM pose_epochs").fetchone()[0]


def note_map(db: Database, map_id: str, goes_on: bool, old_id: str | None) -> None:
    """The poses so far go on under the new name, or else their epochs close."""
    if goes_on:
        put_on_map(db, map_id, "is_open AND map_id IS ?", [old_id])
        sql = (
            "DELETE FROM maps WHERE map_id = ?1 AND ?1 NOT IN (SELECT coalesce(map_id, '') FROM pose_epochs)"
        )
        db.execute(sql, [old_id])
    # Odometry goes on under another map, and may still be reset.
    db.execute("UPDATE pose_epochs SET is_open = is_odometry WHERE is_open AND map_id IS NOT ?", [map_id])


def put_on_map(db: Database, map_id: str, where: str, values: Sequence[Any]) -> None:
    """The epochs that fit a condition, with their sessions and places."""
    chosen, values = f"FROM pose_epochs WHERE {where}", [map_id, *values]
    db.execute(f"UPDATE sessions SET map_id = ? WHERE id IN (SELECT session_id {chosen})", values)
    db.execute(f"UPDATE places SET map_id = ? WHERE epoch_id IN (SELECT id {chosen})", values)
    db.execute(f"UPDATE pose_epochs SET map_id = ? WHERE {where}", values)


def way_on_map(store: Store, session_id: int) -> list[tuple[float, float]]:
    """Each spot of a session's poses that is not in doubt."""
    sql = f"""SELECT DISTINCT round(x, 1), round(y, 1) FROM frames WHERE x NOT NULL AND NOT is_odometry
        AND clip_id IN (SELECT id FROM clips WHERE session_id = ?) AND {ERROR_M} <= ?"""
    return store.rows(sql, [session_id, TOLERANCE_M])


def close_all(db: Database) -> None:
    db.execute("UPDATE pose_epochs SET is_open = 0 WHERE is_open")


def reopen(db: Database, session_id: int) -> None:
    """An interrupted ingest goes on in this session."""
    db.execute(
        """UPDATE pose_epochs SET is_open = 1 WHERE session_id IN (
            SELECT part.id FROM sessions part JOIN sessions last USING (fingerprint)
            WHERE last.id = ? AND part.map_id IS last.map_id)""",
        [session_id],
    )
