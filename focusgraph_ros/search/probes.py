"""What is looked for, as vectors whose product with a view is its score, in the embedder's logits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, spread, unit
from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.scope import ALL, Scope

T = TypeVar("T")

TEMPLATES = ("{}", "a photo of a {}.", "there is a {} in the scene.")
RIVAL_SOFTNESS = 2.0  # of the rivals' soft maximum, half of which a view's score loses
SAME_MEANING = 0.7  # a name with a higher cosine is no rival: "sofa" for "red sofa"
QUICK_RIVALS = 24  # for an embedder with no calibration, which has to embed them while a question waits
ALTERNATIVE_STEP = 0.5  # the score by which a thing that serves less well must lead
# Two pictures' cosine is mostly over 0.81 for the same thing and under it for another.
PICTURE_SCALE, PICTURE_OFFSET = 100.0, -77.0


@dataclass(frozen=True)
class Query:
    """One thing to look for, and which of its sightings is wanted."""

    name: str
    setting: str = ""  # such as "on the desk"
    scope: Scope = ALL
    occurrence: int = -1  # 1 is the first, and -1 the last
    is_ordinal: bool = False  # whether the request itself says which
    distance_m: Callable[[StoredFrame], float] | None = None  # where the nearest is wanted
    wants_all: bool = False
    alternatives: tuple[str, ...] = ()  # with no name: any of these will do, the best first
    text: str = ""  # that must be written on it
    example: Picture | None = None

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

    def ranked(self, things: Iterable[Thing]) -> list[Thing]:
        if self.distance_m:
            return self.in_order(things, lambda thing: thing.best.frame)
        return self.in_order(things, lambda one: one.last_seen if self.occurrence < 0 else one.first_seen)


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

    def scores(self, views: Vectors) -> Vectors:
        """A view loses score where other names fit it too: a sheep is a good match for "cow"."""
        if not self.rivals:
            return self.matches(views).max(axis=-1)
        weights = np.exp(views @ self._rival_vectors / RIVAL_SOFTNESS)
        return self.matches(views).max(axis=-1) - RIVAL_SOFTNESS / 2 * np.log(weights.sum(axis=-1))

    def lead(self, view: Vectors) -> tuple[float, str]:
        """Over the best rival, and which that is."""
        if not self.rivals:
            return 0.0, ""
        theirs = view @ self._rival_vectors
        return float(self.matches(view).max() - theirs.max()), list(self.rivals)[theirs.argmax()]

    @cached_property
    def _rival_vectors(self) -> Vectors:
        return np.array(list(self.rivals.values()), np.float32).T


def as_noun(phrase: str) -> str:
    """What can follow "a" in a prompt."""
    first, _, rest = phrase.partition(" ")
    return f"person {rest}".strip() if vocabulary.usual(first) == "person" else phrase


def name_vectors(embedder: Embedder, names: Sequence[str], ticket: Ticket) -> Vectors:
    """Those of everyday names come with the calibration."""
    known = embedder.calibration.names
    if new := [name for name in dict.fromkeys(names) if name not in known]:
        phrases = [template.format(as_noun(name)) for name in new for template in TEMPLATES]
        sums = embedder.phrases(phrases, ticket).reshape(len(new), len(TEMPLATES), -1).sum(axis=1)
        known = known | dict(zip(new, unit(sums), strict=True))
    return np.array([known[name] for name in names])


def phrase_vectors(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Vectors:
    """Some views match any phrase well. Measuring a phrase against the average name cancels that."""
    average = name_vectors(embedder, _everyday(embedder), ticket).mean(axis=0)
    return embedder.logit_scale * (name_vectors(embedder, phrases, ticket) - average)


def everyday_vectors(embedder: Embedder, ticket: Ticket) -> dict[str, Vectors]:
    names = _everyday(embedder)
    return dict(zip(names, phrase_vectors(embedder, names, ticket), strict=True))


def phrase_probe(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Probe:
    """With no rivals, for ranking clips."""
    offsets = np.zeros(len(phrases), np.float32)
    return Probe(phrase_vectors(embedder, phrases, ticket), offsets, " ".join(phrases))


def example_probe(view: Vectors) -> Probe:
    return Probe(PICTURE_SCALE * view[None], np.array([PICTURE_OFFSET], np.float32), "")


def probe_for(query: Query, embedder: Embedder, ticket: Ticket) -> Probe:
    """The whole phrase alone can't be the score, since "cat on the sofa" matches any sofa well."""
    if query.example is not None:
        return example_probe(embedder.views([query.example], ticket)[0, 0])
    labels = [query.label_of(name) for name in query.names]
    names = phrase_vectors(embedder, [name or query.label for name in query.names], ticket)
    vectors = (names + phrase_vectors(embedder, labels, ticket)) / 2
    own = {vocabulary.usual(one) for name in query.names for one in (name, name.rpartition(" ")[2])}
    heads = set(map(vocabulary.usual, query.names))
    everyday = everyday_vectors(embedder, ticket)
    likeness = (unit(np.array(list(everyday.values()))) @ unit(names).T).max(axis=1)
    rivals = {
        name: vector
        for (name, vector), cosine in zip(everyday.items(), likeness, strict=True)
        if cosine < SAME_MEANING and name not in own and name.rpartition(" ")[2] not in heads
    }
    offsets = -ALTERNATIVE_STEP * np.arange(len(vectors), dtype=np.float32)
    return Probe(vectors, offsets, " ".join(labels), rivals)


def _everyday(embedder: Embedder) -> list[str]:
    return list(embedder.calibration.names) or spread(vocabulary.everyday(), QUICK_RIVALS)
