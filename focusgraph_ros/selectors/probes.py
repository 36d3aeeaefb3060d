"""What is looked for, as vectors whose product with a view is evidence in the embedder's logits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.sources.frames import Picture
from focusgraph_ros.store.vectors import Vectors, unit

TEMPLATES = ("{}", "a photo of a {}.", "there is a {} in the scene.")
# Some views match any phrase well. Measuring a phrase against the average of these cancels that.
BACKGROUND = (
    *("wall", "window blinds", "ceiling light", "clock", "chair", "blanket", "shelf", "vase", "tablet"),
    *("book", "tape", "jacket", "bucket", "kettle", "bottle", "cutting board", "toothbrush", "broom"),
    *("rope", "trolley", "ball", "bicycle", "tree", "sign"),
)
# Two pictures' cosine, mapped so that the same thing seen again scores as a phrase that matches does.
PICTURE_SCALE, PICTURE_OFFSET = 60.0, -36.0


@dataclass(frozen=True)
class Probe:
    """Any one of several alternatives will do; each is judged by the mean of its wordings."""

    vectors: Vectors  # alternatives × wordings × dimensions
    offsets: Vectors  # one for each alternative
    text: str  # to look for in captions

    @property
    def queries(self) -> Vectors:
        return self.vectors.reshape(-1, self.vectors.shape[-1])

    def combine(self, matches: Vectors) -> Vectors:
        """Evidence from the matches, along the last axis, with each of `queries`."""
        by_alternative = matches.reshape(*matches.shape[:-1], *self.vectors.shape[:2]).mean(axis=-1)
        return (by_alternative + self.offsets).max(axis=-1)

    def score(self, views: Vectors) -> Vectors:
        """Evidence for each frame. Each wording finds its own best view."""
        return self.combine((views @ self.queries.T).max(axis=-2))

    def score_views(self, views: Vectors) -> Vectors:
        return self.combine(views @ self.queries.T)


def phrase_vectors(embedder: Embedder, phrases: Sequence[str], ticket: Ticket) -> Vectors:
    texts = [template.format(phrase) for phrase in (*phrases, *BACKGROUND) for template in TEMPLATES]
    vectors = unit(
        embedder.phrases(texts, ticket).reshape(len(texts) // len(TEMPLATES), len(TEMPLATES), -1).sum(1)
    )
    return embedder.logit_scale * (vectors[: len(phrases)] - vectors[len(phrases) :].mean(axis=0))


def phrase_probe(
    embedder: Embedder, alternatives: Sequence[Sequence[str]], ticket: Ticket, step: float = 0.0
) -> Probe:
    """Each alternative has as many wordings as the others, and needs `step` more evidence than the last."""
    vectors = phrase_vectors(embedder, [wording for wordings in alternatives for wording in wordings], ticket)
    return Probe(
        vectors.reshape(len(alternatives), len(alternatives[0]), -1),
        -step * np.arange(len(alternatives), dtype=np.float32),
        " ".join(wordings[0] for wordings in alternatives),
    )


def picture_probe(embedder: Embedder, picture: Picture, ticket: Ticket) -> Probe:
    whole = embedder.views([picture], ticket)[:, :1]
    return Probe(PICTURE_SCALE * whole, np.array([PICTURE_OFFSET], np.float32), "")
