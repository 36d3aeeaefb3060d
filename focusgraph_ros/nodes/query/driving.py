"""Sending an answer's goals to Nav2, for as long as nothing speaks against it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient

from focusgraph_ros.action import Ask
from focusgraph_ros.core.answers import Answer, Goal
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import goal_pose_message
from focusgraph_ros.nodes.lifecycle import ManagedNode
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.recall import drivability
from focusgraph_ros.store.database import Store

try:
    from nav2_msgs.action import NavigateToPose
except ImportError:
    NavigateToPose = None

ENABLED = "driving.enabled"
CANCELLED = "The drive was cancelled."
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


def failure_cause(result: Any) -> str:
    """Humble's result has neither a code nor a message."""
    code, message = getattr(result, "error_code", 0), getattr(result, "error_msg", "")
    named = ERRORS.get(code, f"Its error code is {code}.") if code else ""
    return f"{named} {message}".strip() or "It gave no cause; see its log."


class Driver:
    def __init__(self, node: ManagedNode, recorder: RecorderMonitor, store: Callable[[], Store]) -> None:
        self._node, self._recorder, self._store = node, recorder, store
        self._is_driving = False
        self._nav2 = None
        if NavigateToPose:
            self._nav2 = ActionClient(node, NavigateToPose, names.NAVIGATE, callback_group=node.overlapping)

    async def drive(
        self, answer: Answer, ticket: Ticket, result: Ask.Result, report: Callable[[Ask.Feedback], None]
    ) -> None:
        """Drive to each goal in turn, and say in `result` how it went."""
        try:
            await self._get_ready(answer, ticket)
            self._is_driving = True
            try:
                for index in range(len(answer.goals)):
                    await self._drive_to(answer.goals[index:], index, ticket, report)
                    result.goals_reached += 1
            finally:
                self._is_driving = False
            result.drive_status = Ask.Result.ARRIVED
        except Halt as halt:
            result.drive_status, result.drive_message = halt.status, str(halt)

    async def _get_ready(self, answer: Answer, ticket: Ticket) -> None:
        if ticket.cancelled.is_set():
            raise Halt(Ask.Result.CANCELLED, CANCELLED)
        self._check(answer, ticket)
        assert self._nav2
        if not await self._wait(self._nav2.server_is_ready):
            raise Halt(Ask.Result.FAILED, f"Nothing serves {names.NAVIGATE}; start Nav2 in this namespace.")
        self._check(answer, ticket)  # time has passed

    def _check(self, answer: Answer, ticket: Ticket) -> None:
        least, is_late = self._node.settings.driving.min_confidence, ticket.remaining_s <= 0
        if reason := self._against_robot(self._is_driving) or drivability.against_answer(
            answer, least, is_late
        ):
            raise Halt(Ask.Result.REFUSED, reason)

    def _against_robot(self, has_other_drive: bool = False) -> str:
        is_enabled, is_replay = self._node.get_parameter(ENABLED).value, self._recorder.is_replay()
        return drivability.against_robot(
            drivability.Readiness(is_enabled, self._nav2 is not None, is_replay, has_other_drive)
        )

    async def _reason_to_stop(self, goals: tuple[Goal, ...], ticket: Ticket) -> Halt | None:
        """`goals` are those not reached yet."""
        check, here = drivability.against_going_on, self._recorder.here()
        try:
            reason = await self._node.in_thread(check, self._store(), goals, here)
        except MemoryFileError as error:
            return Halt(Ask.Result.FAILED, str(error))
        if ticket.cancelled.is_set():
            return Halt(Ask.Result.CANCELLED, CANCELLED)
        reason = self._against_robot() or reason
        return Halt(Ask.Result.REFUSED, reason) if reason else None

    async def _drive_to(
        self, goals: tuple[Goal, ...], index: int, ticket: Ticket, report: Callable[[Ask.Feedback], None]
    ) -> None:
        """To the first of `goals`."""

        def on_feedback(message: Any) -> None:
            distance_m = message.feedback.distance_remaining
            report(Ask.Feedback(stage="drive", goal_index=index, distance_remaining_m=distance_m))

        assert self._nav2
        if halt := await self._reason_to_stop(goals, ticket):
            raise halt
        goal = goals[0]
        report(Ask.Feedback(stage="drive", goal_index=index))
        now, map_frame = self._node.get_clock().now().to_msg(), self._node.settings.camera.map_frame
        pose = goal_pose_message(goal.approach or goal.pose, now, map_frame)
        sent = self._nav2.send_goal_async(NavigateToPose.Goal(pose=pose), feedback_callback=on_feedback)
        if not await self._wait(sent.done):
            sent.add_done_callback(lambda _: sent.result().accepted and sent.result().cancel_goal_async())
            raise Halt(Ask.Result.FAILED, "Nav2 did not reply to the goal.")
        if not sent.result().accepted:
            raise Halt(Ask.Result.FAILED, f"Nav2 rejected the goal for {goal.target!r}; is it active?")
        await self._follow(sent.result(), goals, ticket)

    async def _follow(self, navigation: Any, goals: tuple[Goal, ...], ticket: Ticket) -> None:
        assert self._nav2
        ended, halt = navigation.get_result_async(), None
        while not (ended.done() or (halt := await self._reason_to_stop(goals, ticket))):
            await self._node.in_thread(time.sleep, POLL_S)
            if not await self._wait(self._nav2.server_is_ready):
                raise Halt(Ask.Result.FAILED, "Nav2 went away during the drive.")
        if halt:
            navigation.cancel_goal_async()
            if not await self._wait(ended.done):
                raise Halt(Ask.Result.FAILED, "Nav2 did not confirm the cancel; the robot may still move.")
            raise halt
        if ended.result().status != GoalStatus.STATUS_SUCCEEDED:
            cause = failure_cause(ended.result().result)
            raise Halt(Ask.Result.FAILED, f"Nav2 did not reach {goals[0].target!r}. {cause}")

    async def _wait(self, has_happened: Callable[[], bool]) -> bool:
        end = time.monotonic() + NAV2_REPLY_S
        while not has_happened() and time.monotonic() < end:
            await self._node.in_thread(time.sleep, POLL_S)
        return has_happened()
