"""Which room a frame or a thing is in: by the nearest taught place, or else by what the frames show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from focusgraph_ros.core.answers import Point, Pose, on_the_ground
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN, UNCHECKED, Thing, ThingView
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.deciding import MLLM_SHARE
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, phrase_vectors
from focusgraph_ros.search.trace import GAP_S, by_stream, end_to_end_s
from focusgraph_ros.store import places, reads, vectors
from focusgraph_ros.store.places import Place

NEAR_M = 4.0  # a place's reach


@dataclass(frozen=True)
class Room:
    name: str
    confidence: float
    is_taught: bool = False

    def is_called(self, name: str) -> bool:
        return vocabulary.usual(self.name) == vocabulary.usual(name)

    @property
    def said(self) -> str:
        is_room = vocabulary.usual(self.name) in kinds() or "room" in self.name.casefold()
        return (
            f"{'in' if is_room else 'near'} {'the' if self.is_taught else 'what looks like the'} {self.name}"
        )


def kinds() -> list[str]:
    return vocabulary.everyday(group="rooms")


class Rooms:
    def __init__(self, looks: Looks, present: Present, effort: Effort) -> None:
        self._looks, self._store, self._present, self._effort = looks, looks.store, present, effort

    def knows(self, name: str) -> bool:
        return vocabulary.usual(name) in kinds() or places.place(self._store, name) is not None

    def of_thing(self, thing: Thing) -> Room | None:
        return self.of_frame(thing.best.frame, thing.position if thing.placed else None)

    def of_frame(self, frame: StoredFrame, position: Point | Pose | None = None) -> Room | None:
        if taught := self.taught_at(frame, position):
            return taught
        around = self.along(reads.frames_of(self._store, range(frame.clip_id - 1, frame.clip_id + 2)))
        room = dict(around).get(frame)
        return room and self.judged(room, frame)

    def along(self, frames: Sequence[StoredFrame]) -> list[tuple[StoredFrame, Room | None]]:
        """Each frame with its room, which is not judged yet."""
        frames = by_stream(frames)
        taught = [self.taught_at(frame) for frame in frames]
        shown = iter(self._shown([frame for frame, room in zip(frames, taught, strict=True) if not room]))
        return [(frame, room or next(shown)) for frame, room in zip(frames, taught, strict=True)]

    def judged(self, room: Room, frame: StoredFrame) -> Room | None:
        if room.is_taught:
            return room
        judge = Judge.of(self._looks, Query(room.name), self._effort.ticket)
        candidate = judge.candidate(ThingView(frame), self._effort.ticket)
        seen = self._effort.attempt(lambda ticket: judge.settled(candidate, ticket), MLLM_SHARE)
        return Room(room.name, min(room.confidence, seen.confidence)) if seen and seen.holds else None

    def taught_at(self, frame: StoredFrame, position: Point | Pose | None = None) -> Room | None:
        if not (self._taught and (at := position or on_the_ground(frame.pose))) or self._present.doubt(frame):
            return None
        near = [
            (math.dist((p.pose.x, p.pose.y), (at.x, at.y)), p.name)
            for p in self._taught
            if p.pose.frame == at.frame
        ]
        return Room(min(near)[1], 1.0, True) if near and min(near)[0] <= NEAR_M else None

    @cached_property
    def _taught(self) -> list[Place]:
        return [place for place in places.places(self._store) if not self._present.doubt(place)]

    def _shown(self, frames: Sequence[StoredFrame]) -> list[Room | None]:
        """One frame may face a bare wall, so its neighbours in time have a say."""
        embedder, names, ticket = self._looks.embedder, kinds(), self._effort.ticket
        logits, counts = np.zeros((len(frames), len(names))), np.zeros(len(frames))
        phrases = phrase_vectors(embedder, names, ticket) if frames else logits
        for row, frame in enumerate(frames):
            ticket.check()
            for views in vectors.frame_views(self._store, embedder.name, [frame.id]).values():
                logits[row], counts[row] = phrases @ views[0], 1
        times_s = end_to_end_s(frames)
        chances = (
            softmax(_summed(times_s, logits) / _summed(times_s, counts[:, None]).clip(1), axis=1)
            if frames
            else []
        )
        return [
            Room(names[row.argmax()], min(float(row.max()), UNCHECKED)) if row.max() >= SEEN else None
            for row in chances
        ]


def _summed(times_s: Floats, values: Floats) -> Floats:
    starts, ends = np.searchsorted(times_s, [times_s - GAP_S, times_s + GAP_S + 1e-6])
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    return sums[ends] - sums[starts]
