"""The search for one thing: shortlist clips, read their frames' views, and embed those that lag."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.answers import Answer, Span, Status
from focusgraph_ros.forte.acquisition import score_adaptively
from focusgraph_ros.ingest.embedding import embedder_of, frame_views
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.recall.closer_look import CloserLook
from focusgraph_ros.recall.scope import Scope
from focusgraph_ros.recall.trace import Trace, end_to_end_s, trace_of
from focusgraph_ros.selectors.probes import Probe
from focusgraph_ros.selectors.retrieval import RetrievalSelector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.records import StoredFrame
from focusgraph_ros.store.vectors import Vectors

LIKELY_SHARE = 0.65  # a clip whose sketch scores this share of the best may hold a sighting
EMBEDDING_SHARE = 0.5  # of a question's time, for frames that are not embedded yet
ROUND_FRAMES, ROUND_BUDGET = 128, 32  # of the newest such frames, FORTE embeds this many at a time


@dataclass
class Search:
    """The searches made for one question."""

    store: Store
    models: Models
    settings: Settings
    retrieval: RetrievalSelector
    ticket: Ticket

    def __post_init__(self) -> None:
        self.clips = self.retrieval.clips()
        self.embedder = embedder_of(self.store, self.models)
        self.closer_look = CloserLook(self.store, self.embedder, self.settings.forte, self.ticket)
        self._unsearched: set[int] = set()
        self._embedding_left_s = EMBEDDING_SHARE * self.ticket.remaining_s

    def frames_in(self, scope: Scope, clip_ids: Sequence[int]) -> list[StoredFrame]:
        return [frame for frame in reads.frames_of(self.store, clip_ids) if scope.admits(frame)]

    def trace(self, probe: Probe, scope: Scope, from_start: bool, enough: float) -> Trace:
        """Frames that lag are embedded until one scores `enough`, or their share of the time is spent."""
        clip_ids, is_complete = self.shortlist(probe, scope, from_start)
        frames = self.frames_in(scope, clip_ids)
        views = vectors.frame_views(self.store, self.embedder.name, [frame.id for frame in frames])
        if len(views) < len(frames):
            self._embed_newest(probe, frames, views, enough)
        self.ticket.check()
        self._unsearched |= {frame.clip_id for frame in frames if frame.id not in views}
        frames = [frame for frame in frames if frame.id in views]
        trace = trace_of(probe, frames, np.array([views.pop(frame.id) for frame in frames]), is_complete)
        return self.closer_look.settled(trace, probe)

    def shortlist(self, probe: Probe, scope: Scope, from_start: bool) -> tuple[list[int], bool]:
        """The best clips, and the earliest or latest likely ones; and whether that is every likely clip."""
        limit, ids = self.settings.recall.clips, self.clips["id"]
        is_admitted = scope.admitted(self.clips)
        if is_admitted.sum() <= limit:
            return ids[is_admitted].tolist(), True
        scores = self.retrieval.score(self.clips, probe, self.ticket)
        lagging = np.flatnonzero(is_admitted & np.isnan(scores))
        self._unsearched |= set(ids[lagging[:-limit]].tolist())
        scored = np.flatnonzero(is_admitted & ~np.isnan(scores))
        best = scored[np.argsort(-scores[scored])[:limit]]
        likely = scored[scores[scored] >= LIKELY_SHARE * scores[scored].max(initial=0)]
        at_the_end = (likely if from_start else likely[::-1])[: limit // 4]
        beside = np.intersect1d([at_the_end - 1, at_the_end + 1], scored)
        chosen = list(dict.fromkeys([*best[: limit // 4], *at_the_end, *beside, *best]))[:limit]
        return ids[[*chosen, *lagging[-limit:]]].tolist(), bool(np.isin(likely, chosen).all())

    def qualified(self, answer: Answer) -> Answer:
        """The answer with what was not searched. "Not seen" is only as sure as the search was whole."""
        if not self._unsearched:
            return answer
        searched = 1 - len(self._unsearched) / len(self.clips)
        return replace(
            answer,
            unsearched=self._unsearched_spans(),
            message=f"{answer.message} {len(self._unsearched)} clips are not fully embedded yet.".strip(),
            confidence=answer.confidence * (searched if answer.status is Status.NOT_SEEN else 1),
        )

    def _unsearched_spans(self) -> tuple[Span, ...]:
        spans: list[Span] = []
        rows = np.flatnonzero(np.isin(self.clips["id"], list(self._unsearched))).tolist()
        for row, previous in zip(rows, [-2, *rows], strict=False):
            _, session_id, start_ns, end_ns, *_ = self.clips[row].tolist()
            if row == previous + 1 and spans[-1].session_id == session_id:
                start_ns = spans.pop().start_ns
            spans.append(Span(session_id, start_ns, end_ns))
        return tuple(spans)

    def _embed_newest(
        self, probe: Probe, frames: Sequence[StoredFrame], views: dict[int, Vectors], enough: float
    ) -> None:
        """Adds to `views`. Stored frames score for free, and guide FORTE among the others."""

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
