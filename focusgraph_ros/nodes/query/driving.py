"""Sending goals to Nav2, for as long as nothing speaks against it."""

from __future__ import annotations

import math
import threading
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.action import ActionClient
from unique_identifier_msgs.msg import UUID

from focusgraph_ros.action import Ask
from focusgraph_ros.core.answers import Answer, Goal, Here
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.errands.robot import CANCELLED, NO_PICTURE, Halt, Outcome, Robot, Unreachable
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import goal_pose_message, time_ns
from focusgraph_ros.nodes.lifecycle import LATCHED, ManagedNode
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.recall import drivability
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

try:
    from nav2_msgs.action import NavigateToPose
except ImportError:
    NavigateToPose = None

T = TypeVar("T")

ENABLED = "driving.enabled"
PREEMPTED = "The drive was preempted: another goal took Nav2."
POLL_S, FEEDBACK_S = 0.05, 0.2
NAV2_REPLY_S = 5.0  # for it to appear, to take a goal, or to end one that was cancelled
PICTURE_S = 10.0  # for a fresh picture to be stored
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


def failure_cause(result: Any) -> str:
    """Humble's result has neither a code nor a message."""
    code, message = getattr(result, "error_code", 0), getattr(result, "error_msg", "")
    named = ERRORS.get(code, f"Its error code is {code}.") if code else ""
    return f"{named} {message}".strip() or "It gave no cause; see its log."


class Driver:
    """One drive at a time. All but `_Robot` runs on the executor's thread."""

    def __init__(self, node: ManagedNode, recorder: RecorderMonitor, store: Callable[[], Store]) -> None:
        self.node, self.recorder, self.store = node, recorder, store
        self.driven_m = 0.0
        self._is_driving = self._is_preempted = False
        self._sent: set[bytes] = set()  # the ids of this drive's goals
        self._statuses: dict[bytes, GoalStatus] = {}  # of all that Nav2 has
        self._to_stop: list[Ticket] = []
        self._nav2 = None
        if NavigateToPose:
            self._nav2 = ActionClient(node, NavigateToPose, names.NAVIGATE, callback_group=node.overlapping)
            topic = f"{node.resolve_topic_name(names.NAVIGATE)}/_action/status"
            node.create_subscription(GoalStatusArray, topic, self._hear, LATCHED)

    @contextmanager
    def stoppable(self, ticket: Ticket) -> Iterator[None]:
        """For a request that drives, or will once it is answered."""
        self._to_stop.append(ticket)
        try:
            yield
        finally:
            self._to_stop.remove(ticket)

    async def stop(self, but: Ticket) -> None:
        for ticket in self._to_stop:
            if ticket.cancelled is not but.cancelled:
                ticket.cancelled.set()
        await self._wait(lambda: not self._is_driving)

    async def run(self, job: Callable[[Robot], T], ticket: Ticket) -> T:
        """Blocking work that has the robot to itself. Raises `Halt` if it may not begin."""
        with self.stoppable(ticket):
            async with self._drive(ticket, lambda: ""):
                return await self.node.in_thread(job, _Robot(self, ticket))

    async def drive(
        self, answer: Answer, ticket: Ticket, result: Ask.Result, report: Callable[[Ask.Feedback], None]
    ) -> None:
        """Drive to each goal in turn, and say in `result` how it went."""

        def against_answer() -> str:
            least = self.node.settings.driving.min_confidence
            return drivability.against_answer(answer, least, is_late=ticket.remaining_s <= 0)

        def on_distance(left_m: float) -> None:
            report(Ask.Feedback(stage="drive", goal_index=result.goals_reached, distance_remaining_m=left_m))

        try:
            async with self._drive(ticket, against_answer):
                for index in range(len(answer.goals)):
                    await self.leg(answer.goals[index:], ticket, on_distance, threading.Event())
                    result.goals_reached += 1
            result.drive_status = Ask.Result.ARRIVED
        except Halt as halt:
            result.drive_status = getattr(Ask.Result, halt.outcome.name, Ask.Result.FAILED)
            result.drive_message = str(halt)

    async def leg(
        self,
        goals: tuple[Goal, ...],
        ticket: Ticket,
        on_distance: Callable[[float], None],
        withdrawn: threading.Event,
    ) -> bool:
        """To the first of `goals`, while nothing speaks against any. False if it was `withdrawn`."""
        assert self._nav2
        if halt := await self._reason_to_stop(goals, ticket):
            raise halt
        goal, id_ = goals[0], uuid.uuid4().bytes
        on_distance(0.0)
        now, map_frame = self.node.get_clock().now().to_msg(), self.node.settings.camera.map_frame
        self._sent.add(id_)
        sent = self._nav2.send_goal_async(
            NavigateToPose.Goal(pose=goal_pose_message(goal.approach or goal.pose, now, map_frame)),
            feedback_callback=lambda message: on_distance(message.feedback.distance_remaining),
            goal_uuid=UUID(uuid=list(id_)),
        )
        if not await self._wait(sent.done):
            sent.add_done_callback(lambda _: sent.result().accepted and sent.result().cancel_goal_async())
            raise Halt(Outcome.FAILED, "Nav2 did not reply to the goal.")
        if not sent.result().accepted:
            raise Halt(Outcome.FAILED, f"Nav2 rejected the goal for {goal.target!r}; is it active?")
        if not (ended := await self._follow(sent.result(), goals, ticket, withdrawn)):
            return False
        if ended.status == GoalStatus.STATUS_SUCCEEDED:
            return True
        # The list of goals comes apart from the result, and tells whether another has taken its place.
        await self._wait(lambda: id_ in self._statuses and self._statuses[id_].status == ended.status)
        if self._is_preempted:
            raise Halt(Outcome.PREEMPTED, PREEMPTED)
        if ended.status == GoalStatus.STATUS_CANCELED:
            raise Halt(Outcome.CANCELLED, "Someone else cancelled the goal at Nav2.")
        raise Unreachable(f"Nav2 did not reach {goal.target!r}. {failure_cause(ended.result)}")

    @asynccontextmanager
    async def _drive(self, ticket: Ticket, against: Callable[[], str]) -> AsyncIterator[None]:
        def check() -> None:
            if ticket.cancelled.is_set():
                raise Halt(Outcome.CANCELLED, CANCELLED)
            if reason := self._against_robot(self._is_driving) or against():
                raise Halt(Outcome.REFUSED, reason)

        check()
        assert self._nav2
        if not await self._wait(self._nav2.server_is_ready):
            raise Halt(Outcome.FAILED, f"Nothing serves {names.NAVIGATE}; start Nav2 in this namespace.")
        check()  # time has passed
        self._is_driving, self._is_preempted, self._sent = True, False, set()
        try:
            yield
        finally:
            self._is_driving = False

    def _hear(self, message: GoalStatusArray) -> None:
        """A goal of anyone else's that is newer than this drive ends it, between its legs too."""
        self._statuses = {bytes(one.goal_info.goal_id.uuid): one for one in message.status_list}
        stamps_ns = {id_: time_ns(one.goal_info.stamp) for id_, one in self._statuses.items()}
        began_ns = min((stamps_ns[id_] for id_ in self._sent & stamps_ns.keys()), default=math.inf)
        self._is_preempted |= any(stamps_ns[id_] > began_ns for id_ in stamps_ns.keys() - self._sent)

    def _against_robot(self, has_other_drive: bool = False) -> str:
        is_enabled, is_replay = self.node.get_parameter(ENABLED).value, self.recorder.is_replay()
        return drivability.against_robot(
            drivability.Readiness(is_enabled, self._nav2 is not None, is_replay, has_other_drive)
        )

    async def _reason_to_stop(self, goals: tuple[Goal, ...], ticket: Ticket) -> Halt | None:
        """`goals` are those not reached yet."""
        check, here = drivability.against_going_on, self.recorder.here()
        try:
            reason = await self.node.in_thread(check, self.store(), goals, here)
        except MemoryFileError as error:
            return Halt(Outcome.FAILED, str(error))
        if ticket.cancelled.is_set():
            return Halt(Outcome.CANCELLED, CANCELLED)
        if self._is_preempted:
            return Halt(Outcome.PREEMPTED, PREEMPTED)
        reason = self._against_robot() or reason
        return Halt(Outcome.REFUSED, reason) if reason else None

    async def _follow(
        self, navigation: Any, goals: tuple[Goal, ...], ticket: Ticket, withdrawn: threading.Event
    ) -> Any:
        """How the goal ended. None if it was withdrawn."""
        assert self._nav2
        ended, halt, before = navigation.get_result_async(), None, self.recorder.here().pose
        while not (ended.done() or withdrawn.is_set() or (halt := await self._reason_to_stop(goals, ticket))):
            await self.node.in_thread(time.sleep, POLL_S)
            if now := self.recorder.here().pose:
                self.driven_m += math.dist((now.x, now.y), (before.x, before.y)) if before else 0.0
                before = now
            if not await self._wait(self._nav2.server_is_ready):
                raise Halt(Outcome.FAILED, "Nav2 went away during the drive.")
        if ended.done() and not halt:
            return ended.result()
        navigation.cancel_goal_async()
        if not await self._wait(ended.done):
            raise Halt(Outcome.FAILED, "Nav2 did not confirm the cancel; the robot may still move.")
        if halt:
            raise halt
        return None

    async def _wait(self, has_happened: Callable[[], bool]) -> bool:
        end = time.monotonic() + NAV2_REPLY_S
        while not has_happened() and time.monotonic() < end:
            await self.node.in_thread(time.sleep, POLL_S)
        return has_happened()


class _Robot:
    """For the job's thread. Each leg runs on the executor, so no model can hold up a stop."""

    def __init__(self, driver: Driver, ticket: Ticket) -> None:
        self._driver, self._ticket, self._remaining_m = driver, ticket, 0.0

    @property
    def driven_m(self) -> float:
        return self._driver.driven_m

    def here(self) -> Here:
        return self._driver.recorder.here()

    def go(self, goal: Goal, should_stop: Callable[[float], bool] = lambda _: False) -> bool:
        ending, withdrawn = Future[bool](), threading.Event()

        async def leg() -> None:
            try:
                ending.set_result(await self._driver.leg((goal,), self._ticket, self._note, withdrawn))
            except Exception as error:  # it is raised in the job's thread
                ending.set_exception(error)

        self._remaining_m = 0.0
        self._driver.node.executor.create_task(leg)
        try:
            while not (should_stop(self._remaining_m) or wait([ending], FEEDBACK_S).done):
                if self._ticket.cancelled.is_set():
                    break
        finally:
            withdrawn.set()
            wait([ending], 4 * NAV2_REPLY_S)  # a node that has been shut down ends no leg
        if not ending.done():
            raise Halt(Outcome.FAILED, "Nav2 did not confirm the cancel; the robot may still move.")
        has_arrived = ending.result()
        self._check()
        return has_arrived

    def look(self) -> list[StoredFrame]:
        """Other cameras get a moment more, to store their frames too."""
        recorder, store, end = self._driver.recorder, self._driver.store(), time.monotonic() + PICTURE_S
        since_ns = recorder.now_ns() or time_ns(recorder.state.newest_stamp)
        cameras, frames = len(self._driver.node.settings.camera.of_each()), dict[str, StoredFrame]()
        while since_ns and len(frames) < cameras and time.monotonic() < end:
            self._ticket.cancelled.wait(POLL_S)
            self._check()
            frames = {one.camera: one for one in reads.frames_since(store, self.here().session_id, since_ns)}
            end = min(end, time.monotonic() + PICTURE_S / 5) if frames else end
        if not frames:
            raise Halt(Outcome.FAILED, NO_PICTURE)
        return list(frames.values())

    def _note(self, remaining_m: float) -> None:
        self._remaining_m = remaining_m

    def _check(self) -> None:
        if self._ticket.cancelled.is_set():
            raise Halt(Outcome.CANCELLED, CANCELLED)
