"""Running a target's operators over sightings: first, last, nth, before, after, near."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np

from focusgraph_ros.errors import InputError
from focusgraph_ros.ingest.embedding import embedder_of
from focusgraph_ros.recall import sightings as sight
from focusgraph_ros.recall.plan import FIRST, HERE, LAST, UNSAID, Anchor, Target, Thing
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.scope import Scope
from focusgraph_ros.recall.search import Search
from focusgraph_ros.recall.sightings import Sighting
from focusgraph_ros.recall.trace import Trace
from focusgraph_ros.selectors.probes import Probe, phrase_probe, picture_probe
from focusgraph_ros.sources.frames import Picture
from focusgraph_ros.store import places, reads

NEAR_M = 4.0
MOMENT_S = 2.0  # "just before" and "just after"
ALTERNATIVE_STEP = 1.0  # the evidence by which a thing that serves less well must lead
CERTAIN = sight.SEEN + 3 * sight.SPREAD


@dataclass(frozen=True)
class Finding:
    label: str
    sighting: Sighting | None = None  # the one asked for
    confidence: float = 0.0  # that there is such a sighting
    trace: Trace | None = None
    sightings: list[Sighting] = field(default_factory=list)  # all that were found; else the nearest miss
    is_whereabouts: bool = False  # of the robot itself, and not of a thing
    place: places.Place | None = None  # a taught place needs no sighting


@dataclass
class Finder:
    search: Search
    present: Present
    example: Picture | None = None
    findings: list[Finding] = field(default_factory=list)  # anchors' too

    def find(self, target: Target, scope: Scope) -> Finding:
        place = self._place(target.name)
        if place and not (target.anchors or target.occurrence):
            return Finding(place.name, confidence=1.0, place=place)
        scope = self.around(target.near, scope) if target.near else scope
        certainty, occurrence = 1.0, target.occurrence
        for anchor in target.anchors:
            found = self._find(anchor, scope, anchor.occurrence or None)
            if found.sighting is None:
                return found
            certainty = min(certainty, found.confidence)
            scope = _bounded(scope, anchor, found.sighting)
            occurrence = occurrence or (FIRST if anchor.relation == "after" else LAST)
        if target.label or self.example is not None:
            found = self._find(target, scope, occurrence or LAST)
        else:
            found = self._whereabouts(scope, occurrence or LAST)
        return replace(found, confidence=min(certainty, found.confidence))

    def around(self, name: str, scope: Scope) -> Scope:
        """The frames taken near here or near a taught place, on the map that the robot is on."""
        if place := self._place(name):
            if doubt := self.present.doubt(place.session_id, place.map_id, place.is_odometry):
                raise InputError(f"{place.name} can't be located. {doubt}")
        elif name != HERE:
            return scope
        if (pose := place.pose if place else self.present.here.pose) is None:
            raise InputError("The robot's pose is unknown, so nothing is known to be near it; check tf.")
        near = [
            (frame_id, clip_id)
            for frame_id, clip_id, session_id, is_odometry in places.frames_near(
                self.search.store, pose, NEAR_M
            )
            if not self.present.doubt_in(session_id, is_odometry)
        ]
        clip_ids = frozenset(clip_id for _, clip_id in near)
        clip_ids = clip_ids if scope.clip_ids is None else clip_ids & scope.clip_ids
        return replace(scope, clip_ids=clip_ids, frame_ids=frozenset(frame_id for frame_id, _ in near))

    def _place(self, name: str) -> places.Place | None:
        return next(
            (p for p in places.places(self.search.store) if p.name.casefold() == name.casefold()), None
        )

    def _find(self, thing: Thing, scope: Scope, occurrence: int | None) -> Finding:
        """With no `occurrence`, the surest sighting."""
        label = (thing.label if isinstance(thing, Target) else thing.phrase) or "thing in the picture"
        enough = CERTAIN if occurrence == LAST else math.inf
        trace = self.search.trace(self._probe(thing), scope, (occurrence or LAST) > 0, enough)
        candidates = self._with_notes(sight.sightings(trace), thing.name, scope)
        seen = [sighting for sighting in candidates if sighting.evidence >= sight.SEEN]
        if occurrence is None:
            chosen = max(seen, key=lambda sighting: sighting.evidence, default=None)
        else:
            chosen = seen[occurrence - (occurrence > 0)] if abs(occurrence) <= len(seen) else None
        surest = chosen or (None if seen else next(iter(candidates), None))
        self.findings.append(Finding(label, chosen, surest.confidence if surest else 0.0, trace, candidates))
        return self.findings[-1]

    def _probe(self, thing: Thing) -> Probe:
        embedder, ticket = embedder_of(self.search.store, self.search.models), self.search.ticket
        if isinstance(thing, Target) and self.example is not None:
            return picture_probe(embedder, self.example, ticket)
        if isinstance(thing, Target) and not thing.name:
            names = list(dict.fromkeys(thing.alternatives)) or [thing.label]
            return phrase_probe(embedder, [[name] for name in names], ticket, ALTERNATIVE_STEP)
        return phrase_probe(embedder, [list(dict.fromkeys([thing.name, thing.phrase]))], ticket)

    def _with_notes(self, found: list[Sighting], name: str, scope: Scope) -> list[Sighting]:
        """A user's note that names the thing is a sighting of it."""
        store, wanted = self.search.store, _stems(name)
        noted = [frame_id for frame_id, text in places.notes(store) if wanted and wanted <= _stems(text)]
        clip_ids = self.search.clips["id"][scope.admitted(self.search.clips)] if noted else []
        frames = [f for f in reads.frames_by_id(store, noted) if f.clip_id in clip_ids and scope.admits(f)]
        found = found + [Sighting([frame], np.array([CERTAIN])) for frame in frames]
        return sorted(found, key=lambda sighting: (sighting.best.session_id, sighting.best.id))

    def _whereabouts(self, scope: Scope, occurrence: int) -> Finding:
        """Where the robot was at the start or the end of the scope, a moment away from any anchor."""
        clip_ids = self.search.clips["id"][scope.admitted(self.search.clips)]
        nearest = clip_ids[:2] if occurrence > UNSAID else clip_ids[-2:]
        frames = [frame for frame in reads.frames_of(self.search.store, nearest) if scope.admits(frame)]
        if not frames:
            return Finding("place at that time")
        edge = frames[0] if occurrence > UNSAID else frames[-1]
        anchor = scope.after if occurrence > UNSAID else scope.before
        wanted_ns = anchor.stamp_ns + math.copysign(MOMENT_S * 1e9, occurrence) if anchor else edge.stamp_ns
        frame = min(frames, key=lambda f: (f.session_id != edge.session_id, abs(f.stamp_ns - wanted_ns)))
        moment = Sighting([frame], np.array([CERTAIN]))
        self.findings.append(Finding("place at that time", moment, 1.0, None, [moment], is_whereabouts=True))
        return self.findings[-1]


def _bounded(scope: Scope, anchor: Anchor, sighting: Sighting) -> Scope:
    if anchor.relation == "after":
        return replace(scope, after=sighting.frames[-1])
    return replace(scope, before=sighting.frames[0])


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}
