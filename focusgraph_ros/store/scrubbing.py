"""Removing the traces of deleted rows.

`secure_delete` zeroes a row where it lies. That leaves its words in the text index, its pages in the log,
and now and then an old copy in the unused part of a page that SQLite has since moved it from.
"""

from __future__ import annotations

import logging

from focusgraph_ros.errors import MemoryFileError
from focusgraph_ros.store import files, space
from focusgraph_ros.store.database import Store

log = logging.getLogger(__name__)
QUICK_REWRITE_BYTES = 128 * 2**20  # a recorder's queue can bridge the wait


def scrub(store: Store) -> None:
    with store.write() as db:
        db.execute("INSERT INTO clip_text (clip_text) VALUES ('optimize')")
    space.release(store)
    try:
        _rewrite(store)
    except MemoryFileError as obstacle:
        log.warning(
            "The frames are erased, but scraps may remain until they are forgotten again: %s", obstacle
        )
    is_blocked = store.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    if is_blocked:
        raise MemoryFileError(
            f"The frames are deleted, but a reader of {store.path} keeps them in its log; "
            "forget them again when it has finished."
        )


def _rewrite(store: Store) -> None:
    size_bytes = space.used_bytes(store)
    if size_bytes > QUICK_REWRITE_BYTES:
        files.lock_for_recording(store.path).release()
    if files.room_bytes(store.path) < 2 * size_bytes:
        raise MemoryFileError(f"Rewriting {store.path} takes twice its size in free space; free some.")
    store.rows("VACUUM")
