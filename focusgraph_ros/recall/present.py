"""The time and the place from which a question is asked."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from dateutil import tz

from focusgraph_ros.core.answers import Here, Pose, Question, on_the_ground
from focusgraph_ros.core.errors import EmptyMemoryError
from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.core.records import PoseEpoch, Session, StoredFrame
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS, YEAR_2001_NS
from focusgraph_ros.recall.drivability import Refusal, against_epoch, against_pose
from focusgraph_ros.store import epochs, places, reads
from focusgraph_ros.store.database import Store


@dataclass(frozen=True)
class Present:
    now_ns: int
    here: Here
    session: Session  # the one whose clock `now_ns` is read on
    sessions: dict[int, Session]
    horizon_ns: int  # what came later is hidden
    epochs: dict[int, PoseEpoch]

    @classmethod
    def of(cls, store: Store, question: Question) -> Present:
        """On a live robot `asked_at_ns` hides nothing, since its clock may have restarted."""
        horizon_ns = LATEST_NS if question.here or question.asked_at_ns is None else question.asked_at_ns
        if (newest := reads.newest_frame(store, horizon_ns)) is None:
            raise EmptyMemoryError("Nothing has been recorded yet; start the camera, or ingest a recording.")
        sessions = {session.id: session for session in reads.sessions(store)}
        session = sessions[newest.session_id]
        here = question.here or _last_whereabouts(store, newest, sessions, horizon_ns)
        now_ns = newest.until_ns if question.asked_at_ns is None else question.asked_at_ns
        return cls(now_ns, here, session, sessions, horizon_ns, epochs.epochs(store))

    @property
    def has_calendar(self) -> bool:
        """Whether `now_ns` means the same in other sessions."""
        return self.session.clock != "simulated" and self.now_ns >= YEAR_2001_NS

    def local(self, stamp_ns: int, session_id: int | None = None) -> datetime:
        session = self.sessions.get(session_id or 0, self.session)
        zone, offset = tz.tzlocal(), timedelta(seconds=session.utc_offset_s)
        # A session keeps only its offset. If that is one of this zone's, it has this zone's summer time too.
        is_here = -session.utc_offset_s in (time.timezone, time.altzone) and stamp_ns >= YEAR_2001_NS
        return datetime.fromtimestamp(stamp_ns / 1e9, zone if is_here else timezone(offset))

    def age_s(self, frame: StoredFrame) -> float | None:
        shares_clock = frame.session_id == self.session.id or (
            self.has_calendar and frame.stamp_ns >= YEAR_2001_NS
        )
        if not shares_clock or frame.stamp_ns > self.now_ns:
            return None
        return max(self.now_ns - frame.until_ns, 0) / 1e9

    def distance_m(self, frame: StoredFrame) -> float:
        """From here to where the frame was taken. Infinite if they are not known to share a map."""
        here, there = self.here.pose, frame.pose
        if not (here and there) or here.frame != there.frame or self.doubt(frame):
            return math.inf
        return math.hypot(there.frame_from_base.x - here.x, there.frame_from_base.y - here.y)

    def doubt(self, posed: StoredFrame | places.Place) -> str:
        """Why its pose can't be driven to now. Empty if it can."""
        if posed.pose is None:
            return Refusal.NO_POSE.said()
        return against_pose(self.epochs.get(posed.epoch_id or 0), posed.error_m, self.here)

    def ground(self, frame: StoredFrame) -> Hashable:
        """Equal for frames whose poses can be compared, whatever their errors. None with no pose."""
        return epochs.ground_of(frame, self.epochs)

    def frames_near(
        self,
        store: Store,
        pose: Pose,
        radius_m: float,
        most: int = -1,
        span: tuple[int, int] = (EARLIEST_NS, LATEST_NS),
    ) -> dict[int, int]:
        """As `places.frames_near`, but only those whose poses can be driven to now."""
        sound = [id_ for id_, epoch in self.epochs.items() if not against_epoch(epoch, self.here)]
        return places.frames_near(store, pose, radius_m, most, span, sound, TOLERANCE_M)


def _last_whereabouts(
    store: Store, newest: StoredFrame, sessions: dict[int, Session], horizon_ns: int
) -> Here:
    """Where the memory's own robot was last. A server has none, and takes the newest robot's map."""
    if sessions[newest.session_id].is_merged:
        newest = reads.newest_frame(store, horizon_ns, only_own=True) or newest
    session = sessions[newest.session_id]
    return Here(None if session.is_merged else session.id, session.map_id, on_the_ground(newest.pose))
