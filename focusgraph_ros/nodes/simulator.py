"""The simulated robot on ROS: it serves `navigate_to_pose`, and publishes its camera, tf and map."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.errands.robot import Unreachable
from focusgraph_ros.evaluation.simulator.driving import Simulation
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import DISCOVERY_S, command_node, spin_until
from focusgraph_ros.nodes.conversions import pose_from, pose_message, time_message
from focusgraph_ros.nodes.frames import FramePublisher
from focusgraph_ros.nodes.lifecycle import LATCHED

try:
    from nav2_msgs.action import NavigateToPose
except ImportError:
    raise InputError("The simulated robot needs nav2_msgs; install ros-$ROS_DISTRO-nav2-msgs.") from None

PERIOD_S = 0.5
NO_VALID_PATH = 208


class Simulator:
    """It runs on the executor of `node`. As in Nav2, a new goal aborts the one under way.

    With a `rate` above 1 its stamps run ahead of the clock. On a busy machine the robot drives more slowly.
    """

    def __init__(self, node: Node, simulation: Simulation, rate: float = 1.0) -> None:
        self.simulation = simulation
        self.route: deque[Pose] = deque()  # which it drives by itself, once someone records it
        self._rate, self._start = rate, (time.time_ns(), time.monotonic())
        self._elapsed_s = 0.0
        self._frames = FramePublisher(node, "base_link")
        self._map = node.create_publisher(OccupancyGrid, "map", LATCHED)
        self.publish_map(simulation.home.grid)
        self._goal: tuple[ServerGoalHandle, Future] | None = None
        options = {
            "cancel_callback": lambda _: CancelResponse.ACCEPT,
            "callback_group": ReentrantCallbackGroup(),
        }
        ActionServer(node, NavigateToPose, names.NAVIGATE, self._execute, **options)
        node.create_timer(PERIOD_S / rate, self._tick)

    def publish_map(self, grid: Grid) -> None:
        message = OccupancyGrid(data=grid.cells.ravel().tolist())
        message.header.frame_id, info = "map", message.info
        (info.height, info.width), info.resolution = grid.cells.shape, grid.resolution_m
        info.origin = pose_message(Pose("map", grid.origin.x, grid.origin.y, 0.0), time_message(0)).pose
        self._map.publish(message)

    async def _execute(self, handle: ServerGoalHandle) -> NavigateToPose.Result:
        self._end(ServerGoalHandle.abort)
        self.route.clear()
        _, ending = self._goal = handle, Future()
        try:
            self.simulation.head_for(pose_from(handle.request.pose))
        except Unreachable as failure:
            self._end(ServerGoalHandle.abort, str(failure))
        how, cause = await ending
        how(handle)
        result = NavigateToPose.Result()
        if cause and hasattr(result, "error_msg"):  # Humble's result is empty
            result.error_code, result.error_msg = NO_VALID_PATH, cause
        return result

    def _end(self, how: object, cause: str = "") -> None:
        self.simulation.stop()
        if self._goal:
            self._goal[1].set_result((how, cause))
        self._goal = None

    def _tick(self) -> None:
        simulation, before_s = self.simulation, self._elapsed_s
        self._elapsed_s = self._rate * (time.monotonic() - self._start[1])
        if self._goal and self._goal[0].is_cancel_requested:
            self._end(ServerGoalHandle.canceled)
        try:
            if self.route and not simulation.goal and self._frames.images.get_subscription_count():
                simulation.head_for(self.route.popleft())
            simulation.step(min(self._elapsed_s - before_s, PERIOD_S))
        except Unreachable as failure:
            self._end(ServerGoalHandle.abort, str(failure))
        frame = simulation.frame(self._start[0] + round(self._elapsed_s * 1e9))
        self._frames.publish(frame, only_pose=not simulation.has_camera)
        if self._goal and simulation.goal:
            self._goal[0].publish_feedback(
                NavigateToPose.Feedback(distance_remaining=float(simulation.remaining_m))
            )
        elif self._goal:
            self._end(ServerGoalHandle.succeed)


@contextmanager
def simulating(
    simulation: Simulation, namespace: str = "", arguments: Sequence[str] = ()
) -> Iterator[Simulator]:
    """On a thread of its own. It refuses to run beside a robot, which its transforms would mislead."""
    stopping = threading.Event()
    with (
        closing(simulation),
        command_node("simulator", namespace, arguments) as node,
        ThreadPoolExecutor() as threads,
    ):
        if spin_until(node, lambda: node.count_publishers(node.resolve_topic_name(names.TF)), DISCOVERY_S):
            raise InputError("Something else publishes tf here; use another ROS_DOMAIN_ID.")
        simulator = Simulator(node, simulation)
        spinning = threads.submit(spin_until, node, stopping.is_set, math.inf)
        try:
            yield simulator
        finally:
            stopping.set()
            spinning.result()
