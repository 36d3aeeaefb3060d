"""One check of a checklist: where to look from, which frames were taken there, and what they show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from focusgraph_ros.core.answers import Goal, Pose, on_the_ground
from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.rounds import Finding, Outcome
from focusgraph_ros.core.things import SEEN, SURE
from focusgraph_ros.errands import comparing
from focusgraph_ros.errands.checklist import Check
from focusgraph_ros.errands.clearance import clearance
from focusgraph_ros.errands.comparing import Shot
from focusgraph_ros.errands.eyes import Eyes
from focusgraph_ros.index.embedding import frame_vectors
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.goals import goal_at, goal_of
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import places, reads, vectors
from focusgraph_ros.world.absence import PASS_S
from focusgraph_ros.world.cloud import Cloud

REACH_M, REACH_RAD = 0.8, 0.4  # from a viewpoint, within which a frame counts as taken there
FLOOR_RANGE_M = 2.0  # from which a robot's camera sees the floor best
MOST_FRAMES, MOST_SEARCHED, MOST_FLOORS = 3, 2, 24  # that are judged for one check
MOST_ALIKE, NEIGHBOURS = 6, 3  # with no poses: the frames that look most alike, and those on each side
BLIND = "The picture is dark, covered or blank."


@dataclass
class Inspection:
    """What can't be seen is an `InputError`, or a finding where there is a picture to show."""

    check: Check
    finder: Finder
    before: Scope  # what was recorded before the round

    def __post_init__(self) -> None:
        self._store = self.finder.looks.store

    @cached_property
    def goal(self) -> Goal:
        """Where the robot has to stand."""
        view = self._view
        if isinstance(view, places.Place):
            return goal_of(view, self.finder.present)
        return replace(
            goal_at(view, self.check.name, 1.0, self.finder.present), pose=on_the_ground(view.pose)
        )

    def finding(self, frames: Sequence[StoredFrame]) -> Finding:
        """From the round's last visit, among its frames."""
        if self.check.kind == "clear":
            return self._cleared(frames)
        view = self._view
        is_posed = not self.finder.present.doubt(view) and any(
            not self.finder.present.doubt(one) for one in frames
        )
        if is_posed:
            frames = self._taken_at(frames)
        elif isinstance(view, StoredFrame):
            frames = self._showing(view, frames)
        else:
            raise InputError(self.finder.present.doubt(view) or "The round has no poses on the place's map.")
        if not frames:
            raise InputError("The round has no picture from there.")
        shots = {one: self._shot(one, is_posed) for one in frames[:MOST_FRAMES]}
        if not (shots := {one: shot for one, shot in shots.items() if not shot.is_blind}):
            return self._found(Outcome.NOT_SEEN, BLIND, frames[0])
        if self.check.compares and isinstance(view, StoredFrame):
            return replace(self._compared(self._shot(view, is_posed), shots), reference_id=view.id)
        return self._searched(list(shots))

    @cached_property
    def _view(self) -> StoredFrame | places.Place:
        check = self.check
        if check.picture:
            if not (frames := reads.frames_by_id(self._store, [check.picture])):
                raise InputError(f"The memory has no picture {check.picture}; give the check another.")
            return frames[0]
        if check.kind == "clear":
            near = self.finder.present.frames_near(
                self._store, self._spot, 1.5 * FLOOR_RANGE_M, places.NEWEST
            )
            for frame in self._facing(reads.frames_by_id(self._store, list(near)))[:MOST_FLOORS]:
                if self._floor(frame).outcome is not Outcome.NOT_SEEN:
                    return frame
            raise InputError("No depth picture shows that floor; give the check a `picture` to look from.")
        found = self.finder.find(Target(name=check.at) if check.at else check.target, self.before)
        if found.place:
            return found.place
        if thing := next((one for one in (*found.value, *found.gone) if one.confidence >= SURE), None):
            return thing.best.frame
        raise InputError(
            f"No place is named {found.label}, and no such thing was surely seen before the round."
        )

    def _taken_at(self, frames: Sequence[StoredFrame]) -> list[StoredFrame]:
        """The nearest first."""
        view = self._view
        there = view.pose if isinstance(view, places.Place) else on_the_ground(view.facing)
        offsets = {}
        for frame in frames:
            if there and (pose := on_the_ground(frame.facing)) and not self.finder.present.doubt(frame):
                turn_rad = math.remainder(pose.yaw - there.yaw, math.tau)
                away_m = math.hypot(pose.x - there.x, pose.y - there.y)
                offsets[frame] = math.hypot(away_m / REACH_M, turn_rad / REACH_RAD)
        return sorted(_last_visit([one for one in offsets if offsets[one] < 1]), key=offsets.__getitem__)

    def _showing(self, reference: StoredFrame, frames: Sequence[StoredFrame]) -> list[StoredFrame]:
        """With no poses, the embedder proposes and matched features decide. The best match first."""
        looks, ticket = self.finder.looks, self.finder.effort.ticket
        likeness, [wanted] = {}, frame_vectors(self._store, looks.models, [reference.id], ticket)
        for at, frame in enumerate(frames):
            for views in vectors.frame_views(self._store, looks.embedder.name, [frame.id]).values():
                likeness[at] = float(views[0] @ wanted)
        if frames and not likeness:
            raise InputError("The round has no poses, and its frames are not embedded yet; ingest it again.")
        best = sorted(likeness, key=likeness.__getitem__)[-MOST_ALIKE:]
        near = {one for at in best for one in frames[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]}
        ours = self._shot(reference, False)
        counts = {one: comparing.matches(ours, self._shot(one, False))[0] for one in near}
        alike = [one for one in counts if counts[one] > max(counts.values()) / 2]
        return sorted(_last_visit(alike), key=lambda one: -counts[one])

    def _compared(self, reference: Shot, shots: dict[StoredFrame, Shot]) -> Finding:
        outcome, at, box = comparing.verdict(reference, list(shots.values()), self.check.box)
        messages = {
            Outcome.FAILED: "It differs from the reference picture.",
            Outcome.NOT_SEEN: "The pictures can't be matched there: it is hidden, or seen from elsewhere.",
        }
        return self._found(outcome, messages.get(outcome, ""), list(shots)[at], box)

    def _searched(self, frames: list[StoredFrame]) -> Finding:
        thing = Eyes(self.finder, self.check.target).judged(frames[:MOST_SEARCHED])
        chance, is_wanted = thing.confidence if thing else 0.0, self.check.kind == "present"
        shown = (thing.best.frame, thing.best.box) if thing and chance >= 1 - SURE else (frames[0], WHOLE)
        # To pass, it has to be sure. A likely fault is worth telling.
        holds = chance if is_wanted else 1 - chance
        if holds >= SURE:
            return self._found(Outcome.PASSED, "", *shown)
        if holds < SEEN:
            return self._found(Outcome.FAILED, "It is not there." if is_wanted else "It is there.", *shown)
        return self._found(Outcome.NOT_SEEN, "The picture leaves it in doubt.", *shown)

    def _cleared(self, frames: Sequence[StoredFrame]) -> Finding:
        if not (facing := self._facing(_last_visit(self._facing(frames)))):
            raise InputError("The round has no depth picture of that place.")
        findings = [self._floor(frame) for frame in facing[:MOST_FLOORS]]
        decided = [one for one in findings if one.outcome is not Outcome.NOT_SEEN][:MOST_FRAMES]
        blocked = [one for one in decided if one.outcome is Outcome.FAILED]
        votes = (
            blocked if 2 * len(blocked) >= len(decided) else [one for one in decided if one not in blocked]
        )
        return (votes or findings)[0]

    @cached_property
    def _spot(self) -> Pose:
        if not (place := places.place(self._store, self.check.name)):
            raise InputError(f"No place is named {self.check.name}; name the spot that has to be clear.")
        if doubt := self.finder.present.doubt(place):
            raise InputError(doubt)
        return place.pose

    def _facing(self, frames: Sequence[StoredFrame]) -> list[StoredFrame]:
        """Those with depth that look towards the spot, the best placed first."""
        spot, offsets = self._spot, {}
        with_depth = vectors.with_depth(self._store, [one.id for one in frames])
        for frame in frames:
            if frame.id in with_depth and (pose := on_the_ground(frame.facing)):
                x, y = spot.x - pose.x, spot.y - pose.y
                turn_rad = math.remainder(math.atan2(y, x) - pose.yaw, math.tau)
                offsets[frame] = math.hypot(math.hypot(x, y) / FLOOR_RANGE_M - 1, turn_rad)
        sound = (one for one in offsets if offsets[one] < 0.75 and not self.finder.present.doubt(one))
        return sorted(sound, key=offsets.__getitem__)

    def _floor(self, frame: StoredFrame) -> Finding:
        if not (frame.pose and (depth := reads.depth(self._store, frame.id))):
            raise InputError("Its picture was erased.")
        outcome, box = clearance(
            Cloud(depth, frame.pose.frame_from_base.z), self._spot, self.check.radius_m, frame.error_m
        )
        messages = {
            Outcome.FAILED: "Something stands there.",
            Outcome.NOT_SEEN: "Something is at its edge, or part of the floor is hidden.",
        }
        return self._found(outcome, messages.get(outcome, ""), frame, box)

    def _shot(self, frame: StoredFrame, is_posed: bool) -> Shot:
        self.finder.effort.ticket.check()
        depth = reads.depth(self._store, frame.id) if is_posed else None
        return Shot(reads.picture(self._store, frame.id), depth)

    def _found(self, outcome: Outcome, message: str, frame: StoredFrame, box: Box = WHOLE) -> Finding:
        return Finding(str(self.check), outcome, message, frame.id, frame.stamp_ns, box)


def _last_visit(frames: Sequence[StoredFrame]) -> list[StoredFrame]:
    frames = sorted(frames, key=lambda frame: frame.order)
    gaps_ns = np.array([later.stamp_ns - one.until_ns for one, later in pairwise(frames)])
    return frames[max(np.flatnonzero(np.abs(gaps_ns) > PASS_S * 1e9) + 1, default=0) :]
