"""The one path from ROS messages to frames, live and from bags."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from focusgraph_ros.core.frames import Frame, Picture
from focusgraph_ros.core.geometry import BasePose
from focusgraph_ros.core.times import JUMP_NS, SECOND_NS, header_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError, decode
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros.depth import DepthBuffer
from focusgraph_ros.sources.ros.locator import Locator
from focusgraph_ros.sources.ros.maps import Walls
from focusgraph_ros.sources.ros.stamps import Stamp, Stamper
from focusgraph_ros.sources.ros.transforms import Sample, frame_name, sample_of

MAX_WAITING_FRAMES = 600
MAX_WAITING_BYTES = 256 * 2**20
OTHER_CLOCK_NS = 10 * SECOND_NS  # a stamp this far from its arrival may not be on tf's clock


@dataclass(frozen=True)
class _Waiting:
    index: int
    stamp: Stamp
    received_ns: int
    picture: Picture
    camera_frame: str


class CameraStream:
    """Give it messages as they come, and take frames from `ready()` after each. One thread at a time.

    It reads no clock: a frame waits for its pose until a picture `pose_wait_s` newer comes, or `flush()`.
    Frames come in order of arrival, and their stamps rise unless time jumps back by over a second.
    """

    def __init__(self, camera: CameraSettings) -> None:
        self.frames_read = 0
        self.frames_rejected = 0
        self.map_id: str | None = camera.map_id or None
        self._camera = camera
        self._notices = Notices()
        self._stamper = Stamper(self._notices)
        self._locator = Locator(camera)
        self._depths = DepthBuffer(history_ns=round(camera.pose_wait_s * SECOND_NS) + JUMP_NS)
        self._waiting: deque[_Waiting] = deque()
        self._done: deque[Frame] = deque()
        self._camera_frame = ""
        self._walls: Walls | None = None

    def add_image(self, message: Any, received_ns: int) -> None:
        try:
            picture = decode(message)
        except PictureError as error:
            self.reject_image(error)
            return
        stamp = self._stamper.stamp(header_ns(message), received_ns)
        if stamp.jumped_back:
            self._restart_at(stamp.taken_ns)
        self._camera_frame = frame_name(message.header.frame_id)
        self._waiting.append(_Waiting(self.frames_read, stamp, received_ns, picture, self._camera_frame))
        self.frames_read += 1

    def reject_image(self, error: PictureError) -> None:
        """Count an image that can't be used."""
        self._notices.warn(error.cause, f"Skipping image {self.frames_read} and any like it. {error}")
        self.frames_read += 1
        self.frames_rejected += 1

    def add_tf(self, message: Any, static: bool) -> None:
        for link in message.transforms:
            parent, child = frame_name(link.header.frame_id), frame_name(link.child_frame_id)
            sample = self._sample(link.transform.translation, link.transform.rotation)
            if sample and parent and child and parent != child:
                stamp_ns = 0 if static else self._pose_stamp_ns(link, child)
                self._locator.add_transform(parent, child, stamp_ns, sample, static)

    def add_odometry(self, message: Any) -> None:
        if sample := self._sample(message.pose.pose.position, message.pose.pose.orientation):
            parent, child = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
            self._locator.add_odometry(parent, child, self._pose_stamp_ns(message, None), sample)

    def add_depth(self, message: Any) -> None:
        try:
            self._depths.add(message, self._stamp_ns(message))
        except PictureError as error:
            self._notices.warn(f"depth {error.cause}", f"Skipping depth images. {error}")

    def add_info(self, message: Any) -> None:
        self._depths.set_info(message)

    def add_map(self, message: Any) -> None:
        if self._camera.map_id or (walls := Walls.of(message)) is None:
            return
        if self._walls is None or not walls.extends(self._walls):
            self.map_id = walls.name()
        self._walls = walls

    def latest_pose(self) -> BasePose | None:
        return self._locator.base(None, self._camera_frame, patient=False)

    def ready(self) -> Iterator[Frame]:
        """The frames whose pose and depth have come, or whose wait is over."""
        while self._waiting and (frame := self._complete(self._waiting[0], patient=self._may_wait())):
            self._waiting.popleft()
            self._done.append(frame)
        while self._done:
            yield self._done.popleft()

    def flush(self) -> Iterator[Frame]:
        """Every frame still held, for when the stream pauses or ends."""
        self._stop_waiting()
        return self.ready()

    def _may_wait(self) -> bool:
        oldest, newest = self._waiting[0], self._waiting[-1]
        return (
            newest.stamp.frame_ns - oldest.stamp.frame_ns < self._camera.pose_wait_s * SECOND_NS
            and len(self._waiting) < MAX_WAITING_FRAMES
            and len(self._waiting) * newest.picture.nbytes < MAX_WAITING_BYTES
        )

    def _stop_waiting(self) -> None:
        self._done.extend(filter(None, (self._complete(image, patient=False) for image in self._waiting)))
        self._waiting.clear()

    def _complete(self, image: _Waiting, patient: bool) -> Frame | None:
        """The frame, or if `patient`, None while more may come for it."""
        taken_ns = pose_ns = image.stamp.taken_ns
        wants_depth = bool(self._camera.depth_topic)
        if patient and wants_depth and not self._depths.has_reached(taken_ns):
            return None
        pose = self._locator.base(pose_ns, image.camera_frame, patient)
        if pose is None and not patient and abs(image.received_ns - taken_ns) > OTHER_CLOCK_NS:
            pose_ns = image.received_ns
            if pose := self._locator.base(pose_ns, image.camera_frame, patient):
                self._notices.warn(
                    "clock", "The camera's clock isn't tf's: poses are at each image's arrival."
                )
        camera = (
            self._locator.camera(pose, pose_ns, image.camera_frame, patient) if pose and wants_depth else None
        )
        if patient and (pose is None or (wants_depth and camera is None)):
            return None
        depth = self._depths.at(taken_ns, camera) if camera else None
        self._explain(pose, lacks_camera=wants_depth and camera is None)
        return Frame(image.index, image.stamp.frame_ns, image.picture, pose, depth)

    def _explain(self, pose: BasePose | None, lacks_camera: bool) -> None:
        if pose is None and self._locator.has_motion():
            self._notices.warn(
                "no pose",
                f"Some frames have no pose: nothing links {self._camera.base_frame} to "
                f"{self._camera.map_frame} or {self._camera.odom_frame} at their stamps.",
            )
        elif pose and lacks_camera:
            self._notices.warn(
                "no camera", f"Some frames keep no depth: tf doesn't link {self._camera_frame!r} to the base."
            )

    def _sample(self, position: Any, rotation: Any) -> Sample | None:
        sample = sample_of(
            (position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w)
        )
        if sample is None:
            self._notices.warn("bad pose", "Skipping transforms that hold NaN or no valid rotation.")
        return sample

    def _stamp_ns(self, message: Any) -> int:
        """A message without a stamp is taken to be as new as the newest picture."""
        return header_ns(message) or self._stamper.newest_ns or 0

    def _pose_stamp_ns(self, message: Any, child: str | None) -> int:
        """The stamp. If it goes back, the frames that wait take their poses before the history is lost."""
        stamp_ns = self._stamp_ns(message)
        if self._locator.restarts_at(child, stamp_ns):
            self._stop_waiting()
        return stamp_ns

    def _restart_at(self, stamp_ns: int) -> None:
        """Each topic shows a jump back in its own time, so keep what already follows it."""
        self._stop_waiting()
        self._locator.forget_after(stamp_ns + JUMP_NS)
        self._depths.forget_after(stamp_ns + JUMP_NS)
