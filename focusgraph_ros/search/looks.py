"""What the models make of one stored frame. Each result is remembered, so a second question costs nothing."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cv2
import numpy as np
from cachetools import LRUCache
from scipy.special import logit

from focusgraph_ros.core.boxes import WHOLE, Box, TextLine
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.index.embedding import embedder_of
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.models.interfaces import Prompt
from focusgraph_ros.search.probes import as_noun
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

T = TypeVar("T")

SIDE = 0.5  # of an enlarged part, as a share of the picture's
REMEMBERED = 512  # results; an enlarged part's views take 80 kB
MLLM_SHARE = 0.8  # of the time left, so that a slow MLLM leaves time to answer without it
REPLY_TOKENS = 6
LEAST_DOUBT = 0.01  # no model is right more often than this allows


class Looks:
    def __init__(self, store: Store, models: Models) -> None:
        self.store, self.models = store, models
        self._results: LRUCache[Hashable, Any] = LRUCache(REMEMBERED)
        self._lock = threading.Lock()

    @property
    def embedder(self) -> Embedder:
        return embedder_of(self.store, self.models)

    def views(self, frame: StoredFrame, box: Box, ticket: Ticket) -> Vectors:
        """Of a part of the frame, enlarged."""
        embedder = self.embedder
        return self._once(
            (frame.id, box, embedder.name), lambda: embedder.views([self._part(frame, box)], ticket)[0]
        )

    def writing(self, frame: StoredFrame, box: Box, ticket: Ticket) -> list[TextLine]:
        """In a part of the frame, enlarged. The boxes are in the whole frame."""

        def read() -> list[TextLine]:
            zoom = 1 / box.width
            part = cv2.resize(self._part(frame, box), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            return [line._replace(box=box.part(line.box)) for line in self.models.read(part, ticket)]

        return self._once((frame.id, box), read)

    def yes(self, frame: StoredFrame, question: str, ticket: Ticket, box: Box = WHOLE) -> float:
        """The MLLM's log odds of yes."""
        return self._once(
            (frame.id, question, box), lambda: self._yes([self._part(frame, box), question], ticket)
        )

    def reply(self, frame: StoredFrame, question: str, ticket: Ticket) -> str:
        def ask() -> str:
            prompt: Prompt = [self._part(frame), f"{question} Answer with one word."]
            return self.models.generate(prompt, ticket, max_tokens=REPLY_TOKENS)

        return self._once((frame.id, question), ask)

    def shows(
        self, frame: StoredFrame, example: Picture | None, label: str, ticket: Ticket, box: Box = WHOLE
    ) -> float:
        if example is None:
            return self.yes(frame, f"Is there a {as_noun(label)} in this image?", ticket, box)
        question = "Does the first image show the same thing as the second?"
        return self._yes([self._part(frame, box), example, question], ticket)

    def _yes(self, prompt: list[Any], ticket: Ticket) -> float:
        prompt[-1] += " Answer yes or no."
        chance = self.models.choose(prompt, ["Yes", "No"], ticket)[0]
        return float(logit(np.clip(chance, LEAST_DOUBT, 1 - LEAST_DOUBT)))

    def _part(self, frame: StoredFrame, box: Box = WHOLE) -> Picture:
        return box.cut_from(reads.picture(self.store, frame.id))

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            result = self._results.get(key)
        if result is None:
            result = make()
            with self._lock:
                self._results[key] = result
        return result
