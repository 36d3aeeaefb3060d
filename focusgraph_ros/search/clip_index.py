"""Scoring every clip by its sketch and its caption, which are kept in memory at a byte a dimension."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.probes import Probe
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.store import graphs, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.vectors import Entry

BLOCK_ENTRIES = 64  # as floats, a block still fits the CPU's cache


# What captions add to the frames' score, in the same logits.
MEANING_WEIGHT = 4.0  # for a cosine of 1
WORDS_WEIGHT = 1.5  # for the best full-text match
TEXT_MATCHES = 256


class ClipIndex:
    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._sentence_model = models.settings.sentence_embedder
        self._sketches = Index(partial(vectors.sketches_after, store))
        self._captions = Index(partial(vectors.caption_vectors_after, store, self._sentence_model))

    @property
    def size_bytes(self) -> int:
        return self._sketches.size_bytes + self._captions.size_bytes

    def clips(self, scope: Scope = ALL) -> NDArray[np.void]:
        """The clips that may hold a frame of the scope, in the order of the timeline."""
        clips = vectors.clip_table(self._store, self._sentence_model)
        return clips[scope.admitted(clips)]

    def score(self, clips: NDArray[np.void], probe: Probe, ticket: Ticket) -> Vectors:
        """A score for each of any rows of `clips()`, or NaN where a clip has no sketch yet."""
        scores = (self._sketches.best_matches(clips["sketch_id"], probe.for_clips) + probe.offsets).max(
            axis=1
        )
        if probe.text and clips["vector_id"].any():
            meaning = self._captions.best_matches(
                clips["vector_id"], self._models.sentences([probe.text], ticket)
            )
            scores += MEANING_WEIGHT * np.nan_to_num(meaning[:, 0] - np.nanmean(meaning))
        if matches := dict(graphs.search(self._store, probe.text, TEXT_MATCHES)):
            matched = np.flatnonzero(np.isin(clips["id"], list(matches)))
            ranks = np.array([matches[id_] for id_ in clips["id"][matched].tolist()])
            scores[matched] += WORDS_WEIGHT * ranks / max(*matches.values(), 1e-9)
        return scores


@dataclass(frozen=True)
class Block:
    ids: NDArray[np.int64]
    codes: NDArray[np.int8]  # entries × views × dimensions
    lengths: Vectors  # entries × views

    @classmethod
    def of(cls, entries: list[Entry]) -> Block:
        codes = np.array([views for _, views in entries])
        lengths = np.maximum(np.linalg.norm(codes.astype(np.float32), axis=-1), 1)
        return cls(np.array([id_ for id_, _ in entries]), codes, lengths)

    def best_matches(self, queries: Vectors) -> Vectors:
        products = self.codes.reshape(-1, queries.shape[1]).astype(np.float32) @ queries.T
        return (products.reshape(*self.lengths.shape, -1) / self.lengths[..., None]).max(axis=1)


class Index:
    """Entries never change and their ids only rise, so each is read once."""

    def __init__(self, read_after: Callable[[int, int], list[Entry]]) -> None:
        self._read_after = read_after
        self._blocks: list[Block] = []
        self._lock = threading.Lock()

    @property
    def size_bytes(self) -> int:
        return sum(block.ids.nbytes + block.codes.nbytes + block.lengths.nbytes for block in self._blocks)

    def best_matches(self, ids: NDArray[np.int64], queries: Vectors) -> Vectors:
        """Ids × queries: the greatest product of a query with one of the entry's views, or NaN for id 0."""
        matches = np.full((len(ids), len(queries)), np.nan, np.float32)
        if blocks := self._current(np.sort(ids)):
            held = np.concatenate([block.ids for block in blocks])
            found = np.concatenate([block.best_matches(queries) for block in blocks])
            is_held = np.isin(ids, held)
            matches[is_held] = found[np.searchsorted(held, ids[is_held])]
        return matches

    def _current(self, ids: NDArray[np.int64]) -> list[Block]:
        with self._lock:
            blocks = list(self._blocks)
            while len(ids) and ids[-1] > (blocks[-1].ids[-1] if blocks else 0):
                if blocks and len(blocks[-1].ids) < BLOCK_ENTRIES:
                    blocks.pop()  # and read it again, fuller
                last_id = int(blocks[-1].ids[-1]) if blocks else 0
                if not (entries := self._read_after(last_id, BLOCK_ENTRIES)):
                    break
                blocks.append(Block.of(entries))
                if len(entries) < BLOCK_ENTRIES:
                    break
            self._blocks = blocks
            return blocks
