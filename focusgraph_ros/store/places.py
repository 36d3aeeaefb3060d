"""What users teach: names for places, and notes."""

from __future__ import annotations

from dataclasses import dataclass

from focusgraph_ros.core.answers import Here, Pose
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

MAX_NAME_CHARACTERS = 100
MAX_NOTE_CHARACTERS = 2000


@dataclass(frozen=True)
class Place:
    name: str
    session_id: int | None
    map_id: str | None
    pose: Pose
    is_odometry: bool


def name_place(store: Store, name: str, here: Here, is_odometry: bool) -> None:
    """Give `here` a name. A name that is in use moves."""
    name = _checked(name, "A place's name", MAX_NAME_CHARACTERS)
    if name.lower().startswith("the "):
        name = name[4:]
    if (pose := here.pose) is None:
        raise InputError(f"The robot's pose is unknown, so {name!r} can't be placed; check tf or odometry.")
    with store.write() as db:
        db.execute(
            """INSERT OR REPLACE INTO places
            VALUES (?, (SELECT id FROM sessions WHERE id = ?), ?, ?, ?, ?, ?, ?)""",
            [name, here.session_id, here.map_id, pose.frame, is_odometry, pose.x, pose.y, pose.yaw],
        )


def name_place_of(store: Store, name: str, frame_id: int) -> None:
    """Name where the robot stood when it took a frame."""
    if not (frames := reads.frames_by_id(store, [frame_id])) or not (pose := frames[0].pose):
        raise InputError(f"{store.path} has no frame {frame_id} with a pose; use the image_id of a goal.")
    [session] = (session for session in reads.sessions(store) if session.id == frames[0].session_id)
    base = pose.frame_from_base
    name_place(
        store,
        name,
        Here(session.id, session.map_id, Pose(pose.frame, base.x, base.y, base.yaw)),
        pose.is_odometry,
    )


def places(store: Store) -> list[Place]:
    rows = store.rows("SELECT name, session_id, map_id, is_odometry, pose_frame, x, y, yaw FROM places")
    return [
        Place(name, session, map_id, Pose(*pose), bool(odom)) for name, session, map_id, odom, *pose in rows
    ]


def place(store: Store, name: str) -> Place | None:
    return next((place for place in places(store) if place.name.casefold() == name.casefold()), None)


def add_note(store: Store, text: str) -> int:
    """Attach a note to the newest frame, and return that frame's id."""
    text = _checked(text, "A note", MAX_NOTE_CHARACTERS)
    with store.write() as db:
        [frame_id] = db.execute("SELECT max(id) FROM frames").fetchone()
        if frame_id is None:
            raise InputError("A note goes with the newest frame, and there is none yet; record first.")
        db.execute("INSERT INTO notes (frame_id, text) VALUES (?, ?)", [frame_id, text])
    return frame_id


def notes(store: Store) -> list[tuple[int, str]]:
    """Each note with its frame's id."""
    return store.rows("SELECT frame_id, text FROM notes ORDER BY id")


def frames_near(store: Store, pose: Pose, radius_m: float) -> list[tuple[int, int, int, bool]]:
    """The id, clip, session and `is_odometry` of each frame taken within `radius_m` of these coordinates."""
    return store.rows(
        """SELECT id, clip_id, session_id, is_odometry FROM frames
        WHERE pose_frame = ?1 AND (x - ?2) * (x - ?2) + (y - ?3) * (y - ?3) <= ?4""",
        [pose.frame, pose.x, pose.y, radius_m**2],
    )


def _checked(text: str, what: str, limit: int) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= limit:
        raise InputError(f"{what} must have 1 to {limit} characters, not {len(text)}.")
    return text
