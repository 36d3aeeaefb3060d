"""Which room a frame or a thing is in: by the nearest taught place, or else by what the frames show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from focusgraph_ros.core.answers import Point, Pose, on_the_ground
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.vectors import Floats, Vectors, spread
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.queries import NEAR_M
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import name_vectors
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SEEN, UNCHECKED
from focusgraph_ros.search.trace import by_stream, end_to_end_s
from focusgraph_ros.store import places, reads, vectors
from focusgraph_ros.store.places import Place

ROOMS = (
    *("kitchen", "office", "meeting room", "corridor", "lobby", "staircase", "living room", "dining room"),
    *("bedroom", "bathroom", "library", "classroom", "laboratory", "workshop", "warehouse", "garage"),
    *("shop", "street", "car park", "courtyard", "garden"),
)
SYNONYMS = {"hallway": "corridor", "hall": "corridor", "lab": "laboratory", "lounge": "living room"}
MOST_CLIPS, FRAMES_AT_ONCE = 256, 64  # a longer stretch is sampled
BLUR_S = 2.0  # one frame may face a bare wall, so its neighbours in time have a say
MLLM_SHARE = 0.5


@dataclass(frozen=True)
class Room:
    name: str
    confidence: float  # at most UNCHECKED if the frames tell it, since that is not calibrated
    is_taught: bool = False

    def is_called(self, name: str) -> bool:
        return kind_of(self.name) == kind_of(name)

    @property
    def said(self) -> str:
        is_room = kind_of(self.name) in ROOMS or "room" in self.name.casefold()
        return (
            f"{'in' if is_room else 'near'} {'the' if self.is_taught else 'what looks like the'} {self.name}"
        )


def kind_of(name: str) -> str:
    return SYNONYMS.get(name.casefold(), name.casefold())


class Rooms:
    def __init__(self, looks: Looks, index: ClipIndex, present: Present, effort: Effort) -> None:
        self._looks, self._store, self._index = looks, looks.store, index
        self._present, self._effort = present, effort

    def knows(self, name: str) -> bool:
        return kind_of(name) in ROOMS or places.place(self._store, name) is not None

    def of_thing(self, thing: Thing) -> Room | None:
        """The nearest view is the likeliest to have been taken from inside its room."""

        def range_m(frame: StoredFrame) -> float:
            pose = on_the_ground(frame.pose)
            return math.dist((pose.x, pose.y), thing.extent.middle[:2]) if pose else math.inf

        frame = min((view.frame for view in thing.seen), key=range_m)
        return self.of_frame(frame, thing.position)

    def of_frame(self, frame: StoredFrame, position: Point | Pose | None = None) -> Room | None:
        if taught := self._taught_at(position or on_the_ground(frame.pose), frame):
            return taught
        frames = reads.frames_of(self._store, range(frame.clip_id - 1, frame.clip_id + 2))
        room = dict(self._labelled(frames)).get(frame)
        return room and self.checked(room, frame)

    def along(self, scope: Scope) -> tuple[list[tuple[StoredFrame, Room | None]], bool]:
        """Each frame with its room, unchecked, and whether those are all the scope's frames."""
        clip_ids = self._index.clips(scope)["id"].tolist()
        frames = scope.frames_of(self._store, spread(clip_ids, MOST_CLIPS))
        taught = {frame.id: self._taught_at(on_the_ground(frame.pose), frame) for frame in frames}
        shown = dict(self._labelled([frame for frame in frames if not taught[frame.id]]))
        return [(frame, taught[frame.id] or shown.get(frame)) for frame in frames], len(
            clip_ids
        ) <= MOST_CLIPS

    def is_nearest(self, name: str, frame: StoredFrame) -> bool:
        room = self._taught_at(on_the_ground(frame.pose), frame)
        return bool(room and room.is_called(name))

    def checked(self, room: Room, frame: StoredFrame) -> Room | None:
        if room.is_taught:
            return room
        question = f"Is this a picture of a {room.name}?"
        odds = self._effort.attempt(lambda ticket: self._looks.yes(frame, question, ticket), MLLM_SHARE)
        return Room(room.name, min(room.confidence, float(expit(odds)))) if odds and odds > 0 else None

    def _taught_at(self, position: Point | Pose | None, frame: StoredFrame) -> Room | None:
        if position is None or not self._taught or self._present.doubt(frame):
            return None
        distances_m = {
            place.name: math.dist((place.pose.x, place.pose.y), (position.x, position.y))
            for place in self._taught
            if place.pose.frame == position.frame
        }
        name = min(distances_m, key=distances_m.__getitem__, default="")
        return Room(name, 1.0, True) if name and distances_m[name] <= NEAR_M else None

    @cached_property
    def _taught(self) -> list[Place]:
        return [place for place in places.places(self._store) if not self._present.doubt(place)]

    @cached_property
    def _vectors(self) -> Vectors:
        embedder = self._looks.embedder
        known = embedder.calibration.rivals
        missing = [name for name in ROOMS if name not in known]
        known = known | dict(zip(missing, name_vectors(embedder, missing, self._effort.ticket), strict=True))
        return embedder.logit_scale * np.array([known[name] for name in ROOMS])

    def _labelled(self, frames: Sequence[StoredFrame]) -> list[tuple[StoredFrame, Room]]:
        logits: dict[int, Vectors] = {}
        for start in range(0, len(frames), FRAMES_AT_ONCE):
            self._effort.ticket.check()
            ids = [frame.id for frame in frames[start : start + FRAMES_AT_ONCE]]
            for id_, views in vectors.frame_views(self._store, self._looks.embedder.name, ids).items():
                logits[id_] = self._vectors @ views[0]
        if not (frames := by_stream([frame for frame in frames if frame.id in logits])):
            return []
        chances = softmax(_blurred(end_to_end_s(frames), np.array([logits[f.id] for f in frames])), axis=1)
        return [
            (frame, Room(ROOMS[row.argmax()], min(float(row.max()), UNCHECKED)))
            for frame, row in zip(frames, chances, strict=True)
            if row.max() >= SEEN
        ]


def _blurred(times_s: Floats, values: Floats) -> Floats:
    starts, ends = np.searchsorted(times_s, [times_s - BLUR_S, times_s + BLUR_S + 1e-6])
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    return (sums[ends] - sums[starts]) / (ends - starts)[:, None]
