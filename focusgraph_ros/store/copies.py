"""Copies of a memory: a backup that is a memory itself, and an export that any program can read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import private
from focusgraph_ros.store import files, logs, things
from focusgraph_ros.store.database import Store

_TABLES = {
    "sessions": """SELECT id, source, robot, clock, utc_offset_s, map_id, frames_read, frames_rejected
        FROM sessions""",
    "frames": "SELECT *, 'pictures/' || id || '.jpg' AS picture FROM frames",
    "depths": """SELECT frame_id, fx, fy, cx, cy, x, y, z, qx, qy, qz, qw,
        'depths/' || frame_id || '.png' AS picture FROM depths""",
    "words": "SELECT * FROM words",
    "places": "SELECT * FROM places",
    "notes": "SELECT * FROM notes",
    "lessons": "SELECT frame_id, name, is_shown, is_only FROM lessons WHERE NOT is_undone",
    "watches": "SELECT id, name, setting, is_stopped FROM watches",
    "alerts": "SELECT * FROM alerts ORDER BY rowid",
    "rounds": "SELECT * FROM rounds",
    "findings": "SELECT * FROM findings ORDER BY rowid",
}
_BLOBS = {("pictures", "jpg"): "jpeg", ("depths", "png"): "png"}


def backup(store: Store, target: Path) -> None:
    if target.exists():
        raise InputError(f"{target} exists already; give the backup a new name.")
    with files.explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        logs.drop(target)  # of a memory that had this name
        files.copy(store.db.conn, target)


def export(store: Store, folder: Path) -> int:
    """Write the memory as it is at one moment, and return its number of frames.

    Text goes only into JSON strings, and files are named only by ids.
    """
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; export to a new folder.")
    except OSError as error:
        raise InputError(f"Can't export to {folder}: {error.strerror}; give another folder.") from None
    with store.read() as db:
        try:
            _write_all(db, folder)
            _write_lines(folder / "things.jsonl", (thing.to_dict() for thing in things.things(store)))
        except OSError as error:
            raise InputError(f"Can't finish {folder}: {error.strerror}; export to another disk.") from None
        return store.rows("SELECT count(*) FROM frames")[0][0]


def _write_all(db: Database, folder: Path) -> None:
    _write_lines(folder / "clips.jsonl", _clips(db))
    for table, sql in _TABLES.items():
        _write_lines(folder / f"{table}.jsonl", db.query(sql))
    for (table, suffix), column in _BLOBS.items():
        (folder / table).mkdir(0o700)
        for frame_id, blob in db.execute(f"SELECT frame_id, {column} FROM {table}"):
            private(folder / table / f"{frame_id}.{suffix}").write_bytes(blob)


def _clips(db: Database) -> Iterator[dict[str, Any]]:
    sql = "SELECT id, session_id, start_ns, end_ns, state, thinned, captioner, description FROM clips"
    for clip in db.query(sql):
        objects = db.query("SELECT name, kind, attributes FROM objects WHERE clip_id = :id", clip)
        yield clip | {
            "objects": [row | {"attributes": json.loads(row["attributes"])} for row in objects],
            "relations": list(
                db.query("SELECT subject, predicate, object FROM relations WHERE clip_id = :id", clip)
            ),
            "actions": list(db.query("SELECT actor, action FROM actions WHERE clip_id = :id", clip)),
        }


def _write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with private(path).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
