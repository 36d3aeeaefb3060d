"""Messages read straight from the pages of a damaged sqlite3 bag (https://www.sqlite.org/fileformat2.html).

SQL can't reach them once a cut has taken an inner page of the table's tree, though they are all still there.
"""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

_TABLE_LEAF = b"\x0d"
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}  # by serial type; 8 and 9 are 0 and 1


def is_cut(path: Path) -> bool:
    page_bytes, pages = _geometry(path)
    return path.stat().st_size < page_bytes * max(pages, 1)


def salvage_messages(path: Path, topics: Collection[int]) -> Iterator[tuple[int, int, bytes]]:
    """Each whole message's topic, record time and data, in the order written."""
    page_bytes, _ = _geometry(path)
    with path.open("rb") as file:
        for number in range(2, path.stat().st_size // page_bytes + 1):
            page = _page(file, number, page_bytes)
            cells = min(int.from_bytes(page[3:5], "big"), page_bytes // 6) if page[:1] == _TABLE_LEAF else 0
            for offset in struct.unpack_from(f">{cells}H", page, 8):
                try:
                    message = _message(_payload(file, page, offset))
                except (IndexError, KeyError, EOFError):
                    continue
                if message and message[0] in topics:
                    yield message


def _geometry(path: Path) -> tuple[int, int]:
    """The size and the number of pages, as the header has them."""
    with path.open("rb") as file:
        header = file.read(32)
    size = int.from_bytes(header[16:18], "big")
    return size if size >= 512 else 65536, int.from_bytes(header[28:32], "big")


def _page(file: BinaryIO, number: int, page_bytes: int) -> bytes:
    if number > 0:
        file.seek((number - 1) * page_bytes)
        if len(page := file.read(page_bytes)) == page_bytes:
            return page
    raise EOFError


def _payload(file: BinaryIO, page: bytes, offset: int) -> bytearray:
    """A row: the part in its leaf page, then the chain of overflow pages."""
    size, offset = _varint(page, offset)
    _, offset = _varint(page, offset)
    most, least = len(page) - 35, (len(page) - 12) * 32 // 255 - 23
    local = size if size <= most else least + (size - least) % (len(page) - 4)
    end = offset + (local if local <= most else least)
    payload, link = bytearray(page[offset:end]), page[end : end + 4]
    visited = set()
    while len(payload) < size:
        if link in visited:
            raise EOFError
        visited.add(link)
        overflow = _page(file, int.from_bytes(link, "big"), len(page))
        link = overflow[:4]
        payload += overflow[4 : 4 + size - len(payload)]
    return payload


def _message(row: bytearray) -> tuple[int, int, bytes] | None:
    """None for a row of another table than `messages (id, topic_id, timestamp, data)`."""
    start, offset = _varint(row, 0)
    types = []
    while offset < start:
        serial_type, offset = _varint(row, offset)
        types.append(serial_type)
    if len(types) != 4 or types[0] != 0 or types[3] < 12 or types[3] % 2:
        return None
    integers = []
    for serial_type in types[1:3]:
        end = start + _INTEGER_BYTES[serial_type]
        integers.append(int.from_bytes(row[start:end], "big", signed=True) + (serial_type == 9))
        start = end
    return integers[0], integers[1], bytes(row[start:])


def _varint(data: bytes | bytearray, offset: int) -> tuple[int, int]:
    """The number at an offset, and the offset after it."""
    value = 0
    for place in range(offset, offset + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    return value << 8 | data[offset + 8], offset + 9
