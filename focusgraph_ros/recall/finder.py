"""Running a target's operators over sightings: first, last, nth, before, after, near."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np

from focusgraph_ros.ingest.noun_phrases import mentions
from focusgraph_ros.recall.plan import FIRST, LAST, Anchor, Target, Thing
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.scope import Scope, around, order
from focusgraph_ros.recall.search import Search
from focusgraph_ros.recall.sightings import SEEN, SPREAD, Sighting, chances, sightings
from focusgraph_ros.recall.trace import Trace
from focusgraph_ros.selectors.probes import Probe, phrase_probe, picture_probe, placed_probe
from focusgraph_ros.sources.frames import Picture
from focusgraph_ros.store import places, reads

MOMENT_S = 2.0  # "just before" and "just after"
ALTERNATIVE_STEP = 0.5  # the evidence by which a thing that serves less well must lead
SURE_SHARE = 0.8  # unless a first or last is asked for, a sighting much less sure than another gives way
CERTAIN = SEEN + 3 * SPREAD


@dataclass(frozen=True)
class Finding:
    label: str
    sighting: Sighting | None = None  # the one asked for
    confidence: float = 0.0  # that there is such a sighting
    trace: Trace | None = None
    sightings: list[Sighting] = field(default_factory=list)  # all that the operators chose among
    place: places.Place | None = None  # a taught place needs no sighting

    @property
    def is_found(self) -> bool:
        return bool(self.sighting or self.place)


@dataclass
class Finder:
    search: Search
    present: Present
    example: Picture | None = None
    findings: list[Finding] = field(default_factory=list)  # anchors' too

    def find(self, target: Target, scope: Scope) -> Finding:
        store = self.search.store
        if (place := places.place(store, target.name)) and not (target.anchors or target.occurrence):
            return Finding(place.name, confidence=1.0, place=place)
        bounded = around(store, target.near, scope, self.present) if target.near else scope
        certainty, occurrence = 1.0, target.occurrence or target.usual_occurrence
        for anchor in target.anchors:
            found = self._find(anchor, scope, scope, anchor.occurrence or FIRST)
            if found.sighting is None:
                return found
            certainty = min(certainty, found.confidence)
            bounded = _bounded(bounded, anchor, found.sighting)
        if target.label or self.example is not None:
            found = self._find(target, scope, bounded, occurrence)
        else:
            found = self._whereabouts(bounded, occurrence)
        if target.nearest and found.sighting:
            found = self._nearest(found)
        return replace(found, confidence=min(certainty, found.confidence))

    def _find(self, thing: Thing, scope: Scope, bounded: Scope, occurrence: int) -> Finding:
        """A short memory is traced over all of `scope`, so that good views outside `bounded` help too."""
        is_short = scope.admitted(self.search.clips).sum() <= self.search.settings.recall.clips
        enough = CERTAIN if occurrence == LAST and bounded is scope else math.inf
        trace = self.search.trace(self._probe(thing), scope if is_short else bounded, occurrence > 0, enough)
        seen = _within(bounded, sightings(trace)) + self._noted(thing.name, bounded)
        seen.sort(key=lambda sighting: order(sighting.best))
        if not thing.occurrence:
            surest = max((sighting.confidence for sighting in seen), default=0)
            seen = [sighting for sighting in seen if sighting.confidence >= SURE_SHARE * surest]
        chosen = seen[occurrence - (occurrence > 0)] if abs(occurrence) <= len(seen) else None
        confidence = chosen.confidence if chosen else _doubt(trace, bounded, seen)
        self.findings.append(Finding(thing.label or "thing in the picture", chosen, confidence, trace, seen))
        return self.findings[-1]

    def _probe(self, thing: Thing) -> Probe:
        embedder, ticket = self.search.embedder, self.search.ticket
        if isinstance(thing, Target) and self.example is not None:
            return picture_probe(embedder, self.example, ticket)
        if isinstance(thing, Target) and thing.alternatives and not thing.name:
            return phrase_probe(embedder, thing.alternatives, ticket, ALTERNATIVE_STEP)
        if thing.name and thing.setting:
            return placed_probe(embedder, thing.name, thing.phrase, _landmark(thing.setting), ticket)
        return phrase_probe(embedder, [thing.label], ticket)

    def _noted(self, name: str, scope: Scope) -> list[Sighting]:
        """A user's note that names the thing is a sighting of it."""
        store, clips, wanted = self.search.store, self.search.clips, _stems(name)
        noted = [frame_id for frame_id, text in places.notes(store) if wanted and wanted <= _stems(text)]
        return [
            Sighting([frame], np.array([CERTAIN]), 1.0)
            for frame in reads.frames_by_id(store, noted)
            if scope.admits(frame) and frame.clip_id in clips["id"][scope.admitted(clips)]
        ]

    def _nearest(self, found: Finding) -> Finding:
        """Of the sightings whose poses hold now. Failing any, the one that was found."""
        distances_m = [self.present.distance_m(sighting.best) for sighting in found.sightings]
        if min(distances_m) == math.inf:
            return found
        sighting = found.sightings[int(np.argmin(distances_m))]
        return replace(found, sighting=sighting, confidence=sighting.confidence)

    def _whereabouts(self, scope: Scope, occurrence: int) -> Finding:
        """Where the robot was at the start or the end of the scope, a moment away from any anchor."""
        clip_ids = self.search.clips["id"][scope.admitted(self.search.clips)].tolist()
        frames = self.search.frames_in(scope, clip_ids[:2] if occurrence > 0 else clip_ids[-2:])
        if not frames:
            return Finding("")
        edge, anchor = (frames[0], scope.after) if occurrence > 0 else (frames[-1], scope.before)
        wanted_ns = anchor.stamp_ns + math.copysign(MOMENT_S * 1e9, occurrence) if anchor else edge.stamp_ns
        frame = min(frames, key=lambda f: (f.session_id != edge.session_id, abs(f.stamp_ns - wanted_ns)))
        return Finding("", Sighting([frame], np.array([CERTAIN]), 1.0), 1.0)


def _landmark(setting: str) -> str:
    """The last thing that a setting names."""
    named = [mention.entity for mention in mentions(setting)[0] if mention.entity]
    return " ".join([*named[-1].attributes, named[-1].name]) if named else setting


def _bounded(scope: Scope, anchor: Anchor, sighting: Sighting) -> Scope:
    if anchor.relation == "after":
        return replace(scope, after=sighting.frames[-1])
    return replace(scope, before=sighting.frames[0])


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


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}
