"""A memory file, and its transactions."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.store import files, logs, schema
from focusgraph_ros.store.files import explained
from focusgraph_ros.store.opening import prepare

LISTED = "IN (SELECT value FROM json_each(?))"
IMPATIENT_MS = 50


class Store:
    """A memory file. Any thread may use it: each has a connection of its own.

    Whatever goes wrong with the file in `rows`, `read` or `write` is a `MemoryFileError`.
    """

    def __init__(self, path: str | Path, *, create: bool = False, migrate: bool = True) -> None:
        """A memory that is opened without `migrate` is good only for copying and forgetting."""
        self.path = expanded(path).absolute()
        self._local, self._has_written = threading.local(), False
        with explained(self.path):
            if create or self.path.exists():
                logs.drop_foreign(self.path)
            self.stand_in = prepare(self.path, create=create, migrate=migrate)
            self._inode = logs.inode(self.path)
            if create:
                self.rows("PRAGMA user_version")  # which opens the log
                logs.note_owner(self.path)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def db(self) -> Database:
        local = self._local
        self._check_in_place()
        if hasattr(local, "db") and (not local.is_frozen or local.db.conn.in_transaction):
            return local.db
        try:
            connection, local.is_frozen = files.connect(self.path), False
        except sqlite3.OperationalError:
            if files.has_log(self.path):
                raise
            connection, local.is_frozen = files.connect_frozen(self.path), True
        if self.stand_in and connection.execute("PRAGMA user_version").fetchone()[0] < len(schema.MIGRATIONS):
            connection.close()
            connection, local.is_frozen = self.stand_in.connect(), True
        local.db = Database(connection, execute_plugins=False)
        return local.db

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with explained(self.path):
            return self.db.execute(sql, parameters).fetchall()

    @contextmanager
    def read(self) -> Iterator[Database]:
        """Every read of this thread inside the block sees the memory as it was at the first."""
        with explained(self.path):
            is_nested = self.db.conn.in_transaction
        with nullcontext(self.db) if is_nested else self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Database]:
        """One short transaction. It takes the write lock at once, so it can't fail halfway as "locked"."""
        with self._transaction("BEGIN IMMEDIATE") as db:
            if is_first := not self._has_written:
                logs.begin_run(db.conn)
            # SQLite must see a new cookie now: in a trigger on a text index, it would say "no such table".
            db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
            yield db
        if is_first:
            self._has_written = True
            with suppress(MemoryFileError):
                self.rows("PRAGMA wal_checkpoint(PASSIVE)")
                logs.note_owner(self.path)

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Inside the block this thread waits only a moment for the write lock."""
        [(before_ms,)] = self.rows("PRAGMA busy_timeout")
        self.rows(f"PRAGMA busy_timeout = {IMPATIENT_MS}")
        try:
            yield
        finally:
            with suppress(MemoryFileError):
                self.rows(f"PRAGMA busy_timeout = {before_ms}")

    def close(self) -> None:
        """Close this thread's connection. Another thread's closes when that thread ends."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db

    def _check_in_place(self) -> None:
        """SQLite would go on writing to a file that no longer has a name."""
        if logs.inode(self.path) == self._inode:
            return
        if hasattr(self._local, "db"):
            with suppress(sqlite3.Error):  # a file that was only renamed gets what its log holds
                self._local.db.execute("PRAGMA wal_checkpoint(PASSIVE)")
            logs.drop_foreign(self.path)
        raise MemoryFileError(f"{self.path} was deleted or replaced while in use; restart what uses it.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        with explained(self.path):
            db = self.db
            db.conn.execute(begin)
            with db.conn:
                yield db


def id_list(ids: Iterable[int]) -> str:
    """Any number of ids as the one parameter of `LISTED`."""
    return json.dumps([int(id_) for id_ in ids])
