"""Sending an answer's goals to Nav2, and the reasons not to."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient

from focusgraph_ros.action import Ask
from focusgraph_ros.core.answers import Answer, Goal, Status
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import goal_pose_message
from focusgraph_ros.nodes.lifecycle import ManagedNode
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.settings.robot import DrivingSettings

try:
    from nav2_msgs.action import NavigateToPose
except ImportError:
    NavigateToPose = None

POLL_S = 0.05
NAV2_REPLY_S = 5.0  # for it to appear, to take a goal, or to end one that was cancelled
# Jazzy's result has only the number of a code, which is defined by the action that failed inside Nav2.
ERROR_NAMES = {
    (100, "controller"): "UNKNOWN INVALID_CONTROLLER TF_ERROR INVALID_PATH PATIENCE_EXCEEDED "
    "FAILED_TO_MAKE_PROGRESS NO_VALID_CONTROL CONTROLLER_TIMED_OUT",
    (200, "planner"): "UNKNOWN INVALID_PLANNER TF_ERROR START_OUTSIDE_MAP GOAL_OUTSIDE_MAP START_OCCUPIED "
    "GOAL_OCCUPIED TIMEOUT NO_VALID_PATH",
    (700, "spin behavior"): "UNKNOWN TIMEOUT TF_ERROR COLLISION_AHEAD",
    (710, "backup behavior"): "UNKNOWN TIMEOUT TF_ERROR INVALID_INPUT COLLISION_AHEAD",
}
ERRORS = {
    code: f"Its {part} reported {name} ({code})."
    for (first, part), words in ERROR_NAMES.items()
    for code, name in enumerate(words.split(), first)
}


class Halt(Exception):
    """Ends a drive short of its last goal."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def objection(answer: Answer, settings: DrivingSettings) -> str:
    """Why this answer must not be driven to; empty where it may."""
    if not settings.enabled:
        return "Driving is off; set the parameter driving.enabled."
    if answer.status is not Status.ANSWERED or not answer.goals:
        return "The answer has no goal."
    if answer.degraded:
        return "The answer is degraded: the MLLM could not check it."
    confidences = (answer.confidence, *(goal.confidence for goal in answer.goals))
    if not all(confidence >= settings.min_confidence for confidence in confidences):
        return f"The answer is doubtful: {min(confidences):.2f} is below driving.min_confidence."
    for goal in answer.goals:
        if not (goal.drivable and goal.pose):
            return f"The goal for {goal.target!r} is not drivable. {goal.message}".strip()
    return ""


def failure_cause(result: Any) -> str:
    """Humble's result has neither a code nor a message."""
    code, message = getattr(result, "error_code", 0), getattr(result, "error_msg", "")
    named = ERRORS.get(code, f"Its error code is {code}.") if code else ""
    return f"{named} {message}".strip() or "It gave no cause; see its log."


class Driver:
    def __init__(self, node: ManagedNode, recorder: RecorderMonitor) -> None:
        self._node, self._recorder = node, recorder
        self._is_driving = False
        self._nav2 = None
        if NavigateToPose and node.settings.driving.enabled:
            self._nav2 = ActionClient(node, NavigateToPose, names.NAVIGATE, callback_group=node.overlapping)

    async def drive(
        self, answer: Answer, ticket: Ticket, result: Ask.Result, report: Callable[[Ask.Feedback], None]
    ) -> None:
        """Drive to each goal in turn, and say in `result` how it went."""
        try:
            await self._get_ready(answer, ticket)
            self._is_driving = True
            try:
                for index, goal in enumerate(answer.goals):
                    await self._drive_to(goal, index, ticket, report)
                    result.goals_reached += 1
            finally:
                self._is_driving = False
            result.drive_status = Ask.Result.ARRIVED
        except Halt as halt:
            result.drive_status, result.drive_message = halt.status, str(halt)

    async def _get_ready(self, answer: Answer, ticket: Ticket) -> None:
        _stop_if_cancelled(ticket)
        if reason := objection(answer, self._node.settings.driving):
            raise Halt(Ask.Result.REFUSED, reason)
        if self._nav2 is None:
            raise Halt(Ask.Result.REFUSED, "nav2_msgs is not installed; install Nav2.")
        if not await self._wait(self._nav2.server_is_ready):
            raise Halt(Ask.Result.FAILED, f"Nothing serves {names.NAVIGATE}; start Nav2 in this namespace.")
        if ticket.remaining_s <= 0:
            raise Halt(Ask.Result.REFUSED, "The deadline has passed; allow a longer timeout.")
        if self._is_driving:
            raise Halt(Ask.Result.REFUSED, "Another drive is under way; cancel it first.")

    async def _drive_to(
        self, goal: Goal, index: int, ticket: Ticket, report: Callable[[Ask.Feedback], None]
    ) -> None:
        def on_feedback(message: Any) -> None:
            distance_m = message.feedback.distance_remaining
            report(Ask.Feedback(stage="drive", goal_index=index, distance_remaining_m=distance_m))

        assert self._nav2
        _stop_if_cancelled(ticket)
        if self._recorder.is_replay():
            raise Halt(Ask.Result.REFUSED, "Nothing drives during a replay.")
        report(Ask.Feedback(stage="drive", goal_index=index))
        now, map_frame = self._node.get_clock().now().to_msg(), self._node.settings.camera.map_frame
        pose = goal_pose_message(goal.approach or goal.pose, now, map_frame)
        sent = self._nav2.send_goal_async(NavigateToPose.Goal(pose=pose), feedback_callback=on_feedback)
        if not await self._wait(sent.done):
            sent.add_done_callback(lambda _: sent.result().accepted and sent.result().cancel_goal_async())
            raise Halt(Ask.Result.FAILED, "Nav2 did not reply to the goal.")
        if not sent.result().accepted:
            raise Halt(Ask.Result.FAILED, f"Nav2 rejected the goal for {goal.target!r}; is it active?")
        await self._follow(sent.result(), goal, ticket)

    async def _follow(self, navigation: Any, goal: Goal, ticket: Ticket) -> None:
        assert self._nav2
        ended = navigation.get_result_async()
        while not (ended.done() or ticket.cancelled.is_set() or self._recorder.is_replay()):
            await self._node.in_thread(time.sleep, POLL_S)
            if not await self._wait(self._nav2.server_is_ready):
                raise Halt(Ask.Result.FAILED, "Nav2 went away during the drive.")
        if not ended.done():
            navigation.cancel_goal_async()
            if not await self._wait(ended.done):
                raise Halt(Ask.Result.FAILED, "Nav2 did not confirm the cancel; the robot may still move.")
            _stop_if_cancelled(ticket)
            raise Halt(Ask.Result.REFUSED, "A replay began, so the drive was stopped.")
        if ended.result().status != GoalStatus.STATUS_SUCCEEDED:
            cause = failure_cause(ended.result().result)
            raise Halt(Ask.Result.FAILED, f"Nav2 did not reach {goal.target!r}. {cause}")

    async def _wait(self, has_happened: Callable[[], bool]) -> bool:
        end = time.monotonic() + NAV2_REPLY_S
        while not has_happened() and time.monotonic() < end:
            await self._node.in_thread(time.sleep, POLL_S)
        return has_happened()


def _stop_if_cancelled(ticket: Ticket) -> None:
    if ticket.cancelled.is_set():
        raise Halt(Ask.Result.CANCELLED, "The drive was cancelled.")
