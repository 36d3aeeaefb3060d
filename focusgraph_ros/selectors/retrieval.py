"""The selector that needs no training: it ranks clips by their frames and their captions."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.ingest.embedding import embedder_of
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.selectors.index import Index
from focusgraph_ros.selectors.probes import Probe, phrase_probe
from focusgraph_ros.store import catalogue, graphs
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.reads import EARLIEST_NS, LATEST_NS
from focusgraph_ros.store.vectors import Vectors

# What captions add to the frames' evidence, in the same logits.
MEANING_WEIGHT = 4.0  # for a cosine of 1
WORDS_WEIGHT = 1.5  # for the best full-text match
TEXT_MATCHES = 256


class RetrievalSelector:
    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._sentence_model = models.settings.sentence_embedder
        self._sketches = Index(partial(catalogue.sketches_after, store))
        self._captions = Index(partial(catalogue.caption_vectors_after, store, self._sentence_model))

    @property
    def index_bytes(self) -> int:
        return self._sketches.size_bytes + self._captions.size_bytes

    def select(
        self,
        question: str,
        limit: int,
        ticket: Ticket,
        since_ns: int = EARLIEST_NS,
        until_ns: int = LATEST_NS,
    ) -> list[int]:
        """The best clips first. Those not yet embedded come last, newest first."""
        clips = self.clips()
        probe = phrase_probe(embedder_of(self._store, self._models), [question], ticket)
        scores = np.nan_to_num(self.score(clips, probe, ticket), nan=-np.inf)
        ranked = clips[np.argsort(scores, kind="stable")[::-1]]
        return ranked["id"][(ranked["end_ns"] >= since_ns) & (ranked["start_ns"] <= until_ns)][
            :limit
        ].tolist()

    def clips(self) -> NDArray[np.void]:
        return catalogue.clip_table(self._store, self._sentence_model)

    def score(self, clips: NDArray[np.void], probe: Probe, ticket: Ticket) -> Vectors:
        """A score for each of `clips()`, or NaN where a clip has no sketch yet."""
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
