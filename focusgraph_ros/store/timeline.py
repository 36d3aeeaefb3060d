"""The one order of frames across cameras, sessions and robots.

A frame's moment is its stamp, if its session's clock can be trusted. Any other session is pinned: all of it
has the one moment `pinned_ns`, the end of what was recorded before it. Equal moments go by the number that a
session has in the memory that recorded it, so the order doesn't depend on the order of merging.
"""

from __future__ import annotations

import time
from collections.abc import Sequence

from sqlite_utils import Database

from focusgraph_ros.core import times
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.store.database import LISTED, id_list

LIVE_LAG_NS = 60 * times.SECOND_NS  # a camera whose stamps are this near the computer's time shares its clock
NUMBER = "coalesce(sessions.home_id, sessions.id)"  # of a session, in the memory that recorded it
_LAST_MOMENT = "coalesce(pinned_ns, (SELECT max(end_ns) FROM clips WHERE session_id = sessions.id))"
# What is known to have come before a new session: the rest of its recording, or for a live one, all that was
# recorded here.
_BEFORE = "home_id IS NULL AND (:fingerprint IS NULL OR fingerprint = :fingerprint)"


def order_by(stamp: str) -> str:
    """`StoredFrame.order` in SQL, for frames or clips that are joined with `sessions`."""
    return f"coalesce(pinned_ns, {stamp}), {NUMBER}, robot, sessions.id, {stamp}, camera"


def make_way(db: Database, origin: Origin, start_ns: int) -> int | None:
    """The moment to pin a new session to, or None if its stamps order it.

    Stamps are trusted if they are dates, and don't fall before a session that is known to be earlier. Where
    the kernel vouches for them, it is that session's clock that was wrong, and it is pinned instead.
    """
    if origin.clock == "none" or start_ns < times.YEAR_2001_NS:
        sql = f"SELECT coalesce(max({_LAST_MOMENT}), ?) FROM sessions"
        return db.execute(sql, [times.EARLIEST_NS]).fetchone()[0]
    values = {"fingerprint": origin.fingerprint, "start_ns": start_ns}
    sql = f"""SELECT max({_LAST_MOMENT}), max(pinned_ns IS NULL AND {_LAST_MOMENT} > :start_ns)
        FROM sessions WHERE {_BEFORE}"""
    last_moment_ns, is_contradicted = db.execute(sql, values).fetchone()
    if is_contradicted and not _is_vouched_for(origin, start_ns):
        return last_moment_ns
    db.execute(
        f"UPDATE sessions SET pinned_ns = :start_ns WHERE {_BEFORE} AND {_LAST_MOMENT} > :start_ns", values
    )
    return None


def restamp(db: Database, session_ids: Sequence[int], step_ns: int) -> None:
    """Their clock has been set by this much, so they now have their true times."""
    ids = id_list(session_ids)
    clips = f"SELECT id FROM clips WHERE session_id {LISTED}"
    for sql in (
        f"frames SET stamp_ns = stamp_ns + ?1, until_ns = until_ns + ?1 WHERE clip_id IN ({clips})",
        f"clips SET start_ns = start_ns + ?1, end_ns = end_ns + ?1 WHERE session_id {LISTED}",
        f"places SET stamp_ns = stamp_ns + ?1 WHERE session_id {LISTED}",
        # A recording is read again, to resume it or to correct it, by the start that it shows itself.
        f"sessions SET start_ns = start_ns + ?1 WHERE fingerprint IS NULL AND id {LISTED}",
    ):
        db.execute(f"UPDATE {sql}", [step_ns, ids])
    sql = f"SELECT session_id, min(start_ns) FROM clips WHERE session_id {LISTED} GROUP BY session_id"
    for session_id, start_ns in db.execute(sql, [ids]).fetchall():
        if start_ns >= times.YEAR_2001_NS:
            db.execute(
                "UPDATE sessions SET clock = 'wall', pinned_ns = NULL, utc_offset_s = ? WHERE id = ?",
                [time.localtime(start_ns // times.SECOND_NS).tm_gmtoff, session_id],
            )


def _is_vouched_for(origin: Origin, start_ns: int) -> bool:
    now_ns = times.synchronised_ns()
    return origin.fingerprint is None and now_ns is not None and abs(now_ns - start_ns) < LIVE_LAG_NS
