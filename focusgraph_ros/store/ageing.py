"""Which clips are old. Stamps can't say: robots boot in 1970, and their clocks jump by years."""

from __future__ import annotations

from focusgraph_ros.store.database import Store
from focusgraph_ros.store.reads import LATEST_NS


def last_older_than(store: Store, age_ns: float, synchronised_now_ns: int | None) -> int:
    """The id up to which clips are surely older than `age_ns`, or 0.

    There are two proofs: that much has been recorded since, or the clock was synchronised both then and now.
    """
    return store.rows(
        """SELECT coalesce(max(id), 0) FROM (
            SELECT id, written_ns, total(end_ns - start_ns) OVER (
                ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS recorded_since_ns
            FROM clips)
        WHERE recorded_since_ns > ? OR ? - written_ns > ?""",
        [age_ns, synchronised_now_ns, age_ns],
    )[0][0]


def closed_clips(store: Store, up_to: int = LATEST_NS, *, only_whole: bool = False) -> list[int]:
    """Oldest first."""
    sql = "SELECT id FROM clips WHERE id <= ? AND state != 'open' AND NOT (thinned AND ?) ORDER BY id"
    return [id_ for (id_,) in store.rows(sql, [up_to, only_whole])]
