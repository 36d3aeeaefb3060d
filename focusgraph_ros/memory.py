"""A memory for Python programs, with the verbs of the `focusgraph` command."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from focusgraph_ros import ingest as offline
from focusgraph_ros.core.answers import Answer, Goal, Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.errands.checklist import read_checklist
from focusgraph_ros.errands.rounds import Rounds
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall import orders, watcher
from focusgraph_ros.search.vocabulary import usual
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.images import read_picture
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import lessons, reads, things, watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise


class Memory:
    """A memory file, made if it is missing, and the models, which load when first needed.

    `settings` are by their dotted names, such as `{"models.url": "http://host:8000/v1"}`.
    """

    def __init__(self, path: str | Path | None = None, settings: Mapping[str, Any] | None = None) -> None:
        self._settings = Settings().changed(settings or {})
        self._store = Store(path or self._settings.memory, create=True)
        self._models = Models(self._settings.models)

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ingest(
        self,
        source: str | Path,
        *,
        fps: float | None = None,
        topic: str | None = None,
        poses: str | Path | None = None,
        start_ns: int | None = None,
        captions: bool = True,
        models: bool = True,
    ) -> None:
        """Add a bag, a video or a folder of images. Nothing is added twice."""
        opened = open_source(
            Path(source),
            self._settings.camera,
            fps=fps,
            topic=topic,
            poses=Path(poses) if poses else None,
            start_ns=start_ns,
        )
        offline.ingest(
            opened, self._store, self._settings, self._models if models else None, captions=captions
        )
        if models:
            watcher.catch_up(self._store, self._models, self._settings)

    def ask(
        self,
        question: str,
        *,
        choices: Sequence[str] = (),
        picture: str | Path | None = None,
        since_ns: int | None = None,
        until_ns: int | None = None,
        timeout_s: float | None = None,
        conversation: str = "",
    ) -> Answer:
        """`picture` is an image file that shows what to look for. Check the answer's `status`.

        Questions that give the same name for `conversation` go on from each other: "What colour is it?"
        """
        example = read_picture(Path(picture)) if picture else None
        ticket = Ticket.within(timeout_s or self._settings.recall.timeout_s)
        asked = Question(question, tuple(choices), example, since_ns, until_ns, conversation=conversation)
        return self._recall.ask(asked, ticket)

    def things(self, name: str | None = None) -> list[dict[str, Any]]:
        """The things that are on the map."""
        return [thing.to_dict() for thing in things.things(self._store, name and usual(name))]

    def teach(self, image_id: int, text: str) -> None:
        """Say what a picture shows: "That is not a defibrillator", or "This is the spare battery"."""
        orders.teach(self._store, image_id, text)

    def unteach(self, image_id: int) -> None:
        """Take back all that was said of a picture."""
        orders.unteach(self._store, image_id)

    def lessons(self) -> list[dict[str, Any]]:
        return list(map(asdict, lessons.lessons(self._store)))

    def watch(self, target: str) -> None:
        """From now on, each appearance of the thing raises an alert."""
        orders.watch(self._store, target)

    def unwatch(self, target: str = "") -> None:
        """Stop one watch, or all. Its alerts stay."""
        orders.unwatch(self._store, target)

    def watches(self) -> list[str]:
        return watches.targets(self._store)

    def alerts(self) -> list[Goal]:
        """In the order in which they were raised."""
        return watcher.goals_of(self._store, watches.alerts(self._store), self._settings)

    def round(
        self,
        checklist: str,
        *,
        session_id: int | None = None,
        since_ns: int | None = None,
        until_ns: int | None = None,
    ) -> dict[str, Any]:
        """Go through the YAML text of a checklist on what was recorded: by default, the newest session."""
        rounds = Rounds(self._store, self._settings, self._recall)
        return rounds.recorded(read_checklist(checklist), Ticket(), session_id, since_ns, until_ns).to_dict()

    def frame(self, image_id: int) -> bytes:
        """The JPEG of a goal or a piece of evidence."""
        return reads.jpeg(self._store, image_id)

    def info(self) -> dict[str, Any]:
        return summarise(self._store)

    def close(self) -> None:
        self._models.close()
        self._store.close()

    @cached_property
    def _recall(self) -> Dialogue:
        return Dialogue(self._store, self._models, self._settings, takes_orders=True)
