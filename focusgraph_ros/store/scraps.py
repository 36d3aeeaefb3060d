"""Zeroing the unused middle of b-tree pages, where SQLite leaves old copies of the rows that it moves.

SQL reaches those bytes only with VACUUM, which needs twice the file's room and stops the recorder for as long
as it takes. SQLite never reads them, so they are zeroed in the file: https://sqlite.org/fileformat2.html
"""

from __future__ import annotations

import os
import struct
from functools import cache
from pathlib import Path

PAGE_BYTES = 4096
# Page 2 is a pointer map, which gives five bytes to each of the pages up to the next map.
ENTRY_BYTES = 5
MAP_PERIOD = PAGE_BYTES // ENTRY_BYTES + 1
B_TREE_ENTRIES = (1, 5)  # a root, and any other
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte


def opened(path: Path) -> int:
    """A descriptor that is never closed, since that would give up this process's SQLite locks."""
    return _opened(path, path.stat().st_ino)


@cache
def _opened(path: Path, _inode: int) -> int:
    return os.open(path, os.O_RDWR)


def can_wipe(file: int) -> bool:
    """Whether it is laid out as we make it. Another program may have rewritten it."""
    page_bytes, reserved_bytes, has_maps = struct.unpack(">16xH2xB31xI", os.pread(file, 56, 0))
    return (page_bytes, reserved_bytes) == (PAGE_BYTES, 0) and has_maps > 0


def wipe(file: int, first: int, last: int) -> int:
    """The caller holds the write lock, and the file has all of its log. Gives the number of pages changed."""
    changed, entries, map_number = 0, b"", 0
    for number in range(max(first, 3), min(last, os.fstat(file).st_size // PAGE_BYTES) + 1):
        place = (number - 2) % MAP_PERIOD
        if number - place != map_number:
            entries = _page(file, map_number := number - place)
        if place and entries[(place - 1) * ENTRY_BYTES] in B_TREE_ENTRIES:
            page = _page(file, number)
            kind, cells, end = struct.unpack_from(">B2xHH", page)
            if kind in HEADER_BYTES:
                start = HEADER_BYTES[kind] + 2 * cells
                if (unused := page[start:end]) != (zeros := bytes(len(unused))):
                    os.pwrite(file, zeros, (number - 1) * PAGE_BYTES + start)
                    changed += 1
    return changed


def _page(file: int, number: int) -> bytes:
    return os.pread(file, PAGE_BYTES, (number - 1) * PAGE_BYTES)
