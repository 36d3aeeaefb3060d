"""Pose epochs: the stretches in which poses agree with each other and with one map.

An epoch is open while its recorder runs on its map. A jump ends every open epoch of the frame that jumped.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from sqlite_utils import Database

from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.core.records import PoseEpoch, StoredFrame
from focusgraph_ros.store.database import Store

_EPOCHS = "SELECT id, session_id, map_id, is_odometry, jump_m, is_open FROM pose_epochs"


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


def note_jump(db: Database, jump: Jump) -> None:
    sql = "UPDATE pose_epochs SET is_open = 0, jump_m = ? WHERE is_open AND pose_frame = ?"
    db.execute(sql, [jump.distance_m, jump.frame])


def doubted(db: Database, epoch_id: int | None, error_m: float) -> int:
    """The id of an epoch like this one, but ended, for those of its poses that turn out to be far off."""
    like = "session_id, map_id, pose_frame, is_odometry"
    sql = f"""SELECT id FROM pose_epochs
        WHERE ({like}, jump_m) IS (SELECT {like}, ? FROM pose_epochs WHERE id = ?)"""
    if row := db.execute(sql, [error_m, epoch_id]).fetchone():
        return row[0]
    sql = f"INSERT INTO pose_epochs ({like}, jump_m) SELECT {like}, ? FROM pose_epochs WHERE id = ?"
    return db.execute(sql, [error_m, epoch_id]).lastrowid or 0


def note_map(db: Database, map_id: str, is_first: bool) -> None:
    """The first map that becomes known is that of the poses so far. A later one closes their epochs."""
    if is_first:
        for table, id_, epoch_column in (("sessions", "id", "session_id"), ("places", "epoch_id", "id")):
            db.execute(
                f"""UPDATE {table} SET map_id = ? WHERE map_id IS NULL
                AND {id_} IN (SELECT {epoch_column} FROM pose_epochs WHERE is_open)""",
                [map_id],
            )
        db.execute("UPDATE pose_epochs SET map_id = ? WHERE is_open AND map_id IS NULL", [map_id])
    # Odometry goes on under another map, and may still be reset.
    db.execute("UPDATE pose_epochs SET is_open = is_odometry WHERE is_open AND map_id IS NOT ?", [map_id])


def close_all(db: Database) -> None:
    db.execute("UPDATE pose_epochs SET is_open = 0 WHERE is_open")


def reopen(db: Database, session_id: int) -> None:
    """An interrupted ingest goes on in this session."""
    db.execute(
        """UPDATE pose_epochs SET is_open = 1 WHERE jump_m IS NULL AND session_id IN (
            SELECT part.id FROM sessions part JOIN sessions last USING (fingerprint)
            WHERE last.id = ? AND part.map_id IS last.map_id)""",
        [session_id],
    )
