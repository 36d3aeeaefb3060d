"""A thing: the views that agree in name, place and look."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.answers import Point
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.records import StoredFrame

Points = NDArray[np.float64]  # n × 3, in the frame of the poses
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

    @property
    def low(self) -> Points:
        return np.subtract(self.middle, np.divide(self.size_m, 2))

    @property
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


@dataclass(frozen=True)
class ThingView:
    """What one frame says of a thing."""

    frame: StoredFrame
    box: Box
    extent: Extent
    confidence: float = 0.0  # 0 for a view that only agrees with a checked one
    is_seen: bool = True  # else the frame shows its place, and it is not there
    ground: Hashable = None  # positions can be compared only on the same ground


@dataclass(frozen=True)
class Thing:
    id: int
    name: str
    views: tuple[ThingView, ...]  # in the order of time; at least one is seen and checked

    @cached_property
    def seen(self) -> list[ThingView]:
        return [view for view in self.views if view.is_seen]

    @cached_property
    def best(self) -> ThingView:
        return max(reversed(self.seen), key=lambda view: view.confidence)

    @property
    def confidence(self) -> float:
        return self.best.confidence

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

    @property
    def ground(self) -> Hashable:
        return self.seen[-1].ground

    @cached_property
    def extent(self) -> Extent:
        return Extent.around([view.extent for view in self.seen if view.ground == self.ground])

    @property
    def position(self) -> Point:
        pose = self.last_seen.pose
        return Point(pose.frame if pose else "", *self.extent.middle)

    def as_of(self, until_ns: int) -> Thing | None:
        """As it was known then, but with the confidence that later checks gave it."""
        views = [view for view in self.views if view.frame.stamp_ns <= until_ns]
        if not (seen := [view for view in views if view.is_seen]):
            return None
        if self.best not in seen:
            views[views.index(seen[-1])] = replace(seen[-1], confidence=self.confidence)
        return self if len(views) == len(self.views) else Thing(self.id, self.name, tuple(views))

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
