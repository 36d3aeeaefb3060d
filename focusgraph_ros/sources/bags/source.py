"""A bag's frames, made by the same `CameraStream` that the live node uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.times import SECOND_NS, header_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.container import Record
from focusgraph_ros.sources.bags.messages import deserialise
from focusgraph_ros.sources.bags.roles import Role, Roles
from focusgraph_ros.sources.files.timing import clock_of
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices, log
from focusgraph_ros.sources.ros import gps
from focusgraph_ros.sources.ros.alignment import InfoRole
from focusgraph_ros.sources.ros.stream import CameraStream

PAUSE_NS = 10 * SECOND_NS  # without a picture; then frames stop waiting, while tf still holds their poses
_NAMED_ROLES: tuple[Role, ...] = ("image", "depth", "pose")


class BagSource:
    def __init__(
        self, path: Path, camera: CameraSettings, topic: str | None, needs_poses: bool = True
    ) -> None:
        self._needs_poses = needs_poses
        self._bag, self._notices = Bag(path), Notices()
        roles = Roles(self._bag, path.name)
        topics = roles.assign(camera, topic)
        image = topics["image"]
        self._roles = {topic.name: role for role, topic in topics.items()}
        names = {f"{role}_topic": topics[role].name if role in topics else "" for role in _NAMED_ROLES}
        self._camera = camera.model_copy(update=names)
        self._infos = {role: roles.first(topic) for role, topic in topics.items() if role.endswith("info")}
        start_ns = max(map(header_ns, roles.first(image)), default=0) or next(
            (record.record_ns for record in self._bag.records([image.name])), 0
        )
        self.origin = Origin(path.name, clock_of(start_ns), fingerprint(self._bag.files, image.name))
        self.length: int | None = image.count
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        lacking: Counter[str | None] = Counter()  # frames by their pose's frame, where that isn't the map
        count = with_depth = 0
        for frame in self._frames():
            count, with_depth = count + 1, with_depth + bool(frame.depth)
            if frame.pose is None or frame.pose.is_odometry:
                lacking[frame.pose and frame.pose.frame] += 1
            yield frame
        if not self._needs_poses:
            return
        for name, some in lacking.items():
            log.warning("%d of %d frames of %s %s", some, count, self.origin.name, self._lack(name))
        if self._camera.depth_topic and count > lacking[None] and not with_depth:
            log.warning("No frame has depth from %s, so goals give no position.", self._camera.depth_topic)

    def _frames(self) -> Iterator[Frame]:
        stream = CameraStream(self._camera)
        # Live, these are latched or come at once. A recorder may have subscribed to them late.
        for record in self._bag.records([name for name, role in self._roles.items() if role == "tf_static"]):
            self._deliver(record, stream)
        for role, messages in self._infos.items():
            for message in messages[:1]:
                stream.add_info(message, cast(InfoRole, role))
        image_ns = 0
        for record in self._bag.records(self._roles):
            if record.record_ns - image_ns > PAUSE_NS:
                yield from stream.flush()
            if self._roles[record.topic.name] == "image":
                image_ns = record.record_ns
            self._deliver(record, stream)
            self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
            yield from stream.ready()
        last = stream.finish()
        self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
        yield from last

    def _lack(self, pose_frame: str | None) -> str:
        """What frames without a pose on the map lose, and the remedy."""
        if pose_frame is None:
            return (
                "have no pose, so they give no goal. Record /tf and /tf_static, set camera.base_frame, "
                "camera.odom_topic or camera.pose_topic, or give --poses."
            )
        if pose_frame == gps.FRAME:
            return (
                "have poses from GPS only, which face the way the robot moved and can't be driven to. "
                "Record tf from a localiser, such as robot_localization."
            )
        return (
            f"have poses from odometry only, in {pose_frame}, which can't be driven to later. Record /tf "
            f"with SLAM or localisation running, or set camera.pose_topic; or if {pose_frame} never drifts, "
            "set camera.map_frame to it."
        )

    def _deliver(self, record: Record, stream: CameraStream) -> None:
        message, role = deserialise(record), self._roles[record.topic.name]
        match role:
            case "image" if message is None:
                stream.reject_image(PictureError("message", "The message is malformed."))
            case _ if message is None:
                self._notices.warn(role, f"Skipping malformed messages on {record.topic.name}.")
            case "image":
                stream.add_image(message, record.record_ns)
            case "tf" | "tf_static":
                stream.add_tf(message, static=role == "tf_static")
            case "odom":
                stream.add_odometry(message)
            case "pose":
                stream.add_pose(message)
            case "depth":
                stream.add_depth(message)
            case "info" | "depth_info" | "named_info":
                stream.add_info(message, role)
            case "map":
                stream.add_map(message)
                self.origin = replace(self.origin, map_id=stream.map_id)
