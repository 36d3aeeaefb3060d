"""Removing the traces of deleted rows, without keeping a recorder waiting.

`secure_delete` zeroes a row where it lies. That leaves its words in the text indexes, its pages in the log,
and now and then an old copy in the unused part of a page that SQLite has since moved it from.
"""

from __future__ import annotations

import itertools
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from time import monotonic, sleep

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import files, scraps, space
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.turns import REST_S, in_turns

log = logging.getLogger(__name__)
MERGE_PAGES = 256  # of a text index, in one transaction
WIPED_PAGES = 8192  # in one transaction


def scrub(store: Store) -> None:
    """It raises if a reader keeps the old pages in use."""
    drop_old_copy(store)
    for (table,) in store.rows("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL %USING fts5%'"):
        _merge(store, table)
    space.release(store)
    with files.explained(store.path):
        _wipe(store)
    _empty_log(store)


def drop_old_copy(store: Store) -> None:
    """The migration from format 1 once left one. If it has been opened since, it is a memory of its own."""
    copy = files.beside(store.path, ".format1")
    with files.explained(copy), suppress(sqlite3.Error), closing(files.connect_frozen(copy)) as old:
        if old.execute("PRAGMA user_version").fetchone() == (1,):
            copy.unlink()
            log.warning("Deleted %s, the copy that an earlier upgrade left.", copy)


def _merge(store: Store, table: str) -> None:
    """FTS5's `optimize` in steps: a negative size starts to merge everything, and a positive one goes on."""
    for pages in in_turns(itertools.chain([-MERGE_PAGES], itertools.repeat(MERGE_PAGES))):
        with store.write() as db:
            before = db.conn.total_changes
            db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", [pages])
            if db.conn.total_changes - before < 2:  # its sign that nothing was left to do
                return


def _wipe(store: Store) -> None:
    """From the end, since giving room back to the disk moves pages towards the start."""
    file = scraps.opened(store.path)
    if not scraps.can_wipe(file):
        store.rows("VACUUM")
        return
    [(pages,)] = store.rows("PRAGMA page_count")
    with closing(files.connect(store.path)) as writer:
        for last in in_turns(range(pages, 0, -WIPED_PAGES)):
            for _ in _attempts(store):
                writer.execute("BEGIN IMMEDIATE")
                with writer:
                    [(is_busy, logged, copied)] = store.rows("PRAGMA wal_checkpoint(PASSIVE)")
                    if is_busy or copied < logged:
                        continue
                    if scraps.wipe(file, last - WIPED_PAGES + 1, last):
                        # Any write makes the other connections drop the pages that they have cached.
                        [version] = writer.execute("PRAGMA user_version").fetchone()
                        writer.execute(f"PRAGMA user_version = {version}")
                    break
    os.fsync(file)


def _empty_log(store: Store) -> None:
    for _ in _attempts(store):
        store.rows("PRAGMA wal_checkpoint(PASSIVE)")  # the copying, which needs no write lock
        with store.impatient():
            if not store.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                return


def _attempts(store: Store) -> Iterator[None]:
    """A checkpoint that waits for a reader holds the write lock meanwhile, so the waiting is done here."""
    deadline = monotonic() + files.LOCK_WAIT_S
    while monotonic() < deadline:
        yield
        sleep(2 * REST_S)
    raise MemoryFileError(
        f"The frames are deleted, but a reader of {store.path}, such as a backup, keeps them in its log; "
        "forget them again when it has finished."
    )
