"""Sharing the write lock with a recorder.

SQLite keeps no queue for the lock: whoever waits looks again every 0.1 s. So work that takes it time after
time starves the recorder, however short each transaction is.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from time import monotonic, sleep
from typing import TypeVar

TURN_S, REST_S = 0.25, 0.12
T = TypeVar("T")


def in_turns(steps: Iterable[T]) -> Iterator[T]:
    """The steps, each of them a short transaction, with rests that a waiting writer can't miss."""
    began = monotonic()
    for step in steps:
        yield step
        if monotonic() - began > TURN_S:
            sleep(REST_S)
            began = monotonic()
