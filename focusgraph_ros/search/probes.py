"""What is looked for, as vectors whose product with a view is its score, in the embedder's logits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import TypeVar

import numpy as np
import yaml

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.noun_phrases import mentions
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, spread, unit
from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.search.scope import Scope

T = TypeVar("T")

TEMPLATES = ("{}", "a photo of a {}.", "there is a {} in the scene.")
RIVAL_WEIGHT = 0.5  # of the rivals' soft maximum, which a view's score loses
RIVAL_SOFTNESS = 2.0
SAME_MEANING = 0.7  # a name whose cosine with the phrase is higher is no rival: "couch" for "sofa"
QUICK_RIVALS = 24  # for an embedder with no calibration, which has to embed them while a question waits
ALTERNATIVE_STEP = 0.5  # the score by which a thing that serves less well must lead
# Two pictures' cosine is mostly over 0.81 for the same thing and under it for another.
PICTURE_SCALE, PICTURE_OFFSET = 100.0, -77.0
SAME_SCENE = 0.8  # the cosine of two whole pictures


@dataclass(frozen=True)
class Query:
    """One thing to look for, and which of its sightings is wanted."""

    name: str
    setting: str  # such as "on the desk"
    scope: Scope  # what the question may see
    bounds: Scope  # the part of that in which the sighting must lie
    occurrence: int  # 1 is the first, and -1 the last
    is_ordinal: bool = False  # whether the request itself says which
    distance_m: Callable[[StoredFrame], float] | None = None  # where the nearest is wanted
    is_counted: bool = False  # every sighting is wanted
    alternatives: tuple[str, ...] = ()  # with no name: any of these will do, the best first
    text: str = ""  # that must be written on it
    example: Picture | None = None
    may_be_place: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,) if self.name or not self.alternatives else self.alternatives

    @property
    def label(self) -> str:
        return self.label_of(" or ".join(self.names))

    @property
    def is_strict(self) -> bool:
        """Whether only one particular sighting will do."""
        return self.is_ordinal or self.distance_m is not None

    def label_of(self, name: str) -> str:
        written = f'{"" if name else "sign "}that says "{self.text}"' if self.text else ""
        return " ".join(filter(None, [name, written, self.setting]))

    def in_order(self, items: Iterable[T], frame_of: Callable[[T], StoredFrame]) -> list[T]:
        """The one that is wanted most comes first."""
        ranked = sorted(items, key=lambda item: frame_of(item).order, reverse=self.occurrence < 0)
        if distance_m := self.distance_m:
            ranked.sort(key=lambda item: distance_m(frame_of(item)))
        return ranked


@dataclass(frozen=True)
class Probe:
    """Any one of its alternatives will do."""

    vectors: Vectors  # alternatives × dimensions
    offsets: Vectors
    text: str  # to look for in captions
    rivals: dict[str, Vectors] = field(default_factory=dict)

    def matches(self, views: Vectors) -> Vectors:
        """Each view's score for each alternative."""
        return views @ self.vectors.T + self.offsets

    @cached_property
    def _rival_vectors(self) -> Vectors:
        return np.array(list(self.rivals.values()), np.float32).T

    def rival_matches(self, views: Vectors) -> Vectors:
        return views @ self._rival_vectors

    def strongest_rival(self, view: Vectors) -> str:
        return list(self.rivals)[int(self.rival_matches(view).argmax())] if self.rivals else ""

    def handicap(self, views: Vectors) -> Vectors:
        """What each view loses because other names fit it: a sheep is a good match for "cow" too."""
        if not self.rivals:
            return np.zeros(views.shape[:-1], np.float32)
        weights = np.exp(self.rival_matches(views) / RIVAL_SOFTNESS)
        return RIVAL_WEIGHT * RIVAL_SOFTNESS * np.log(weights.sum(axis=-1))

    def scores(self, views: Vectors) -> Vectors:
        return self.matches(views).max(axis=-1) - self.handicap(views)


@cache
def rival_names() -> list[str]:
    groups = yaml.safe_load(files(__package__).joinpath("rivals.yaml").read_bytes())
    return [name for group in groups.values() for name in group]


def as_noun(phrase: str) -> str:
    """What can follow "a" in a prompt."""
    return re.sub(r"^(?:any|some)(?:one|body)\b", "person", phrase)


def name_vectors(embedder: Embedder, names: Sequence[str], ticket: Ticket) -> Vectors:
    embedded = embedder.phrases(
        [template.format(as_noun(name)) for name in names for template in TEMPLATES], ticket
    )
    return unit(embedded.reshape(len(names), len(TEMPLATES), -1).sum(axis=1))


def phrase_vectors(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Vectors:
    return _centred(embedder, name_vectors(embedder, phrases, ticket), ticket)


def phrase_probe(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Probe:
    """With no rivals, for ranking clips."""
    return Probe(
        phrase_vectors(embedder, phrases, ticket), np.zeros(len(phrases), np.float32), " ".join(phrases)
    )


def probe_for(query: Query, embedder: Embedder, ticket: Ticket) -> Probe:
    """The whole phrase alone can't be the score, since "cat on the sofa" matches any sofa well."""
    if query.example is not None:
        return picture_probe(embedder, query.example, ticket)
    labels = [query.label_of(name) for name in query.names]
    names = phrase_vectors(embedder, [name or query.label for name in query.names], ticket)
    vectors = (names + phrase_vectors(embedder, labels, ticket)) / 2
    offsets = -ALTERNATIVE_STEP * np.arange(len(vectors), dtype=np.float32)
    return Probe(vectors, offsets, " ".join(labels), _rivals_of(names, embedder, ticket))


def name_probe(embedder: Embedder, name: str, ticket: Ticket) -> Probe:
    probe = phrase_probe(embedder, [name], ticket)
    return replace(probe, rivals=_rivals_of(probe.vectors, embedder, ticket))


def landmark_in(setting: str) -> str:
    named = [mention.entity for mention in mentions(setting)[0] if mention.entity] if setting else []
    return " ".join([*named[-1].attributes, named[-1].name]) if named else ""


def picture_probe(embedder: Embedder, picture: Picture, ticket: Ticket) -> Probe:
    whole = embedder.views([picture], ticket)[:, 0]
    return Probe(PICTURE_SCALE * whole, np.array([PICTURE_OFFSET], np.float32), "")


def _rivals_of(names: Vectors, embedder: Embedder, ticket: Ticket) -> dict[str, Vectors]:
    everyday = _everyday(embedder, ticket)
    vectors = _centred(embedder, np.array(list(everyday.values())), ticket)
    is_rival = (unit(vectors) @ unit(names).T).max(axis=1) < SAME_MEANING
    return {name: vector for name, vector, counts in zip(everyday, vectors, is_rival, strict=True) if counts}


def _everyday(embedder: Embedder, ticket: Ticket) -> dict[str, Vectors]:
    if rivals := embedder.calibration.rivals:
        return rivals
    names = spread(rival_names(), QUICK_RIVALS)
    return dict(zip(names, name_vectors(embedder, names, ticket), strict=True))


def _centred(embedder: Embedder, vectors: Vectors, ticket: Ticket) -> Vectors:
    """Some views match any phrase well. Measuring a phrase against the average name cancels that."""
    return embedder.logit_scale * (vectors - np.mean(list(_everyday(embedder, ticket).values()), axis=0))
