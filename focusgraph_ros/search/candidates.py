"""Proposing widely: shortlist clips, read their frames' views, and take the peaks of the score."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SURE, UNCHECKED, Thing, ThingView, Verdict
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Floats, spread
from focusgraph_ros.forte.acquisition import choose_batch, predict_relevance, score_adaptively
from focusgraph_ros.index.embedding import frame_views
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe, Query
from focusgraph_ros.search.shortlist import shortlist
from focusgraph_ros.search.trace import GAP_S, Glance, Trace, by_stream, end_to_end_s, spot
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import clip_table, vectors

EMBEDDING_SHARE = 0.4  # of a question's time, for frames that wait to be embedded
ROUND_FRAMES, ROUND_BUDGET = 128, 32  # of the newest such frames, FORTE embeds this many at a time
FILLED_A_CHECK = 4  # frames that the index left out, embedded in one round for each of the MLLM's checks
FEWEST, FAINTEST = 16, 0.005  # beyond the best few, a candidate needs this probability
SAME_SCENE = 0.8  # the cosine of two whole pictures
MOST_COMPARED = 1024
AS_AMONG_SCENES = 12  # a few new frames meet lookalikes as a question about a memory this varied does


@dataclass(frozen=True)
class Proposal:
    candidates: list[Thing]  # each is a run of frames
    probe: Probe
    trace: Trace
    chances: Floats  # that each of the trace's frames shows it, before any check
    lookalikes: float  # the clue that all its candidates share
    waiting: dict[int, float]  # the share of each clip that is not embedded yet
    left_out: tuple[StoredFrame, ...]  # of the likely clips that there was no room for


class Search:
    """The searches of one question, which share its time for embedding."""

    def __init__(self, looks: Looks, settings: Settings, index: ClipIndex, ticket: Ticket) -> None:
        self._looks, self._store, self._settings = looks, looks.store, settings
        self._index, self._ticket, self._embedder = index, ticket, looks.embedder
        self._embedding_left_s = EMBEDDING_SHARE * ticket.remaining_s

    def propose(self, query: Query, probe: Probe, *, fills_in: bool = False, scenes: float = 0) -> Proposal:
        """With `fills_in`, frames that the index left out are embedded around the best, until that is clear.

        A few frames can be weighed as if they were among so many `scenes`.
        """
        store, ticket = self._store, self._ticket
        clips = shortlist(store, self._index, query, probe, self._settings.recall.clips, ticket)
        frames = by_stream(query.scope.frames_of(store, clips.chosen))
        glances: dict[int, Glance] = {}
        for start in range(0, len(frames), ROUND_FRAMES):
            ticket.check()
            ids = [frame.id for frame in frames[start : start + ROUND_FRAMES]]
            stored = vectors.frame_views(store, self._embedder.name, ids)
            glances |= {id_: Glance.of(probe, views) for id_, views in stored.items()}
        waiting = vectors.waiting_in(store, clips.chosen)
        self._catch_up(query, probe, [f for f in frames if f.id in glances or f.id in waiting], glances)
        lookalikes = math.log(scenes or different_scenes(glances.values(), clips.searched_share))
        for _ in range(self._settings.recall.checks if fills_in else 0):
            best = np.array(max((one.score for one in glances.values()), default=0.0))
            if query.is_strict or query.wants_all or self._chances(best, lookalikes) < UNCHECKED:
                self._fill_in(probe, frames, glances)
        trace = Trace.of(frames, glances, clip_table.thinned(store, clips.chosen))
        chances = self._chances(trace.scores, lookalikes)
        meant = Counter(frame.clip_id for frame in frames if frame.id in glances or frame.id in waiting)
        late = Counter(frame.clip_id for frame in frames if frame.id in waiting and frame.id not in glances)
        shares = dict.fromkeys(clips.unembedded, 1.0) | {id_: late[id_] / meant[id_] for id_ in late}
        candidates = [
            self._candidate(query, probe, trace, peak, run, lookalikes)
            for rank, (peak, run) in enumerate(trace.runs(chances))
            if rank < FEWEST or chances[peak] >= FAINTEST
        ]
        return Proposal(candidates, probe, trace, chances, lookalikes, shares, clips.left_out)

    def _candidate(
        self, query: Query, probe: Probe, trace: Trace, peak: int, run: slice, lookalikes: float
    ) -> Thing:
        windows, clues = (
            self._embedder.windows,
            {"match": float(trace.scores[peak]), "lookalikes": lookalikes},
        )
        chance = min(float(self._embedder.calibration.probability(clues)), UNCHECKED)
        views = [
            ThingView(
                trace.frames[at],
                spot(windows, trace.glances[at].matches),
                confidence=chance * (at == peak),
                score=float(trace.scores[at]),
            )
            for at in range(run.start, run.stop)
        ]
        return Thing(0, query.names[trace.glances[peak].alternative], tuple(views), Verdict(clues, False))

    def _chances(self, scores: Floats, lookalikes: float) -> Floats:
        return self._embedder.calibration.probability({"match": scores, "lookalikes": lookalikes})

    def _embed(self, probe: Probe, frames: Sequence[StoredFrame], glances: dict[int, Glance]) -> list[float]:
        ids, began = [frame.id for frame in frames], time.monotonic()
        embedded = frame_views(self._store, self._looks.models, ids, self._ticket)
        self._embedding_left_s -= time.monotonic() - began
        glances |= {id_: Glance.of(probe, views) for id_, views in zip(ids, embedded, strict=True)}
        return [glances[id_].score for id_ in ids]

    def _catch_up(
        self, query: Query, probe: Probe, frames: Sequence[StoredFrame], glances: dict[int, Glance]
    ) -> None:
        """The newest frames first, until the time is spent, or the last sighting is wanted and found."""

        def embed(batch: NDArray[np.intp]) -> list[float]:
            return self._embed(probe, [frames[start + index] for index in batch], glances)

        wants_last = query.occurrence == -1 and not (query.distance_m or query.wants_all)
        times_s, scores = end_to_end_s(frames), _known(frames, glances)
        while len(waiting := np.flatnonzero(np.isnan(scores))) and self._embedding_left_s > 0:
            start, forte = waiting[-ROUND_FRAMES:][0], self._settings.forte
            scores[start:] = score_adaptively(times_s[start:], embed, ROUND_BUDGET, forte, scores[start:])
            lookalikes = math.log(different_scenes(glances.values(), 1.0))
            if wants_last and (self._chances(scores[start:], lookalikes) >= SURE).any():
                return

    def _fill_in(self, probe: Probe, frames: Sequence[StoredFrame], glances: dict[int, Glance]) -> None:
        """FORTE's acquisition: the frames whose neighbours in time predict the best scores."""
        times_s, scores, forte = end_to_end_s(frames), _known(frames, glances), self._settings.forte
        size = min(FILLED_A_CHECK, len(frames) - len(glances))
        if glances and size and self._embedding_left_s > 0:
            predicted = predict_relevance(times_s, scores, forte)
            batch = choose_batch(times_s, predicted, size, GAP_S, forte.check_spread)
            self._embed(probe, [frames[index] for index in batch], glances)


def different_scenes(glances: Collection[Glance], searched_share: float) -> float:
    """Each is one more chance of a false match. The same corridor, passed a hundred times, counts once.

    Beyond what was searched, we assume that new scenes grow as the square root of the time recorded.
    """
    if not glances:
        return 1.0
    scenes = np.array([one.scene for one in spread(list(glances), MOST_COMPARED)])
    different = (1 / (scenes @ scenes.T > SAME_SCENE).sum(axis=1).clip(1)).sum()
    return float(different / math.sqrt(searched_share * len(scenes) / len(glances)))


def _known(frames: Sequence[StoredFrame], glances: dict[int, Glance]) -> Floats:
    return np.array([glances[frame.id].score if frame.id in glances else np.nan for frame in frames])
