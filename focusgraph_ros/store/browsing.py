"""What the page reads. Apart from a search, each read costs what it gives, however long the memory is."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from focusgraph_ros.core.answers import Span
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.timeline import NUMBER

_POSES = "SELECT total(revision) FROM sessions"
_CLIPS = "SELECT max(id) FROM clip_changes"
_LESSONS = "SELECT total(revision) FROM lessons"
_REVISIONS = {
    "clips": ("SELECT max(id) FROM frames", "SELECT max(id) FROM notes", _CLIPS, _POSES),
    "things": ("SELECT total(thing_id * frame_id + confidence) FROM thing_views", _LESSONS, _POSES),
    "signs": ("SELECT max(rowid) FROM words", "SELECT count(*) FROM words"),
    "rounds": ("SELECT max(id) FROM rounds", "SELECT total(frame_id) + total(reference_id) FROM findings"),
    "walls": ("SELECT total(rowid + length(cells) + x + y) FROM maps",),
}


class ClipRow(NamedTuple):
    id: int
    session_id: int
    start_ns: int
    end_ns: int
    state: str
    description: str | None
    wait_ns: int  # since the clip before it
    still_ns: float
    frame_ids: list[int]


class Step(NamedTuple):
    clip_id: int
    stream: str  # its camera and its epoch
    x: float
    y: float
    since_ns: int  # the time that it stands for, which in a thinned clip is the whole clip
    until_ns: int


def revision(store: Store, part: str) -> str:
    """It changes when that part of the memory does."""
    return " ".join(str(store.rows(sql)[0][0]) for sql in _REVISIONS[part])


def revisions(store: Store) -> dict[str, str]:
    return {part: revision(store, part) for part in _REVISIONS}


def spans(store: Store) -> list[Span]:
    """Each session that has clips, in the order of the timeline."""
    rows = store.rows(
        f"""SELECT id, (SELECT start_ns FROM clips WHERE session_id = sessions.id ORDER BY id LIMIT 1),
        (SELECT max(end_ns) FROM clips WHERE session_id = sessions.id) AS end_ns FROM sessions
        WHERE end_ns NOT NULL ORDER BY coalesce(pinned_ns, start_ns), pinned_ns NOT NULL, {NUMBER}, id"""
    )
    return [Span(*row) for row in rows]


def sampled(store: Store, span: Span, step_ns: int) -> Iterator[int]:
    """The clips of a span, but at most one for each step of time."""
    sql = "SELECT id, end_ns FROM clips WHERE session_id = ? AND end_ns >= ? ORDER BY end_ns LIMIT 1"
    at_ns = span.start_ns
    while at_ns <= span.end_ns and (rows := store.rows(sql, [span.session_id, at_ns])):
        yield rows[0][0]
        at_ns = max(rows[0][1] + 1, at_ns + step_ns)


def count_clips(store: Store) -> int:
    return store.rows("SELECT count(*) FROM clips")[0][0]


def count_waiting(store: Store, maps_things: bool) -> int:
    """The clips that wait for their caption, or for the inventory."""
    sql = """SELECT count(*) FROM (SELECT id FROM clips WHERE state IN ('open', 'closed')
        UNION SELECT clip_id FROM unsurveyed_clips WHERE has_depth AND ?)"""
    return store.rows(sql, [maps_things])[0][0]


def newest_clips(store: Store, most: int = -1) -> list[int]:
    return [id_ for (id_,) in store.rows("SELECT id FROM clips ORDER BY id DESC LIMIT ?", [most])]


def clip_rows(store: Store, clip_ids: Sequence[int]) -> list[ClipRow]:
    """The one that was stored last comes first."""
    rows = store.rows(
        f"""SELECT c.id, c.session_id, start_ns, end_ns, state, description, coalesce(start_ns - (
            SELECT max(end_ns) FROM clips WHERE session_id = c.session_id AND end_ns < c.end_ns), 0),
        total(until_ns - stamp_ns), json_group_array(f.id)
        FROM clips c JOIN frames f ON clip_id = c.id WHERE c.id {LISTED} GROUP BY c.id ORDER BY c.id DESC""",
        [id_list(clip_ids)],
    )
    return [ClipRow._make([*row, sorted(json.loads(frame_ids))]) for *row, frame_ids in rows]


def neighbours(store: Store, clip_id: int) -> tuple[int | None, int | None]:
    """The clips that were stored just before and after it."""
    sql = "SELECT (SELECT max(id) FROM clips WHERE id < ?1), (SELECT min(id) FROM clips WHERE id > ?1)"
    return store.rows(sql, [clip_id])[0]


def captioned_with(store: Store, phrases: Sequence[str]) -> set[int]:
    """The clips whose captions hold any of the phrases."""
    wanted = " OR ".join('"{}"'.format(phrase.replace('"', " ").replace("\0", " ")) for phrase in phrases)
    return {id_ for (id_,) in store.rows("SELECT rowid FROM clip_text WHERE clip_text MATCH ?", [wanted])}


def holders(store: Store, frame_ids: Sequence[int]) -> set[int]:
    return {
        id_ for (id_,) in store.rows(f"SELECT clip_id FROM frames WHERE id {LISTED}", [id_list(frame_ids)])
    }


def writings(store: Store) -> list[tuple[int, str]]:
    """Each frame that has writing, with all of it."""
    return store.rows("SELECT frame_id, group_concat(text, ' ') FROM words GROUP BY frame_id")


def epoch_rows(store: Store) -> list[Any]:
    return store.rows("SELECT id, session_id, map_id, pose_frame, is_odometry FROM pose_epochs ORDER BY id")


def steps(store: Store, clip_ids: Sequence[int], epoch_ids: Sequence[int]) -> list[Step]:
    """Stream by stream."""
    rows = store.rows(
        f"""SELECT clip_id, f.camera || ' ' || epoch_id AS stream, x, y,
        iif(thinned, start_ns, stamp_ns), iif(thinned, end_ns, until_ns)
        FROM clips CROSS JOIN frames f ON clip_id = clips.id
        WHERE clips.id {LISTED} AND epoch_id {LISTED} AND x NOT NULL ORDER BY stream, f.id""",
        [id_list(clip_ids), id_list(epoch_ids)],
    )
    return list(map(Step._make, rows))
