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
    longest = {session_id: way for session_id, *way in rows}.values()  # of each session's cameras
    if not any(poses for _, poses, _ in longest):
        return None, False
    return sum(way_m for way_m, _, _ in longest), all(is_whole for _, _, is_whole in longest)


def newest_views(store: Store, epoch_ids: Iterable[int]) -> list[int]:
    """The ids of the newest frames of each half metre, for each of some ways that a camera was turned."""
    sql = f"""SELECT max(id) FROM frames WHERE x NOT NULL AND epoch_id {LISTED}
        GROUP BY round(2 * x), round(2 * y), round(2 * qz * qz), round(4 * qz * qw), camera"""
    return [id_ for (id_,) in store.rows(sql, [id_list(epoch_ids)])]
