"""What the models make of one stored frame. Each result is kept in RAM, so a second question is quick."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cv2
import numpy as np
from cachetools import LRUCache
from scipy.special import logit

from focusgraph_ros.core.boxes import WHOLE, Box, Outline, TextLine
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.index.embedding import embedder_of, frame_views
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

T = TypeVar("T")

REMEMBERED = 768  # results; an enlarged part's views take 80 kB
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
        if box == WHOLE:
            return frame_views(self.store, self.models, [frame.id], ticket)[0]
        embedder = self.embedder
        key = ("views", frame.id, box, embedder.name)
        return self._once(key, lambda: embedder.views([self.part(frame, box)], ticket)[0])

    def outlines(self, frame: StoredFrame, ticket: Ticket) -> list[Outline]:
        return self._once(("outlines", frame.id), lambda: self.models.outlines(self.part(frame), ticket))

    def writing(self, frame: StoredFrame, box: Box, ticket: Ticket) -> list[TextLine]:
        """In a part of the frame, enlarged. The boxes are in the whole frame."""

        def read() -> list[TextLine]:
            zoom = 1 / max(box.width, box.height)
            part = cv2.resize(self.part(frame, box), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            return [line._replace(box=box.part(line.box)) for line in self.models.read(part, ticket)]

        return self._once(("writing", frame.id, box), read)

    def yes(
        self, frame: StoredFrame, box: Box, question: str, ticket: Ticket, example: Picture | None = None
    ) -> float:
        """The MLLM's log odds of yes. The `example` is shown after the frame."""

        def ask() -> float:
            pictures = [self.part(frame, box), *([] if example is None else [example])]
            chance = self.models.choose([*pictures, f"{question} Answer yes or no."], ["Yes", "No"], ticket)[
                0
            ]
            return float(logit(np.clip(chance, LEAST_DOUBT, 1 - LEAST_DOUBT)))

        return self._once(("yes", frame.id, box, question), ask) if example is None else ask()

    def part(self, frame: StoredFrame, box: Box = WHOLE) -> Picture:
        return box.cut_from(reads.picture(self.store, frame.id))

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            result = self._results.get(key)
        if result is None:
            result = make()
            with self._lock:
                self._results[key] = result
        return result
