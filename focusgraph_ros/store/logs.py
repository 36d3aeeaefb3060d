"""Keeping a write-ahead log away from a file that it was not written for.

SQLite finds the log by its name alone. A backup that is moved over a memory in use, or over one whose
recorder was killed, would get the old file's pages written into it. `FILE-owner` notes the pair.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from focusgraph_ros.store.files import beside

# From linux/stat.h, and the same on every processor. `os.stat` has no birth time on Linux.
_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_FIELD = -100, 0x800, 256, slice(80, 92)
_LIBC = ctypes.CDLL(None)


def inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def note_owner(path: Path) -> None:
    """The memory must be open, so that it has its log. On a full or read-only disk there is no note."""
    with suppress(OSError), _folder_locked(path):
        beside(path, "-owner").write_text(f"{_identity(path)} {_identity(beside(path, '-wal'))}")


def drop_foreign(path: Path) -> None:
    """Where the log is another one too, both were copied together, and it stays."""
    note = beside(path, "-owner")
    with suppress(OSError), _folder_locked(path):
        owner, _, log = note.read_text(errors="replace").partition(" ")
        if owner != _identity(path):
            if log == _identity(beside(path, "-wal")):
                drop(path)
            note.unlink(missing_ok=True)


def drop(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-owner"):
        beside(path, suffix).unlink(missing_ok=True)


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
