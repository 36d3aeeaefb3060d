"""Talking to the running nodes from a command."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.environment import require_ros, use_large_segment
from focusgraph_ros.nodes.process import start_ros

if TYPE_CHECKING:
    from rclpy.node import Node

DISCOVERY_S = 3.5  # Fast DDS announces each process every 3 s
START_UP_S = 20.0  # for nodes that were started a moment ago
REPLY_GRACE_S = 5.0


@contextmanager
def command_node(name: str, namespace: str = "", arguments: Sequence[str] = ()) -> Iterator[Node]:
    """A node with a context and an executor of its own, so that a caller's ROS is left alone."""
    require_ros()
    use_large_segment()
    from rclpy.context import Context
    from rclpy.exceptions import InvalidNamespaceException
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.node import Node
    from rclpy.validate_namespace import validate_namespace

    try:
        validate_namespace("/" + namespace.removeprefix("/"))
    except InvalidNamespaceException:
        raise InputError(f"{namespace!r} is no namespace; use letters, digits, _ and /.") from None
    context = Context()
    start_ros(arguments, context)
    try:
        node = Node(name, namespace=namespace, context=context, start_parameter_services=False)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)
        try:
            yield node
        finally:
            executor.shutdown()
            node.destroy_node()
    finally:
        context.try_shutdown()


def spin_until(node: Node, has_happened: Callable[[], Any], timeout_s: float) -> bool:
    end = time.monotonic() + timeout_s
    while not has_happened() and (left_s := end - time.monotonic()) > 0:
        node.executor.spin_once(timeout_sec=min(left_s, 0.05))
    return bool(has_happened())


def spin_for(node: Node, duration_s: float) -> None:
    spin_until(node, lambda: False, duration_s)


def call(node: Node, kind: Any, name: str, request: Any, discovery_s: float, timeout_s: float) -> Any:
    """The service's response, or None where none came in time or its server went away."""
    client = node.create_client(kind, name)
    try:
        if not spin_until(node, client.service_is_ready, discovery_s):
            raise InputError(
                f"Nothing serves {node.resolve_service_name(name)}; start `focusgraph up` or the launch "
                "file, with the same namespace and ROS_DOMAIN_ID."
            )
        reply = client.call_async(request)
        spin_until(node, lambda: reply.done() or not client.service_is_ready(), timeout_s)
        return reply.result()
    finally:
        node.destroy_client(client)


def ask_live(question: Question, timeout_s: float, namespace: str = "") -> Answer:
    """Put a question to the running query node."""
    with command_node(f"focusgraph_ask_{os.getpid()}", namespace) as node:
        from focusgraph_ros.nodes.conversions import request_message
        from focusgraph_ros.nodes.query.conversing import reply_from
        from focusgraph_ros.srv import Converse

        request = request_message(question, timeout_s)
        response = call(node, Converse, names.CONVERSE, request, START_UP_S, timeout_s + REPLY_GRACE_S)
        if response is None:
            return Answer(Status.TIMEOUT, message="The query node did not reply; see its log.")
        return reply_from(response)


def live_memory(namespace: str = "") -> Path:
    """The file that the running query node uses."""
    with command_node(f"focusgraph_find_{os.getpid()}", namespace) as node:
        from rcl_interfaces.srv import GetParameters

        request = GetParameters.Request(names=["memory"])
        response = call(node, GetParameters, "query/get_parameters", request, START_UP_S, REPLY_GRACE_S)
    if response is None:
        raise InputError("The query node did not reply; see its log.")
    return Path(response.values[0].string_value)
