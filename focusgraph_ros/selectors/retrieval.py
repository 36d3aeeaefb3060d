"""The selector that needs no training: it ranks clips by their frames and their captions."""

from __future__ import annotations

import numpy as np

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.embedding import embedder_of
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import phrase_probe
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.store.database import Store


class RetrievalSelector:
    reads_captions = False

    def __init__(self, store: Store, models: Models, index: ClipIndex | None = None) -> None:
        self._store, self._models, self._index = store, models, index or ClipIndex(store, models)

    def select(self, question: str, limit: int, ticket: Ticket, scope: Scope = ALL) -> list[int]:
        """The best clips first. Those not yet embedded come last, newest first."""
        clips = self._index.clips()
        probe = phrase_probe(embedder_of(self._store, self._models), [question], ticket)
        scores = np.nan_to_num(self._index.score(clips, probe, ticket), nan=-np.inf)
        ranked = clips[np.argsort(scores, kind="stable")[::-1]]
        return ranked["id"][scope.admitted(ranked)][:limit].tolist()
