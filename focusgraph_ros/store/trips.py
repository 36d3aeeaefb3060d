"""The way that the robot drove."""

from __future__ import annotations

from collections.abc import Iterable

from focusgraph_ros.store.database import LISTED, Store, id_list


def driven_m(
    store: Store, clip_ids: Iterable[int], since_ns: int, until_ns: int
) -> tuple[float | None, bool]:
    """The sum of the steps between frames, and whether no part of the way is missing. None with no poses.

    A jump is no step. Other robots are left out, unless the memory has no robot of its own.
    """
    rows = store.rows(
        f"""SELECT session_id, total(step_m), count(x), min(x NOT NULL AND NOT thinned) FROM (
            SELECT frames.session_id, frames.camera, x, thinned,
                sqrt(pow(x - lag(x) OVER way, 2) + pow(y - lag(y) OVER way, 2)) AS step_m
            FROM frames JOIN clips ON clips.id = clip_id JOIN sessions ON sessions.id = frames.session_id
            WHERE clip_id {LISTED} AND until_ns >= ? AND stamp_ns <= ?
            AND (home_id IS NULL OR NOT EXISTS (SELECT 1 FROM sessions WHERE home_id IS NULL))
            WINDOW way AS (PARTITION BY frames.session_id, frames.camera, epoch_id ORDER BY stamp_ns))
        GROUP BY session_id, camera ORDER BY 2""",
        [id_list(clip_ids), since_ns, until_ns],
    )
    longest = {row[0]: row for row in rows}.values()  # of each session's cameras
    if not any(row[2] for row in longest):
        return None, False
    return sum(row[1] for row in longest), all(row[3] for row in longest)
