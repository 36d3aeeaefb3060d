"""Everything that deletes frames."""

from __future__ import annotations

from collections.abc import Sequence

from sqlite_utils import Database

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.scrubbing import scrub
from focusgraph_ros.store.things import IS_KEPT_FOR_A_THING
from focusgraph_ros.store.turns import in_turns

CLIPS_AT_ONCE = 8  # in one transaction


def forget(
    store: Store, since_ns: int | None = None, until_ns: int | None = None, session_id: int | None = None
) -> int:
    """`erase`, then `scrub`."""
    erased = erase(store, since_ns, until_ns, session_id)
    scrub(store)
    return erased


def erase(
    store: Store, since_ns: int | None = None, until_ns: int | None = None, session_id: int | None = None
) -> int:
    """Erase the frames that show a span of time, a session or both, with all that was made from them.

    Returns their number. Forgetting that was cut short is finished by doing it again.
    """
    if since_ns is None and until_ns is None and session_id is None:
        raise InputError("Say what to forget: a span of time, a session or both.")
    span = (EARLIEST_NS if since_ns is None else since_ns, LATEST_NS if until_ns is None else until_ns)
    if span[0] > span[1]:
        raise InputError("The span to forget ends before it starts; swap its ends.")
    if session_id is not None and not 0 < session_id <= _last_session_id(store):
        raise InputError(f"{store.path} has no session {session_id}; `focusgraph info` lists them.")
    clips = store.rows(
        """SELECT id, session_id FROM clips
        WHERE end_ns >= ? AND start_ns <= ? AND session_id = coalesce(?, session_id)""",
        [*span, session_id],
    )
    erased = 0
    for start in in_turns(range(0, len(clips), CLIPS_AT_ONCE)):
        with store.write() as db:
            for clip_id, its_session_id in clips[start : start + CLIPS_AT_ONCE]:
                erased += _erase(db, clip_id, span)
                _drop_if_empty(db, its_session_id)
    with store.write() as db:
        _drop_if_empty(db, session_id)
    return erased


def thin_clip(store: Store, clip_id: int, kept_ids: Sequence[int]) -> None:
    """It keeps its caption, its time range, and the frames of notes, lessons, alerts, rounds and things."""
    with store.write() as db:
        db.execute(
            f"""DELETE FROM frames WHERE clip_id = ? AND id NOT {LISTED}
            AND NOT EXISTS (SELECT 1 FROM notes WHERE frame_id = frames.id)
            AND NOT EXISTS (SELECT 1 FROM lessons WHERE frame_id = frames.id AND NOT is_undone)
            AND NOT EXISTS (SELECT 1 FROM findings WHERE frame_id = frames.id OR reference_id = frames.id)
            AND NOT EXISTS (SELECT 1 FROM alerts WHERE frame_id = frames.id) AND NOT {IS_KEPT_FOR_A_THING}""",
            [clip_id, id_list(kept_ids)],
        )
        db.execute("UPDATE clips SET thinned = 1 WHERE id = ?", [clip_id])


def delete_clip(store: Store, clip_id: int) -> None:
    """For retention. Later clips that share its graph, because they show the same, keep it."""
    with store.write() as db:
        db.execute("UPDATE borrowed_graphs SET lender_id = NULL WHERE lender_id = ?", [clip_id])
        db.execute("DELETE FROM clips WHERE id = ?", [clip_id])


def _last_session_id(store: Store) -> int:
    return store.rows("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'sessions'")[0][0]


def _erase(db: Database, clip_id: int, span: tuple[int, int]) -> int:
    """What is left of the clip waits for a new caption, since the old one tells of the span too.

    A thinned clip's caption may do so though none of the frames that it kept is in the span.
    """
    sql = "DELETE FROM frames WHERE clip_id = ? AND until_ns >= ? AND stamp_ns <= ?"
    erased = db.execute(sql, [clip_id, *span]).rowcount
    if not erased and not db.execute("SELECT 1 FROM clips WHERE id = ? AND thinned", [clip_id]).fetchone():
        return 0
    sql = "SELECT min(stamp_ns), max(until_ns) FROM frames WHERE clip_id = ?"
    start_ns, end_ns = db.execute(sql, [clip_id]).fetchone()
    if start_ns is None:
        db.execute("DELETE FROM clips WHERE id = ?", [clip_id])
        return erased
    db.execute(
        """UPDATE clips SET start_ns = ?, end_ns = ?, state = 'closed', attempts = 0,
        error = NULL, captioner = NULL, description = NULL WHERE id = ?""",
        [start_ns, end_ns, clip_id],
    )
    db.execute("DELETE FROM clip_text WHERE rowid = ?", [clip_id])
    for table in ("objects", "relations", "actions", "clip_vectors"):
        db.execute(f"DELETE FROM {table} WHERE clip_id = ?", [clip_id])
    return erased


def _drop_if_empty(db: Database, session_id: int | None) -> None:
    sql = """DELETE FROM sessions WHERE id = ?
        AND NOT EXISTS (SELECT 1 FROM clips WHERE session_id = sessions.id)"""
    db.execute(sql, [session_id])
