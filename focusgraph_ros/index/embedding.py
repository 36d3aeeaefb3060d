"""Embedding stored frames, which makes them findable."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.store import reads, tiles, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lost_frames import despite_lost_frames

BATCH = 4
SKETCH_VIEWS = 12
_EMBEDDING: dict[Path, threading.RLock] = defaultdict(threading.RLock)  # or two threads do the same frames


def embedder_of(store: Store, models: Models) -> Embedder:
    """A memory keeps the embedder that it began with, whatever the settings say, until it is reindexed."""
    return models.embedder(vectors.memory_embedder(store))


def frame_views(store: Store, models: Models, frame_ids: Sequence[int], ticket: Ticket) -> Vectors:
    """Frames × views × dimensions. Those that are missing are computed and stored."""
    embedder = embedder_of(store, models)
    known = vectors.frame_views(store, embedder.name, frame_ids)
    missing = [id_ for id_ in frame_ids if id_ not in known]
    for start in range(0, len(missing), BATCH):
        batch = missing[start : start + BATCH]
        views = embedder.views([reads.picture(store, id_) for id_ in batch], ticket)
        try:
            vectors.add_frame_views(store, embedder.name, batch, views)
        except MemoryFileError:
            if ticket.priority is not Priority.QUESTION:  # on a full disk, a question does without
                raise
        known.update(zip(batch, views, strict=True))
    return np.array([known[id_] for id_ in frame_ids], np.float32)


def frame_vectors(store: Store, models: Models, frame_ids: Sequence[int], ticket: Ticket) -> Vectors:
    """One vector a frame: that of the whole picture."""
    chunks = [frame_ids[start : start + 256] for start in range(0, len(frame_ids), 256)]
    return np.concatenate([frame_views(store, models, chunk, ticket)[:, 0].copy() for chunk in chunks])


def embed_backlog(store: Store, models: Models, ticket: Ticket, limit: int) -> int:
    """Embed up to `limit` of the newest frames that lack vectors, and say how many that was."""
    with _EMBEDDING[store.path]:
        waiting = vectors.unembedded(store, limit)
        frame_views(store, models, waiting, ticket)
        sketch_backlog(store, models, ticket)
    return len(waiting)


def embed_if_nobody_does(store: Store, models: Models, ticket: Ticket) -> int:
    """One batch of the backlog, unless another thread is at it."""
    if not _EMBEDDING[store.path].acquire(blocking=False):
        return 0
    try:
        return despite_lost_frames(store, lambda: embed_backlog(store, models, ticket, BATCH))
    finally:
        _EMBEDDING[store.path].release()


def sketch_backlog(store: Store, models: Models, ticket: Ticket) -> None:
    while clip_ids := vectors.clips_to_sketch(store, limit=64):
        for clip_id in clip_ids:
            if not (frame_ids := [frame.id for frame in reads.frames_of(store, [clip_id])]):
                continue  # it was forgotten meanwhile
            model = embedder_of(store, models).name
            views = [*frame_views(store, models, frame_ids, ticket)]
            views += tiles.tile_views(store, model, frame_ids).values()
            vectors.add_sketch(store, model, clip_id, len(frame_ids), sketch(np.concatenate(views)))


def sketch(views: Vectors) -> Vectors:
    """A clip's most distinct views, by farthest-point sampling: an average would lose the small things."""
    views = views.reshape(-1, views.shape[-1])
    likeness = views @ views.mean(axis=0)
    chosen = [int(likeness.argmin())]
    likeness = views @ views[chosen[0]]
    while len(chosen) < SKETCH_VIEWS:
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, views @ views[chosen[-1]])
    return views[chosen]
