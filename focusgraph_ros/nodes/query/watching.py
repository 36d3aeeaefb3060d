"""The query node's watches: a thread that looks at new frames, and the topic that its alerts go to."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray

from focusgraph_ros import msg
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import CancelledError, FocusGraphError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index.embedding import embed_if_nobody_does
from focusgraph_ros.models.hub import Models
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import goal_message
from focusgraph_ros.nodes.lifecycle import ERROR, OK, WARN, Health, ManagedNode
from focusgraph_ros.nodes.query.recorder_monitor import STALE_AFTER_S, RecorderMonitor
from focusgraph_ros.recall.watcher import Watcher, goals_of
from focusgraph_ros.store import watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.watches import Alert

IDLE_S, RETRY_S = 0.2, 5.0
KEPT_ALERTS = 100

log = logging.getLogger(__name__)


class Watching:
    def __init__(
        self,
        node: ManagedNode,
        models: Models,
        recorder: RecorderMonitor,
        cite: Callable[[msg.Goal], msg.Goal],
    ) -> None:
        self._node, self._models, self._recorder, self._cite = node, models, recorder, cite
        self._alerts = node.create_publisher(msg.Goal, names.ALERTS, KEPT_ALERTS)
        self._problem, self._count = "", 0
        self._blindness, self._heard_at = "", -STALE_AFTER_S
        node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self._hear, 10)

    def start(self, store: Store, on_deactivate: ExitStack) -> None:
        ticket = Ticket(Priority.EMBEDDING)
        on_deactivate.callback(ticket.cancelled.set)
        threading.Thread(target=self._work, args=(store, ticket), daemon=True).start()

    def health(self) -> Health:
        values = {"set": self._count}
        if self._problem:
            return Health("watches", ERROR, self._problem, values)
        if not self._count:
            return Health("watches", OK, "No watch is set.", values)
        is_heard = time.monotonic() - self._heard_at < STALE_AFTER_S
        if cause := self._blindness if is_heard else "No psfr node is active.":
            return Health("watches", WARN, f"Not watching, since pictures are not recorded. {cause}", values)
        return Health("watches", OK, "Watching.", values)

    def _hear(self, report: DiagnosticArray) -> None:
        """The recorder's own report has every cause: a pause, a full disk, a camera that has stopped."""
        psfr = f"{self._node.get_namespace()}/psfr".lstrip("/")
        entries = {entry.name: entry for entry in report.status}
        camera, recording = entries.get(f"{psfr}: camera"), entries.get(f"{psfr}: recording")
        if camera and recording:
            cause = recording if recording.level != OK else camera if camera.level == ERROR else None
            self._blindness, self._heard_at = cause.message if cause else "", time.monotonic()

    def messages(self, store: Store, alerts: list[Alert]) -> list[msg.Goal]:
        settings, now = self._node.settings, self._node.get_clock().now().to_msg()
        asked = Question("", here=self._recorder.here(), asked_at_ns=self._recorder.now_ns())
        goals = goals_of(store, alerts, settings, asked)
        return [self._cite(goal_message(goal, now, settings.camera.map_frame)) for goal in goals]

    def _work(self, store: Store, ticket: Ticket) -> None:
        watcher = Watcher(store, self._models, self._node.settings, ticket, partial(self._publish, store))
        rest_s = 0.0
        while not ticket.cancelled.wait(rest_s):
            try:
                self._count = len(watches.watches(store))
                # A caption takes seconds, and the caption node embeds nothing meanwhile.
                is_busy = self._count and (
                    watcher.step() or embed_if_nobody_does(store, self._models, ticket)
                )
                self._problem, rest_s = "", 0.0 if is_busy else IDLE_S
            except CancelledError:
                return
            except Exception as error:  # nothing may stop the watches
                if str(error) != self._problem:
                    log.error("%s", error, exc_info=not isinstance(error, FocusGraphError))
                self._problem, rest_s = str(error), RETRY_S

    def _publish(self, store: Store, alert: Alert) -> None:
        for message in self.messages(store, [alert]):
            self._alerts.publish(message)
