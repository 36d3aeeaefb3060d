"""Embedding stored frames, which makes them findable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store

BATCH = 8


def embedder_of(store: Store, models: Models) -> Any:
    """A memory keeps the embedder that it began with, whatever the settings say, until it is reindexed."""
    return models.embedder(vectors.memory_embedder(store))


def frame_vectors(store: Store, models: Models, frame_ids: Sequence[int], ticket: Ticket) -> vectors.Vectors:
    """One vector a frame. Those that are missing are computed and stored."""
    embedder = embedder_of(store, models)
    known = vectors.frame_vectors(store, embedder.name, frame_ids)
    missing = [id_ for id_ in frame_ids if id_ not in known]
    for start in range(0, len(missing), BATCH):
        batch = missing[start : start + BATCH]
        embedded = embedder.pictures([reads.picture(store, id_) for id_ in batch], ticket)
        vectors.add_frame_vectors(store, embedder.name, batch, embedded)
        known.update(zip(batch, embedded, strict=True))
    return np.array([known[id_] for id_ in frame_ids], np.float32)


def embed_backlog(store: Store, models: Models, ticket: Ticket, limit: int) -> int:
    """Embed up to `limit` of the newest frames that lack a vector, and say how many that was."""
    waiting = vectors.unembedded(store, limit)
    if waiting:
        frame_vectors(store, models, waiting, ticket)
    return len(waiting)
