"""Work that meets a frame which has just been forgotten, or whose picture is damaged."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TypeVar

from focusgraph_ros.core.errors import DamagedFrameError, MissingFrameError
from focusgraph_ros.store.database import Store

T = TypeVar("T")

log = logging.getLogger(__name__)


def despite_lost_frames(store: Store, work: Callable[[], T]) -> T:
    """Do the work again after each such frame. It must choose its frames anew each time."""
    met: set[int] = set()
    while True:
        try:
            return work()
        except (MissingFrameError, DamagedFrameError) as error:
            if error.frame_id in met:
                raise
            met.add(error.frame_id)
            if isinstance(error, DamagedFrameError):
                _mark(store, error.frame_id)
                log.warning("%s It is left out from now on.", error)


def _mark(store: Store, frame_id: int) -> None:
    """`reads.frames_of` then leaves it out. A clip with no other frame waits for no caption."""
    with store.write() as db:
        db.execute("UPDATE frames SET is_damaged = 1 WHERE id = ?", [frame_id])
        db.execute("DELETE FROM unread_frames WHERE frame_id = ?", [frame_id])
        db.execute(
            """UPDATE clips SET state = 'damaged'
            WHERE id = (SELECT clip_id FROM frames WHERE id = ?) AND state != 'captioned'
            AND NOT EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id AND NOT is_damaged)""",
            [frame_id],
        )
