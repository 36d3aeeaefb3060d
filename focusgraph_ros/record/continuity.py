"""What breaks the agreement between poses: jumps, and changes of the map."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from sqlite_utils import Database

from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.jumps import Jump, reach_m
from focusgraph_ros.store import epochs

Change = Callable[[Database], None]


class Continuity:
    """Finds the jumps between frames, and holds each change to the epochs until it is in the memory.

    A full disk can delay a change but not lose it, since no frame is stored before it.
    """

    def __init__(self, max_speed_mps: float, resumed_session_id: int | None) -> None:
        self.has_unsaved_jump = False
        self._max_speed_mps = max_speed_mps
        self._last: dict[str, tuple[int, tuple[float, float]]] = {}  # stamp and position, by pose frame
        # In order. A change that comes again before any is saved takes the place of its like.
        self._unsaved: dict[object, Change] = {"start": epochs.close_all}
        if resumed_session_id:
            self._unsaved["resume"] = partial(epochs.reopen, session_id=resumed_session_id)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def jump_before(self, frame: Frame) -> Jump | None:
        """Call it once with each frame."""
        if (pose := frame.pose) is None:
            return None
        position = pose.frame_from_base.x, pose.frame_from_base.y
        then_ns, then = self._last.get(pose.frame, (frame.stamp_ns, position))
        self._last[pose.frame] = frame.stamp_ns, position
        step_m = math.dist(then, position)
        is_jump = step_m > reach_m(self._max_speed_mps, frame.stamp_ns - then_ns)
        return Jump(pose.frame, frame.stamp_ns, step_m) if is_jump else None

    def start_over(self, pose_frame: str | None = None) -> None:
        """The next pose in that frame, or in any, is not compared with the last."""
        self._last = {frame: last for frame, last in self._last.items() if pose_frame not in (None, frame)}

    def note_jump(self, jump: Jump, map_id: str | None) -> None:
        self._unsaved[map_id, jump.frame] = partial(epochs.note_jump, jump=jump)
        self.has_unsaved_jump = True

    def note_map(self, map_id: str, is_first: bool) -> None:
        self._unsaved[map_id, is_first] = partial(epochs.note_map, map_id=map_id, is_first=is_first)

    def write(self, db: Database) -> None:
        """Call `saved` once the transaction is committed."""
        for change in self._unsaved.values():
            change(db)

    def saved(self) -> None:
        self._unsaved, self.has_unsaved_jump = {}, False
