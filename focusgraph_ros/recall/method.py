"""Answering a question. `inquiry.py` holds the method, and `paper.py` the paper's."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from focusgraph_ros.core import errors
from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall import orders, paper
from focusgraph_ros.recall.inquiry import Inquiry
from focusgraph_ros.recall.interference import undisturbed
from focusgraph_ros.recall.results import Result
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.selectors.choice import make_selector
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.faces import without_faces
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.survey import Survey

Explained = tuple[Answer, list[Result[Any]]]  # with the results of the operations that it rests on

QUESTIONS_AT_ONCE = 8
_STATUSES = {
    errors.InputError: Status.INVALID_REQUEST,
    errors.EmptyMemoryError: Status.EMPTY_MEMORY,
    errors.MemoryFileError: Status.MEMORY_ERROR,
    errors.ModelError: Status.MODEL_ERROR,
    errors.DeadlineError: Status.TIMEOUT,
    errors.CancelledError: Status.CANCELLED,
}


class Recall:
    """Any thread may ask. An expected failure comes back as the answer's status."""

    def __init__(
        self,
        store: Store,
        models: Models,
        settings: Settings,
        survey: type[Survey] = Survey,
        *,
        takes_orders: bool = False,
    ) -> None:
        """With `takes_orders`, a request may start or stop a watch."""
        self._takes_orders = takes_orders
        self._store, self._models, self._settings, self._survey = store, models, settings, survey
        self._index = ClipIndex(store, models)
        self._looks = Looks(store, models)
        self._selector = make_selector(store, models, settings, self._index)
        self._places_in_line = threading.Semaphore(QUESTIONS_AT_ONCE)

    def ask(
        self, question: Question, ticket: Ticket, on_stage: Callable[[str], None] | None = None
    ) -> Answer:
        return self._ask(question, Effort(ticket, on_stage))[0]

    def prepare(self, ticket: Ticket) -> None:
        """Do now what the first question would wait for."""
        self._index.load(ticket)

    def explain(self, question: Question, ticket: Ticket) -> Explained:
        return self._ask(question, Effort(ticket))

    def inquiry(self, question: Question, effort: Effort) -> Inquiry:
        given = (self._looks, self._settings, self._index, self._selector)
        return Inquiry(*given, question, effort, self._survey)

    def _ask(self, question: Question, effort: Effort) -> Explained:
        return self._guarded(question, effort, lambda inquiry: inquiry.answer(inquiry.plan()))

    def _guarded(self, question: Question, effort: Effort, work: Callable[[Inquiry], Answer]) -> Explained:
        if not self._places_in_line.acquire(blocking=False):
            busy = f"{QUESTIONS_AT_ONCE} questions are waiting; ask again soon."
            return Answer(Status.BUSY, message=busy), []
        results: list[Result[Any]] = []
        try:
            question.check()
            if self._takes_orders and (done := orders.obey(self._store, question.text)):
                return done, []
            self._models.prepare(effort.ticket)
            if self._settings.recording.blur_faces and self._models.is_tethered:
                question = without_faces(question, self._settings.recording.face_detector)
            answer, results = undisturbed(self._store, lambda: self._answer(question, effort, work))
        except errors.FocusGraphError as error:
            status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
            answer = Answer(status, message=str(error))
        finally:
            self._places_in_line.release()
        return effort.recorded_in(answer), results

    def _answer(self, question: Question, effort: Effort, work: Callable[[Inquiry], Answer]) -> Explained:
        store, models, settings, selector = self._store, self._models, self._settings, self._selector
        if settings.recall.method == "paper":
            return paper.answer(store, models, settings, selector, question, effort), []
        inquiry = self.inquiry(question, effort)
        return work(inquiry), inquiry.results
