"""The files behind a memory: connections, the recorder's lock, and what their failures mean."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from focusgraph_ros.core.errors import InputError, MemoryFileError
from focusgraph_ros.core.paths import private

LOCK_WAIT_S = 30
LOG_LIMIT_BYTES = 8 * 2**20
RESERVE_BYTES, RESERVE_SHARE = 5 * 10**9, 0.1
FULL = "The disk of {path} is full; free some space, or set retention.max_size_gb."
_UNUSABLE = "Can't use {path} ({error}); check its permissions and its disk."
# By SQLite's wording, since its error codes reach Python only from 3.11.
_MEANINGS = {
    "not a database": "{path} is not a memory; give another file.",
    "malformed": "{path} is damaged; restore a backup, or move it away to start a new memory.",
    "is full": FULL,
    "is locked": "Another program is holding {path}; close it, or try again when it has finished.",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the failures of SQLite and of the disk into one line for the user."""
    try:
        yield
    except UnicodeEncodeError as error:  # Python's stand-ins for the stray bytes of a command line
        raise InputError(f"{error.object!r} is no UTF-8 text; check the terminal's encoding.") from None
    except (sqlite3.DatabaseError, OSError) as error:
        meanings = (meaning for words, meaning in _MEANINGS.items() if words in str(error).lower())
        message = next(meanings, FULL if _is_on_full_disk(path) else _UNUSABLE)
        raise MemoryFileError(message.format(path=path, error=error)) from error


def _is_on_full_disk(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.parent).free < 2**20
    except OSError:
        return False


def connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=LOCK_WAIT_S)
    try:
        connection.executescript(
            f"""PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL;
            PRAGMA journal_size_limit = {LOG_LIMIT_BYTES}; SELECT count(*) FROM sqlite_master;"""
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def connect_frozen(path: Path) -> sqlite3.Connection:
    """Read the file alone. On a full or read-only disk SQLite can't make the index of a log beside it."""
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True, isolation_level=None)


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


def has_log(path: Path) -> bool:
    """Whether there are writes that the file itself doesn't hold yet."""
    try:
        return beside(path, "-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


def room_bytes(path: Path) -> int:
    """What recording may still use. It leaves a reserve for questions and for the rest of the robot."""
    disk = shutil.disk_usage(path.resolve().parent)
    return max(0, disk.free - min(RESERVE_BYTES, int(disk.total * RESERVE_SHARE)))


def lock_for_recording(path: Path) -> BaseFileLock:
    """The system releases the lock when its process ends, however it ends."""
    lock = FileLock(beside(path, "-lock"), thread_local=False)
    with explained(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise MemoryFileError(
                f"Another recorder is writing to {path}; stop it, or use another memory file."
            ) from None
    return lock


def copy(source: sqlite3.Connection, target: Path) -> None:
    """A consistent copy, whoever is writing. It gets its name only once it is whole."""
    partial = beside(target, ".partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(private(partial))) as connection:
            source.backup(connection)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
