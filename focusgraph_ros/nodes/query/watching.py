"""The query node's watches: a thread that looks at new frames, and the topic that its alerts go to."""

from __future__ import annotations

import logging
import threading
from contextlib import ExitStack
from functools import partial

from focusgraph_ros import msg
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import CancelledError, FocusGraphError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index.embedding import embed_if_nobody_does
from focusgraph_ros.models.hub import Models
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import goal_message
from focusgraph_ros.nodes.lifecycle import ERROR, OK, Health, ManagedNode
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.recall.watcher import Watcher, goals_of
from focusgraph_ros.store import watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.watches import Alert

IDLE_S, RETRY_S = 0.2, 5.0
KEPT_ALERTS = 100

log = logging.getLogger(__name__)


class Watching:
    def __init__(self, node: ManagedNode, models: Models, recorder: RecorderMonitor) -> None:
        self._node, self._models, self._recorder = node, models, recorder
        self._alerts = node.create_publisher(msg.Goal, names.ALERTS, KEPT_ALERTS)
        self._problem, self._count = "", 0

    def start(self, store: Store, on_deactivate: ExitStack) -> None:
        ticket = Ticket(Priority.EMBEDDING)
        on_deactivate.callback(ticket.cancelled.set)
        threading.Thread(target=self._work, args=(store, ticket), daemon=True).start()

    def health(self) -> Health:
        state = "Watching." if self._count else "No watch is set."
        return Health("watches", ERROR if self._problem else OK, self._problem or state, {"set": self._count})

    def messages(self, store: Store, alerts: list[Alert]) -> list[msg.Goal]:
        settings, now = self._node.settings, self._node.get_clock().now().to_msg()
        asked = Question("", here=self._recorder.here(), asked_at_ns=self._recorder.now_ns())
        goals = goals_of(store, alerts, settings, asked)
        return [goal_message(goal, now, settings.camera.map_frame) for goal in goals]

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
