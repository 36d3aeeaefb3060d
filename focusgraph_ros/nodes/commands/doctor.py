"""`focusgraph doctor`: what is amiss, and its remedy. ROS is imported late, since it may be missing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from focusgraph_ros.core.errors import FocusGraphError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models import devices, downloads, profiles
from focusgraph_ros.models.hub import Models
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import DISCOVERY_S, call, command_node, spin_for
from focusgraph_ros.nodes.environment import FASTDDS_PROFILE, has_ros
from focusgraph_ros.settings import Settings, fields
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.settings.models import ModelSettings

if TYPE_CHECKING:
    from rclpy.node import Node

    from focusgraph_ros.nodes.camera import CameraFeed

SERVER_TIMEOUT_S = 30.0
REPLY_S = 5.0
TOLERATED_LOSS = 0.01


@dataclass(frozen=True)
class Finding:
    subject: str
    observation: str
    remedy: str = ""  # empty where all is well

    def __str__(self) -> str:
        return (
            f"{'FAIL' if self.remedy else 'ok':4}  {self.subject:9}  {self.observation} {self.remedy}".strip()
        )


def findings(given: Settings | None, namespace: str, listen_s: float) -> Iterator[Finding]:
    settings = given or Settings()
    running = None
    if not has_ros():
        yield Finding("ros", "ROS 2 or the interfaces are missing.", "Run `make setup`; source a stock ROS.")
    else:
        with command_node(f"focusgraph_doctor_{os.getpid()}", namespace) as node:
            spin_for(node, DISCOVERY_S)
            if running := running_settings(node):
                yield Finding("nodes", f"The psfr node runs in {node.get_namespace()}.")
                settings = given or running[0]
            else:
                cause = f"No psfr node runs in {node.get_namespace()}."
                yield Finding(
                    "nodes", cause, "Start `focusgraph up` or the launch file, or give --namespace."
                )
            yield from examine(node, settings.camera, running[1] if running else None, listen_s)
    yield local_models(settings.models, beside_nodes=bool(running))
    if settings.models.url or settings.models.profile == "tethered":
        yield server(settings.models)
    yield gpu(settings.models)


def running_settings(node: Node) -> tuple[Settings, bool] | None:
    """The settings and `use_sim_time` of the psfr node in this namespace, if one runs."""
    from rcl_interfaces.srv import GetParameters
    from rclpy.parameter import parameter_value_to_python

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
    """Listen as the psfr node does. `use_sim_time` is None where none runs."""
    from focusgraph_ros.nodes.camera import CameraFeed

    frames: list[bool] = []  # whether each had a pose
    feed = CameraFeed(node, camera, lambda: frames.extend(bool(one.pose) for one in feed.stream.ready()))
    end = time.monotonic() + listen_s
    while time.monotonic() < end:
        feed.follow()
        spin_for(node, 0.2)
    frames.extend(bool(one.pose) for one in feed.stream.flush())
    yield from (_images(node, feed, number, listen_s) for number in range(len(feed.images)))
    yield _qos(node, feed)
    yield _transform(node, feed, camera, frames)
    if use_sim_time is not None:
        yield _time(node, use_sim_time)
    if feed.stream.frames_read:
        yield _transport(feed)
    feed.close()


def _images(node: Node, feed: CameraFeed, number: int, listen_s: float) -> Finding:
    from focusgraph_ros.nodes.camera import PICTURE_TYPES

    topic, stream = feed.images[number].topic, feed.stream.cameras[number]
    if stream.frames_read > stream.frames_rejected:
        return Finding("images", f"{stream.frames_read / listen_s:.1f} a second on {topic}.")
    if stream.frames_read:
        cause = f"No image on {topic} can be used as a picture."
        return Finding("images", cause, "Set camera.image_topic to a colour or mono topic, not to depth.")
    if any(one.topic_type in PICTURE_TYPES for one in feed.images[number].publishers):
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
    from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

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
    if not any(images.counts_losses for images in feed.images):
        return Finding(
            "transport",
            "Loss can't be measured: that needs two frames from a lone publisher, numbered by the "
            "middleware, which Humble and Cyclone DDS don't do.",
        )
    lost = feed.frames_lost
    sent = lost + feed.stream.frames_read
    if lost <= max(1, TOLERATED_LOSS * sent):
        return Finding("transport", f"{sent - lost} of {sent} frames came.")
    return Finding(
        "transport",
        f"{lost} of {sent} frames were lost in transport.",
        f"Start the camera with FASTRTPS_DEFAULT_PROFILES_FILE={FASTDDS_PROFILE}; "
        "over a network, use its compressed topic.",
    )


def local_models(settings: ModelSettings, *, beside_nodes: bool = False) -> Finding:
    try:
        if missing := downloads.missing(settings):
            cause = f"Not downloaded: {', '.join(missing)}."
            return Finding("models", cause, "Run `focusgraph models pull`.")
        if beside_nodes and profiles.device(settings) == "cuda":  # a second copy could take their memory
            return Finding("models", "All are downloaded. To try them, stop the nodes, which hold the GPU.")
        with closing(Models(settings)) as models:
            downloads.try_models(models)
    except FocusGraphError as error:
        return Finding("models", str(error), "Then run `focusgraph doctor` again.")
    return Finding("models", "All are on this machine, and each did a small job.")


def server(settings: ModelSettings) -> Finding:
    try:
        if not profiles.is_tethered(settings):
            return Finding("server", f"The {settings.profile} profile does not use models.url.")
        with closing(Models(settings)) as models:
            picture = np.zeros((224, 224, 3), np.uint8)  # before the first one, its sight is checked
            models.generate([picture, "Say OK."], Ticket.within(SERVER_TIMEOUT_S), max_tokens=2)
            return Finding("server", f"{models.mllm_name} replies, and sees pictures.")
    except FocusGraphError as error:
        return Finding("server", str(error), "Check models.url and models.mllm.")


def gpu(settings: ModelSettings) -> Finding:
    if settings.profile == "cpu":
        return Finding("gpu", "The cpu profile uses none.")
    if not devices.has_nvidia_gpu():
        remedy = "Install the driver, or set models.profile to cpu." if settings.profile == "gpu" else ""
        return Finding("gpu", "There is no NVIDIA driver, so the robot's models run on the CPU.", remedy)
    if fault := devices.cuda_fault():
        return Finding("gpu", f"The GPU goes unused, because {fault}.", "Or set models.profile to cpu.")
    return Finding("gpu", f"torch computes on {devices.torch().cuda.get_device_name()}.")
