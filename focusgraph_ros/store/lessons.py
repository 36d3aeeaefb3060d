"""Lessons: what a user has said that a picture shows, or does not show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

_NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM lessons WHERE frame_id = ?1)"


@dataclass(frozen=True)
class Lesson:
    image_id: int
    name: str
    is_shown: bool  # False for "that is not a mop"
    is_only: bool = False  # "the spare battery": nothing else has that name


def add(store: Store, taught: Sequence[Lesson]) -> None:
    """Each replaces what was said of that name in that picture."""
    with store.write() as db:
        for lesson in taught:
            reads.jpeg(store, lesson.image_id)  # which raises if there is no such frame
            db.execute(
                f"""INSERT INTO lessons VALUES (?1, ?2, ?3, ?4, 0, {_NEXT_REVISION})
                ON CONFLICT (frame_id, name)
                DO UPDATE SET is_shown = ?3, is_only = ?4, revision = excluded.revision""",
                [lesson.image_id, lesson.name, lesson.is_shown, lesson.is_only],
            )


def undo(store: Store, frame_id: int) -> list[Lesson]:
    """Take back all that was said of a picture. A row with no name stays, for a merge to pass on."""
    with store.write() as db:
        if not (undone := [lesson for lesson in lessons(store) if lesson.image_id == frame_id]):
            raise InputError(f"Nothing was taught about image {frame_id}; `focusgraph teach` lists what was.")
        db.execute(f"REPLACE INTO lessons VALUES (?1, '', 0, 0, 1, {_NEXT_REVISION})", [frame_id])
    return undone


def lessons(store: Store) -> list[Lesson]:
    sql = "SELECT frame_id, name, is_shown, is_only FROM lessons WHERE NOT is_undone ORDER BY rowid"
    return [Lesson(id_, name, bool(shown), bool(only)) for id_, name, shown, only in store.rows(sql)]


def taught_clips(store: Store) -> set[int]:
    """Those with a picture that a user has said something of, in a lesson or a note."""
    sql = """SELECT clip_id FROM frames
        WHERE id IN (SELECT frame_id FROM lessons WHERE NOT is_undone UNION SELECT frame_id FROM notes)"""
    return {id_ for (id_,) in store.rows(sql)}
