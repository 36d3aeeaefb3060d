"""A stand-in for Nav2 and its map server."""

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from focusgraph_ros.nodes import names

NavigateToPose = pytest.importorskip("nav2_msgs.action").NavigateToPose


class Nav2:
    """Each goal goes on until `end` is called or it is cancelled, unless `arrives_at_once`."""

    def __init__(self, robot, arrives_at_once=False):
        self.poses, self.cancelled, self._robot, self._result = [], 0, robot, {}
        self.arrives_at_once = arrives_at_once
        options = {"cancel_callback": self._cancel, "callback_group": ReentrantCallbackGroup()}
        robot.do(lambda: ActionServer(robot.node, NavigateToPose, names.NAVIGATE, self._execute, **options))

    def end(self, how="succeed", **result):
        self._result = result
        self._robot.do(lambda: self._ending.set_result(how))

    async def _execute(self, handle):
        self._ending, how = Future(), "succeed" if self.arrives_at_once else None
        self.poses.append(handle.request.pose)
        handle.publish_feedback(NavigateToPose.Feedback(distance_remaining=4.0))
        getattr(handle, how or await self._ending)()
        return NavigateToPose.Result(**self._result)

    def _cancel(self, _):
        self.cancelled += 1
        self._ending.set_result("canceled")
        return CancelResponse.ACCEPT


def floor_plan(number):
    """Each number's walls lie elsewhere."""
    cells = np.zeros((100, 100), np.int8)
    cells[6 * number % 100, :] = cells[:, 6 * number % 100] = 100
    return cells


def grid_message(cells):
    grid = OccupancyGrid(data=cells.ravel().tolist())
    grid.info.height, grid.info.width = cells.shape
    grid.info.resolution = 0.05
    return grid
