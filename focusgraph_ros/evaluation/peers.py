"""How two other robot memories choose a goal, on our embedder and with our parser to name the thing.

Both embed a frame a second. dimos takes the picture that is most like the name. DynaMem takes the best part
of any picture, and has a model confirm it: here the MLLM, in place of its open-vocabulary detector.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.special import expit

from focusgraph_ros.core.answers import Answer, Evidence, Question, Status
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.times import LATEST_NS, SECOND_NS
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.evaluation.baselines import views_of
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.goals import goal_at
from focusgraph_ros.recall.looking import reply
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.scopes import scope_of
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, as_noun, phrase_vectors
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store

# In place of their thresholds, which are for other embedders: the log odds that the best frame is right, from
# 1, its score and the MLLM's log odds. Fitted for the default models as `calibrating.py` fits ours.
WEIGHTS = {"dimos": (-3.667, 0.404, 0.0), "dynamem": (-4.786, 0.308, 0.599)}


@dataclass(frozen=True)
class Match:
    ranked: list[tuple[StoredFrame, float]]  # the best frames, with their scores
    clues: Floats


class Peers:
    """Holds the frames' views, so that a question's time is the rule's own."""

    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._looks, self._count = store, Looks(store, models), settings.recall.keyframes
        frames = sorted(reads.all_frames(store), key=lambda frame: frame.stream)
        embedded = {id_ for clip in reads.clips(store) for id_ in vectors.chosen_in(store, clip.id)}
        seconds = groupby(frames, lambda frame: (frame.stream, frame.stamp_ns // SECOND_NS))
        self._frames = [max(second, key=lambda frame: frame.id in embedded) for _, second in seconds]
        self._views = list(views_of(store, models, self._frames))

    def ask(self, method: str, question: Question, ticket: Ticket, *, wants_reply: bool) -> Answer:
        store, models, effort = self._store, self._looks.models, Effort(ticket)
        if not self._frames or (question.asked_at_ns or LATEST_NS) < min(
            one.stamp_ns for one in self._frames
        ):
            return Answer(Status.EMPTY_MEMORY)
        with effort.stage("plan"):
            plan = make_plan(question, (), models, effort)
            labels = [Query(one.label, text=one.text).label for one in plan.targets] or [question.text]
        with effort.stage("select"):
            present = Present.of(store, question)
            scope = scope_of(question, plan.time, present)
            if not (among := [at for at, frame in enumerate(self._frames) if scope.admits(frame)]):
                return Answer(Status.EMPTY_MEMORY)
            matches = [self.match(method, label or question.text, among, ticket) for label in labels]
        chances = [float(expit(one.clues @ WEIGHTS[method])) for one in matches]
        best = [pair for pairs in zip(*(one.ranked for one in matches), strict=True) for pair in pairs]
        evidence = [Evidence(f.id, f.session_id, f.source_index, f.stamp_ns, score) for f, score in best]
        answer = Answer(Status.ANSWERED, confidence=min(chances), evidence=tuple(evidence[: self._count]))
        with effort.stage("answer"):
            if wants_reply:
                text, confidence = reply(store, models, question, [f for f, _ in best[: self._count]], ticket)
                answer = replace(answer, answer=text, confidence=confidence)
            elif min(chances) < SEEN:
                answer = replace(answer, status=Status.NOT_SEEN, confidence=1 - min(chances))
            else:
                found = zip(matches, labels, chances, strict=True)
                goals = (goal_at(one.ranked[0][0], label, chance, present) for one, label, chance in found)
                answer = replace(answer, goals=tuple(goals))
        return effort.recorded_in(answer)

    def match(self, method: str, label: str, among: Sequence[int], ticket: Ticket) -> Match:
        [phrase], checks = phrase_vectors(self._looks.embedder, [label], ticket), method == "dynamem"
        scores = np.array([(self._views[at][: None if checks else 1] @ phrase).max() for at in among])
        ranked = [(self._frames[among[at]], float(scores[at])) for at in np.argsort(-scores)[: self._count]]
        question = f"Is there a {as_noun(label)} in this image?"
        said = self._looks.yes(ranked[0][0], WHOLE, question, ticket) if checks else 0.0
        return Match(ranked, np.array([1.0, ranked[0][1], said]))
