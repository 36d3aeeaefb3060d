"""A ROS 1 bag. rosbags' own reader refuses one that lost its index, and holds an entry for every message."""

from __future__ import annotations

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, ReaderError, RecordType, decompressors, read_bytes, read_uint32

from focusgraph_ros.sources.bags.container import OnDamage, Record, Topic, in_time_order
from focusgraph_ros.sources.bags.files import ROS1

# bz2 raises OSError or ValueError, lz4 RuntimeError, and an unknown compression KeyError.
_DAMAGE = (ReaderError, struct.error, OSError, ValueError, RuntimeError, KeyError, MemoryError)
_Message = tuple[int, int, bytes]  # connection, record time, data


class Ros1File:
    def __init__(self, path: Path, on_damage: OnDamage) -> None:
        self._path, self._on_damage = path, on_damage
        self._topics: dict[int, Topic] = {}  # by connection
        try:
            self._chunks = self._read_index()
        except _DAMAGE:
            self._chunks = {}
            on_damage()

    def topics(self) -> list[Topic]:
        counts = Counter(() if self._chunks else (connection for connection, _, _ in self._scan(len(ROS1))))
        for chunk_counts in self._chunks.values():
            counts.update(chunk_counts)
        return [topic._replace(count=counts[connection]) for connection, topic in self._topics.items()]

    def records(self, names: Collection[str]) -> Iterator[Record]:
        if not self._chunks:
            return self._chosen(self._scan(len(ROS1)), names)
        connections = {connection for connection, topic in self._topics.items() if topic.name in names}
        chunks = [chunk for chunk, counts in self._chunks.items() if connections & counts.keys()]
        return in_time_order(chunks, lambda offset: self._chosen(self._scan(offset, whole=False), names))

    def _read_index(self) -> dict[tuple[int, int], dict[int, int]]:
        """For each chunk's start time and offset, how many messages it has of each connection."""
        with self._path.open("rb") as file:
            file.seek(len(ROS1))
            bag, _ = _read_record(file)
            file.seek(bag.get_uint64("index_pos"))
            if not file.tell():
                raise ReaderError("The recorder never wrote the index.")
            for _connection in range(bag.get_uint32("conn_count")):
                self._define(*_read_record(file))
            chunks = {}
            for _chunk in range(bag.get_uint32("chunk_count")):
                info, counts = _read_record(file)
                start_and_offset = info.get_time("start_time"), info.get_uint64("chunk_pos")
                chunks[start_and_offset] = dict(struct.iter_unpack("<II", counts))
            return chunks

    def _scan(self, offset: int, whole: bool = True) -> Iterator[_Message]:
        """The messages from an offset to the end, or those of the one record there."""
        with self._path.open("rb") as file:
            file.seek(offset)
            try:
                yield from self._messages(file, self._path.stat().st_size if whole else offset + 1)
            except _DAMAGE:
                self._on_damage()

    def _messages(self, file: BinaryIO, end: int) -> Iterator[_Message]:
        # A chunk that was never closed has a length of 0, so its messages are met as if outside it.
        while file.tell() < end:
            header, data = _read_record(file)
            kind = header.get_uint8("op")
            if kind == RecordType.CHUNK and data:
                content = decompressors[header.get_string("compression")](data)
                yield from self._messages(io.BytesIO(content), len(content))
            elif kind == RecordType.CONNECTION:
                self._define(header, data)
            elif kind == RecordType.MSGDATA:
                yield header.get_uint32("conn"), header.get_time("time"), data

    def _define(self, header: Header, data: bytes) -> None:
        details = Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
        topic = Topic.of(header.get_string("topic"), details.get_string("type"), "ros1")
        self._topics[header.get_uint32("conn")] = topic

    def _chosen(self, messages: Iterable[_Message], names: Collection[str]) -> Iterator[Record]:
        for connection, record_ns, data in messages:
            if (topic := self._topics.get(connection)) and topic.name in names:
                yield Record(record_ns, topic, data)


def _read_record(file: BinaryIO) -> tuple[Header, bytes]:
    return Header.read(file), read_bytes(file, read_uint32(file))
