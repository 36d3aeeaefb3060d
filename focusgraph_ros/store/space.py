"""The room that a memory takes, and the room that is left."""

from __future__ import annotations

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import files
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.turns import in_turns

RELEASE_PAGES = 512  # in one transaction


def used_bytes(store: Store) -> int:
    sql = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return store.path.stat().st_size if store.stand_in else store.rows(sql)[0][0]


def require_room(store: Store) -> None:
    if files.room_bytes(store.path) == 0:
        raise MemoryFileError(
            f"The disk of {store.path} is nearly full; free some space, or set retention.max_size_gb."
        )


def release(store: Store, down_to_bytes: float = 0) -> None:
    """Give the pages of what was deleted back to the disk, until the file is no larger than that.

    Each is filled with a page from the file's end, which is wasted work where a recorder would soon use it.
    """
    sql = "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    [(pages, free_pages, page_bytes)] = store.rows(sql)
    surplus = min(free_pages, pages - int(down_to_bytes // page_bytes))
    with files.explained(store.path):
        for left in in_turns(range(surplus, 0, -RELEASE_PAGES)):
            # `execute` would stop after the first page.
            store.db.conn.executescript(f"PRAGMA incremental_vacuum({min(left, RELEASE_PAGES)})")
    store.rows("PRAGMA wal_checkpoint(PASSIVE)")
