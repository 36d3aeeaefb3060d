"""The optimised trajectory that SLAM publishes as a `nav_msgs/Path`."""

from __future__ import annotations

from typing import Any

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import header_ns
from focusgraph_ros.core.trajectory import Trajectory
from focusgraph_ros.sources.ros.transforms import sample_of


def trajectory_of(path: Any) -> Trajectory:
    by_stamp_ns = {}
    for stamped in path.poses:
        at, turn = stamped.pose.position, stamped.pose.orientation
        if sample := sample_of((at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w)):
            by_stamp_ns[header_ns(stamped)] = Transform(*sample)
    if len(by_stamp_ns) <= len(path.poses) / 2:
        raise InputError(
            "The path needs valid poses, each stamped with the time at which the robot was there."
        )
    return Trajectory.of(by_stamp_ns)
