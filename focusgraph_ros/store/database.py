"""A memory file, and its transactions."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.paths import expanded
from focusgraph_ros.store.files import connect, connect_frozen, explained, has_log
from focusgraph_ros.store.opening import prepare

LISTED = "IN (SELECT value FROM json_each(?))"


class Store:
    """A memory file. Any thread may use it: each has a connection of its own.

    Whatever goes wrong with the file in `rows`, `read` or `write` is a `MemoryFileError`.
    """

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = expanded(path).absolute()
        self._local = threading.local()
        with explained(self.path):
            prepare(self.path, create=create)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def db(self) -> Database:
        local = self._local
        if hasattr(local, "db") and (not local.is_frozen or local.db.conn.in_transaction):
            return local.db
        try:
            connection, local.is_frozen = connect(self.path), False
        except sqlite3.OperationalError:
            if has_log(self.path):
                raise
            connection, local.is_frozen = connect_frozen(self.path), True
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
            yield db

    def close(self) -> None:
        """Close this thread's connection. Another thread's closes when that thread ends."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db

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
