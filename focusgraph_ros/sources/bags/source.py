"""A bag's frames, made by the same `CameraStream` that the live node uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.camera_bag import BagMessage, CameraBag
from focusgraph_ros.sources.bags.messages import deserialise
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.frames import Frame, Origin
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.stream import CameraStream
from focusgraph_ros.sources.timing import clock_of


class BagSource:
    def __init__(self, path: Path, camera: CameraSettings, topic: str | None) -> None:
        self._bag = CameraBag(path, camera, topic)
        image, depth = self._bag.topics["image"], self._bag.topics.get("depth")
        self._camera = camera.model_copy(update={"depth_topic": depth.name if depth else ""})
        self._notices = Notices()
        clock = clock_of(self._bag.first_stamp_ns or next(self._bag.messages()).record_ns)
        self.origin = Origin(path.name, clock, fingerprint(self._bag.files, image.name))
        self.length: int | None = image.count
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        stream = CameraStream(self._camera)
        for message in self._bag.messages():
            self._deliver(message, stream)
            self.frames_read, self.frames_rejected = stream.frames_read, stream.frames_rejected
            yield from stream.ready()
        yield from stream.flush()

    def _deliver(self, recorded: BagMessage, stream: CameraStream) -> None:
        message = deserialise(recorded.cdr, recorded.type)
        match recorded.role:
            case "image" if message is None:
                stream.reject_image(PictureError("message", "The message is malformed."))
            case role if message is None:
                self._notices.warn(role, f"Skipping malformed messages on {self._bag.topics[role].name}.")
            case "image":
                stream.add_image(message, recorded.record_ns)
            case "tf" | "tf_static":
                stream.add_tf(message, static=recorded.role == "tf_static")
            case "odom":
                stream.add_odometry(message)
            case "depth":
                stream.add_depth(message)
            case "info":
                stream.add_info(message)
            case "map":
                stream.add_map(message)
                self.origin = replace(self.origin, map_id=stream.map_id)
