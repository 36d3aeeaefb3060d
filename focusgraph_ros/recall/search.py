"""Evidence for one thing, frame by frame: shortlist clips, score their frames, embed what lags."""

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
from focusgraph_ros.recall.scope import Scope
from focusgraph_ros.recall.trace import Trace, end_to_end_s
from focusgraph_ros.selectors.probes import Probe
from focusgraph_ros.selectors.retrieval import RetrievalSelector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.records import StoredFrame

LIKELY_MARGIN = 4.0  # a clip whose sketch scores within this of the best may hold a sighting
EMBEDDING_SHARE = 0.5  # of a question's time, for frames that are not embedded yet
ROUND_FRAMES, ROUND_BUDGET = 128, 32  # of the newest such frames, FORTE embeds this many at a time
READ_FRAMES = 128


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
        self._embed_until = time.monotonic() + EMBEDDING_SHARE * self.ticket.remaining_s
        self._unsearched: set[int] = set()

    def trace(self, probe: Probe, scope: Scope, from_start: bool, enough: float) -> Trace:
        """Frames that lag are embedded until one of them scores `enough`, or their share of time is spent."""
        clip_ids, is_complete = self._shortlist(probe, scope, from_start)
        frames = [frame for frame in reads.frames_of(self.store, clip_ids) if scope.admits(frame)]
        scores = self._stored_scores(probe, frames)
        self._embed_newest(probe, frames, scores, enough)
        self._unsearched |= {
            frame.clip_id for frame, score in zip(frames, scores, strict=True) if np.isnan(score)
        }
        return Trace(probe, frames, scores, is_complete)

    def qualified(self, answer: Answer) -> Answer:
        """The answer with what was not searched. "Not seen" is only as sure as the search was whole."""
        if not self._unsearched:
            return answer
        searched = 1 - len(self._unsearched) / len(self.clips)
        return replace(
            answer,
            unsearched=self._unsearched_spans(),
            message=f"{answer.message} {len(self._unsearched)} clips are not fully embedded yet.".strip(),
            confidence=answer.confidence * (max(searched, 0.5) if answer.status is Status.NOT_SEEN else 1),
        )

    def _unsearched_spans(self) -> tuple[Span, ...]:
        """The runs of clips in which some frame was not looked at."""
        spans: list[Span] = []
        rows = np.flatnonzero(np.isin(self.clips["id"], list(self._unsearched)))
        for row, previous in zip(rows.tolist(), [-2, *rows.tolist()], strict=False):
            _, session_id, start_ns, end_ns, *_ = self.clips[row].tolist()
            if row == previous + 1 and spans[-1].session_id == session_id:
                start_ns = spans.pop().start_ns
            spans.append(Span(session_id, start_ns, end_ns))
        return tuple(spans)

    def _shortlist(self, probe: Probe, scope: Scope, from_start: bool) -> tuple[list[int], bool]:
        """The best clips, and the earliest or latest likely ones; and whether that is every likely clip."""
        limit = self.settings.recall.clips
        rows = np.flatnonzero(scope.admitted(self.clips))
        if len(rows) <= limit:
            return self.clips["id"][rows].tolist(), True
        scores = self.retrieval.score(self.clips, probe, self.ticket)
        lagging, ranked = rows[np.isnan(scores[rows])], rows[~np.isnan(scores[rows])]
        self._unsearched |= set(self.clips["id"][lagging[:-limit]].tolist())
        likely = ranked[scores[ranked] >= scores[ranked].max(initial=-np.inf) - LIKELY_MARGIN]
        at_the_end = (likely if from_start else likely[::-1])[: limit // 4]
        beside = [
            row
            for near in at_the_end
            for row in (near - 1, near + 1)
            if row in rows[np.searchsorted(rows, row) :][:1]
        ]
        best = ranked[np.argsort(-scores[ranked])[:limit]]
        chosen = list(dict.fromkeys([*best[: limit // 4], *at_the_end, *beside, *best]))[:limit]
        return self.clips["id"][[*chosen, *lagging[-limit:]]].tolist(), set(likely) <= set(chosen)

    def _stored_scores(self, probe: Probe, frames: Sequence[StoredFrame]) -> NDArray[np.float64]:
        model = embedder_of(self.store, self.models).name
        scores: dict[int, float] = {}
        for start in range(0, len(frames), READ_FRAMES):
            self.ticket.check()
            stored = vectors.frame_views(
                self.store, model, [f.id for f in frames[start : start + READ_FRAMES]]
            )
            if stored:
                scores.update(zip(stored, probe.score(np.array(list(stored.values()))).tolist(), strict=True))
        return np.array([scores.get(frame.id, np.nan) for frame in frames], float)

    def _embed_newest(
        self, probe: Probe, frames: Sequence[StoredFrame], scores: NDArray[np.float64], enough: float
    ) -> None:
        times_s = end_to_end_s(frames)
        while len(waiting := np.flatnonzero(np.isnan(scores))) and time.monotonic() < self._embed_until:
            start = waiting[-ROUND_FRAMES:][0]

            def embed(batch: NDArray[np.intp], start: int = start) -> vectors.Vectors:
                ids = [frames[start + index].id for index in batch]
                return probe.score(frame_views(self.store, self.models, ids, self.ticket))

            scores[start:] = score_adaptively(
                times_s[start:], embed, ROUND_BUDGET, self.settings.forte, scores[start:]
            )
            if np.nanmax(scores[start:]) >= enough:
                return
