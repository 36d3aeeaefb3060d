"""Opening a memory file, and its transactions."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.errors import MemoryFileError
from focusgraph_ros.store.schema import APPLICATION_ID, MIGRATIONS


class Store:
    """A memory file. Any thread may use it: each has a connection of its own."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = Path(path).expanduser()
        self._local = threading.local()
        if not self.path.exists():
            if not create:
                raise MemoryFileError(
                    f"There is no memory at {self.path}; make one with `focusgraph ingest`."
                )
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.db.executescript(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
                f"PRAGMA application_id = {APPLICATION_ID}; {MIGRATIONS[0]} PRAGMA user_version = 1;"
            )

    @property
    def db(self) -> Database:
        if not hasattr(self._local, "db"):
            connection = sqlite3.connect(self.path, isolation_level=None, timeout=30)
            connection.execute("PRAGMA foreign_keys = ON")
            self._local.db = Database(connection, execute_plugins=False)
        return self._local.db

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return self.db.execute(sql, parameters).fetchall()

    @contextmanager
    def write(self) -> Iterator[Database]:
        """One short transaction. It takes the write lock at once, so it can't fail halfway as "locked"."""
        self.db.conn.execute("BEGIN IMMEDIATE")
        with self.db.conn:
            yield self.db

    def close(self) -> None:
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db


def id_list(ids: Iterable[int]) -> str:
    """Any number of ids as the one parameter of `IN (SELECT value FROM json_each(?))`."""
    return json.dumps([int(id_) for id_ in ids])
