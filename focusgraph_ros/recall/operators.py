"""Choosing among a thing's sightings: first, last, nth, before, after, nearest. All of it is pure."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from focusgraph_ros.core.things import Thing
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.sightings import MOVED, SEEN, SURE, Sighting, Sightings, real_before
from focusgraph_ros.store.places import Place


@dataclass(frozen=True)
class Finding:
    label: str
    sighting: Sighting | None = None  # the one asked for
    confidence: float = 0.0  # that it is; with none, that there is such a sighting after all
    searched: Sightings | None = None
    sightings: list[Sighting] = field(default_factory=list)  # those that hold, in the order of time
    place: Place | None = None  # a taught place needs no sighting
    anchors: tuple[Finding, ...] = ()
    rule: str = ""  # by which it was chosen
    doubt: str = ""  # why the confidence is lower than the sighting's own
    instead: Sighting | None = None  # with none: a thing of which only a part of the words is true
    thing: Thing | None = None  # where the map chose it

    @property
    def is_found(self) -> bool:
        return bool(self.sighting or self.place)

    @property
    def likeliest(self) -> Sighting | None:
        """The sighting, or else the best of the candidates that don't hold."""
        others = self.searched.all if self.searched else []
        return self.sighting or max(others, key=lambda one: one.confidence, default=None)


def choose(query: Query, found: Sightings, anchors: tuple[Finding, ...]) -> Finding:
    ranked = query.in_order(found.all, lambda one: one.best)
    held = [one for one in ranked if one.holds]
    finding = Finding(
        query.label or "thing in the picture",
        confidence=max((one.confidence for one in ranked if not one.holds), default=0.0),
        searched=found,
        sightings=sorted(held, key=lambda one: one.best.order),
        anchors=anchors,
        rule=_rule(query),
        instead=next((one for one in ranked if one.flaw), None),
    )
    if abs(query.occurrence) <= len(held):
        chosen = _chosen(query, held)
        confidence, doubt = _confidence(query, chosen, ranked, found)
        label = query.label_of(chosen.name) or finding.label
        finding = replace(
            finding, label=label, sighting=chosen, confidence=confidence, doubt=doubt, instead=None
        )
    return replace(finding, confidence=min([finding.confidence, *(one.confidence for one in anchors)]))


def _chosen(query: Query, held: list[Sighting]) -> Sighting:
    if query.is_strict:
        return held[abs(query.occurrence) - 1]
    # An older sighting shows where the thing is, unless a newer one is real and the thing has moved.
    # What comes from a user's word has no clues, and is not taken for a lookalike.
    chances = np.array([one.confidence if one.clues else 1.0 for one in held])
    return held[int((chances * np.cumprod([1, *(1 - MOVED * chances[:-1])])).argmax())]


def _confidence(
    query: Query, chosen: Sighting, ranked: list[Sighting], found: Sightings
) -> tuple[float, str]:
    """ "The first" is right only if none of the candidates before it is real, and none was left out."""
    chances = [one.confidence for one in ranked]
    if query.is_counted:
        count = sum(one.holds for one in ranked)
        return max(float(real_before([*chances, 0], count)[-1, count]), SEEN), ""
    if not query.is_strict:
        return chosen.confidence, ""
    if query.distance_m and query.distance_m(chosen.best) == math.inf:
        return SEEN, "Its distance from here is unknown, so it may not be the nearest."
    if query.in_order([chosen.best, *found.coverage.left_out], lambda frame: frame)[0] is not chosen.best:
        return SEEN, f"A part of the memory was not searched, so this may not be {_rule(query)}."
    before = abs(query.occurrence) - 1
    row = next(row for row, one in enumerate(ranked) if one is chosen)
    confidence = chosen.confidence * float(real_before(chances, before)[row, before])
    is_lowered = confidence < SURE <= chosen.confidence
    return confidence, f"A doubtful sighting may be {_rule(query)} in its place." if is_lowered else ""


def _rule(query: Query) -> str:
    from num2words import num2words

    end = "nearest" if query.distance_m else "first" if query.occurrence > 0 else "last"
    if not query.is_strict:
        return f"the {end}, unless another is much more likely"
    if abs(query.occurrence) == 1:
        return f"the {end}"
    ordinal = num2words(abs(query.occurrence), to="ordinal")
    return f"the {ordinal}" + {"nearest": " nearest", "first": "", "last": " to last"}[end]
