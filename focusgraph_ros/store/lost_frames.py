"""Work that meets a frame which has just been forgotten, or whose picture is damaged."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from focusgraph_ros.core.errors import MissingFrameError
from focusgraph_ros.store.database import Store

T = TypeVar("T")


def despite_lost_frames(store: Store, work: Callable[[], T]) -> T:
    """Do the work again after each such frame. It must choose its frames anew each time."""
    met: set[int] = set()
    while True:
        try:
            return work()
        except MissingFrameError as error:
            if error.frame_id in met:
                raise
            met.add(error.frame_id)
