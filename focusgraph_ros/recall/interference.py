"""Answering while others change the memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from focusgraph_ros.core.answers import Answer
from focusgraph_ros.core.errors import MissingFrameError
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lost_frames import despite_lost_frames

T = TypeVar("T")


def undisturbed(store: Store, work: Callable[[], tuple[Answer, T]]) -> tuple[Answer, T]:
    """An answer that rests on no frame that was forgotten meanwhile, and that waited for no writer."""

    def checked() -> tuple[Answer, T]:
        answer, rest = work()
        shown = {one.image_id for one in answer.evidence} | {goal.image_id for goal in answer.goals}
        shown.discard(0)  # a taught place has no picture
        if gone := shown - {frame.id for frame in reads.frames_by_id(store, list(shown))}:
            raise MissingFrameError(store.path, min(gone))
        return answer, rest

    with store.impatient():
        return despite_lost_frames(store, checked)
