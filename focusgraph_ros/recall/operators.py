"""Choosing among a thing's sightings: first, last, nth, before, after, nearest. All of it is pure."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import Sighting, Sightings, chances
from focusgraph_ros.search.trace import Trace
from focusgraph_ros.store.places import Place

SURE_SHARE = 0.8  # unless a first or last is asked for, a sighting much less sure than another gives way


@dataclass(frozen=True)
class Finding:
    label: str
    sighting: Sighting | None = None  # the one asked for
    confidence: float = 0.0  # that there is such a sighting
    trace: Trace | None = None
    sightings: list[Sighting] = field(default_factory=list)  # all that the operators chose among
    place: Place | None = None  # a taught place needs no sighting
    anchors: tuple[Finding, ...] = ()

    @property
    def is_found(self) -> bool:
        return bool(self.sighting or self.place)


def choose(
    query: Query, found: Sightings, anchors: tuple[Finding, ...], distance_m: Callable[[StoredFrame], float]
) -> Finding:
    seen = sorted(_within(query.bounds, found.all), key=lambda sighting: sighting.best.order)
    if not query.is_ordinal:
        surest = max((sighting.confidence for sighting in seen), default=0)
        seen = [sighting for sighting in seen if sighting.confidence >= SURE_SHARE * surest]
    occurrence = query.occurrence
    chosen = seen[occurrence - (occurrence > 0)] if abs(occurrence) <= len(seen) else None
    if chosen and query.nearest and min(distances_m := [distance_m(s.best) for s in seen]) < math.inf:
        chosen = seen[int(np.argmin(distances_m))]
    confidence = chosen.confidence if chosen else _doubt(found.trace, query.bounds, seen)
    confidence = min([confidence, *(anchor.confidence for anchor in anchors)])
    return Finding(
        query.label or "thing in the picture", chosen, confidence, found.trace, seen, None, anchors
    )


def _within(scope: Scope, seen: list[Sighting]) -> list[Sighting]:
    """Those whose best view is in scope; failing any, the parts that are."""
    if whole := [sighting for sighting in seen if scope.admits(sighting.best)]:
        return whole
    parts = [
        (sighting, np.flatnonzero([scope.admits(frame) for frame in sighting.frames])) for sighting in seen
    ]
    return [
        replace(s, frames=[s.frames[i] for i in kept], scores=s.scores[kept])
        for s, kept in parts
        if len(kept)
    ]


def _doubt(trace: Trace, scope: Scope, seen: list[Sighting]) -> float:
    """The probability that there is one more sighting than was found."""
    counted = {frame.id for sighting in seen for frame in sighting.frames}
    others = [scope.admits(frame) and frame.id not in counted for frame in trace.frames]
    return float(min(chances(trace)[np.array(others, bool)].max(initial=0), 0.5))
