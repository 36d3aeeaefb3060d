"""A rosbag2 sqlite3 file."""

from __future__ import annotations

import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from focusgraph_ros.sources.bags.container import OnDamage, Record, Topic
from focusgraph_ros.sources.bags.sqlite_salvage import is_cut, salvage_messages


class SqliteFile:
    def __init__(self, path: Path, on_damage: OnDamage) -> None:
        self._path, self._on_damage = path, on_damage
        log = Path(f"{path}-wal")
        self._has_log = log.is_file() and log.stat().st_size > 0
        if self._has_log and not os.access(path.parent, os.W_OK) and not Path(f"{path}-shm").exists():
            self._has_log = False  # SQLite can't read a log without an index file for it
            on_damage()
        self._is_sound = self._has_log or not is_cut(path)
        try:
            rows = self._rows("SELECT id, name, type, serialization_format FROM topics")
            self._topics = {key: Topic.of(*map(str, description)) for key, *description in rows}
        except sqlite3.Error:
            self._topics, self._is_sound = {}, False
        if not self._is_sound:
            on_damage()

    def topics(self) -> list[Topic]:
        counts = Counter(key for key, _, _ in self._messages(self._topics, with_data=False))
        return [topic._replace(count=counts[key]) for key, topic in self._topics.items()]

    def records(self, names: Collection[str]) -> Iterator[Record]:
        keys = [key for key, topic in self._topics.items() if topic.name in names]
        return (Record(record_ns, self._topics[key], data) for key, record_ns, data in self._messages(keys))

    def _messages(self, keys: Collection[int], with_data: bool = True) -> Iterator[tuple[int, int, bytes]]:
        """Each message's topic, record time and data. SQL reads as far as it can, then the pages are read."""
        last_ns = None
        if self._is_sound:
            data = "CAST(ifnull(data, '') AS BLOB)" if with_data else "x''"
            order = "ORDER BY timestamp, id" if with_data else ""
            marks = ", ".join("?" * len(keys))
            query = f"SELECT topic_id, timestamp, {data} FROM messages WHERE topic_id IN ({marks}) {order}"
            try:
                for key, last_ns, message in self._rows(query, *keys):
                    yield key, last_ns, message
                return
            except sqlite3.Error:
                self._on_damage()
        for key, record_ns, message in salvage_messages(self._path, keys):
            if last_ns is None or record_ns > last_ns:
                yield key, record_ns, message

    def _rows(self, query: str, *values: int) -> Iterator[tuple]:
        # `immutable` writes nothing beside the bag, but would miss what a crash left in the write-ahead log.
        uri = f"{self._path.resolve().as_uri()}?{'mode=ro' if self._has_log else 'immutable=1'}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
            # This lets a file be read that is shorter than its header says.
            database.execute("PRAGMA writable_schema = ON")
            yield from database.execute(query, values)
