"""Changing stored poses, with the depths and places that rest on them. Things follow by themselves."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.store import epochs, places
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.places import Place

REACH_M = 3.0  # a correction that is known at one pose holds this far from it
FRAMES_AT_ONCE = 128  # in one transaction
YIELD_S = 0.005  # between two transactions, so that a recorder never waits long
_POSE = "x, y, z, qx, qy, qz, qw"

Moves = Mapping[int, Transform]  # `new_from_old`, by the id of each frame that has moved


def _move_depths(db: Database, moves: Moves) -> None:
    sql = f"SELECT frame_id, {_POSE} FROM depths WHERE frame_id {LISTED}"
    for frame_id, *camera in db.execute(sql, [id_list(moves)]).fetchall():
        moved = astuple(moves[frame_id] @ Transform(*camera))
        db.execute(
            f"UPDATE depths SET ({_POSE}) = (?, ?, ?, ?, ?, ?, ?) WHERE frame_id = ?", [*moved, frame_id]
        )


@dataclass(frozen=True)
class Located:
    """A frame with the pose that is stored for it now."""

    id: int
    source_index: int
    stamp_ns: int
    epoch_id: int | None
    error_m: float
    pose: Transform | None


@dataclass(frozen=True)
class Revision:
    frame: Located
    pose: Transform | None  # None where the right pose is not known
    error_m: float  # the bound of the new pose
    doubt_m: float  # what can't be corrected here may be this far off


@dataclass(frozen=True)
class Target:
    """What the corrected poses are in."""

    epoch_id: int
    pose_frame: str
    map_id: str | None


def frames_in(store: Store, session_id: int) -> list[Located]:
    """In order of time."""
    where = "clip_id IN (SELECT id FROM clips WHERE session_id = ?) ORDER BY stamp_ns, id"
    return _located(store, where, [session_id])


def frames_behind(store: Store, pose_frame: str, most: int = -1) -> list[Located]:
    """The newest of this run on this map, oldest first, as far as no jump has voided them."""
    sound = "FROM pose_epochs WHERE is_open AND NOT is_odometry AND pose_frame = ?1 AND error_m <= ?2"
    where = f"""id >= (SELECT min(id) FROM frames WHERE clip_id = (
            SELECT min(id) FROM clips WHERE session_id IN (SELECT session_id {sound})))
        AND epoch_id IN (SELECT id {sound}) ORDER BY id DESC LIMIT ?3"""
    return _located(store, where, [pose_frame, TOLERANCE_M, most])[::-1]


def _located(store: Store, where: str, values: Sequence[Any]) -> list[Located]:
    columns = f"id, source_index, stamp_ns, epoch_id, {epochs.ERROR_M}, {_POSE}"
    return [
        Located(id_, index, stamp_ns, epoch_id, error_m, None if pose[0] is None else Transform(*pose))
        for id_, index, stamp_ns, epoch_id, error_m, *pose in store.rows(
            f"SELECT {columns} FROM frames WHERE {where}", values
        )
    ]


def start_ns(store: Store, session_id: int) -> int:
    """Of the recording that the session is a part of."""
    sql = """SELECT start_ns FROM sessions
        WHERE id = ?1 OR fingerprint = (SELECT fingerprint FROM sessions WHERE id = ?1) ORDER BY id"""
    return store.rows(sql, [session_id])[0][0]


def open_target(store: Store, session_id: int, pose_frame: str) -> Target | None:
    """The epoch that a session is being recorded into."""
    sql = """SELECT e.id, e.map_id FROM pose_epochs e
        JOIN sessions s ON s.id = session_id AND s.map_id IS e.map_id
        WHERE is_open AND jump_m IS NULL AND NOT is_odometry AND session_id = ? AND pose_frame = ?"""
    return next(
        (Target(id_, pose_frame, map_id) for id_, map_id in store.rows(sql, [session_id, pose_frame])), None
    )


def target_on(store: Store, session_id: int, map_id: str | None, pose_frame: str) -> Target:
    """Put a session on a map, and give its epoch there."""
    with store.write() as db:
        db.execute("UPDATE sessions SET map_id = ? WHERE id = ?", [map_id, session_id])
        sql = "SELECT count(*) FROM pose_epochs WHERE is_open AND session_id = ?"
        is_open = bool(db.execute(sql, [session_id]).fetchone()[0])
        return Target(epochs.current(db, session_id, map_id, pose_frame, False, is_open), pose_frame, map_id)


def revise(store: Store, revisions: Sequence[Revision], target: Target | None = None) -> None:
    """If it is cut short, each frame is as it was or as it should be, and so is all that goes with it."""
    named_at = _places_by_frame(store, revisions)
    for start in range(0, len(revisions), FRAMES_AT_ONCE):
        with store.write() as db:
            moves = {}
            for revision in revisions[start : start + FRAMES_AT_ONCE]:
                if move := _revise(db, revision, named_at[revision.frame.id], target):
                    moves[revision.frame.id] = move
            _move_depths(db, moves)
        time.sleep(YIELD_S)


def _places_by_frame(store: Store, revisions: Sequence[Revision]) -> defaultdict[int, list[Place]]:
    """A place goes with the frame of its epoch that is nearest in time."""
    named_at, epoch_ids = defaultdict(list), {revision.frame.epoch_id for revision in revisions}
    sql = """SELECT id FROM frames
        WHERE epoch_id = ?1 AND clip_id IN (SELECT id FROM clips WHERE session_id = ?2)
        ORDER BY max(stamp_ns - ?3, ?3 - until_ns) LIMIT 1"""
    for place in places.places(store):
        if place.epoch_id in epoch_ids:
            for (frame_id,) in store.rows(sql, [place.epoch_id, place.session_id, place.stamp_ns or 0]):
                named_at[frame_id].append(place)
    return named_at


def _revise(db: Database, revision: Revision, named: list[Place], target: Target | None) -> Transform | None:
    frame, pose, old = revision.frame, revision.pose, revision.frame.pose
    sql = "SELECT 1 FROM frames WHERE (id, x, y) IS (?, ?, ?)"
    if not db.execute(sql, [frame.id, old and old.x, old and old.y]).fetchone():
        return None  # it was erased or corrected meanwhile
    move = pose and old and pose @ old.inverse()
    _set(db, "frames", "id = ?", [frame.id], vars(pose) if pose else None, revision, target)
    for place in named:
        at, columns = place.pose, None
        if move and old and math.hypot(at.x - old.x, at.y - old.y) <= REACH_M:
            new = move @ Transform.planar(at.x, at.y, at.yaw)
            columns = {"x": new.x, "y": new.y, "yaw": new.yaw, "map_id": (target or place).map_id}
        _set(db, "places", "(name, x, y) = (?, ?, ?)", [place.name, at.x, at.y], columns, revision, target)
    return move


def _set(
    db: Database,
    table: str,
    where: str,
    key: list[Any],
    columns: dict[str, Any] | None,
    revision: Revision,
    target: Target | None,
) -> None:
    """A frame or a place gets its new pose, or else a wider bound."""
    if columns is None:
        db.execute(f"UPDATE {table} SET error_m = max(error_m, ?) WHERE {where}", [revision.doubt_m, *key])
        return
    columns = columns | {"error_m": revision.error_m}
    if target:
        columns |= {"epoch_id": target.epoch_id, "pose_frame": target.pose_frame, "is_odometry": False}
    sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in columns)} WHERE {where}"
    db.execute(sql, [*columns.values(), *key])
