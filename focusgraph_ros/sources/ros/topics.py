"""The types of topic that are read, and what a topic's name says by the habits of drivers."""

from __future__ import annotations

import posixpath
import re

RAW_IMAGE = "sensor_msgs/msg/Image"
IMAGES = (
    RAW_IMAGE,
    "sensor_msgs/msg/CompressedImage",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove_msgs/msg/CompressedVideo",
    "foxglove_msgs/msg/CompressedImage",
)
INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"
MAP = "nav_msgs/msg/OccupancyGrid"
GRAPHS = ("nav_msgs/msg/Path", "visualization_msgs/msg/MarkerArray")
SLAM_GRAPHS = ("slam_toolbox/graph_visualization", "mapPath", "rtabmap/mapPath")
SLAM_NODES = "pose"  # slam_toolbox's
GPS = "sensor_msgs/msg/NavSatFix"
ODOMETRY = "nav_msgs/msg/Odometry"
POSES = (
    ODOMETRY,
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/TransformStamped",
)
PICTURE_TRANSPORTS = ("compressed", "ffmpeg", "foxglove")
DEPTH_TRANSPORTS = ("compressedDepth",)

_TRANSPORT = re.compile(r"(?<=.)/(compressed|compressedDepth|ffmpeg|foxglove|h26[45]|zstd)$")
_GREY = re.compile(r"(?<![a-z])(ir|infra|thermal|lepton|boson|amplitude|intensity)(red)?(?![a-z])")


def without_transport(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def info_beside(topic: str) -> str:
    return posixpath.join(posixpath.dirname(without_transport(topic)), "camera_info")


def is_rectified(topic: str) -> bool | None:
    """None where the name doesn't say."""
    if re.search(r"(?<![a-z])(rect(ified)?|undistorted)(?![a-z])", topic.lower()):
        return True
    return False if "raw" in topic.lower() else None


def is_aligned(topic: str) -> bool:
    return bool(re.search(r"(?<!un)(aligned|registered)|depth_to_", topic.lower()))


def is_grey_camera(topic: str) -> bool:
    """Whether its 16-bit numbers are brightness or heat. Elsewhere, `16UC1` is depth."""
    return bool(_GREY.search(topic.lower())) and "depth" not in "/".join(topic.lower().split("/")[-2:])


def rests_in_silence(topic: str) -> bool:
    """AMCL publishes a pose only after the robot has moved."""
    return "amcl" in topic.lower()
