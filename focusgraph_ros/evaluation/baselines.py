"""Answering as the baselines do. `Baselines` are published ways to choose keyframes.

Each one's goal is the keyframe most like the whole question, and its answer is the MLLM's on the keyframes.
Only `Unchecked`, and the rules in `peers.py`, can say "not seen".
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from focusgraph_ros.core.answers import STAGES, Answer, Evidence, Question, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.core.vectors import Floats, Vectors, spread
from focusgraph_ros.forte import selection
from focusgraph_ros.forte.acquisition import normalise, score_adaptively
from focusgraph_ros.index.embedding import embedder_of
from focusgraph_ros.models.hub import Models
from focusgraph_ros.psfr.programs import keyframes_of
from focusgraph_ros.recall.goals import goal_at
from focusgraph_ros.recall.looking import reply
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search.deciding import joined
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.survey import Survey

SCORED_SHARE = 0.25  # of the frames: FORTE's budget


def views_of(store: Store, models: Models, frames: Sequence[StoredFrame]) -> Iterator[Vectors]:
    """New ones are not stored, or the product would be scored with frames that it had left out."""
    embedder = embedder_of(store, models)
    for frame in frames:
        stored = vectors.frame_views(store, embedder.name, [frame.id])
        yield stored[frame.id] if stored else embedder.views([reads.picture(store, frame.id)], Ticket())[0]


class Unchecked(Survey):
    """The product's plan, windows and fitted confidence, with no check and no reading of signs."""

    def run(self, told: Sequence[Thing] = ()) -> list[Thing]:
        self.proposal = self._search.propose(self._query, self._judge.probe)
        found: list[Thing] = []
        for one in self.proposal.candidates:
            one = one.rated(self._judge.chance(one), is_settled=True)
            found = joined(one, found) if one.holds else [*found, one]
        return found


@dataclass(frozen=True)
class _Candidates:
    frames: list[StoredFrame]
    scores: Floats
    until_ns: int


class Baselines:
    """Holds a memory's frames and vectors, so that a question's time is the method's own."""

    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._count = settings.recall.keyframes
        self._clips = reads.clips(store)
        self._frames = reads.frames_of(store, [clip.id for clip in self._clips])
        self._vectors = np.array([views[0].copy() for views in views_of(store, models, self._frames)])
        self._captions: Vectors | None = None
        self._phrases: dict[str, tuple[Floats, float]] = {}  # a question's vector, and the seconds it took

    def ask(self, method: str, question: Question, ticket: Ticket, *, wants_reply: bool) -> Answer:
        if not self._frames:
            return Answer(Status.EMPTY_MEMORY)
        phrase, embedding_s = self._embedded(question.text, ticket)
        started = time.perf_counter() - embedding_s
        candidates = self._candidates(question, phrase)
        if candidates is None:
            return Answer(Status.EMPTY_MEMORY)
        scored = time.perf_counter()
        chosen = self._keyframes(method, question, candidates, ticket)
        frames = [candidates.frames[n] for n in chosen]
        evidence = tuple(
            Evidence(frame.id, frame.session_id, frame.source_index, frame.stamp_ns, float(score))
            for frame, score in zip(frames, candidates.scores[chosen], strict=True)
        )
        picked = time.perf_counter()
        answer = Answer(Status.ANSWERED if frames else Status.EMPTY_MEMORY, evidence=evidence)
        if frames and wants_reply:
            text, confidence = reply(self._store, self._models, question, frames, ticket)
            answer = replace(answer, answer=text, confidence=confidence)
        elif frames:
            best = frames[int(candidates.scores[chosen].argmax())]
            present = Present.of(self._store, question)
            goal = goal_at(best, question.text, 0.0, present)
            answer = replace(answer, goals=(goal,))
        seconds = (0.0, scored - started, picked - scored, time.perf_counter() - picked)
        timings_s = dict(zip(STAGES, seconds, strict=True))
        return replace(answer, timings_s=timings_s, tokens=answer.tokens | {"answer": ticket.tokens})

    def _embedded(self, text: str, ticket: Ticket) -> tuple[Floats, float]:
        """Every baseline is charged for the question's vector, though only the first computes it."""
        if text not in self._phrases:
            started = time.perf_counter()
            phrase = embedder_of(self._store, self._models).phrases([text], ticket)[0]
            self._phrases[text] = phrase, time.perf_counter() - started
        return self._phrases[text]

    def _candidates(self, question: Question, phrase: Floats) -> _Candidates | None:
        since_ns = EARLIEST_NS if question.since_ns is None else question.since_ns
        ends_ns = (question.until_ns, question.asked_at_ns, LATEST_NS)
        until_ns = min(end_ns for end_ns in ends_ns if end_ns is not None)
        kept = [
            n
            for n, frame in enumerate(self._frames)
            if since_ns <= frame.until_ns and frame.stamp_ns <= until_ns
        ]
        if not kept:
            return None
        return _Candidates([self._frames[n] for n in kept], (self._vectors @ phrase)[kept], until_ns)

    def _keyframes(self, method: str, question: Question, among: _Candidates, ticket: Ticket) -> list[int]:
        frame_ids = tuple(frame.id for frame in among.frames)
        length, count = len(frame_ids), self._count
        match method:
            case "uniform":
                return sorted(
                    set(np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist())
                )
            case "top-k":
                return sorted(np.argsort(-among.scores, kind="stable")[:count].tolist())
            case "captions":
                return self._by_captions(question, among, ticket)
            case "psfr":
                chosen_ids = keyframes_of(reads.signals(self._store, frame_ids), count)
                return sorted(map(frame_ids.index, chosen_ids))
            case "forte":
                return self._by_forte(among.scores)
        raise InputError(f"There is no baseline {method!r}.")

    def _by_forte(self, scores: Floats) -> list[int]:
        """The whole method: it learns only the scores that its budget pays for, and selects among those."""
        forte, times_s = self._settings.forte, np.arange(len(scores)) / self._settings.recording.fps
        budget = max(round(SCORED_SHARE * len(scores)), self._count)
        scored = np.flatnonzero(~np.isnan(score_adaptively(times_s, scores.__getitem__, budget, forte)))
        relevance = normalise(scores[scored])
        picks = selection.select(times_s[scored], relevance, self._count, times_s[-1], forte.coverage_weight)
        return scored[picks].tolist()

    def _by_captions(self, question: Question, among: _Candidates, ticket: Ticket) -> list[int]:
        """As ReMEmbR retrieves: the clips whose captions are nearest the question share the keyframes."""
        captioned = [clip for clip in self._clips if clip.description]
        if not captioned:
            raise InputError(f"Caption search needs captions, and {self._store.path} has none: ingest them.")
        if self._captions is None:
            self._captions = self._models.sentences([str(clip.description) for clip in captioned], Ticket())
        likeness = self._captions @ self._models.sentences([question.text], ticket)[0]
        members = {
            clip_id: list(positions)
            for clip_id, positions in groupby(range(len(among.frames)), lambda n: among.frames[n].clip_id)
        }
        ranked = (captioned[n] for n in np.argsort(-likeness, kind="stable"))
        # The caption of a clip that runs past the question's time would tell of what came later.
        allowed = [members[c.id] for c in ranked if c.id in members and c.end_ns <= among.until_ns]
        best = allowed[: self._count]
        chosen: list[int] = []
        for rank, positions in enumerate(best):
            share = len(range(rank, self._count, len(best)))
            chosen += spread(positions, share)
        return sorted(chosen)
