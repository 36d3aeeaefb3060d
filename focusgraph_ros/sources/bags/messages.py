"""Records as ROS 2 messages, whichever ROS wrote them."""

from __future__ import annotations

import struct
from functools import cache
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from focusgraph_ros.sources.bags.container import Record
from focusgraph_ros.sources.bags.files import ZSTD
from focusgraph_ros.sources.ros.pictures import with_header

_FOXGLOVE = "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format"
_DEFINITIONS = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header, int32 width, int32 height, "
    "string encoding, uint64 pts, uint8 flags, bool is_bigendian, uint8[] data",
    "foxglove_msgs/msg/CompressedVideo": _FOXGLOVE,
    "foxglove_msgs/msg/CompressedImage": _FOXGLOVE,
}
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
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _DEFINITIONS.items():
        types.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    return types


def deserialise(record: Record) -> Any | None:
    """The message with ROS 2's field names, or None if it is malformed."""
    data: bytes | memoryview = record.data
    try:
        if record.topic.encoding == "ros1":
            data = typestore().ros1_to_cdr(data, record.topic.type)
        elif record.data.startswith(ZSTD):
            data = zstandard.ZstdDecompressor().decompressobj().decompress(record.data)
        return with_header(typestore().deserialize_cdr(data, record.topic.type))
    except _MALFORMED:
        return None
