"""Scoring clips by their sketches and captions. Many clips are estimated first, and the best read exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.probes import Probe
from focusgraph_ros.search.scope import ALL, Clips, Scope
from focusgraph_ros.search.sign_codes import SignIndex
from focusgraph_ros.store import graphs, vectors
from focusgraph_ros.store.clip_table import ClipTable
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.vectors import Entries

EXACT_CLIPS = 2048
READ_AT_ONCE = 64  # as floats, their sketches still fit the CPU's cache

# What captions add to the frames' score, in the same logits.
MEANING_WEIGHT = 4.0  # for a cosine of 1
WORDS_WEIGHT = 1.5  # for the best full-text match
TEXT_MATCHES = 256


class ClipIndex:
    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        sentence_model = models.settings.sentence_embedder
        self._table = ClipTable(store, sentence_model)
        self._read_sketches = partial(vectors.sketches, store)
        self._read_captions = partial(vectors.caption_vectors, store, sentence_model)
        self._sketches, self._captions = SignIndex(self._read_sketches), SignIndex(self._read_captions)

    @property
    def size_bytes(self) -> int:
        return self._sketches.size_bytes + self._captions.size_bytes + self._table.size_bytes

    def clips(self, scope: Scope = ALL) -> Clips:
        """The clips that may hold a frame of the scope, in the order of the timeline."""
        if scope.clip_ids is not None and len(scope.clip_ids) <= EXACT_CLIPS:
            clips = self._table.by_id(scope.clip_ids)
        elif scope.since_ns > EARLIEST_NS:
            clips = self._table.between(scope.since_ns, scope.until_ns)
        else:
            clips = self._table.whole()
            self._sketches.keep_only(clips["sketch_id"])
            self._captions.keep_only(clips["vector_id"])
        is_admitted = scope.admitted(clips)
        return clips if is_admitted.all() else clips[is_admitted]

    def load(self, ticket: Ticket) -> None:
        """Do now what the first question over the whole memory would wait for."""
        if len(clips := self.clips()) > EXACT_CLIPS:
            self._sketches.load(clips["sketch_id"], ticket)
            self._captions.load(clips["vector_id"], ticket)

    def score(self, clips: Clips, probe: Probe, ticket: Ticket) -> Vectors:
        """A score for each of any rows of `clips()`, or NaN where a clip has no sketch yet.

        The best `EXACT_CLIPS` are exact, and the others are estimates.
        """
        sketch_ids, vector_ids = clips["sketch_id"], clips["vector_id"]
        looks, meaning = np.full((2, len(clips)), np.nan, np.float32)
        sentence = self._models.sentences([probe.text], ticket) if probe.text and vector_ids.any() else None
        words = self._word_scores(clips["id"], probe.text)

        def total() -> Vectors:
            usual = np.nanmean(meaning) if np.isfinite(meaning).any() else 0
            return looks + words + MEANING_WEIGHT * np.nan_to_num(meaning - usual)

        best = np.arange(len(clips))
        if len(clips) > EXACT_CLIPS:
            looks[:] = (self._sketches.best_matches(sketch_ids, probe.vectors, ticket) + probe.offsets).max(1)
            if sentence is not None:
                meaning[:] = self._captions.best_matches(vector_ids, sentence, ticket)[:, 0]
            best = np.sort(np.argpartition(-total(), EXACT_CLIPS)[:EXACT_CLIPS])
        looks[best] = (
            exact_matches(self._read_sketches, sketch_ids[best], probe.vectors) + probe.offsets
        ).max(1)
        if sentence is not None:
            meaning[best] = exact_matches(self._read_captions, vector_ids[best], sentence)[:, 0]
        return total()

    def _word_scores(self, clip_ids: NDArray[np.int64], text: str) -> Vectors:
        scores = np.zeros(len(clip_ids), np.float32)
        ids = (int(clip_ids.min()), int(clip_ids.max())) if len(clip_ids) else (0, 0)
        if matches := dict(graphs.search(self._store, text, TEXT_MATCHES, ids)):
            matched = np.flatnonzero(np.isin(clip_ids, list(matches)))
            ranks = np.array([matches[id_] for id_ in clip_ids[matched].tolist()])
            scores[matched] = WORDS_WEIGHT * ranks / max(*matches.values(), 1e-9)
        return scores


def exact_matches(
    read: Callable[[Sequence[int]], Entries], ids: NDArray[np.int64], queries: Vectors
) -> Vectors:
    """Ids × queries: the greatest product of a query with one of the entry's views, or NaN if it is gone."""
    matches = np.full((len(ids), len(queries)), np.nan, np.float32)
    row_of = {id_: row for row, id_ in enumerate(ids.tolist())}
    for start in range(0, len(ids), READ_AT_ONCE):
        held, codes = read(ids[start : start + READ_AT_ONCE].tolist())
        if len(held):
            views = codes.reshape(-1, codes.shape[-1]).astype(np.float32)
            lengths = np.sqrt(np.maximum(np.einsum("ij,ij->i", views, views), 1))
            products = (views @ queries.T / lengths[:, None]).reshape(len(held), -1, len(queries))
            matches[[row_of[id_] for id_ in held.tolist()]] = products.max(axis=1)
    return matches
