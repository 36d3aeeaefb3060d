"""A bag's frames, made by the same `CameraStream` that the live node uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.times import header_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.container import Record
from focusgraph_ros.sources.bags.messages import as_odometry, deserialise
from focusgraph_ros.sources.bags.roles import Role, Roles
from focusgraph_ros.sources.files.timing import clock_of
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros.stream import CameraStream


class BagSource:
    def __init__(self, path: Path, camera: CameraSettings, topic: str | None) -> None:
        self._bag, self._notices = Bag(path), Notices()
        roles = Roles(self._bag, path.name)
        topics = roles.assign(camera, topic)
        image, depth = topics["image"], topics.get("depth")
        self._roles = {topic.name: role for role, topic in topics.items()}
        self._camera = camera.model_copy(update={"depth_topic": depth.name if depth else ""})
        start_ns = max(map(header_ns, roles.first(image)), default=0) or next(
            (record.record_ns for record in self._bag.records([image.name])), 0
        )
        self.origin = Origin(path.name, clock_of(start_ns), fingerprint(self._bag.files, image.name))
        self.length: int | None = image.count
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        stream = CameraStream(self._camera)
        # Live, these are latched and come first. A recorder may have subscribed to them late.
        for record in self._bag.records([name for name, role in self._roles.items() if role == "tf_static"]):
            self._deliver(record, "tf_static", stream)
        for record in self._bag.records(self._roles):
            self._deliver(record, self._roles[record.topic.name], stream)
            self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
            yield from stream.ready()
        yield from stream.flush()

    def _deliver(self, record: Record, role: Role, stream: CameraStream) -> None:
        message = deserialise(record)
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
                stream.add_odometry(as_odometry(message))
            case "depth":
                stream.add_depth(message)
            case "info":
                stream.add_info(message)
            case "map":
                stream.add_map(message)
                self.origin = replace(self.origin, map_id=stream.map_id)
