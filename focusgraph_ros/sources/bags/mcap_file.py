"""An MCAP file, of ROS 2 or ROS 1 messages."""

from __future__ import annotations

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from zstandard import ZstdError

from focusgraph_ros.sources.bags.container import OnDamage, Record, Topic, in_time_order

# lz4 raises RuntimeError, a bad checksum ValueError, and a garbled length MemoryError or OverflowError.
_DAMAGE = (McapError, ZstdError, struct.error, EOFError, ValueError, RuntimeError, MemoryError, OverflowError)


class _WholeReads(io.BufferedReader):
    """mcap would take the half of a message at the end of a cut file for a whole one."""

    def read(self, size: Any = -1) -> bytes:
        data = super().read(size)
        if len(data) < size:
            raise EOFError
        return data


class McapFile:
    def __init__(self, path: Path, on_damage: OnDamage) -> None:
        self._path, self._on_damage = path, on_damage
        self._schemas: dict[int, Schema] = {}
        self._topics: dict[int, Topic] = {}  # by channel
        self._summary = self._read_summary()
        if self._summary:
            for definition in (*self._summary.schemas.values(), *self._summary.channels.values()):
                self._define(definition)

    def topics(self) -> list[Topic]:
        statistics = self._summary and self._summary.statistics
        if statistics and statistics.channel_message_counts:
            counts = Counter(statistics.channel_message_counts)
        else:
            counts = Counter(message.channel_id for message in self._scan())
        return [topic._replace(count=counts[channel]) for channel, topic in self._topics.items()]

    def records(self, names: Collection[str]) -> Iterator[Record]:
        if not self._summary or not self._summary.chunk_indexes:
            return self._chosen(self._scan(), names)
        channels = {channel for channel, topic in self._topics.items() if topic.name in names}
        chunks = [
            (chunk.message_start_time, chunk.chunk_start_offset)
            for chunk in self._summary.chunk_indexes
            if not chunk.message_index_offsets or channels & chunk.message_index_offsets.keys()
        ]
        return in_time_order(chunks, lambda offset: self._chosen(self._chunk(offset), names))

    def _read_summary(self) -> Summary | None:
        with self._open() as file:
            try:
                summary = SeekingReader(file).get_summary()
            except (*_DAMAGE, OSError):  # OSError: a seek before the start of a short file
                return None
        return summary if summary and summary.channels and summary.schemas else None

    def _scan(self) -> Iterator[Message]:
        with self._open() as file:
            try:
                for record in StreamReader(file).records:
                    if isinstance(record, Message):
                        yield record
                    else:
                        self._define(record)
            except _DAMAGE:
                self._on_damage()

    def _chunk(self, offset: int) -> list[Message]:
        with self._open() as file:
            file.seek(offset)
            try:
                chunk = next(StreamReader(file, skip_magic=True, emit_chunks=True).records)
                if isinstance(chunk, Chunk):
                    records = breakup_chunk(chunk, validate_crc=True)
                    return [record for record in records if isinstance(record, Message)]
            except _DAMAGE:
                pass
        self._on_damage()
        return []

    def _define(self, record: object) -> None:
        if isinstance(record, Schema):
            self._schemas[record.id] = record
        elif isinstance(record, Channel):
            schema = self._schemas.get(record.schema_id)
            type_name = schema.name if schema else "no type"
            self._topics[record.id] = Topic.of(record.topic, type_name, record.message_encoding)

    def _chosen(self, messages: Iterable[Message], names: Collection[str]) -> Iterator[Record]:
        for message in messages:
            if (topic := self._topics.get(message.channel_id)) and topic.name in names:
                yield Record(message.log_time, topic, message.data)

    def _open(self) -> _WholeReads:
        return _WholeReads(io.FileIO(self._path))
