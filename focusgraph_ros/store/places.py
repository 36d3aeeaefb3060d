"""What users teach: names for places, and notes."""

from __future__ import annotations

import itertools
import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from sqlite_utils import Database

from focusgraph_ros.core.answers import Here, Pose, on_the_ground
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.jumps import LEAST_ERROR_M
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.store import epochs, reads
from focusgraph_ros.store.database import LISTED, Store, id_list

MAX_NAME_CHARACTERS = 100
MAX_NOTE_CHARACTERS = 2000
NEWEST = 32  # frames of a square metre, which are enough to tell what is there


@dataclass(frozen=True)
class Place:
    name: str
    session_id: int | None
    map_id: str | None
    pose: Pose
    is_odometry: bool
    epoch_id: int | None
    stamp_ns: int | None  # of the frame that it was named at
    error_m: float = LEAST_ERROR_M  # the bound on its position's error


def name_place(store: Store, name: str, here: Here, is_odometry: bool) -> None:
    """Give `here` a name. A name that is in use moves."""
    name = _as_name(name)
    if (pose := here.pose) is None:
        raise InputError(f"The robot's pose is unknown or old, so {name!r} can't be placed; check tf.")
    if here.has_unsaved_jump:
        raise InputError(f"Localisation has just jumped, so {name!r} can't be placed; try again.")
    with store.write() as db:
        [session_id] = db.execute("SELECT max(id) FROM sessions WHERE id = ?", [here.session_id]).fetchone()
        sql = "SELECT max(end_ns) FROM clips WHERE session_id = ?"
        [stamp_ns] = db.execute(sql, [session_id]).fetchone()
        epoch_id = epochs.current(db, session_id, here.map_id, pose.frame, is_odometry)
        _insert(db, name, pose, epoch_id, stamp_ns, LEAST_ERROR_M)


def name_place_of(store: Store, name: str, frame_id: int, nearby: Pose | None = None) -> None:
    """Name where the robot stood when it took a frame, or a spot `nearby`."""
    name = _as_name(name)
    with store.write() as db:
        frame = next(iter(reads.frames_by_id(store, [frame_id])), None)
        if not (frame and frame.epoch_id and (pose := on_the_ground(frame.pose))):
            raise InputError(f"{store.path} has no frame {frame_id} with a pose; use the image_id of a goal.")
        _insert(db, name, nearby or pose, frame.epoch_id, frame.stamp_ns, frame.error_m)


def _as_name(text: str) -> str:
    name = _checked(text, "A place's name", MAX_NAME_CHARACTERS)
    return name[4:] if name.lower().startswith("the ") else name


def key(name: str) -> str:
    """Equal for names that differ only in case, in their spaces, or in how Unicode writes a letter."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def remove(db: Database, name: str) -> None:
    for (held,) in db.execute("SELECT name FROM places").fetchall():
        if key(held) == key(name):
            db.execute("DELETE FROM places WHERE name = ?", [held])


def _insert(db: Database, name: str, pose: Pose, epoch_id: int, stamp_ns: int | None, error_m: float) -> None:
    remove(db, name)
    db.execute(
        """INSERT INTO places
        (name, x, y, yaw, stamp_ns, error_m, epoch_id, session_id, map_id, pose_frame, is_odometry)
        SELECT ?, ?, ?, ?, ?, ?, id, session_id, map_id, pose_frame, is_odometry
        FROM pose_epochs WHERE id = ?""",
        [name, pose.x, pose.y, pose.yaw, stamp_ns, error_m, epoch_id],
    )


def places(store: Store) -> list[Place]:
    """Where a memory of format 2 has one name in two cases, the later naming holds."""
    sql = f"""SELECT name, session_id, map_id, is_odometry, epoch_id, stamp_ns, {epochs.ERROR_M},
        pose_frame, x, y, yaw FROM places ORDER BY rowid"""
    rows = {key(row[0]): row for row in store.rows(sql)}.values()
    return [
        Place(name, session_id, map_id, Pose(*pose), bool(is_odometry), epoch_id, stamp_ns, error_m)
        for name, session_id, map_id, is_odometry, epoch_id, stamp_ns, error_m, *pose in rows
    ]


def place(store: Store, name: str) -> Place | None:
    return next((place for place in places(store) if key(place.name) == key(name)), None)


def add_note(store: Store, text: str) -> int:
    """Attach a note to the newest frame recorded here, and return that frame's id."""
    text = _checked(text, "A note", MAX_NOTE_CHARACTERS)
    with store.write() as db:
        [frame_id] = db.execute(
            """SELECT max(id) FROM frames WHERE clip_id = (
                SELECT max((SELECT max(id) FROM clips WHERE session_id = sessions.id))
                FROM sessions WHERE home_id IS NULL)"""
        ).fetchone()
        if frame_id is None:
            raise InputError("A note goes with the newest frame, and there is none yet; record first.")
        db.execute("INSERT INTO notes (frame_id, text) VALUES (?, ?)", [frame_id, text])
    return frame_id


def notes(store: Store) -> list[tuple[int, str]]:
    """Each note with its frame's id."""
    return store.rows("SELECT frame_id, text FROM notes ORDER BY id")


def frames_near(
    store: Store,
    pose: Pose,
    radius_m: float,
    most: int = -1,
    span: tuple[int, int] = (EARLIEST_NS, LATEST_NS),
    epoch_ids: Iterable[int] | None = None,
    max_error_m: float = math.inf,
) -> dict[int, int]:
    """The id of each frame taken within `radius_m` of these coordinates, with its clip's.

    `most` keeps only so many of the newest in each square metre, so that the cost doesn't grow with visits.
    """
    sql = f"""SELECT id, clip_id FROM frames
        WHERE round(x) = ?1 AND round(y) = ?2 AND x NOT NULL AND pose_frame = ?3
        AND (x - ?4) * (x - ?4) + (y - ?5) * (y - ?5) <= ?6 * ?6 AND until_ns >= ?7 AND stamp_ns <= ?8
        AND {"? IS NULL" if epoch_ids is None else f"epoch_id {LISTED}"} AND error_m <= ?
        ORDER BY id DESC LIMIT ?"""
    epochs_listed = None if epoch_ids is None else id_list(epoch_ids)
    limits = [pose.frame, pose.x, pose.y, radius_m, *span, epochs_listed, max_error_m, most]
    xs, ys = (range(math.floor(at - radius_m), math.ceil(at + radius_m) + 1) for at in (pose.x, pose.y))
    squares = (
        (float(x), float(y))
        for x, y in itertools.product(xs, ys)
        if math.hypot(max(abs(x - pose.x) - 0.5, 0), max(abs(y - pose.y) - 0.5, 0)) < radius_m
    )
    return dict(row for square in squares for row in store.rows(sql, [*square, *limits]))


def _checked(text: str, what: str, limit: int) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= limit:
        raise InputError(f"{what} must have 1 to {limit} characters, not {len(text)}.")
    return text
