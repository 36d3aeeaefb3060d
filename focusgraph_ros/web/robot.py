"""Who answers the live page: the running nodes, or else this process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from focusgraph_ros.core.answers import Answer, Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.results import Result
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

NO_ROBOT = "This page shows a file, and no robot; start it with `focusgraph serve --live`."


class Robot(Protocol):
    def explain(self, question: Question) -> tuple[Answer, Sequence[Result[Any]]]: ...

    def status(self, explained: Callable[[Question, Answer], Any]) -> dict[str, Any]:
        """Its pose, its recording and its errand, whose end is told through `explained`."""

    def go(self, conversation: str, text: str, thing_id: int, image_id: int) -> None: ...

    def stop(self) -> None: ...


class NoRobot:
    """The models load at the first question."""

    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._dialogue, self._settings = Dialogue(store, models, settings, takes_orders=True), settings

    def explain(self, question: Question) -> tuple[Answer, Sequence[Result[Any]]]:
        return self._dialogue.explain(question, Ticket.within(self._settings.recall.timeout_s))

    def status(self, explained: Callable[[Question, Answer], Any]) -> dict[str, Any]:
        return {}

    def go(self, conversation: str, text: str, thing_id: int, image_id: int) -> None:
        raise InputError(NO_ROBOT)

    def stop(self) -> None:
        raise InputError(NO_ROBOT)
