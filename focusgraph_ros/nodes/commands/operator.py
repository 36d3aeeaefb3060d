"""The live page's side of the running nodes: it asks, follows any errand, and stops the robot."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from focusgraph_ros.action import Errand
from focusgraph_ros.core.answers import Answer, Evidence, Question, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.msg import RecorderState
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import REPLY_GRACE_S, START_UP_S
from focusgraph_ros.nodes.conversions import goal_from, pose_from, request_message, sendable
from focusgraph_ros.nodes.lifecycle import ERROR, LATCHED, OK
from focusgraph_ros.nodes.query.conversing import reply_from
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.srv import Converse

SHARED = ("memory", "driving.min_confidence", "recording.map_things", "recall.timeout_s")
OUTCOMES = {
    getattr(Errand.Result, name): name.lower().replace("_", " ")
    for name in ("FOUND", "NOT_FOUND", "REFUSED", "FAILED", "CANCELLED", "PREEMPTED")
}


class Operator:
    """Any thread may use it. ROS is only touched on a thread of its own."""

    def __init__(self, node: Node) -> None:
        self._node, self._recorder, self._closing = node, RecorderMonitor(node, ""), threading.Event()
        self._is_enabled, self._health, self._timeout_s = False, dict[str, Any](), math.inf
        self._under_way: dict[bytes, Any] = {}  # each errand's newest feedback
        self._over: set[bytes] = set()
        self._ended: tuple[int, Any] | None = None  # how many have, and the last one's result
        self._converse = node.create_client(Converse, names.CONVERSE)
        self._parameters = node.create_client(GetParameters, "query/get_parameters")
        self._errand = ActionClient(node, Errand, names.ERRAND)
        # An action's own topics and services tell of every goal, whoever sent it.
        self._results = node.create_client(Errand.Impl.GetResultService, f"{names.ERRAND}/_action/get_result")
        self._cancels = [
            node.create_client(CancelGoal, f"{name}/_action/cancel_goal")
            for name in (names.ERRAND, names.ROUND, names.ASK_ACTION)
        ]
        node.create_subscription(GoalStatusArray, f"{names.ERRAND}/_action/status", self._hear_goals, LATCHED)
        node.create_subscription(
            Errand.Impl.FeedbackMessage, f"{names.ERRAND}/_action/feedback", self._hear, 10
        )
        node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self._hear_health, 10)
        node.create_timer(1.0, self._look_up)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def settings(self) -> dict[str, Any]:
        """Those that the page takes from the query node. It waits for the node to start."""
        values = self._call(
            self._parameters, GetParameters.Request(names=SHARED), START_UP_S, START_UP_S
        ).values
        shared = dict(zip(SHARED, map(parameter_value_to_python, values), strict=True))
        self._timeout_s = shared["recall.timeout_s"] + REPLY_GRACE_S
        return shared

    def explain(self, question: Question) -> tuple[Answer, Sequence[Any]]:
        return reply_from(
            self._call(self._converse, request_message(question, 0), timeout_s=self._timeout_s)
        ), ()

    def go(self, conversation: str, text: str, thing_id: int, image_id: int) -> None:
        goal = Errand.Goal(
            request=sendable(text),
            conversation=sendable(conversation),
            thing_id=thing_id,
            image_id=image_id,
            search=True,
        )
        if not self._await(self._errand.server_is_ready, lambda: self._errand.send_goal_async(goal)).accepted:
            raise InputError("The query node did not take the errand; see its log.")

    def stop(self) -> None:
        """A request with no goal's id cancels them all. One action that fails does not spare the others."""
        failures = []
        for client in self._cancels:
            try:
                self._call(client, CancelGoal.Request())
            except InputError as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def status(self, explained: Callable[[Question, Answer], Any]) -> dict[str, Any]:
        state, problem = self._recorder.state, self._problem()
        status: dict[str, Any] = {
            "recording": problem or "Recording",
            "isRecording": not problem,
            "canDrive": self._is_enabled and not state.is_replay,
            "pose": asdict(pose_from(state.pose)) if state.has_pose else None,
            "errand": {},
        }
        for feedback in list(self._under_way.values())[:1]:
            left = f" {feedback.distance_remaining_m:.1f} m to go." if feedback.distance_remaining_m else ""
            heading = asdict(pose_from(feedback.pose)) if feedback.has_pose else None
            status["errand"] |= {"progress": (feedback.message or "On an errand.") + left, "heading": heading}
        if self._ended:
            number, result = self._ended
            status["errand"] |= {"number": number, "outcome": OUTCOMES[result.outcome]}
            status["errand"]["result"] = explained(Question(""), _answer(result))
        return status

    def _problem(self) -> str:
        """Why it is not recording, or else the first error of any of its nodes."""
        if self._recorder.state == RecorderState():
            return "Not recording: no psfr node is active"
        entries = dict(self._health)
        recording = entries.get("psfr: recording")
        if recording and recording.level != OK:
            return f"Not recording: {recording.message}"
        return next((entry.message for entry in entries.values() if entry.level == ERROR), "")

    def _hear_health(self, report: DiagnosticArray) -> None:
        prefix = f"{self._node.get_namespace()}/".lstrip("/")
        for entry in report.status:
            if entry.name.startswith(tuple(f"{prefix}{node}: " for node in ("psfr", "caption", "query"))):
                self._health[entry.name.removeprefix(prefix)] = entry

    def _hear_goals(self, goals: GoalStatusArray) -> None:
        under_way = {}
        for goal in goals.status_list:
            key = bytes(goal.goal_info.goal_id.uuid)
            if goal.status < GoalStatus.STATUS_SUCCEEDED:
                under_way[key] = self._under_way.get(key, Errand.Feedback())
            elif key not in self._over:
                self._over.add(key)
                request = Errand.Impl.GetResultService.Request(goal_id=goal.goal_info.goal_id)
                self._results.call_async(request).add_done_callback(self._hear_result)
        self._under_way = under_way

    def _hear(self, message: Any) -> None:
        if (key := bytes(message.goal_id.uuid)) not in self._over:
            self._under_way = self._under_way | {key: message.feedback}

    def _hear_result(self, reply: Any) -> None:
        if reply.result().result.outcome:
            self._ended = len(self._over), reply.result().result

    def _look_up(self) -> None:
        """Driving may be switched at any time, and an errand ends with its node."""

        def hear(reply: Any) -> None:
            self._is_enabled = any(value.bool_value for value in reply.result().values)

        if self._parameters.service_is_ready():
            self._parameters.call_async(GetParameters.Request(names=["driving.enabled"])).add_done_callback(
                hear
            )
        else:
            self._is_enabled, self._under_way = False, {}

    def _call(
        self, client: Any, request: Any, discovery_s: float = REPLY_GRACE_S, timeout_s: float = REPLY_GRACE_S
    ) -> Any:
        return self._await(
            client.service_is_ready, lambda: client.call_async(request), discovery_s, timeout_s
        )

    def _await(
        self,
        is_ready: Callable[[], bool],
        send: Callable[[], Any],
        discovery_s: float = REPLY_GRACE_S,
        timeout_s: float = REPLY_GRACE_S,
    ) -> Any:
        if not self._wait(is_ready, discovery_s):
            raise InputError(
                "The query node is not running; start `focusgraph up` or the launch file, "
                "with the same namespace and ROS_DOMAIN_ID."
            )
        sent = self._node.executor.create_task(send)
        self._wait(lambda: (sent.done() and sent.result().done()) or not is_ready(), timeout_s)
        if not (sent.done() and sent.result().done()):
            raise InputError("The query node did not reply; see its log.")
        return sent.result().result()

    def _wait(self, has_happened: Callable[[], bool], timeout_s: float) -> bool:
        end = time.monotonic() + timeout_s
        while not has_happened():
            if time.monotonic() > end or self._closing.wait(0.02):
                return False
        return True

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._node.executor.spin_once(timeout_sec=0.1)


def _answer(result: Any) -> Answer:
    looked = [goal_from(one) for one in result.looked]
    evidence = tuple(
        Evidence(one.image_id, one.session_id, one.source_index, one.stamp_ns, 0.0) for one in looked
    )
    if result.outcome != Errand.Result.FOUND:
        return Answer(Status.NOT_SEEN, result.message, evidence=evidence)
    left, top, right, bottom = map(float, result.box)
    goal = replace(goal_from(result.goal), box=(left, top, right, bottom) if right else None)
    return Answer(Status.ANSWERED, result.message, "", goal.confidence, (goal,), evidence)
