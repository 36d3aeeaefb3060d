"""`focusgraph doctor` on the ROS side: it listens as the psfr node does, and says what is amiss."""

from __future__ import annotations

import time
from collections.abc import Iterator

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.camera import PICTURE_TYPES, CameraFeed
from focusgraph_ros.nodes.checkup import Finding
from focusgraph_ros.nodes.client import call, spin_for
from focusgraph_ros.nodes.environment import FASTDDS_PROFILE
from focusgraph_ros.settings import Settings, fields
from focusgraph_ros.settings.camera import CameraSettings

REPLY_S = 5.0
TOLERATED_LOSS = 0.01


def running_settings(node: Node) -> tuple[Settings, bool] | None:
    """The settings and `use_sim_time` of the psfr node in this namespace, if one runs."""
    if ("psfr", node.get_namespace()) not in node.get_node_names_and_namespaces():
        return None
    wanted = [*dict(fields()), "use_sim_time"]
    request = GetParameters.Request(names=wanted)
    response = call(node, GetParameters, "psfr/get_parameters", request, REPLY_S, REPLY_S)
    if response is None or not response.values:
        return None
    values = dict(zip(wanted, map(parameter_value_to_python, response.values), strict=True))
    use_sim_time = values.pop("use_sim_time")
    return Settings().changed(values), use_sim_time


def examine(
    node: Node, camera: CameraSettings, use_sim_time: bool | None, listen_s: float
) -> Iterator[Finding]:
    """`use_sim_time` is None where no psfr node runs."""
    frames: list[bool] = []  # whether each had a pose
    feed = CameraFeed(node, camera, lambda: frames.extend(bool(one.pose) for one in feed.stream.ready()))
    end = time.monotonic() + listen_s
    while time.monotonic() < end:
        feed.follow()
        spin_for(node, 0.2)
    frames.extend(bool(one.pose) for one in feed.stream.flush())
    yield _images(node, feed, listen_s)
    yield _qos(node, feed)
    yield _transform(node, feed, camera, frames)
    if use_sim_time is not None:
        yield _time(node, use_sim_time)
    if feed.stream.frames_read:
        yield _transport(feed)
    feed.close()


def _images(node: Node, feed: CameraFeed, listen_s: float) -> Finding:
    topic, stream = feed.images.topic, feed.stream
    if stream.frames_read > stream.frames_rejected:
        return Finding("images", f"{stream.frames_read / listen_s:.1f} a second on {topic}.")
    if stream.frames_read:
        cause = f"No image on {topic} can be used as a picture."
        return Finding("images", cause, "Set camera.image_topic to a colour or mono topic, not to depth.")
    if any(one.topic_type in PICTURE_TYPES for one in feed.images.publishers):
        cause = f"No images came on {topic} in {listen_s:g} s, though it has a publisher."
        return Finding("images", cause, "Check that the camera is on and its driver is active.")
    cameras = [
        name
        for name, types in node.get_topic_names_and_types()
        if PICTURE_TYPES.keys() & types and node.count_publishers(name) and not name.endswith(names.EVIDENCE)
    ]
    remedy = (
        f"Set camera.image_topic to one of {', '.join(cameras)}."
        if cameras
        else "Start the camera, with the same ROS_DOMAIN_ID."
    )
    return Finding("images", f"No images: nothing publishes them on {topic}.", remedy)


def _qos(node: Node, feed: CameraFeed) -> Finding:
    mismatches = (
        ("reliability", ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE),
        ("durability", DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL),
    )
    for topic in feed.topics:
        publishers = node.get_publishers_info_by_topic(topic)
        subscribers = node.get_subscriptions_info_by_topic(topic)
        for policy, offered, wanted in mismatches:
            offers = [one.node_name for one in publishers if getattr(one.qos_profile, policy) == offered]
            wants = {one.node_name for one in subscribers if getattr(one.qos_profile, policy) == wanted}
            if offers and wants:
                listeners = ", ".join(sorted({"psfr" if n == node.get_name() else n for n in wants}))
                return Finding(
                    "qos",
                    f"QoS mismatch on {topic}: {offers[0]} offers {offered.name.lower()}, "
                    f"and {listeners} needs {wanted.name.lower()}.",
                    f"Set the publisher's {policy} to {wanted.name.lower()}.",
                )
    return Finding("qos", "Publishers and subscribers match.")


def _transform(node: Node, feed: CameraFeed, camera: CameraSettings, has_pose: list[bool]) -> Finding:
    pose = feed.stream.latest_pose()
    if pose is None:
        cause = f"No transform links {camera.base_frame} to {camera.map_frame} or {camera.odom_frame}."
        if node.count_publishers("/tf") and not node.count_publishers(node.resolve_topic_name(names.TF)):
            return Finding("transform", cause, "tf is outside the namespace: launch with global_tf:=true.")
        return Finding(
            "transform", cause, "Start localisation, or set camera.base_frame and camera.map_frame."
        )
    if pose.is_odometry:
        cause = f"No transform links {pose.frame} to {camera.map_frame}, so goals won't outlast a restart."
        return Finding("transform", cause, "Start SLAM or localisation, or set camera.map_frame.")
    if has_pose and not any(has_pose):
        cause = "There is no transform at the images' stamps."
        return Finding("transform", cause, "Give the camera and tf one clock, or raise camera.pose_wait_s.")
    return Finding("transform", f"{camera.base_frame} is placed in {pose.frame}.")


def _time(node: Node, use_sim_time: bool) -> Finding:
    has_clock = node.count_publishers("/clock") > 0
    if use_sim_time and not has_clock:
        cause = "use_sim_time is true, but nothing publishes /clock."
        return Finding("time", cause, "Start the simulator, or launch with use_sim_time:=false.")
    if has_clock and not use_sim_time:
        return Finding(
            "time", "/clock is published, but use_sim_time is false.", "Launch with use_sim_time:=true."
        )
    return Finding("time", "Simulated, from /clock." if use_sim_time else "The system's clock.")


def _transport(feed: CameraFeed) -> Finding:
    if not feed.images.counts_losses:
        return Finding(
            "transport",
            "Loss can't be measured: that needs two frames from a lone publisher, numbered by the "
            "middleware, which Humble and Cyclone DDS don't do.",
        )
    lost = feed.images.lost
    sent = lost + feed.stream.frames_read
    if lost <= max(1, TOLERATED_LOSS * sent):
        return Finding("transport", f"{sent - lost} of {sent} frames came.")
    return Finding(
        "transport",
        f"{lost} of {sent} frames were lost in transport.",
        f"Start the camera with FASTRTPS_DEFAULT_PROFILES_FILE={FASTDDS_PROFILE}; "
        "over a network, use its compressed topic.",
    )
