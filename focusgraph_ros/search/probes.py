"""What is looked for, as vectors whose product with a view is score, in the embedder's logits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.noun_phrases import mentions
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.search.scope import Scope

TEMPLATES = ("{}", "a photo of a {}.", "there is a {} in the scene.")
# Some views match any phrase well. Measuring a phrase against the average of these cancels that.
BACKGROUND = (
    *("wall", "window blinds", "ceiling light", "clock", "chair", "blanket", "shelf", "vase", "tablet"),
    *("book", "tape", "jacket", "bucket", "kettle", "bottle", "cutting board", "toothbrush", "broom"),
    *("rope", "trolley", "ball", "bicycle", "tree", "sign"),
)
SPECIFICITY_POWER = 0.5  # a phrase far from those is seldom matched by chance, so its matches count for more
ALTERNATIVE_STEP = 0.5  # the score by which a thing that serves less well must lead
SETTING_BONUS = 4.0  # for the frame that matches the whole phrase best
SETTING_WEIGHT = 0.7  # of another frame's shortfall from that one
LANDMARK_SHARE = 0.5  # of the landmark's best score, below which a frame does not show it
# Two pictures' cosine is mostly over 0.81 for the same thing and under it for another, so that is "seen".
PICTURE_SCALE, PICTURE_OFFSET = 100.0, -72.0


@dataclass(frozen=True)
class Query:
    """One thing to look for, and which of its sightings is wanted."""

    name: str
    setting: str  # such as "on the desk"
    scope: Scope  # what the question may see
    bounds: Scope  # the part of that in which the sighting must lie
    occurrence: int  # 1 is the first, and -1 the last
    is_ordinal: bool = False  # whether the request itself says which
    nearest: bool = False
    alternatives: tuple[str, ...] = ()  # with no name: any of these will do, the best first
    example: Picture | None = None
    may_be_place: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} {self.setting}".strip() or " or ".join(self.alternatives)


@dataclass(frozen=True)
class Probe:
    """Any one of its alternatives will do."""

    vectors: Vectors  # alternatives × dimensions
    offsets: Vectors
    text: str  # to look for in captions
    setting: Vectors | None = None  # for "cup on the desk": that whole phrase, and "desk"

    @property
    def for_clips(self) -> Vectors:
        return self.vectors if self.setting is None else (self.vectors + self.setting[0]) / 2

    def context(self, views: Vectors) -> Vectors:
        """What each frame gains or loses by its setting.

        The whole phrase can't be the score, since "cat on the sofa" matches any sofa well.
        """
        if self.setting is None:
            return np.zeros(len(views), np.float32)
        phrase, landmark = (views @ self.setting.T).max(axis=1).T
        out_of_sight = np.maximum(LANDMARK_SHARE * landmark.max() - landmark, 0)
        return SETTING_BONUS - SETTING_WEIGHT * (phrase.max() - phrase) - out_of_sight

    def score_views(self, views: Vectors) -> Vectors:
        return (views @ self.vectors.T + self.offsets).max(axis=-1)

    def score(self, views: Vectors) -> Vectors:
        """Each frame's score is that of its best view."""
        return self.score_views(views).max(axis=-1)


def phrase_vectors(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Vectors:
    texts = [template.format(phrase) for phrase in (*phrases, *BACKGROUND) for template in TEMPLATES]
    embedded = embedder.phrases(texts, ticket)
    vectors = unit(embedded.reshape(-1, len(TEMPLATES), embedded.shape[1]).sum(axis=1))
    vectors -= vectors[len(phrases) :].mean(axis=0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    specificity = lengths / lengths[len(phrases) :].mean()
    return (embedder.logit_scale * vectors * specificity**SPECIFICITY_POWER)[: len(phrases)]


def phrase_probe(embedder: Embedder, phrases: Sequence[str], ticket: Ticket, step: float = 0.0) -> Probe:
    """Each phrase needs `step` more score than the one before it."""
    offsets = -step * np.arange(len(phrases), dtype=np.float32)
    return Probe(phrase_vectors(embedder, phrases, ticket), offsets, " ".join(phrases))


def probe_for(query: Query, embedder: Embedder, ticket: Ticket) -> Probe:
    if query.example is not None:
        return picture_probe(embedder, query.example, ticket)
    if query.alternatives and not query.name:
        return phrase_probe(embedder, query.alternatives, ticket, ALTERNATIVE_STEP)
    if not (query.name and query.setting):
        return phrase_probe(embedder, [query.label], ticket)
    named = [mention.entity for mention in mentions(query.setting)[0] if mention.entity]
    landmark = " ".join([*named[-1].attributes, named[-1].name]) if named else query.setting
    vectors = phrase_vectors(embedder, [query.name, query.label, landmark], ticket)
    return Probe(vectors[:1], np.zeros(1, np.float32), query.label, vectors[1:])


def picture_probe(embedder: Embedder, picture: Picture, ticket: Ticket) -> Probe:
    whole = embedder.views([picture], ticket)[:, 0]
    return Probe(PICTURE_SCALE * whole, np.array([PICTURE_OFFSET], np.float32), "")
