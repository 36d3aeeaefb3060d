"""Sending the running nodes on an errand or a round, from a command."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable
from typing import Any

from focusgraph_ros.core.errors import CancelledError, InputError
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import START_UP_S, command_node, spin_until


def send_errand(namespace: str, tell: Callable[[str], None], stopping: threading.Event, **goal: Any) -> Any:
    return _send("Errand", names.ERRAND, "message", namespace, tell, stopping, goal)


def send_round(namespace: str, tell: Callable[[str], None], stopping: threading.Event, checklist: str) -> Any:
    return _send("DoRound", names.ROUND, "check", namespace, tell, stopping, {"checklist": checklist})


def _send(
    kind_name: str,
    name: str,
    line: str,
    namespace: str,
    tell: Callable[[str], None],
    stopping: threading.Event,
    goal: dict[str, Any],
) -> Any:
    """The action's result. Each new `line` of its feedback is told, and `stopping` cancels it."""
    with command_node(f"focusgraph_go_{os.getpid()}", namespace) as node:
        from rclpy.action import ActionClient

        from focusgraph_ros import action
        from focusgraph_ros.nodes.conversions import sendable

        def hear(message: Any) -> None:
            if (text := getattr(message.feedback, line)) != told[-1]:
                told.append(text)
                tell(told[-1])

        def wait(has_happened: Callable[[], bool]) -> None:
            spin_until(node, lambda: has_happened() or not client.server_is_ready(), math.inf)
            if not has_happened():
                raise InputError("The query node went away, and the robot may still move; see the log.")

        kind = getattr(action, kind_name)
        client, told = ActionClient(node, kind, name), [""]
        if not spin_until(node, lambda: client.server_is_ready() or stopping.is_set(), START_UP_S):
            raise InputError(f"Nothing serves {name}; start the nodes, with the same namespace.")
        if stopping.is_set():
            raise CancelledError("It was cancelled before it began.")
        texts = {key: sendable(value) for key, value in goal.items() if isinstance(value, str)}
        sent = client.send_goal_async(kind.Goal(**goal | texts), hear)
        wait(sent.done)
        ended = sent.result().get_result_async()
        wait(lambda: ended.done() or stopping.is_set())
        if not ended.done():
            sent.result().cancel_goal_async()
            wait(ended.done)
        return ended.result().result
