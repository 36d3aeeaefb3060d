"""A bag's frames, made by the same `CameraStream` that the live node uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.times import SECOND_NS, header_ns
from focusgraph_ros.core.trajectory import Trajectory
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.container import Record, Topic
from focusgraph_ros.sources.bags.messages import deserialise
from focusgraph_ros.sources.bags.roles import Role, Roles
from focusgraph_ros.sources.files.timing import clock_of
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices, log
from focusgraph_ros.sources.ros import gps
from focusgraph_ros.sources.ros.alignment import InfoRole
from focusgraph_ros.sources.ros.paths import PoseGraph
from focusgraph_ros.sources.ros.stream import CameraStream

PAUSE_NS = 10 * SECOND_NS  # without a picture; then frames stop waiting, while tf still holds their poses


class BagSource:
    def __init__(
        self, path: Path, camera: CameraSettings, topic: str | None, needs_poses: bool = True
    ) -> None:
        self._needs_poses = needs_poses
        self._bag, self._notices = Bag(path), Notices()
        roles = Roles(self._bag, path.name)
        assigned = roles.assign(camera, topic)
        self.cameras = len(assigned)
        images = [topics["image"] for topics in assigned]
        self._roles: dict[str, list[tuple[Role, int]]] = {}  # by topic: what it is, and to which camera
        self._infos = []
        for number, topics in enumerate(assigned):
            for role, one in topics.items():
                self._roles.setdefault(one.name, []).append((role, number))
                if role.endswith("info"):
                    self._infos += [
                        (message, cast(InfoRole, role), number) for message in roles.first(one)[:1]
                    ]
        names = {"pose_topic": _names("pose", assigned[:1]), "info_topic": ""}
        names |= {"image_topic": _names("image", assigned), "depth_topic": _names("depth", assigned)}
        self._camera = camera.model_copy(update=names)
        image = images[0]
        start_ns = max(map(header_ns, roles.first(image)), default=0) or next(
            (record.record_ns for record in self._bag.records([image.name])), 0
        )
        detail = ",".join(sorted(one.name for one in images))
        self.origin = Origin(path.name, clock_of(start_ns), fingerprint(self._bag.files, detail))
        self.length: int | None = sum(one.count for one in images)
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        lacking: Counter[str | None] = Counter()  # frames by their pose's frame, where that isn't the map
        count = with_depth = 0
        for frame in self._frames():
            count, with_depth = count + 1, with_depth + bool(frame.depth)
            if frame.pose is None or frame.pose.is_odometry:
                lacking[frame.pose.frame if frame.pose else None] += 1
            yield frame
        if not self._needs_poses:
            return
        for name, some in lacking.items():
            log.warning("%d of %d frames of %s %s", some, count, self.origin.name, self._lack(name))
        if (depth_topics := self._camera.depth_topic.strip(",")) and count > lacking[None] and not with_depth:
            log.warning("No frame has depth from %s, so goals give no position.", depth_topics)

    def _frames(self) -> Iterator[Frame]:
        """Each is held until the next, so that the last can take the grid and the graph that follow it."""
        stream, held = CameraStream(self._camera), None
        self._graph = PoseGraph()
        self._untold_graph: Trajectory | None = None
        for frame in self._played(stream):
            if held:
                yield held
            held, self._untold_graph = replace(frame, graph=self._untold_graph), None
        if held:
            yield replace(held, grid=stream.take_grid() or held.grid, graph=self._untold_graph or held.graph)

    def _played(self, stream: CameraStream) -> Iterator[Frame]:
        # Live, these are latched or come at once. A recorder may have subscribed to them late.
        for record in self._bag.records(self._topics_as("tf_static")):
            self._deliver(record, stream)
        for info in self._infos:
            stream.add_info(*info)
        image_ns, images = 0, self._topics_as("image")
        for record in self._bag.records(self._roles):
            if record.record_ns - image_ns > PAUSE_NS:
                yield from stream.flush()
            if record.topic.name in images:
                image_ns = record.record_ns
            self._deliver(record, stream)
            self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
            yield from stream.ready()
        last = stream.finish()
        self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
        yield from last

    def _topics_as(self, wanted: Role) -> list[str]:
        return [name for name, roles in self._roles.items() if any(role == wanted for role, _ in roles)]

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
        message = deserialise(record)
        for role, camera in self._roles[record.topic.name]:
            self._deliver_as(role, camera, message, record, stream)

    def _deliver_as(
        self, role: Role, camera: int, message: Any, record: Record, stream: CameraStream
    ) -> None:
        match role:
            case "image" if message is None:
                stream.cameras[camera].reject(PictureError("message", "The message is malformed."))
            case _ if message is None:
                self._notices.warn(role, f"Skipping malformed messages on {record.topic.name}.")
            case "image":
                stream.add_image(message, record.record_ns, camera)
            case "tf" | "tf_static":
                stream.add_tf(message, static=role == "tf_static")
            case "odom":
                stream.add_odometry(message)
            case "pose":
                stream.add_pose(message)
            case "depth":
                stream.add_depth(message, camera)
            case "info" | "depth_info" | "named_info":
                stream.add_info(message, role, camera)
            case "map":
                stream.add_map(message)
            case "node":
                self._graph.add_node(message)
            case "graph" if self._needs_poses:
                self._untold_graph = self._graph.read(message) or self._untold_graph


def _names(role: Role, assigned: list[dict[Role, Topic]]) -> str:
    return ",".join(topics[role].name if role in topics else "" for topics in assigned)
