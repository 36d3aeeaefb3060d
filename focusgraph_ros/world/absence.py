"""Whether a thing was still at its place when the robot last had a clear view of it, or not there yet."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN, SURE, Points, Thing, ThingView
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.search.deciding import MLLM_SHARE
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.store import reads, things
from focusgraph_ros.world.cloud import MAX_RANGE_M, MOST, projected
from focusgraph_ros.world.marks import Marker

SLACK_M = 0.3  # how far two views of one thing may be apart, by errors in their poses
EDGE = 0.04  # of the picture's width, which such an error could hide
FARTHER = 1.6  # times the range from which it was recognised
PASS_S = 20.0  # within this of a sighting, a frame that doesn't show the thing only has a poor view
MOST_PROSPECTS, MOST_EARLIER = 3, 200  # that are judged; and frames that are tried from before it came


@dataclass(frozen=True)
class Absence:
    judge: Judge
    marker: Marker
    effort: Effort
    until: float
    horizon_ns: int

    def afterwards(self, thing: Thing, from_id: int = 0) -> Thing | None:
        """With the newest view of its place, from that frame on. None if there was no time to tell."""
        return self._looked_at(
            thing, (f for f in self._facing(thing, from_id) if _is_later(f, thing.views[-1]))
        )

    def before(self, thing: Thing) -> Thing:
        """With a view of its empty place from before it came, if there is one."""
        first = thing.views[0]
        earlier = (f for f in self._facing(thing, 0) if _is_later(first.frame, ThingView(f)))
        found = self._looked_at(thing, islice(earlier, MOST_EARLIER)) if first.is_seen else None
        return found if found and found.is_new else thing

    def _looked_at(self, thing: Thing, frames: Iterator[StoredFrame]) -> Thing | None:
        """Where depth finds something at its place, that may hide the thing, so two frames must agree."""
        judge, ticket = self.judge, self.effort.ticket
        best = next(view for view in thing.clearest if view in thing.placed)
        judged = agreeing = 0
        for frame in frames:
            if time.monotonic() > self.until:
                return None
            if not (prospect := self._prospect(frame, best)):
                continue
            box, is_empty = prospect
            one = judge.candidate(ThingView(frame, box, best.extent, ground=best.ground), ticket)
            view = one.rated(0.0).best
            if is_empty or judge.chance(one) < SURE:
                one = judge.checked(one, ticket)
            if judge.chance(one) >= (SURE if is_empty else SEEN):
                # If depth finds room there, the close-up shows it beside or behind its place.
                if not is_empty:
                    return thing if thing.is_gone else thing.with_views([view])
            elif is_empty:
                return thing.with_views([_missed(view, 1 - judge.chance(one) / 2)])
            elif self._has_light(frame, best):
                asked = self.effort.attempt(partial(judge.asked, one), MLLM_SHARE)
                if asked is None:
                    return None
                if asked.confidence > (1 - SURE) / 2:
                    return thing
                if (agreeing := agreeing + 1) == 2:
                    return thing.with_views([_missed(view, 1 - asked.confidence)])
            if (judged := judged + 1) == MOST_PROSPECTS:
                break
        return thing

    def _facing(self, thing: Thing, from_id: int) -> Iterator[StoredFrame]:
        """The newest first."""
        store, ground = self.judge.looks.store, thing.ground
        ids = things.frames_facing(store, thing.position, MAX_RANGE_M, from_id, self.horizon_ns)
        for start in range(0, len(ids), 256):
            frames = reads.frames_by_id(store, ids[start : start + 256])[::-1]
            yield from (f for f in frames if self.marker.ground(f) == ground and f.error_m <= 2 * SLACK_M)

    def _prospect(self, frame: StoredFrame, best: ThingView) -> tuple[Box, bool] | None:
        depth, then = reads.depth(self.judge.looks.store, frame.id), self.marker.cloud(best.frame)
        if not (depth and then and len(points := self.marker.points(best))):
            return None
        return prospect(depth, points[:: 1 + len(points) // 200], then.depth.frame_from_camera.translation)

    def _has_light(self, frame: StoredFrame, best: ThingView) -> bool:
        return bool(self.judge.looks.part(frame).mean() > self.judge.looks.part(best.frame).mean() / 2)


def prospect(depth: Depth, points: Points, seen_from: Points) -> tuple[Box, bool] | None:
    """Where a frame should show the points, and whether depth sees through them.

    None if their place is out of view, hidden or too far. `seen_from` is where the camera once saw them.
    """
    shares, range_m = projected(depth, points)
    across, down = shares.T
    is_in = (range_m > 0) & (down >= 0) & (down < 1)
    if is_in.mean() < MOST or across[is_in].min() < EDGE or across[is_in].max() > 1 - EDGE:
        return None
    now, then = depth.frame_from_camera.translation - points.mean(axis=0), seen_from - points.mean(axis=0)
    now_m, then_m = float(np.linalg.norm(now)), float(np.linalg.norm(then))
    columns, rows = (shares[is_in] * depth.millimetres.shape[::-1]).astype(int).T
    measured_m = depth.millimetres[rows, columns] / 1000
    beyond_m = (measured_m - range_m[is_in])[measured_m > 0]
    if now_m > FARTHER * then_m or len(beyond_m) < len(rows) / 2 or np.mean(beyond_m < -1.5 * SLACK_M) > 0.15:
        return None
    # From another side, a surface at its place may be the back of the wall that it hangs on.
    is_same_side = now @ then > math.sqrt(0.5) * now_m * then_m
    is_empty = bool(np.mean(beyond_m > (SLACK_M / 2 if is_same_side else SLACK_M)) >= MOST)
    box = Box(*shares[is_in].min(axis=0).tolist(), *(shares[is_in].max(axis=0) + 1e-3).tolist())
    return (box, is_empty) if is_same_side or is_empty else None


def _is_later(frame: StoredFrame, view: ThingView) -> bool:
    """On a later pass."""
    is_same_pass = (
        frame.session_id == view.frame.session_id and frame.stamp_ns - view.frame.until_ns < PASS_S * 1e9
    )
    return frame.order > view.frame.order and not is_same_pass


def _missed(view: ThingView, confidence: float) -> ThingView:
    return ThingView(view.frame, view.box, view.extent, confidence, False, view.ground)
