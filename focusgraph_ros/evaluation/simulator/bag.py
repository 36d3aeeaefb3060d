"""A world as the ROS 2 bag that a robot with a depth camera would have recorded in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from heapq import merge
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from tqdm import tqdm

from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.evaluation.simulator import camera, sensor
from focusgraph_ros.evaluation.simulator.world import World

Message = tuple[int, str, Any]  # stamp, topic, message

TYPES = get_typestore(Stores.ROS2_JAZZY)
ODOMETRY_PERIOD_NS = 100_000_000
OPTICAL_FRAME = "camera_color_optical_frame"


def write_bag(world: World, path: Path) -> None:
    messages = merge(_fixtures(world), _motion(world), _images(world), key=lambda message: message[0])
    with Writer(path, version=8) as bag:
        connections = {}
        for stamp_ns, topic, message in messages:
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, message.__msgtype__, typestore=TYPES)
            bag.write(connections[topic], stamp_ns, TYPES.serialize_cdr(message, message.__msgtype__))


def _fixtures(world: World) -> Iterator[Message]:
    stamp_ns = world.start_ns
    mounts = [
        ("base_link", "camera_link", sensor.BASE_FROM_CAMERA),
        ("camera_link", OPTICAL_FRAME, BODY_FROM_OPTICAL),
    ]
    yield stamp_ns, "/tf_static", _tf(stamp_ns, mounts)
    header, grid = _header(stamp_ns, "map"), world.grid
    info = _new(
        "nav_msgs/MapMetaData", header.stamp, grid.resolution_m, *grid.cells.shape, _pose(grid.origin)
    )
    yield stamp_ns, "/map", _new("nav_msgs/OccupancyGrid", header, info, grid.cells.ravel())


def _motion(world: World) -> Iterator[Message]:
    """Odometry starts at zero, as on a robot, so `odom` and `map` differ."""
    map_from_odom = Transform.planar(*world.pose_at(0))
    odom_from_map = map_from_odom.inverse()
    period_s = ODOMETRY_PERIOD_NS / 1e9
    end_ns = world.views[-1].stamp_ns + ODOMETRY_PERIOD_NS
    for stamp_ns in range(world.start_ns, end_ns + 1, ODOMETRY_PERIOD_NS):
        time_s = (stamp_ns - world.start_ns) / 1e9
        now, soon = (Transform.planar(*world.pose_at(at_s)) for at_s in (time_s, time_s + period_s))
        base, step = odom_from_map @ now, now.inverse() @ soon
        yield stamp_ns, "/tf", _tf(stamp_ns, [("map", "odom", map_from_odom), ("odom", "base_link", base)])
        velocities = ((step.x / period_s, step.y / period_s, 0), (0, 0, step.yaw / period_s))
        twist = _new("geometry_msgs/Twist", *(_new("geometry_msgs/Vector3", *v) for v in velocities))
        odometry = _new(
            "nav_msgs/Odometry",
            _header(stamp_ns, "odom"),
            "base_link",
            _new("geometry_msgs/PoseWithCovariance", _pose(base), np.zeros(36)),
            _new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        )
        yield stamp_ns, "/odom", odometry


def _images(world: World) -> Iterator[Message]:
    height, width, focal, (cx, cy) = sensor.HEIGHT, sensor.WIDTH, sensor.FOCAL_PX, sensor.CENTRE_PX
    projection = np.array([[focal, 0, cx, 0], [0, focal, cy, 0], [0, 0, 1, 0]])
    matrices = (np.zeros(5), projection[:, :3].ravel(), np.eye(3).ravel(), projection.ravel())
    whole = _new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    with closing(camera.Camera(world)) as lens:
        for view in tqdm(world.views, desc="Drawing", unit="frame", disable=None):
            shot, header = lens.shoot(view), _header(view.stamp_ns, OPTICAL_FRAME)
            info = _new("sensor_msgs/CameraInfo", header, height, width, "plumb_bob", *matrices, 0, 0, whole)
            yield view.stamp_ns, "/camera/color/camera_info", info
            data = shot.millimetres.astype("<u2").view(np.uint8).ravel()
            depth = _new("sensor_msgs/Image", header, height, width, "16UC1", 0, 2 * width, data)
            yield view.stamp_ns, "/camera/aligned_depth_to_color/image_raw", depth
            jpeg = cv2.imencode(".jpg", shot.picture)[1].ravel()
            colour = _new("sensor_msgs/CompressedImage", header, "bgr8; jpeg compressed bgr8", jpeg)
            yield view.stamp_ns, "/camera/color/image_raw/compressed", colour


def _tf(stamp_ns: int, links: list[tuple[str, str, Transform]]) -> Any:
    def stamped(parent: str, child: str, t: Transform) -> Any:
        shift = _new("geometry_msgs/Vector3", t.x, t.y, t.z)
        transform = _new("geometry_msgs/Transform", shift, _pose(t).orientation)
        return _new("geometry_msgs/TransformStamped", _header(stamp_ns, parent), child, transform)

    return _new("tf2_msgs/TFMessage", [stamped(*link) for link in links])


def _pose(t: Transform) -> Any:
    orientation = _new("geometry_msgs/Quaternion", t.qx, t.qy, t.qz, t.qw)
    return _new("geometry_msgs/Pose", _new("geometry_msgs/Point", t.x, t.y, t.z), orientation)


def _header(stamp_ns: int, frame: str) -> Any:
    return _new("std_msgs/Header", _new("builtin_interfaces/Time", *divmod(stamp_ns, SECOND_NS)), frame)


def _new(name: str, *fields: Any) -> Any:
    return TYPES.types[name.replace("/", "/msg/")](*fields)
