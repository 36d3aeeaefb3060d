"""The room that a memory takes, and the room that is left."""

from __future__ import annotations

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import files
from focusgraph_ros.store.database import Store

RELEASE_PAGES = 2048  # in one transaction, so that the recorder never waits long


def used_bytes(store: Store) -> int:
    sql = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return store.rows(sql)[0][0]


def require_room(store: Store) -> None:
    if files.room_bytes(store.path) == 0:
        raise MemoryFileError(
            f"The disk of {store.path} is nearly full; free some space, or set retention.max_size_gb."
        )


def release(store: Store) -> None:
    """Give the pages of what was deleted back to the disk."""
    free_pages = store.rows("PRAGMA freelist_count")[0][0]
    with files.explained(store.path):
        for _ in range(0, free_pages, RELEASE_PAGES):
            # `execute` would stop after the first page.
            store.db.conn.executescript(f"PRAGMA incremental_vacuum({RELEASE_PAGES})")
    store.rows("PRAGMA wal_checkpoint(PASSIVE)")
