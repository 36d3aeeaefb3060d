"""Subscriptions that fit whatever the robot publishes, feeding a `CameraStream`."""

from __future__ import annotations

import importlib
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import time_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.ros import topics
from focusgraph_ros.sources.ros.alignment import InfoRole
from focusgraph_ros.sources.ros.pictures import with_header
from focusgraph_ros.sources.ros.stream import CameraStream
from focusgraph_ros.sources.ros.topics import DEPTH_TRANSPORTS, PICTURE_TRANSPORTS

PICTURE_TYPES = dict.fromkeys(topics.IMAGES)
PICTURE_QUEUE, POSE_QUEUE = 30, 200
HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")  # not in Humble


class Follower:
    """A subscription whose type and reliability follow its publishers'.

    A reliable one loses nothing but can't match a best-effort publisher, so neither is right for all.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        topic: str,
        depth: int,
        callback: Callable[[Any], None],
        types: Sequence[str] = (),
        transports: Sequence[str] = (),
        latches: bool = False,
        raw: bool = False,
    ) -> None:
        """`types` may stand in for `kind`, and image_transport's subtopics for a topic with no publisher.

        If it `latches`, it asks for the last message of publishers that keep theirs. A `raw` one gives bytes.
        """
        self.publishers: list[Any] = []
        self.lost = 0  # gaps in the sequence numbers of a lone publisher
        self.counts_losses = False  # Humble and Cyclone DDS give no such numbers
        self._node, self._depth, self._callback = node, depth, callback
        kind = CompressedImage if transports and topic.endswith(f"/{transports[0]}") else kind
        self._default = (kind, _resolved(node, topic), ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)
        self._types, self._transports, self._latches = types, transports, latches
        self._raw = raw
        self._sequence: int | None = None
        self._subscribe(self._default)

    @property
    def topic(self) -> str:
        return self._choice[1]

    def follow(self) -> None:
        kind, topic, reliability, durability = self._default
        for name in (topic, *(f"{topic}/{transport}" for transport in self._transports)):
            self.publishers = self._node.get_publishers_info_by_topic(name)
            if self.publishers:
                topic = name
                break
        if self.publishers and self.publishers[0].topic_type in self._types:
            kind = self._installed(self.publishers[0].topic_type)
            if kind is None:
                return
        kept = DurabilityPolicy.TRANSIENT_LOCAL
        if self._latches and {one.qos_profile.durability for one in self.publishers} == {kept}:
            durability = kept
        if any(one.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for one in self.publishers):
            reliability = ReliabilityPolicy.BEST_EFFORT
        if len(self.publishers) != 1:
            self._sequence = None
        if (kind, topic, reliability, durability) != self._choice:
            self.close()
            self._subscribe((kind, topic, reliability, durability))
            if self.publishers:
                how = f"{kind.__name__}, {reliability.name.lower()}"
                self._node.get_logger().info(f"Now subscribed to {topic} as its publisher offers it: {how}.")

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _installed(self, type_name: str) -> Any:
        package, _, name = type_name.split("/")
        try:
            return getattr(importlib.import_module(f"{package}.msg"), name)
        except (ImportError, AttributeError):
            remedy = f"install ros-$ROS_DISTRO-{package.replace('_', '-')}"
            self._node.get_logger().error(f"Can't read {type_name}: {remedy}.", throttle_duration_sec=60)
            return None

    def _subscribe(self, choice: tuple[Any, str, Any, Any]) -> None:
        kind, topic, reliability, durability = self._choice = choice
        self._sequence = None
        qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
        callback: Any = self._take if HAS_MESSAGE_INFO else self._callback
        self._subscription = self._node.create_subscription(kind, topic, callback, qos, raw=self._raw)

    def _take(self, message: Any, info: Any) -> None:
        sequence = info.get("publication_sequence_number") if len(self.publishers) == 1 else None
        if sequence and self._sequence:
            self.counts_losses = True
            self.lost += max(0, sequence - self._sequence - 1)
        self._sequence = sequence
        self._callback(message)


class CameraFeed:
    """Everything that the recorder listens to. Call `follow` a few times a second."""

    def __init__(self, node: Node, camera: CameraSettings, on_image: Callable[[], None]) -> None:
        as_set = camera.of_each()
        names_of = {key: [getattr(one, key) for one in as_set] for key in ("image_topic", "depth_topic")}
        resolved = {
            key: ",".join(name and _resolved(node, name) for name in each)
            for key, each in (names_of | {"pose_topic": [camera.pose_topic]}).items()
        }
        self.stream = stream = CameraStream(camera.model_copy(update=resolved))
        self.is_replay = False
        self.newest_stamp_ns = 0
        self.stamp_lag_s = 0.0
        self.images: list[Follower] = []  # one for each camera
        self._node, self._on_image = node, on_image
        self._images_at = [-math.inf] * len(as_set)
        self._followers = [
            Follower(node, TFMessage, names.TF, POSE_QUEUE, partial(stream.add_tf, static=False))
        ]
        for number, one in enumerate(as_set):
            self._follow_camera(number, one)
        if camera.odom_topic:
            self._followers.append(
                Follower(node, Odometry, camera.odom_topic, POSE_QUEUE, stream.add_odometry, topics.POSES)
            )
        if topic := camera.pose_topic:
            kind, types = PoseWithCovarianceStamped, (*topics.POSES, topics.GPS)
            self._followers.append(
                Follower(node, kind, topic, POSE_QUEUE, stream.add_pose, types, latches=True)
            )
        self._latched = [self._latch(TFMessage, names.TF_STATIC, 100, partial(stream.add_tf, static=True))]
        if camera.map_topic:
            self._latched.append(self._latch(OccupancyGrid, camera.map_topic, 1, stream.add_map))

    @property
    def topics(self) -> list[str]:
        return [one.topic for one in self._followers] + [one.topic_name for one in self._latched]

    @property
    def name(self) -> str:
        return ", ".join(images.topic for images in self.images)

    @property
    def frames_lost(self) -> int:
        return sum(images.lost for images in self.images)

    @property
    def image_ages_s(self) -> list[float]:
        return [time.monotonic() - at for at in self._images_at]

    def follow(self) -> None:
        for follower in self._followers:
            follower.follow()
        # A replay that has ended is one until a camera comes.
        if publishers := [one for images in self.images for one in images.publishers]:
            self.is_replay = any(one.node_name in names.PLAYERS for one in publishers)

    def close(self) -> None:
        for follower in self._followers:
            follower.close()
        for subscription in self._latched:
            self._node.destroy_subscription(subscription)

    def _follow_camera(self, number: int, as_set: CameraSettings) -> None:
        node, stream = self._node, self.stream
        pictures = partial(Follower, node, Image, depth=PICTURE_QUEUE, types=topics.IMAGES)
        add_image, add_depth = (partial(add, camera=number) for add in (self._add_image, stream.add_depth))
        self.images.append(pictures(as_set.image_topic, callback=add_image, transports=PICTURE_TRANSPORTS))
        self._followers.append(self.images[-1])
        if as_set.depth_topic:
            self._followers.append(
                pictures(as_set.depth_topic, callback=add_depth, transports=DEPTH_TRANSPORTS)
            )
            for topic, role in _info_topics(
                node, stream.cameras[number].settings, as_set.image_topic
            ).items():
                add_info = partial(stream.add_info, role=role, camera=number)
                self._followers.append(Follower(node, CameraInfo, topic, 1, add_info))

    def _latch(self, kind: Any, topic: str, depth: int, callback: Callable[[Any], None]) -> Subscription:
        qos = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return self._node.create_subscription(kind, _resolved(self._node, topic), callback, qos)

    def _add_image(self, message: Any, camera: int) -> None:
        now_ns = self._node.get_clock().now().nanoseconds
        self._images_at[camera], message = time.monotonic(), with_header(message)
        self.newest_stamp_ns = time_ns(message.header.stamp) or now_ns
        self.stamp_lag_s = (now_ns - self.newest_stamp_ns) / 1e9
        self.stream.add_image(message, now_ns, camera)
        self._on_image()


def _info_topics(node: Node, camera: CameraSettings, image_topic_as_set: str) -> dict[str, InfoRole]:
    """`camera` has its topics after remapping. A remapped `camera_info` wins over the image's neighbour."""
    as_set = topics.info_beside(image_topic_as_set)
    is_remapped = _resolved(node, as_set) != node.resolve_topic_name(as_set, only_expand=True)
    roles: dict[str, InfoRole] = {topics.info_beside(camera.depth_topic): "depth_info"}
    if camera.info_topic:
        roles[_resolved(node, camera.info_topic)] = "named_info"
    roles[_resolved(node, as_set) if is_remapped else topics.info_beside(camera.image_topic)] = "info"
    return roles


def _resolved(node: Node, topic: str) -> str:
    """The topic's full name, after remapping."""
    try:
        return node.resolve_topic_name(topic)
    except (InvalidTopicNameException, RuntimeError):
        raise InputError(f"{topic!r} is no topic name; use letters, digits, _ and /.") from None
