"""The search for one thing: shortlist clips, read their frames' views, and embed those that lag."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.forte.acquisition import score_adaptively
from focusgraph_ros.index.embedding import embedder_of, frame_views
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import Probe, Query, probe_for
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import CERTAIN
from focusgraph_ros.search.trace import Coverage, Trace, end_to_end_s, trace_of
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import vectors
from focusgraph_ros.store.database import Store

LIKELY_SHARE = 0.65  # a clip whose sketch scores this share of the best may hold a sighting
EMBEDDING_SHARE = 0.5  # of a question's time, for frames that are not embedded yet
ROUND_FRAMES, ROUND_BUDGET = 128, 32  # of the newest such frames, FORTE embeds this many at a time


class Search:
    """The searches of one question, which share its time for embedding."""

    def __init__(
        self, store: Store, models: Models, settings: Settings, index: ClipIndex, ticket: Ticket
    ) -> None:
        self.store, self.models, self.settings, self.index, self.ticket = (
            store,
            models,
            settings,
            index,
            ticket,
        )
        self.clips, self.embedder = index.clips(), embedder_of(store, models)
        self._embedding_left_s = EMBEDDING_SHARE * ticket.remaining_s

    def candidates(self, query: Query) -> Trace:
        """A short memory is traced over all of the scope, so that good views outside the bounds help too."""
        probe = probe_for(query, self.embedder, self.ticket)
        is_short = query.scope.admitted(self.clips).sum() <= self.settings.recall.clips
        scope = query.scope if is_short else query.bounds
        enough = CERTAIN if query.occurrence == -1 and query.bounds is query.scope else math.inf
        clip_ids, coverage = self.shortlist(probe, scope, query.occurrence > 0)
        frames = scope.frames_of(self.store, clip_ids)
        views = vectors.frame_views(self.store, self.embedder.name, [frame.id for frame in frames])
        if len(views) < len(frames):
            self._embed_newest(probe, frames, views, enough)
        self.ticket.check()
        unembedded = coverage.unembedded | {frame.clip_id for frame in frames if frame.id not in views}
        frames = [frame for frame in frames if frame.id in views]
        stacked = np.array([views.pop(frame.id) for frame in frames])
        return trace_of(probe, frames, stacked, replace(coverage, unembedded=unembedded))

    def shortlist(self, probe: Probe, scope: Scope, from_start: bool) -> tuple[list[int], Coverage]:
        """The best clips, and the earliest or latest likely ones."""
        limit, ids = self.settings.recall.clips, self.clips["id"]
        is_admitted = scope.admitted(self.clips)
        if is_admitted.sum() <= limit:
            return ids[is_admitted].tolist(), Coverage()
        scores = self.index.score(self.clips, probe, self.ticket)
        lagging = np.flatnonzero(is_admitted & np.isnan(scores))
        scored = np.flatnonzero(is_admitted & ~np.isnan(scores))
        best = scored[np.argsort(-scores[scored])[:limit]]
        likely = scored[scores[scored] >= LIKELY_SHARE * scores[scored].max(initial=0)]
        at_the_end = (likely if from_start else likely[::-1])[: limit // 4]
        beside = np.intersect1d([at_the_end - 1, at_the_end + 1], scored)
        chosen = list(dict.fromkeys([*best[: limit // 4], *at_the_end, *beside, *best]))[:limit]
        coverage = Coverage(frozenset(ids[lagging[:-limit]].tolist()), bool(np.isin(likely, chosen).all()))
        return ids[[*chosen, *lagging[-limit:]]].tolist(), coverage

    def _embed_newest(
        self, probe: Probe, frames: Sequence[StoredFrame], views: dict[int, Vectors], enough: float
    ) -> None:
        """Adds to `views` until a frame scores `enough`, or the time is spent.

        Stored frames score for free, and guide FORTE among the others."""

        def embed(batch: NDArray[np.intp]) -> Vectors:
            ids = [frames[start + index].id for index in batch]
            embedded = frame_views(self.store, self.models, ids, self.ticket)
            views.update(zip(ids, embedded, strict=True))
            return probe.score(embedded)

        times_s = end_to_end_s(frames)
        scores = np.array([probe.score(views[f.id]) if f.id in views else np.nan for f in frames], float)
        while len(waiting := np.flatnonzero(np.isnan(scores))) and self._embedding_left_s > 0:
            start, began = waiting[-ROUND_FRAMES:][0], time.monotonic()
            scores[start:] = score_adaptively(
                times_s[start:], embed, ROUND_BUDGET, self.settings.forte, scores[start:]
            )
            self._embedding_left_s -= time.monotonic() - began
            if np.nanmax(scores[start:]) >= enough:
                return
