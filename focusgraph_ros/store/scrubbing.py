"""Removing the traces of deleted rows, without keeping a recorder waiting.

`secure_delete` zeroes a row where it lies. That leaves its words in the text indexes, its pages in the log,
and now and then an old copy in the unused part of a page that SQLite has since moved it from.
"""

from __future__ import annotations

import itertools
from time import monotonic, sleep

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import files, space
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.turns import REST_S, in_turns

QUICK_REWRITE_BYTES = 128 * 2**20  # a recorder's queue can bridge the wait
MERGE_PAGES = 256  # of a text index, in one transaction


def scrub(store: Store) -> str:
    """Returns what may be left, or "". It raises if a reader keeps whole frames in the log."""
    for (table,) in store.rows("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL %USING fts5%'"):
        _merge(store, table)
    space.release(store)
    obstacle = _rewrite(store)
    _empty_log(store)
    return obstacle and (
        f"The frames are erased, but scraps of them may remain in unused parts of {store.path}. "
        f"To remove those, {obstacle} and forget the same frames again."
    )


def _merge(store: Store, table: str) -> None:
    """FTS5's `optimize` in steps: a negative size starts to merge everything, and a positive one goes on."""
    for pages in in_turns(itertools.chain([-MERGE_PAGES], itertools.repeat(MERGE_PAGES))):
        with store.write() as db:
            before = db.conn.total_changes
            db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", [pages])
            if db.conn.total_changes - before < 2:  # its sign that nothing was left to do
                return


def _rewrite(store: Store) -> str:
    """Returns what the user must do first, or ""."""
    size_bytes = space.used_bytes(store)
    if size_bytes > QUICK_REWRITE_BYTES:
        try:
            files.lock_for_recording(store.path).release()
        except MemoryFileError:
            return "stop the recorder"
    if files.room_bytes(store.path) < 2 * size_bytes:
        return "free twice the file's size on its disk"
    try:
        store.rows("VACUUM")
    except MemoryFileError as error:
        return f"mend this ({error})"
    return ""


def _empty_log(store: Store) -> None:
    """A checkpoint that waits for a reader holds the write lock meanwhile, so the waiting is done here."""
    deadline = monotonic() + files.LOCK_WAIT_S
    while monotonic() < deadline:
        store.rows("PRAGMA wal_checkpoint(PASSIVE)")  # the copying, which needs no write lock
        with store.impatient():
            if not store.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                return
        sleep(2 * REST_S)
    raise MemoryFileError(
        f"The frames are deleted, but a reader of {store.path}, such as a backup, keeps them in its log; "
        "forget them again when it has finished."
    )
