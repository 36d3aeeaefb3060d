"""Which clips have changed, so that whoever has read them all once need not do so again."""

from __future__ import annotations

from focusgraph_ros.store.database import Store

NEVER_READ = -1


def since(store: Store, last_change: int) -> tuple[list[int] | None, int]:
    """The ids of the clips that are open or have changed, and the number to give next time.

    None stands for all clips: only the newest changes are kept.
    """
    ends = "SELECT (SELECT min(id) FROM clip_changes), (SELECT max(id) FROM clip_changes)"
    sql = "SELECT clip_id FROM clip_changes WHERE id > ? UNION SELECT id FROM clips WHERE state = 'open'"
    with store.read():
        [(oldest, newest)] = store.rows(ends)
        if last_change < (oldest or 1) - 1:
            return None, newest or 0
        return [id_ for (id_,) in store.rows(sql, [last_change])], newest or 0
