"""Records as ROS 2 messages, whichever ROS wrote them."""

from __future__ import annotations

import struct
from functools import cache
from typing import Any

import numpy as np
import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from focusgraph_ros.sources.bags.container import Record
from focusgraph_ros.sources.bags.files import ZSTD

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"
MAP = "nav_msgs/msg/OccupancyGrid"
ODOMETRY = "nav_msgs/msg/Odometry"
POSES = (
    ODOMETRY,
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/TransformStamped",
)
ENCODINGS = ("cdr", "ros1")

_MALFORMED = (
    SerdeError,
    zstandard.ZstdError,
    struct.error,
    AssertionError,
    ValueError,
    IndexError,
    MemoryError,
)


@cache
def typestore() -> Typestore:
    """The types read here are the same in every distribution, so a bag's own definitions aren't needed."""
    return get_typestore(Stores.ROS2_HUMBLE)


def to_cdr(record: Record) -> bytes:
    """The message as ROS 2 sends it, or nothing if it is malformed."""
    try:
        if record.topic.encoding == "ros1":
            return bytes(typestore().ros1_to_cdr(record.data, record.topic.type))
        if record.data.startswith(ZSTD):
            return zstandard.ZstdDecompressor().decompressobj().decompress(record.data)
    except _MALFORMED:
        return b""
    return record.data


def deserialise(cdr: bytes, type_name: str) -> Any | None:
    try:
        return typestore().deserialize_cdr(cdr, type_name)
    except _MALFORMED:
        return None


def serialise(message: Any) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def as_odometry(message: Any) -> Any:
    """Any of `POSES` as an `Odometry`."""
    types: dict[str, Any] = typestore().types
    if hasattr(message, "transform"):
        position, orientation = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)
        position, orientation = pose.position, pose.orientation
    still, unknown = types["geometry_msgs/msg/Vector3"](0.0, 0.0, 0.0), np.zeros(36)
    point = types["geometry_msgs/msg/Point"](position.x, position.y, position.z)
    return types[ODOMETRY](
        message.header,
        getattr(message, "child_frame_id", ""),
        types["geometry_msgs/msg/PoseWithCovariance"](
            types["geometry_msgs/msg/Pose"](point, orientation), unknown
        ),
        types["geometry_msgs/msg/TwistWithCovariance"](
            types["geometry_msgs/msg/Twist"](still, still), unknown
        ),
    )
