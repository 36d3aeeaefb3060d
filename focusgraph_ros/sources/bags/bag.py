"""A bag of any kind as topics and a stream of records."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import zstandard

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.sources.bags.container import Container, OnDamage, Record, Topic
from focusgraph_ros.sources.bags.files import MCAP, ROS1, SQLITE, ZSTD, bag_files, kind_of
from focusgraph_ros.sources.bags.mcap_file import McapFile
from focusgraph_ros.sources.bags.ros1_file import Ros1File
from focusgraph_ros.sources.bags.sqlite_file import SqliteFile
from focusgraph_ros.sources.notices import Notices

_READERS: dict[bytes, Callable[[Path, OnDamage], Container]] = {
    MCAP: McapFile,
    SQLITE: SqliteFile,
    ROS1: Ros1File,
}


class Bag:
    def __init__(self, path: Path) -> None:
        self.files = bag_files(path)
        self.topics: dict[str, Topic] = {}
        self._notices = Notices()
        self._names: dict[Path, set[str]] = {}  # of the topics that have messages in each file
        if not any(map(kind_of, self.files)):
            raise InputError(f"{path} isn't an MCAP, sqlite3 or ROS 1 bag, or it is empty: check the file.")
        for file in self.files:
            with self._open(file) as container:
                topics = container.topics() if container else []
            self._names[file] = {topic.name for topic in topics if topic.count}
            for topic in topics:
                self._count(topic)

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """The records of some topics, split after split, with one split open at a time."""
        for file in self.files:
            if not self._names[file].isdisjoint(names):
                with self._open(file) as container:
                    records = container.records(names) if container else ()
                    yield from (one for one in records if one.topic.type == self.topics[one.topic.name].type)

    def _count(self, topic: Topic) -> None:
        """Where two types were published under one name, the first with messages stands."""
        known = self.topics.get(topic.name)
        if known is None or not known.count:
            self.topics[topic.name] = topic
        elif known.type == topic.type:
            self.topics[topic.name] = known._replace(count=known.count + topic.count)

    @contextmanager
    def _open(self, file: Path) -> Iterator[Container | None]:
        with self._unpacked(file) as plain:
            reader = _READERS.get(kind_of(plain) or b"")
            if reader is None:
                self._warn_of_damage(file)
            yield reader(plain, partial(self._warn_of_damage, file)) if reader else None

    @contextmanager
    def _unpacked(self, file: Path) -> Iterator[Path]:
        """SQLite needs to seek, so a file that rosbag2 compressed whole is unpacked to disk."""
        if kind_of(file) != ZSTD:
            yield file
            return
        with tempfile.TemporaryDirectory(prefix="focusgraph-") as folder:
            plain = Path(folder, "split")
            try:
                with zstandard.open(file, "rb") as packed, plain.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except zstandard.ZstdError:
                self._warn_of_damage(file)
            except OSError as error:
                raise InputError(
                    f"Can't unpack {file}: {error.strerror}. Set TMPDIR to a larger disk."
                ) from None
            yield plain

    def _warn_of_damage(self, file: Path) -> None:
        self._notices.warn(str(file), f"{file.name} is cut off or damaged: keeping what is readable.")
