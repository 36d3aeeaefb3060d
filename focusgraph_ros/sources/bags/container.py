"""What the three kinds of bag file have in common."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, Protocol


class Topic(NamedTuple):
    name: str  # with a leading slash
    type: str  # as ROS 2 writes it: sensor_msgs/msg/Image
    encoding: str  # "cdr", "ros1", or another that can't be read
    count: int = 0  # type: ignore[assignment]

    @classmethod
    def of(cls, name: str, type: str, encoding: str) -> Topic:
        package, *rest = type.split("/")
        type = f"{package}/msg/{rest[0]}" if len(rest) == 1 else type
        type = type.replace("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage")
        return cls("/" + name.strip("/"), type, encoding)


class Record(NamedTuple):
    record_ns: int
    topic: Topic
    data: bytes


class Container(Protocol):
    """One file of a bag. It calls `on_damage` where it has to skip something, and goes on if it can."""

    def topics(self) -> list[Topic]: ...

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """By record time, or in the order written if the file has lost its index."""


OnDamage = Callable[[], None]


def in_time_order(
    chunks: Iterable[tuple[int, int]], read: Callable[[int], Iterable[Record]]
) -> Iterator[Record]:
    """Merge chunks, each a start time and a file offset, holding only those that overlap in time."""
    heap: list[tuple[int, int, Record]] = []
    arrival = itertools.count()
    for start_ns, offset in sorted(chunks):
        while heap and heap[0][0] <= start_ns:
            yield heapq.heappop(heap)[2]
        for record in read(offset):
            heapq.heappush(heap, (record.record_ns, next(arrival), record))
    while heap:
        yield heapq.heappop(heap)[2]
