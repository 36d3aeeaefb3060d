"""Changing stored poses, with all that was placed by them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass

from sqlite_utils import Database

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.store import epochs, things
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


# Every table that holds coordinates made from a frame's pose has its function here. Each runs in the
# transaction that moves the frames, after their poses, `pose_frame` and `epoch_id` have changed.
FOLLOWERS: tuple[Callable[[Database, Moves], None], ...] = (_move_depths, things.follow_frames)


@dataclass(frozen=True)
class Located:
    """A frame with the pose that is stored for it now."""

    id: int
    source_index: int
    stamp_ns: int
    epoch_id: int | None
    pose: Transform | None


@dataclass(frozen=True)
class Revision:
    frame: Located
    pose: Transform | None  # None where the right pose is not known
    doubt_m: float  # if not 0, what can't be corrected here is about this far off
    places: tuple[Place, ...]  # that were named there


@dataclass(frozen=True)
class Target:
    """What the corrected poses are in."""

    epoch_id: int
    pose_frame: str


def frames_in(store: Store, session_id: int) -> list[Located]:
    """In order of time."""
    rows = store.rows(
        f"""SELECT id, source_index, stamp_ns, epoch_id, {_POSE} FROM frames
        WHERE clip_id IN (SELECT id FROM clips WHERE session_id = ?) ORDER BY stamp_ns, id""",
        [session_id],
    )
    return [
        Located(id_, index, stamp_ns, epoch_id, None if pose[0] is None else Transform(*pose))
        for id_, index, stamp_ns, epoch_id, *pose in rows
    ]


def start_ns(store: Store, session_id: int) -> int:
    """Of the recording that the session is a part of."""
    sql = """SELECT start_ns FROM sessions
        WHERE id = ?1 OR fingerprint = (SELECT fingerprint FROM sessions WHERE id = ?1) ORDER BY id"""
    return store.rows(sql, [session_id])[0][0]


def open_target(store: Store, session_id: int, pose_frame: str) -> Target | None:
    """The epoch that a session is being recorded into."""
    sql = """SELECT e.id FROM pose_epochs e JOIN sessions s ON s.id = session_id AND s.map_id IS e.map_id
        WHERE is_open AND NOT is_odometry AND session_id = ? AND pose_frame = ?"""
    return next((Target(id_, pose_frame) for (id_,) in store.rows(sql, [session_id, pose_frame])), None)


def target_on(store: Store, session_id: int, map_id: str | None, pose_frame: str) -> Target:
    """Put a session on a map, and give its epoch there."""
    with store.write() as db:
        db.execute("UPDATE sessions SET map_id = ? WHERE id = ?", [map_id, session_id])
        sql = "SELECT count(*) FROM pose_epochs WHERE is_open AND session_id = ?"
        is_open = bool(db.execute(sql, [session_id]).fetchone()[0])
        return Target(epochs.current(db, session_id, map_id, pose_frame, False, is_open), pose_frame)


def revise(store: Store, revisions: Sequence[Revision], target: Target) -> None:
    """If it is cut short, each frame is as it was or as it should be, and so is all that goes with it."""
    for start in range(0, len(revisions), FRAMES_AT_ONCE):
        with store.write() as db:
            moves = {}
            for revision in revisions[start : start + FRAMES_AT_ONCE]:
                if move := _revise(db, revision, target):
                    moves[revision.frame.id] = move
            for follow in FOLLOWERS:
                follow(db, moves)
        time.sleep(YIELD_S)


def _revise(db: Database, revision: Revision, target: Target) -> Transform | None:
    frame, pose, move = revision.frame, revision.pose, None
    sql = "SELECT 1 FROM frames WHERE (id, x, y) IS (?, ?, ?)"
    if not db.execute(sql, [frame.id, frame.pose and frame.pose.x, frame.pose and frame.pose.y]).fetchone():
        return None  # it was erased or corrected meanwhile
    if pose:
        db.execute(
            f"""UPDATE frames SET ({_POSE}, epoch_id, pose_frame, is_odometry) =
            (?, ?, ?, ?, ?, ?, ?, ?, ?, 0) WHERE id = ?""",
            [*astuple(pose), target.epoch_id, target.pose_frame, frame.id],
        )
        move = frame.pose and pose @ frame.pose.inverse()
    else:
        doubted_id = epochs.doubted(db, frame.epoch_id, revision.doubt_m)
        db.execute("UPDATE frames SET epoch_id = ? WHERE id = ?", [doubted_id, frame.id])
    for place in revision.places:
        _revise_place(db, place, revision, move, target)
    return move


def _revise_place(
    db: Database, place: Place, revision: Revision, move: Transform | None, target: Target
) -> None:
    old, named_at = place.pose, revision.frame.pose
    is_it, key = "(name, x, y) = (?, ?, ?)", [place.name, old.x, old.y]
    if move and named_at and math.hypot(old.x - named_at.x, old.y - named_at.y) <= REACH_M:
        new = move @ Transform.planar(old.x, old.y, old.yaw)
        db.execute(
            f"""UPDATE places SET (x, y, yaw, epoch_id, map_id, pose_frame, is_odometry) =
            (SELECT ?, ?, ?, id, map_id, pose_frame, 0 FROM pose_epochs WHERE id = ?) WHERE {is_it}""",
            [new.x, new.y, new.yaw, target.epoch_id, *key],
        )
    elif revision.doubt_m:
        doubted_id = epochs.doubted(db, place.epoch_id, revision.doubt_m)
        db.execute(f"UPDATE places SET epoch_id = ? WHERE {is_it}", [doubted_id, *key])
