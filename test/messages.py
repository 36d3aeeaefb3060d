"""ROS messages and bags for tests, made without ROS."""

import math
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from focusgraph_ros.sources.bags.messages import typestore

TYPES = typestore()
START_S = 1_700_000_000
OPTICAL = (-0.5, 0.5, -0.5, 0.5)


def ns(seconds):
    return round(seconds * 1000) * 10**6


def make(name, *values):
    return TYPES.types[name.replace("/", "/msg/")](*values)


def header(time_s, frame=""):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(ns(time_s), 10**9)), frame)


def image(time_s=1.0, pixels=None, encoding="bgr8", frame="camera", padding=0, big_endian=False):
    pixels = np.full((6, 8, 3), 90, np.uint8) if pixels is None else pixels
    ordered = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(
        ordered.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=255
    )
    size = pixels.shape[:2]
    return make(
        "sensor_msgs/Image",
        header(time_s, frame),
        *size,
        encoding,
        int(big_endian),
        rows.shape[1],
        rows.ravel(),
    )


def compressed(time_s, pixels, described="png", suffix=".png", frame="camera", prefix=b""):
    data = np.frombuffer(prefix + cv2.imencode(suffix, pixels)[1].tobytes(), np.uint8)
    return make("sensor_msgs/CompressedImage", header(time_s, frame), described, data)


def rvl(millimetres):
    """The data of a `compressedDepth` message, written pixel by pixel."""
    numbers, previous, pixels = [], 0, millimetres.ravel().tolist()
    while pixels:
        holes = next((n for n, pixel in enumerate(pixels) if pixel), len(pixels))
        end = pixels.index(0, holes) if 0 in pixels[holes:] else len(pixels)
        numbers += [holes, end - holes]
        for pixel in pixels[holes:end]:
            numbers.append(2 * (pixel - previous) if pixel >= previous else 2 * (previous - pixel) - 1)
            previous = pixel
        pixels = pixels[end:]
    nibbles = []
    for number in numbers:
        while number > 7:
            nibbles.append(8 | number & 7)
            number >>= 3
        nibbles.append(number)
    nibbles += [0] * (-len(nibbles) % 8)
    words = np.reshape(nibbles, (-1, 8)) @ 16 ** np.arange(7, -1, -1)
    return bytes(12) + struct.pack("<II", *millimetres.shape[::-1]) + words.astype("<u4").tobytes()


def packed(time_s, data, described, frame="camera"):
    return make(
        "sensor_msgs/CompressedImage", header(time_s, frame), described, np.frombuffer(data, np.uint8)
    )


def video_packets(encoder, count, b_frames=0):
    """(n, data) in the order sent. Picture n is a grey of 20 + 8 n, and every tenth is a keyframe."""
    codec = av.CodecContext.create(encoder, "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 64, "yuv420p", Fraction(1, 10)
    common = f"keyint=10:min-keyint=10:scenecut=0:bframes={b_frames}:b-adapt=0:repeat-headers=1:open-gop=0"
    codec.options = {"x264-params": common, "x265-params": f"{common}:log-level=none:pools=1", "crf": "10"}
    packets = []
    for number in range(count):
        frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 20 + 8 * number, np.uint8), "bgr24")
        frame.pts = number
        packets += codec.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in packets + codec.encode(None)]


def info(time_s, width=8, height=6, focal=10.0, frame="camera", d=(0,) * 5, model="plumb_bob", p_focal=0):
    k = np.array([focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1])
    p = np.array([p_focal, 0, k[2], 0, 0, p_focal, k[5], 0, 0, 0, 1, 0]) * bool(p_focal)
    region = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    rest = (np.array(d, float), k, np.zeros(9), p, 0, 0, region)
    return make("sensor_msgs/CameraInfo", header(time_s, frame), height, width, model, *rest)


def quaternion(yaw, rotation=None):
    return make("geometry_msgs/Quaternion", *(rotation or (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))))


def tf(time_s, parent, child, x=0.0, y=0.0, yaw=0.0, z=0.0, rotation=None):
    moved = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", x, y, z), quaternion(yaw, rotation))
    return make(
        "tf2_msgs/TFMessage", [make("geometry_msgs/TransformStamped", header(time_s, parent), child, moved)]
    )


def pose(x=0.0, y=0.0, yaw=0.0, rotation=None):
    return make("geometry_msgs/Pose", make("geometry_msgs/Point", x, y, 0.0), quaternion(yaw, rotation))


def pose_stamped(time_s, frame, *values, **named):
    return make("geometry_msgs/PoseStamped", header(time_s, frame), pose(*values, **named))


def amcl_pose(time_s, *values, frame="map"):
    placed = make("geometry_msgs/PoseWithCovariance", pose(*values), np.zeros(36))
    return make("geometry_msgs/PoseWithCovarianceStamped", header(time_s, frame), placed)


def gps_fix(time_s, latitude, longitude, status=0):
    state = make("sensor_msgs/NavSatStatus", status, 1)
    return make(
        "sensor_msgs/NavSatFix", header(time_s, "gps"), state, latitude, longitude, 0.0, np.zeros(9), 0
    )


def odometry(time_s, x=0.0, y=0.0, yaw=0.0, parent="odom", child="base_link"):
    still = make("geometry_msgs/Vector3", 0.0, 0.0, 0.0)
    twist = make("geometry_msgs/TwistWithCovariance", make("geometry_msgs/Twist", still, still), np.zeros(36))
    placed = make("geometry_msgs/PoseWithCovariance", pose(x, y, yaw), np.zeros(36))
    return make("nav_msgs/Odometry", header(time_s, parent), child, placed, twist)


def grid(time_s, cells, x=0.0, y=0.0):
    height, width = cells.shape
    details = make("nav_msgs/MapMetaData", header(time_s).stamp, 0.05, width, height, pose(x, y))
    return make("nav_msgs/OccupancyGrid", header(time_s, "map"), details, cells.astype(np.int8).ravel())


def write_bag(path, records, storage="mcap", compression=None):
    """Write (topic, record time in seconds, message) records. `storage` is mcap, sqlite3 or ros1."""
    if storage == "ros1":
        return _write_ros1(path.with_suffix(".bag"), records, compression)
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    _write(writer, records, TYPES, lambda cdr, name: cdr)
    return path


def _write_ros1(path, records, compression):
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(
        get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
    )
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    _write(writer, records, types, TYPES.cdr_to_ros1)
    return path


def _write(writer, records, types, convert):
    connections = {}
    with writer:
        for topic, record_s, message in records:
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=types)
            cdr = TYPES.serialize_cdr(message, name)
            writer.write(connections[topic], ns(record_s), convert(cdr, name))
