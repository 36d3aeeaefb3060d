"""Questions about rooms and about the robot's own way: one method for each intent."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import humanize

from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.language import wording
from focusgraph_ros.language.plan import HERE, Target
from focusgraph_ros.recall.evidence import evidence_at
from focusgraph_ros.recall.queries import around
from focusgraph_ros.recall.things.answers import Asked, declined
from focusgraph_ros.recall.things.rooms import Room
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import places, reads, trips

LEAST_STAY_S = 4.0  # in a room, for it to count as visited
MOST_ROOMS = 8  # that are checked, by the time spent in them
LONGEST_STEP_S = 10.0  # between two frames of one stay
BY_M = 2.5  # from a thing, within which the robot is by it
NO_ROOM = "I can't tell which room that is. Name the rooms with `focusgraph place`, and I can."


class AboutTheTrip(Asked):
    def room(self) -> Answer:
        rooms, store = self.atlas.rooms, self.atlas.store
        if not self.plan.targets:
            if not (frame := reads.newest_frame(store, self.scope.until_ns)):
                return Answer(Status.NOT_SEEN, wording.NOTHING_RECORDED, confidence=1.0)
            is_now = self.scope.until_ns >= self.present.now_ns
            room = rooms.of_frame(frame, self.present.here.pose if is_now else None)
            return _in(room, Answer(Status.ANSWERED, confidence=1.0, evidence=(evidence_at(frame, 1.0),)))
        if (seen := self.instead("goal", self.plan.targets[:1])).status is not Status.ANSWERED:
            return seen
        [goal] = seen.goals
        frames = reads.frames_by_id(store, [goal.image_id])
        return _in(rooms.of_frame(frames[0], goal.position) if frames else None, seen)

    def rooms(self) -> Answer:
        along, is_whole = self.atlas.rooms.along(self.scope)
        if not along:
            return Answer(Status.NOT_SEEN, wording.NOTHING_RECORDED, confidence=1.0)
        stays: dict[str, list[tuple[StoredFrame, Room]]] = {}
        for frame, room in along:
            if room:
                stays.setdefault(room.name, []).append((frame, room))
        lengths_s = {name: _length_s([frame for frame, _ in stay]) for name, stay in stays.items()}
        longest = sorted(lengths_s, key=lambda name: -lengths_s[name])[:MOST_ROOMS]
        visited = []
        for name, stay in stays.items():
            frame, room = _surest(stay)
            is_likely = room.is_taught or (name in longest and lengths_s[name] >= LEAST_STAY_S)
            if is_likely and (checked := self.atlas.rooms.checked(room, frame)):
                visited.append((frame, checked))
        if not visited:
            return declined(NO_ROOM)
        names = ", ".join(room.name for _, room in visited)
        by_look = "" if all(room.is_taught for _, room in visited) else ", going by how they looked"
        return Answer(
            Status.ANSWERED,
            f"I have been in{'' if is_whole else ' at least'}{by_look and ' these'}{by_look}: {names}.",
            confidence=min(room.confidence for _, room in visited),
            evidence=tuple(evidence_at(frame, room.confidence) for frame, room in visited),
        )

    def travelled(self) -> Answer:
        clip_ids = self.atlas.index.clips(self.scope)["id"].tolist()
        if not clip_ids:
            return Answer(Status.NOT_SEEN, wording.NOTHING_RECORDED, confidence=1.0)
        length_m, is_whole = trips.driven_m(
            self.atlas.store, clip_ids, self.scope.since_ns, self.scope.until_ns
        )
        if length_m is None:
            return declined("I can't tell how far I drove, since I recorded no poses.")
        length = f"{length_m / 1000:.1f} km" if length_m >= 1000 else f"{length_m:.0f} m"
        return Answer(Status.ANSWERED, f"{'About' if is_whole else 'At least'} {length}.", confidence=1.0)

    def stayed(self) -> Answer:
        target = next(iter(self.plan.targets), Target(near=HERE))
        name, rooms, store = target.near or target.name, self.atlas.rooms, self.atlas.store
        confidence, is_whole = 1.0, True
        if name == HERE or places.place(store, name):
            frames = self._frames(around(store, name, self.scope, self.present))
            frames = frames if name == HERE else [frame for frame in frames if rooms.is_nearest(name, frame)]
        elif rooms.knows(name):
            along, is_whole = rooms.along(self.scope)
            stay = [(frame, room) for frame, room in along if room and room.is_called(name)]
            if not (room := rooms.checked(*_surest(stay)[::-1]) if stay else None):
                return declined(NO_ROOM)
            frames, confidence = [frame for frame, _ in stay], room.confidence
        else:
            if (seen := self.instead("goal", [target])).status is not Status.ANSWERED:
                return seen
            [goal] = seen.goals
            if not (goal.drivable and goal.pose):
                return declined(f"I can't tell how long I was there. {goal.message}")
            at = replace(goal.pose, x=goal.position.x, y=goal.position.y) if goal.position else goal.pose
            near = self.present.frames_near(store, at, BY_M, -1, (self.scope.since_ns, self.scope.until_ns))
            frames, confidence = reads.frames_by_id(store, list(near)), seen.confidence
        if not frames:
            return Answer(Status.NOT_SEEN, "I have no record of being there.", confidence=confidence)
        length = humanize.precisedelta(round(_length_s(frames, self.scope)), format="%d")
        evidence = (evidence_at(frames[0], confidence), evidence_at(frames[-1], confidence))
        text = f"{'About' if is_whole else 'At least'} {length} in all."
        return Answer(Status.ANSWERED, text, "", confidence, (), evidence)

    def _frames(self, scope: Scope) -> list[StoredFrame]:
        return scope.frames_of(self.atlas.store, list(scope.clip_ids or ()))


def _in(room: Room | None, seen: Answer) -> Answer:
    if room is None:
        return replace(declined(NO_ROOM), answer=f"{NO_ROOM} {seen.answer}".strip(), evidence=seen.evidence)
    text = f"{room.said[0].upper()}{room.said[1:]}."
    return replace(seen, answer=text, confidence=min(seen.confidence, room.confidence))


def _surest(stay: Sequence[tuple[StoredFrame, Room]]) -> tuple[StoredFrame, Room]:
    """The middle one of those that are sure, which is furthest from the doors."""
    best = max(room.confidence for _, room in stay)
    sure = [one for one in stay if one[1].confidence == best]
    return sure[len(sure) // 2]


def _length_s(frames: Sequence[StoredFrame], scope: Scope | None = None) -> float:
    """The time that the frames cover, with the steps between them. Two cameras don't double it."""
    since_ns, until_ns = (scope.since_ns, scope.until_ns) if scope else (-math.inf, math.inf)
    total_ns = 0.0
    in_order = sorted(frames, key=lambda frame: (frame.session_id, frame.stamp_ns))
    for _, session in groupby(in_order, key=lambda frame: frame.session_id):
        reached_ns = -math.inf
        for frame in session:
            start_ns = reached_ns if frame.stamp_ns - reached_ns <= LONGEST_STEP_S * 1e9 else frame.stamp_ns
            reached_ns = max(reached_ns, frame.until_ns)
            total_ns += max(min(reached_ns, until_ns) - max(start_ns, since_ns), 0)
    return total_ns / 1e9
