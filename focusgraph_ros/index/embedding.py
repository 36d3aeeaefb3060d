"""Embedding stored frames, which makes them findable. The background embeds those that add something."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.index import revisits
from focusgraph_ros.index.choice import Look, adds_something, may_hold_writing
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.store import reads, repeats, vectors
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
    embedder, is_question = embedder_of(store, models), ticket.priority is Priority.QUESTION
    known = vectors.frame_views(store, embedder.name, frame_ids)
    missing = [id_ for id_ in frame_ids if id_ not in known]
    for start in range(0, len(missing), BATCH):
        batch = missing[start : start + BATCH]
        views = embedder.views([reads.picture(store, id_) for id_ in batch], ticket)
        try:
            with store.impatient() if is_question else nullcontext():  # in whichever thread it is judged
                vectors.add_frame_views(store, embedder.name, batch, views)
        except MemoryFileError:
            if not is_question:  # on a full disk, a question does without
                raise
        known.update(zip(batch, views, strict=True))
    return np.array([known[id_] for id_ in frame_ids], np.float32)


def frame_vectors(store: Store, models: Models, frame_ids: Sequence[int], ticket: Ticket) -> Vectors:
    """One vector a frame: that of the whole picture."""
    chunks = [frame_ids[start : start + 256] for start in range(0, len(frame_ids), 256)]
    return np.concatenate([frame_views(store, models, chunk, ticket)[:, 0].copy() for chunk in chunks])


def embed_backlog(
    store: Store,
    models: Models,
    ticket: Ticket,
    limit: int,
    *,
    every_frame: bool = False,
    oldest_first: bool = False,
) -> int:
    """Embed or leave out up to `limit` of the newest frames that wait, and say how many that was."""
    count = 0
    with _EMBEDDING[store.path]:
        while count < limit and (clip_id := vectors.clip_to_embed(store, oldest_first)):
            count += _embed_in(store, models, ticket, clip_id, limit - count, every_frame)
        sketch_backlog(store, models, ticket)
    return count


def _embed_in(
    store: Store, models: Models, ticket: Ticket, clip_id: int, limit: int, every_frame: bool
) -> int:
    with store.read():
        frames, chosen = reads.frames_of(store, [clip_id]), set(vectors.chosen_in(store, clip_id))
        waiting = sorted(vectors.waiting_in(store, [clip_id]))[:limit]
    if not waiting:
        return 0
    first_id = max((id_ for id_ in chosen if id_ < waiting[0]), default=waiting[0])
    frames = sorted((one for one in frames if first_id <= one.id <= waiting[-1]), key=lambda one: one.id)
    ids = [frame.id for frame in frames]
    originals, with_depth = repeats.originals(store, ids), vectors.with_depth(store, ids)
    since: list[Look] = []
    left_out: dict[int, Picture] = {}
    for frame in frames:
        picture = reads.picture(store, frame.id)
        if frame.id in waiting and (original_id := revisits.original_of(store, frame, picture)):
            originals[frame.id] = original_id
        look = Look(frame, picture, frame.id in with_depth, frame.id in originals)
        if frame.id in chosen or (frame.id in waiting and adds_something(look, since)):
            since = []
        elif frame.id in waiting:
            left_out[frame.id] = picture
        since.append(look)
    # A frame that is embedded all the same still counts as left out, so that it need not be read.
    spared = set() if every_frame else left_out.keys() - vectors.awaited_by_watches(store, waiting)
    repeats.add(store, originals)
    frame_views(store, models, [id_ for id_ in waiting if id_ not in spared], ticket)
    plain = {id_ for id_, picture in left_out.items() if not may_hold_writing(picture)}
    if left_out:
        vectors.leave_out(store, list(left_out), plain, ids)
    repeats.coarsen(store, {id_: left_out[id_] for id_ in plain & spared & originals.keys()})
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
            model = embedder_of(store, models).name
            frame_ids = [frame.id for frame in reads.frames_of(store, [clip_id])]
            # In a memory that is being reindexed, the vectors that they have may be stale.
            frame_views(store, models, vectors.chosen_in(store, clip_id) or frame_ids[:1], ticket)
            if views := list(vectors.frame_views(store, model, frame_ids).values()):  # or it was forgotten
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
