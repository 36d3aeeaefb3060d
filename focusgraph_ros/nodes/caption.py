"""The caption node. Its queue is the memory, so nothing is lost while it is slow or away."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from focusgraph_ros import msg
from focusgraph_ros.core.answers import Span
from focusgraph_ros.core.errors import CancelledError, FocusGraphError, MemoryFileError
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import sendable, span_message
from focusgraph_ros.nodes.lifecycle import ERROR, OK, WARN, Health, ManagedNode
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import Survey
from focusgraph_ros.world import chores

IDLE_S, RETRY_S = 0.25, 5.0
SURVEY_S = 2.0
LOW_ROOM_BYTES = 10**9

log = logging.getLogger(__name__)


class CaptionNode(ManagedNode):
    def __init__(self, models: Models, **options: Any) -> None:
        super().__init__("caption", **options)
        self._models = models
        self._captions = self.create_publisher(msg.Caption, names.CAPTIONS, 10)
        self._summary: dict[str, Any] = {}

    def activate(self, on_deactivate: ExitStack) -> None:
        store = on_deactivate.enter_context(Store(self.settings.memory, create=True))
        self._backlog = chores.backlog(store, self._models, self.settings, partial(self._publish, store))
        stopping = threading.Event()
        on_deactivate.callback(stopping.set)
        threading.Thread(target=self._work, args=(self._backlog, stopping), daemon=True).start()
        threading.Thread(target=self._survey, args=(store, stopping), daemon=True).start()

    def _work(self, backlog: Backlog, stopping: threading.Event) -> None:
        """After a deactivation, the step that is under way is finished."""
        step: Callable[[], bool] = self._load
        while not stopping.is_set():
            try:
                rest_s = 0.0 if step() else IDLE_S
            except CancelledError:
                return
            except Exception as error:  # nothing may stop the queue
                log.error("%s", error, exc_info=not isinstance(error, FocusGraphError))
                rest_s = RETRY_S
            step = backlog.step
            stopping.wait(rest_s)

    def _load(self) -> bool:
        self._models.load()
        log.info("The models are loaded: %s.", ", ".join(self._models.status()["loaded"]))
        return True

    def _survey(self, store: Store, stopping: threading.Event) -> None:
        survey = Survey(store)
        while not stopping.is_set():
            with suppress(MemoryFileError):  # the work reports it
                self._summary = survey.figures()
            stopping.wait(SURVEY_S)

    def _publish(self, store: Store, clip_id: int, graph: SceneGraph) -> None:
        for clip in reads.clips_by_id(store, [clip_id]) if self.is_active else ():
            caption = msg.Caption(
                clip_id=clip.id,
                span=span_message(Span(clip.session_id, clip.start_ns, clip.end_ns)),
                description=sendable(graph.description),
                objects=[sendable(entity.name) for entity in graph.objects],
                graph=graph.model_dump_json(),
            )
            self._captions.publish(caption)

    def health(self) -> Iterator[Health]:
        status = self._models.status()
        values = {"loaded": ", ".join(status["loaded"]), "jobs": status["jobs"]}
        if problem := status["error"] or self._backlog.problem:
            yield Health("models", ERROR, problem, values)
        else:
            yield Health("models", OK, "Working." if status["jobs"] else "Idle.", values)
        if summary := self._summary:
            backlog = {
                name: summary[name] for name in ("frames_to_embed", "clips_to_caption", "failed_clips")
            }
            yield Health("backlog", OK, f"{summary['clips_to_caption']} clips to caption.", backlog)
            yield disk_health(summary, self.settings.retention.max_size_gb * 1e9)


def disk_health(figures: dict[str, Any], limit_bytes: float) -> Health:
    """The rate so far may be that of a parked robot, so little room is a warning too."""
    values = {name: figures[name] for name in ("size_bytes", "room_bytes", "days_until_full")}
    size_bytes, room_bytes, days = values.values()
    free = f"{room_bytes / 1e9:.1f} GB are free for recording."
    remedy = "Free some space, or set retention.max_size_gb."
    if not room_bytes:
        return Health("disk", ERROR, f"Recording has no room left. {remedy}", values)
    fits = 0 < limit_bytes < size_bytes + room_bytes
    if not fits and (room_bytes < LOW_ROOM_BYTES or (days is not None and days <= 1)):
        return Health("disk", WARN, f"{free} That may last less than a day. {remedy}", values)
    return Health("disk", OK, free, values)
