"""Reading an old memory whose upgrade can't be written, as on a read-only or full disk.

Its small tables are copied into RAM and upgraded there. Those with pictures, vectors and the text index,
which no upgrade changes, are read from the file: SQLite looks there for a name that is not in RAM.
"""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from focusgraph_ros.store import files, schema

_BULKY = ("pictures", "depths", "frame_vectors", "tile_vectors", "clip_vectors", "clip_sketches", "clip_text")
_READ_BY_UPGRADES = {"depths": "png", "clip_sketches": "vectors"}  # with the column that they don't need


class StandIn:
    def __init__(self, path: Path) -> None:
        self._path, self._uri = path, f"file:{uuid4()}?mode=memory&cache=shared"
        self._held = db = sqlite3.connect(self._uri, uri=True, isolation_level=None)  # which keeps it in RAM
        with closing(self._with_file()) as copying:
            version = _copy(copying)
        db.executescript("\n".join(schema.MIGRATIONS[version:]))
        db.executescript("".join(f"DROP TABLE IF EXISTS {table};" for table in _BULKY))
        db.execute(f"PRAGMA user_version = {version}")

    def connect(self) -> sqlite3.Connection:
        connection = self._with_file()
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _with_file(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._uri, uri=True, isolation_level=None)
        mode = "mode=ro" if files.has_log(self._path) else "immutable=1"
        connection.execute("ATTACH ? AS file", [f"{self._path.as_uri()}?{mode}"])
        return connection


def _copy(db: sqlite3.Connection) -> int:
    """The triggers come last, so that none fires. Gives the file's format."""
    listing = """SELECT name, type, sql FROM file.sqlite_master WHERE sql NOT NULL
        AND name NOT LIKE 'sqlite%' AND tbl_name NOT GLOB 'clip_text_*' ORDER BY type != 'table'"""
    for name, kind, sql in db.execute(listing).fetchall():
        db.execute(sql)
        if kind == "table" and (name not in _BULKY or name in _READ_BY_UPGRADES):
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({name})")]
            values = ", ".join("x''" if one == _READ_BY_UPGRADES.get(name) else one for one in columns)
            db.execute(f"INSERT INTO main.{name} ({', '.join(columns)}) SELECT {values} FROM file.{name}")
    return db.execute("PRAGMA file.user_version").fetchone()[0]
