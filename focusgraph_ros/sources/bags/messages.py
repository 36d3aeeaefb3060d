"""Records as ROS 2 messages, whichever ROS wrote them."""

from __future__ import annotations

import struct
from functools import cache
from types import SimpleNamespace
from typing import Any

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


def deserialise(record: Record) -> Any | None:
    """The message with ROS 2's field names, or None if it is malformed."""
    data: bytes | memoryview = record.data
    try:
        if record.topic.encoding == "ros1":
            data = typestore().ros1_to_cdr(data, record.topic.type)
        elif record.data.startswith(ZSTD):
            data = zstandard.ZstdDecompressor().decompressobj().decompress(record.data)
        return typestore().deserialize_cdr(data, record.topic.type)
    except _MALFORMED:
        return None


def as_odometry(message: Any) -> SimpleNamespace:
    """Any of `POSES`, with the fields of an `Odometry` that `CameraStream` reads."""
    if hasattr(message, "transform"):
        pose = SimpleNamespace(position=message.transform.translation, orientation=message.transform.rotation)
    else:
        pose = getattr(message.pose, "pose", message.pose)
    child = getattr(message, "child_frame_id", "")
    return SimpleNamespace(header=message.header, child_frame_id=child, pose=SimpleNamespace(pose=pose))
