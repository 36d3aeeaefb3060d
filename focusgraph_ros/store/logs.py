"""Keeping a write-ahead log away from a file that it was not written for.

SQLite finds the log by its name alone. A backup that takes the place of a memory whose recorder was killed
would get the old file's pages written into it. `FILE-owner` notes the pair. After `mv` the file has another
inode. After `cp` it has a lower schema cookie, a number in its header that only grows in any one file.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from focusgraph_ros.store.files import beside, connect_frozen

# From linux/stat.h, and the same on every processor. `os.stat` has no birth time on Linux.
_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_FIELD = -100, 0x800, 256, slice(80, 92)
_LIBC = ctypes.CDLL(None)


def inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def begin_run(connection: sqlite3.Connection) -> None:
    """In a write transaction. The minutes since 1970 put the cookie above that of any earlier copy."""
    [cookie] = connection.execute("PRAGMA schema_version").fetchone()
    connection.execute(f"PRAGMA schema_version = {max(cookie + 1, int(time.time() // 60))}")


def note_owner(path: Path) -> None:
    """The memory must be open, so that it has its log. On a full or read-only disk there is no note."""
    with suppress(OSError), _folder_locked(path):
        note = f"{_identity(path)} {_identity(beside(path, '-wal'))} {_cookie(path)}"
        beside(path, "-owner").write_text(note)


def drop_foreign(path: Path) -> None:
    """Where the log is another one too, both were copied together, and it stays."""
    note = beside(path, "-owner")
    with suppress(OSError, ValueError), _folder_locked(path):
        owner, log, *noted = note.read_text().split()
        cookie = _cookie(path)
        if owner != _identity(path) or (noted and 0 < cookie < int(noted[0])):
            if log == _identity(beside(path, "-wal")):
                drop(path)
            note.unlink(missing_ok=True)


def drop(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-owner"):
        beside(path, suffix).unlink(missing_ok=True)


def _cookie(path: Path) -> int:
    """Of the file alone, without its log. 0 if it can't be read so, as in the middle of a checkpoint."""
    with suppress(sqlite3.Error), closing(connect_frozen(path)) as connection:
        return connection.execute("PRAGMA schema_version").fetchone()[0]
    return 0


def _identity(path: Path) -> str:
    """A new file often gets the inode of one that was just deleted, but not its birth time.

    The file is not opened: closing it would give up this process's SQLite locks.
    """
    status = ctypes.create_string_buffer(_STATX_BYTES)
    _LIBC.statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status)
    return f"{inode(path)}:{status.raw[_BTIME_FIELD].hex()}"


@contextmanager
def _folder_locked(path: Path) -> Iterator[None]:
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
