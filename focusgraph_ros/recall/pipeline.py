"""Answering a question. `Recall._by_sightings` is the whole method."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from focusgraph_ros import errors
from focusgraph_ros.answers import Answer, Question, Status
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.recall import paper
from focusgraph_ros.recall.effort import Effort
from focusgraph_ros.recall.finder import Finder, Finding
from focusgraph_ros.recall.keyframes import keyframes
from focusgraph_ros.recall.planner import make_plan
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.responder import Responder
from focusgraph_ros.recall.scope import Scope, scope_of
from focusgraph_ros.recall.search import Search
from focusgraph_ros.recall.sightings import chances
from focusgraph_ros.selectors.choice import make_selector
from focusgraph_ros.selectors.retrieval import RetrievalSelector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store

QUESTIONS_AT_ONCE = 8
SELECTED_CLIPS = 8  # by a selector that reads captions
_STATUSES = {
    errors.InputError: Status.INVALID_REQUEST,
    errors.EmptyMemoryError: Status.EMPTY_MEMORY,
    errors.MemoryFileError: Status.MEMORY_ERROR,
    errors.ModelError: Status.MODEL_ERROR,
    errors.BusyError: Status.BUSY,
    errors.DeadlineError: Status.TIMEOUT,
    errors.CancelledError: Status.CANCELLED,
}


class Recall:
    """Any thread may ask. An expected failure comes back as the answer's status."""

    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._selector = make_selector(store, models, settings)
        self._retrieval = (
            self._selector
            if isinstance(self._selector, RetrievalSelector)
            else RetrievalSelector(store, models)
        )
        self._places_in_line = threading.Semaphore(QUESTIONS_AT_ONCE)

    def ask(
        self, question: Question, ticket: Ticket, on_stage: Callable[[str], None] | None = None
    ) -> Answer:
        return self._ask(question, Effort(ticket, on_stage))[0]

    def explain(self, question: Question, ticket: Ticket) -> tuple[Answer, dict[str, dict[int, float]]]:
        """The answer, and for each thing looked for, how likely each searched frame is to show it."""
        answer, findings = self._ask(question, Effort(ticket))
        return answer, {
            finding.label: dict(
                zip((frame.id for frame in trace.frames), chances(trace).tolist(), strict=True)
            )
            for finding in findings
            if (trace := finding.trace)
        }

    def _ask(self, question: Question, effort: Effort) -> tuple[Answer, list[Finding]]:
        if not self._places_in_line.acquire(blocking=False):
            return Answer(
                Status.BUSY, message=f"{QUESTIONS_AT_ONCE} questions are waiting; ask again soon."
            ), []
        findings: list[Finding] = []
        try:
            question.check()
            if self._settings.recall.method == "paper":
                answer = paper.answer(
                    self._store,
                    self._models,
                    self._settings,
                    self._selector,
                    question,
                    effort.ticket,
                    effort.stage,
                )
            else:
                answer, findings = self._by_sightings(question, effort)
        except errors.FocusGraphError as error:
            status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
            answer = Answer(status, message=str(error))
        finally:
            self._places_in_line.release()
        return effort.recorded_in(answer), findings

    def _by_sightings(self, question: Question, effort: Effort) -> tuple[Answer, list[Finding]]:
        store, models, settings = self._store, self._models, self._settings
        present = Present.of(store, question)
        with effort.stage("plan"):
            scope, text = scope_of(question, present)
            plan = make_plan(
                replace(question, text=text), [place.name for place in places.places(store)], models, effort
            )
        with effort.stage("select"):
            search = Search(store, models, settings, self._retrieval, effort.ticket)
            finder, scope = Finder(search, present, question.picture), self._narrowed(scope, question, search)
            findings = [finder.find(target, scope) for target in plan.things_to_find]
        with effort.stage("keyframes"):
            evidence = keyframes(findings, finder.findings, settings)
        with effort.stage("answer"):
            frames = {frame.id: frame for frame in reads.frames_by_id(store, [e.image_id for e in evidence])}
            shown = [frames[e.image_id] for e in evidence if e.image_id in frames]
            answer = Responder(question, plan, scope, finder, findings, shown, effort).respond()
        answer = replace(
            answer, evidence=answer.evidence or tuple(evidence), plan=plan.shown() | scope.shown()
        )
        return search.qualified(answer), finder.findings

    def _narrowed(self, scope: Scope, question: Question, search: Search) -> Scope:
        """A selector that reads captions decides among the clips that have one."""
        if self._selector is self._retrieval:
            return scope
        chosen = self._selector.select(
            question.text, SELECTED_CLIPS, search.ticket, scope.since_ns, scope.until_ns
        )
        uncaptioned = search.clips["id"][search.clips["vector_id"] == 0].tolist()
        return replace(scope, clip_ids=frozenset([*chosen, *uncaptioned]))
