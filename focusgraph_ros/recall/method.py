"""Answering a question. `Inquiry.answer` and `Inquiry.find` are the whole method."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from focusgraph_ros.core import errors
from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.plan import Thing
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall import paper, queries
from focusgraph_ros.recall.interference import undisturbed
from focusgraph_ros.recall.operators import Finding, choose
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.responder import Responder
from focusgraph_ros.recall.robots import credited
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.checks import Checker
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import chances
from focusgraph_ros.selectors.choice import Selector, make_selector
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.faces import without_faces
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store

QUESTIONS_AT_ONCE = 8
SELECTED_CLIPS = 8  # by a selector that reads captions
_STATUSES = {
    errors.InputError: Status.INVALID_REQUEST,
    errors.EmptyMemoryError: Status.EMPTY_MEMORY,
    errors.MemoryFileError: Status.MEMORY_ERROR,
    errors.ModelError: Status.MODEL_ERROR,
    errors.DeadlineError: Status.TIMEOUT,
    errors.CancelledError: Status.CANCELLED,
}


class Inquiry:
    """The work on one question."""

    def __init__(
        self,
        store: Store,
        models: Models,
        settings: Settings,
        index: ClipIndex,
        question: Question,
        effort: Effort,
    ) -> None:
        self._store, self._models, self._question, self._effort = store, models, question, effort
        self._present = Present.of(store, question)
        self._search = Search(store, models, settings, index, effort.ticket)
        self._checker = Checker(store, models, settings, effort)
        self._responder = Responder(store, models, settings, question, self._present, effort)

    def answer(self, selector: Selector) -> tuple[Answer, list[Finding]]:
        with self._effort.stage("plan"):
            scope, text = queries.scope_of(self._question, self._present)
            taught = [place.name for place in places.places(self._store)]
            plan = make_plan(replace(self._question, text=text), taught, self._models, self._effort)
        with self._effort.stage("select"):
            scope = self._narrowed(scope, selector)
            findings = [self.find(target, scope) for target in plan.things_to_find]
        return self._responder.respond(plan, findings, scope, self._search.clips), findings

    def find(self, thing: Thing, scope: Scope) -> Finding:
        anchors = tuple(self.find(anchor, scope) for anchor in thing.landmarks)
        query = queries.query_for(thing, scope, anchors, self._store, self._present, self._question.picture)
        if known := queries.known(query, anchors, self._store, self._search.clips):
            return known
        candidates = self._search.candidates(query)
        sightings = self._checker.sightings(candidates, query)
        return choose(query, sightings, anchors, self._present.distance_m)

    def _narrowed(self, scope: Scope, selector: Selector) -> Scope:
        """A selector that reads captions decides among the clips that have one."""
        if not selector.reads_captions:
            return scope
        clips, ticket = self._search.clips, self._effort.ticket
        chosen = selector.select(self._question.text, SELECTED_CLIPS, ticket, scope)
        return replace(scope, clip_ids=frozenset([*chosen, *clips["id"][clips["vector_id"] == 0].tolist()]))


class Recall:
    """Any thread may ask. An expected failure comes back as the answer's status."""

    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._index = ClipIndex(store, models)
        self._selector = make_selector(store, models, settings, self._index)
        self._places_in_line = threading.Semaphore(QUESTIONS_AT_ONCE)

    def ask(
        self, question: Question, ticket: Ticket, on_stage: Callable[[str], None] | None = None
    ) -> Answer:
        return self._ask(question, Effort(ticket, on_stage))[0]

    def prepare(self, ticket: Ticket) -> None:
        """Do now what the first question would wait for."""
        self._index.load(ticket)

    def explain(self, question: Question, ticket: Ticket) -> tuple[Answer, dict[str, dict[int, float]]]:
        """The answer, and for each thing looked for, how likely each searched frame is to show it."""
        answer, findings = self._ask(question, Effort(ticket))
        return answer, {
            found.label: dict(zip((frame.id for frame in trace.frames), chances(trace).tolist(), strict=True))
            for finding in findings
            for found in (*finding.anchors, finding)
            if (trace := found.trace)
        }

    def _ask(self, question: Question, effort: Effort) -> tuple[Answer, list[Finding]]:
        if not self._places_in_line.acquire(blocking=False):
            busy = f"{QUESTIONS_AT_ONCE} questions are waiting; ask again soon."
            return Answer(Status.BUSY, message=busy), []
        findings: list[Finding] = []
        try:
            question.check()
            if self._settings.recording.blur_faces and self._models.is_tethered:
                question = without_faces(question, self._settings.recording.face_detector)
            answer, findings = undisturbed(self._store, lambda: self._answer(question, effort))
            answer = credited(self._store, answer)
        except errors.FocusGraphError as error:
            status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
            answer = Answer(status, message=str(error))
        finally:
            self._places_in_line.release()
        return effort.recorded_in(answer), findings

    def _answer(self, question: Question, effort: Effort) -> tuple[Answer, list[Finding]]:
        store, models, settings, selector = self._store, self._models, self._settings, self._selector
        if settings.recall.method == "paper":
            return paper.answer(store, models, settings, selector, question, effort), []
        return Inquiry(store, models, settings, self._index, question, effort).answer(selector)
