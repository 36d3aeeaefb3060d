"""From findings to the answer: one method for each intent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from focusgraph_ros.answers import Answer, Goal, Question, Status
from focusgraph_ros.ingest.embedding import embedder_of, frame_views
from focusgraph_ros.recall import goals, replies, summaries, wording
from focusgraph_ros.recall.effort import Effort
from focusgraph_ros.recall.finder import Finder, Finding
from focusgraph_ros.recall.keyframes import evidence_at
from focusgraph_ros.recall.plan import HERE, Plan
from focusgraph_ros.recall.scope import Scope, around, order
from focusgraph_ros.selectors.probes import phrase_vectors
from focusgraph_ros.store import graphs, places, reads
from focusgraph_ros.store.records import StoredFrame

REPLY_SHARE = 0.9  # of the time left, so that a slow MLLM still leaves time for an answer without it
SMALL_MODEL_FRAMES = 2
SUMMARISED_CLIPS = 500


@dataclass
class Responder:
    question: Question
    plan: Plan
    scope: Scope
    finder: Finder
    findings: list[Finding]
    keyframes: list[StoredFrame]
    effort: Effort

    def __post_init__(self) -> None:
        search = self.finder.search
        self.store, self.models, self.settings = search.store, search.models, search.settings.recall
        self.present = self.finder.present

    def respond(self) -> Answer:
        return getattr(self, f"_{self.plan.intent}")()

    def _goal(self) -> Answer:
        if missing := self._missing():
            return missing
        found = [self._goal_for(finding) for finding in self.findings]
        return Answer(
            Status.ANSWERED,
            " ".join(wording.where(goal, places.notes(self.store)) for goal in found),
            " ".join(dict.fromkeys(goal.message for goal in found if goal.message)),
            min(goal.confidence for goal in found),
            tuple(found),
        )

    def _when(self) -> Answer:
        if missing := self._missing():
            return missing
        answer = self._goal()
        times = [wording.when(goal, self.present) for goal in answer.goals]
        return replace(answer, answer=" ".join(times))

    def _times(self) -> Answer:
        if missing := self._missing():
            return missing
        [finding, *_] = self.findings
        count = len(finding.sightings)
        bound = "At least " if finding.trace and not finding.trace.is_complete else ""
        return Answer(
            Status.ANSWERED, f"{bound}{count} {'time' if count == 1 else 'times'}.", "", finding.confidence
        )

    def _exists(self) -> Answer:
        if missing := self._missing():
            return replace(missing, answer=f"No. {missing.answer}")
        answer = self._goal()
        return replace(answer, answer=f"Yes. {answer.answer}")

    def _which(self) -> Answer:
        seen = [(finding.sighting, name) for finding, name in self._options() if finding.sighting]
        occurrence = self.plan.targets[0].occurrence
        if not (seen and occurrence):
            finding, name = max(self._options(), key=lambda option: option[0].confidence)
            return Answer(Status.ANSWERED if seen else Status.NOT_SEEN, name, confidence=finding.confidence)
        seen.sort(
            key=lambda option: order(option[0].frames[0 if occurrence > 0 else -1]), reverse=occurrence < 0
        )
        sighting, name = seen[min(abs(occurrence), len(seen)) - 1]
        return Answer(Status.ANSWERED, name, confidence=sighting.confidence)

    def _which_not(self) -> Answer:
        finding, name = min(self._options(), key=lambda option: option[0].confidence)
        return Answer(Status.ANSWERED, name, confidence=1 - finding.confidence)

    def _options(self) -> list[tuple[Finding, str]]:
        names = replies.options_of(self.question) if self.question.choices else []
        if len(names) != len(self.findings):
            names = [finding.label for finding in self.findings]
        return list(zip(self.findings, names, strict=True))

    def _describe(self) -> Answer:
        frames = self._frames_to_show()
        if not frames or (not self.question.choices and any(f.confidence < 0.1 for f in self.findings)):
            return self._missing() or _nothing_recorded()
        replied = self.effort.attempt(
            lambda ticket: replies.reply(self.store, self.models, self.question, frames, ticket), REPLY_SHARE
        )
        text, confidence = replied or self._without_mllm(frames)
        return Answer(Status.ANSWERED, text, confidence=confidence)

    def _nearby(self) -> Answer:
        near = next((target.near or target.name for target in self.plan.targets), "") or HERE
        return self._summary(around(self.store, near, self.scope, self.present))

    def _summary(self, scope: Scope | None = None) -> Answer:
        scope, clips = scope or self.scope, self.finder.search.clips
        clips = clips[scope.admitted(clips)]
        shown = reads.frames_of(self.store, summaries.spread(clips["id"], self.settings.keyframes))
        shown = [frame for frame in shown if scope.admits(frame)]
        if not shown:
            return _nothing_recorded()
        evidence = tuple(
            evidence_at(shown[i], 0.0) for i in summaries.spread(range(len(shown)), self.settings.keyframes)
        )
        ended = clips["id"][clips["end_ns"] <= self.present.horizon_ns]
        found = graphs.graphs(self.store, summaries.spread(ended, SUMMARISED_CLIPS))
        told = [found[clip_id] for clip_id in ended.tolist() if clip_id in found]
        if not told:
            self.keyframes = reads.frames_by_id(self.store, [frame.image_id for frame in evidence])
            return replace(self._describe(), evidence=evidence, message="No clip of these is captioned yet.")
        text = self.models.capable and self.effort.attempt(
            lambda ticket: summaries.told(told, self.question.text, self.models, ticket), REPLY_SHARE
        )
        share = len(told) / min(len(clips), SUMMARISED_CLIPS)
        return Answer(Status.ANSWERED, text or summaries.listing(told), confidence=share, evidence=evidence)

    def _missing(self) -> Answer | None:
        """A tour with a stop missing gives no goals at all."""
        if not (missing := [finding for finding in self.findings if not finding.is_found]):
            return None
        confidence = 1 - min(finding.confidence for finding in missing)
        return Answer(Status.NOT_SEEN, wording.not_seen(missing), confidence=confidence)

    def _goal_for(self, finding: Finding) -> Goal:
        if finding.place:
            return goals.goal_of(finding.place, self.present)
        sighting, trace = finding.sighting, finding.trace
        assert sighting
        goal = goals.goal_at(
            self.store, sighting.best, finding.label, finding.confidence, self.present, self.settings
        )
        return goals.with_position(goal, sighting, trace, self.finder.search, self.present) if trace else goal

    def _frames_to_show(self) -> list[StoredFrame]:
        """A small model does best with the few best views; a capable one reads all the keyframes in order."""
        if self.models.capable or not self.findings:
            return sorted(self.keyframes, key=order)
        return self.keyframes[:SMALL_MODEL_FRAMES]

    def _without_mllm(self, frames: Sequence[StoredFrame]) -> tuple[str, float]:
        ticket = self.effort.ticket
        if self.question.choices:
            options = replies.options_of(self.question)
            views = frame_views(self.store, self.models, [frame.id for frame in frames], ticket)
            scores = (views @ phrase_vectors(embedder_of(self.store, self.models), options, ticket).T).max(
                axis=(0, 1)
            )
            return options[int(np.argmax(scores))], float(softmax(scores / 4).max())
        graph = graphs.graphs(self.store, [frames[0].clip_id]).get(frames[0].clip_id)
        return (
            f"I can't say. What I noted there: {graph.description}"
            if graph
            else "I can't say; see the evidence.",
            0.0,
        )


def _nothing_recorded() -> Answer:
    return Answer(Status.NOT_SEEN, "I recorded nothing then or there.", confidence=1.0)
