"""The part of a memory that a search may look at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

Clips = NDArray[np.void]  # the rows of a `ClipTable`


@dataclass(frozen=True)
class Scope:
    since_ns: int = EARLIEST_NS
    until_ns: int = LATEST_NS
    session_id: int | None = None
    after: StoredFrame | None = None
    before: StoredFrame | None = None
    clip_ids: frozenset[int] | None = None
    frame_ids: frozenset[int] | None = None

    def admits(self, frame: StoredFrame) -> bool:
        return (
            self.session_id in (None, frame.session_id)
            and (self.clip_ids is None or frame.clip_id in self.clip_ids)
            and frame.until_ns >= self.since_ns
            and frame.stamp_ns <= self.until_ns
            and (self.after is None or frame.order > self.after.order)
            and (self.before is None or frame.order < self.before.order)
            and (self.frame_ids is None or frame.id in self.frame_ids)
        )

    def admitted(self, clips: Clips) -> NDArray[np.bool_]:
        """Which rows of the clip table may hold a frame that is in scope."""
        ids, sessions = clips["id"], clips["session_id"]
        marks = (clips["end_ns"] >= self.since_ns) & (clips["start_ns"] <= self.until_ns)
        if self.session_id is not None:
            marks &= sessions == self.session_id
        if bound := self.after:
            marks &= _may_reach(clips, "last_moment_ns", "end_ns", np.greater_equal, bound)
        if bound := self.before:
            marks &= _may_reach(clips, "first_moment_ns", "start_ns", np.less_equal, bound)
        if self.clip_ids is not None:
            marks &= np.isin(ids, list(self.clip_ids))
        return marks

    def frames_of(self, store: Store, clip_ids: Sequence[int]) -> list[StoredFrame]:
        return [frame for frame in reads.frames_of(store, clip_ids) if self.admits(frame)]

    def shown(self) -> dict[str, int]:
        bounds = {"since_ns": self.since_ns, "until_ns": self.until_ns}
        return {name: bound for name, bound in bounds.items() if EARLIEST_NS < bound < LATEST_NS}


def _may_reach(
    clips: Clips, moment: str, stamp: str, is_beyond: np.ufunc, bound: StoredFrame
) -> NDArray[np.bool_]:
    """Whether that end of each clip may lie beyond `bound` in the timeline."""
    at_the_same_moment = np.where(
        clips["session_id"] == bound.session_id,
        is_beyond(clips[stamp], bound.stamp_ns),
        is_beyond(clips["session_number"], bound.session_number),
    )
    is_tied = clips[moment] == bound.moment_ns
    return np.where(is_tied, at_the_same_moment, is_beyond(clips[moment], bound.moment_ns))


ALL = Scope()
