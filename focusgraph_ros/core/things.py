"""A thing: the views that show one object. Until the judge has seen it, it is a candidate."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.answers import Point
from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.records import StoredFrame

Points = NDArray[np.float64]  # n × 3, in the frame of the poses
SEEN, SURE = 0.5, 0.8  # the probability at which a thing is said to be seen, and at which it may be driven to
UNCHECKED = 0.75  # the most for what was not checked to the end
STRAY_SHARE = 0.15  # of a thing's views may reach beyond its extent on each side


@dataclass(frozen=True)
class Extent:
    """A box along the map's axes."""

    middle: tuple[float, float, float]
    size_m: tuple[float, float, float]

    @classmethod
    def between(cls, low: Points, high: Points) -> Extent:
        return cls(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))

    @classmethod
    def around(cls, extents: Sequence[Extent]) -> Extent:
        """Each view shows a part, and a few take in some of the background."""
        lows, highs = np.array([(one.low, one.high) for one in extents]).transpose(1, 0, 2)
        return cls.between(np.quantile(lows, STRAY_SHARE, 0), np.quantile(highs, 1 - STRAY_SHARE, 0))

    @cached_property
    def low(self) -> Points:
        return np.subtract(self.middle, np.divide(self.size_m, 2))

    @cached_property
    def high(self) -> Points:
        return np.add(self.middle, np.divide(self.size_m, 2))

    def gaps_m(self, other: Extent) -> Points:
        """Along each axis. Negative where they overlap."""
        return np.maximum(self.low, other.low) - np.minimum(self.high, other.high)

    def gap_m(self, other: Extent) -> float:
        """On the ground, between their nearest sides."""
        return float(np.linalg.norm(np.maximum(self.gaps_m(other)[:2], 0)))

    def holds(self, points: Points, margin_m: float = 0.0) -> NDArray[np.bool_]:
        return np.all((self.low - margin_m <= points) & (points <= self.high + margin_m), axis=-1)

    def shared(self, other: Extent, margin_m: float) -> float:
        """The share of this box that lies in the other, when both are grown by the margin on each side."""
        common_m = np.maximum(2 * margin_m - self.gaps_m(other), 0)
        return float(np.prod(common_m / np.add(self.size_m, 2 * margin_m)))


@dataclass(frozen=True)
class ThingView:
    """What one frame says of a thing."""

    frame: StoredFrame
    box: Box = WHOLE
    extent: Extent | None = None  # where geometry places what the box shows
    confidence: float = 0.0  # 0 for a view that only agrees with a judged one
    is_seen: bool = True  # else the frame shows its place, and it is not there
    ground: Hashable = None  # positions can be compared only on the same ground
    score: float = 0.0  # how well the frame's stored views match the name there
    clarity: float = 0.0  # what its nearness and wholeness add to that
    is_outlined: bool = False  # by the detector or by depth; else its box is only a spot that scores well
    detected: float = 0.0  # the detector's probability for the name there


@dataclass(frozen=True)
class Verdict:
    """What the judge saw of one name in a thing's views."""

    clues: Mapping[str, float] = field(default_factory=dict)  # none for a user's word, or a stored thing
    is_settled: bool = True  # no further check would be made
    rival: str = ""  # the other name that fits it best
    words: str = ""  # that were read on it, where it was found by them
    flaw: str = ""  # why it is not the one asked for, such as "it is red"


@dataclass(frozen=True)
class Thing:
    id: int  # 0 unless it is on the map
    name: str
    views: tuple[ThingView, ...]  # in the order of time; at least one is seen
    verdict: Verdict = field(default_factory=Verdict)

    @classmethod
    def certain(cls, name: str, frame: StoredFrame) -> Thing:
        return cls(0, name, (ThingView(frame, confidence=1.0),))

    @cached_property
    def seen(self) -> list[ThingView]:
        return [view for view in self.views if view.is_seen]

    @cached_property
    def clearest(self) -> list[ThingView]:
        """The view that was judged, and then the others, the clearest first."""
        return sorted(self.seen, key=lambda view: (view.confidence, view.score + view.clarity))[::-1]

    @property
    def best(self) -> ThingView:
        return self.clearest[0]

    @property
    def confidence(self) -> float:
        return self.best.confidence

    @property
    def holds(self) -> bool:
        return self.confidence >= SEEN

    @property
    def first_seen(self) -> StoredFrame:
        return self.seen[0].frame

    @property
    def last_seen(self) -> StoredFrame:
        return self.seen[-1].frame

    @property
    def last_missed(self) -> StoredFrame | None:
        return next((view.frame for view in reversed(self.views) if not view.is_seen), None)

    @property
    def is_gone(self) -> bool:
        return not self.views[-1].is_seen

    @property
    def is_new(self) -> bool:
        """Whether its place was seen empty before it came."""
        return not self.views[0].is_seen

    @cached_property
    def placed(self) -> list[ThingView]:
        """The views that give its position: those with an extent, on the ground where it was last."""
        placed = [view for view in self.seen if view.extent]
        return [view for view in placed if view.ground == placed[-1].ground]

    @property
    def ground(self) -> Hashable:
        """This and what follows need `placed` views, as every thing on the map has."""
        return self.placed[-1].ground

    @cached_property
    def extent(self) -> Extent:
        return Extent.around([view.extent for view in self.placed if view.extent])

    @property
    def position(self) -> Point:
        pose = self.placed[-1].frame.pose
        return Point(pose.frame if pose else "", *self.extent.middle)

    def distance_m(self, other: Thing) -> float:
        """On the ground, from middle to middle. Infinite if they are not known to share a map."""
        is_comparable = self.placed and other.placed and self.ground == other.ground
        return math.dist(self.extent.middle[:2], other.extent.middle[:2]) if is_comparable else math.inf

    def with_views(self, views: Sequence[ThingView]) -> Thing:
        """With these too. Of two views of one frame, the surer stays."""
        by_frame = {one.frame.id: one for one in sorted((*views, *self.views), key=lambda v: v.confidence)}
        return replace(self, views=tuple(sorted(by_frame.values(), key=lambda view: view.frame.order)))

    def rated(self, confidence: float, best: ThingView | None = None, **verdict: Any) -> Thing:
        """With another confidence, which its `best` view carries, and these changes to its verdict."""
        best = best or self.best
        views = [
            replace(view, confidence=confidence if view is best else 0.0) if view.is_seen else view
            for view in self.views
        ]
        return replace(self, views=tuple(views), verdict=replace(self.verdict, **verdict))

    def doubted(self) -> Thing:
        """Too unsure to be driven to."""
        return self.rated(min(self.confidence, UNCHECKED))

    def as_of(self, until_ns: int) -> Thing | None:
        """As it was known then, but with the confidence that later checks gave it."""
        views = tuple(view for view in self.views if view.frame.stamp_ns <= until_ns)
        if len(views) == len(self.views):
            return self
        return replace(self, views=views).rated(self.confidence) if any(v.is_seen for v in views) else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "confidence": self.confidence,
            "position": asdict(self.position),
            "size_m": list(self.extent.size_m),
            "image_id": self.best.frame.id,
            "box": list(self.best.box),
            "first_seen_ns": self.first_seen.stamp_ns,
            "last_seen_ns": self.last_seen.until_ns,
            "last_missed_ns": self.last_missed.until_ns if self.last_missed else None,
            "is_gone": self.is_gone,
        }
