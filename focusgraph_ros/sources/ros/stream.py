"""The one path from ROS messages to frames, live and from bags."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from focusgraph_ros.core.frames import Frame, Picture
from focusgraph_ros.core.geometry import BasePose
from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.core.times import JUMP_NS, SECOND_NS, header_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros import gps
from focusgraph_ros.sources.ros.alignment import Aligner, InfoRole
from focusgraph_ros.sources.ros.depth import DepthBuffer
from focusgraph_ros.sources.ros.locator import Locator
from focusgraph_ros.sources.ros.maps import Walls
from focusgraph_ros.sources.ros.pictures import PictureDecoder, Shot, with_header
from focusgraph_ros.sources.ros.stamps import Stamp, Stamper
from focusgraph_ros.sources.ros.transforms import Sample, frame_name, sample_of
from focusgraph_ros.sources.upright import upright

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
        self._locator = Locator(camera, self._notices)
        self._gps = gps.GpsPlane()
        self._decoder = PictureDecoder(camera.image_topic)
        self._aligner = Aligner(camera, self._notices)
        self._depths = DepthBuffer(round(camera.pose_wait_s * SECOND_NS) + JUMP_NS, camera.depth_unit_m)
        self._waiting: deque[_Waiting] = deque()
        self._done: deque[Frame] = deque()
        self._camera_frame = ""
        self._walls: Walls | None = None
        self._last_jumps: dict[str, Jump] = {}  # by the frame that jumped
        self._untold_jumps: dict[str, Jump] = {}

    def add_image(self, message: Any, received_ns: int) -> None:
        self._add_shots(self._decoder.add(with_header(message), received_ns))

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
                stamp_ns = (self._stamper.newest_ns or 0) if static else self._pose_stamp_ns(link, child)
                self._note(
                    self._locator.add_transform(parent, child, stamp_ns, sample, static, self._camera_frame)
                )

    def add_odometry(self, message: Any) -> None:
        """An `Odometry`, or any other stamped pose."""
        if sample := self._sample(*_position_and_rotation(message)):
            stamp_ns = self._pose_stamp_ns(message, None)
            self._note(self._locator.add_odometry(*_frames_of(message), stamp_ns, sample, self._camera_frame))

    def add_pose(self, message: Any) -> None:
        """A localiser's pose, of the types that `add_odometry` takes, or a `NavSatFix`."""
        if hasattr(message, "latitude"):
            for stamp_ns, fix in self._gps.add(message, self._stamp_ns(message)):
                self._locator.add_pose(gps.FRAME, "", stamp_ns, fix, self._camera_frame)
        elif sample := self._sample(*_position_and_rotation(message)):
            stamp_ns = self._stamp_ns(message)
            self._note(self._locator.add_pose(*_frames_of(message), stamp_ns, sample, self._camera_frame))

    def add_depth(self, message: Any) -> None:
        try:
            self._depths.add(with_header(message), self._stamp_ns(with_header(message)))
        except PictureError as error:
            self._notices.warn(f"depth {error.cause}", f"Skipping depth images. {error}")

    def add_info(self, message: Any, role: InfoRole = "info") -> None:
        self._aligner.add_info(message, role)

    def add_map(self, message: Any) -> None:
        if self._camera.map_id or (walls := Walls.of(message)) is None:
            return
        if self._walls is None:
            self.map_id = walls.name()
        elif not walls.extends(self._walls):
            self._stop_waiting()  # these frames will be stored under the new map, where their poses are wrong
            self._done = deque(replace(frame, pose=None, depth=None) for frame in self._done)
            self.map_id = walls.name()
        self._walls = walls

    def latest_pose(self) -> BasePose | None:
        return self._locator.base(None, self._camera_frame, patient=False)

    def known_until_ns(self, pose: BasePose) -> int | None:
        """A stamp that rises as long as `latest_pose` is kept up to date. None if that pose is static."""
        return self._locator.known_until_ns(pose, self._camera_frame)

    def take_jumps(self) -> tuple[Jump, ...]:
        """The jumps that no frame has told of yet. Those that are not taken go with the next frame."""
        jumps, self._untold_jumps = tuple(self._untold_jumps.values()), {}
        return jumps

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

    def finish(self) -> Iterator[Frame]:
        """As `flush`, and the last pictures of a video too, for when no message will follow."""
        self._add_shots(self._decoder.drain())
        return self.flush()

    def _add_shots(self, shots: Iterable[Shot | PictureError]) -> None:
        for shot in shots:
            if isinstance(shot, PictureError):
                self.reject_image(shot)
                continue
            stamp = self._stamper.stamp(header_ns(shot.message), shot.received_ns)
            if stamp.jumped_back:
                self._restart_at(stamp.taken_ns)
            frame = self._camera_frame = frame_name(shot.message.header.frame_id)
            self._waiting.append(_Waiting(self.frames_read, stamp, shot.received_ns, shot.picture, frame))
            self.frames_read += 1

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
        has_depth = wants_depth and self._aligner.is_ready(patient) and self._depths.has_reached(taken_ns)
        if patient and wants_depth and not has_depth:
            return None
        pose = self._locator.base(pose_ns, image.camera_frame, patient)
        if pose is None and not patient and abs(image.received_ns - taken_ns) > OTHER_CLOCK_NS:
            pose_ns = image.received_ns
            if pose := self._locator.base(pose_ns, image.camera_frame, patient):
                self._notices.warn(
                    "clock", "The camera's clock isn't tf's: poses are at each image's arrival."
                )
        place = partial(self._locator.camera, pose, pose_ns, patient=patient) if pose else None
        if patient and (place is None or (wants_depth and place(image.camera_frame) is None)):
            return None
        picture, depth = image.picture, None
        if place and wants_depth:
            picture, depth = self._aligner.align(
                picture, image.camera_frame, self._depths.at(taken_ns), place
            )
        if pose is None and self._locator.has_motion():
            self._notices.warn(
                "no pose",
                f"Some frames have no pose: nothing links {self._camera.base_frame} to "
                f"{self._camera.map_frame} or {self._camera.odom_frame} at their stamps.",
            )
        mount = self._locator.mount(image.camera_frame, pose_ns) or self._locator.mount(
            image.camera_frame, None
        )
        frame = Frame(image.index, image.stamp.frame_ns, picture, pose, depth, jumps=self.take_jumps())
        if pose and (jump := self._last_jumps.get(pose.frame)) and pose_ns < jump.stamp_ns:
            self._note([jump])  # this frame waited, and belongs before the jump
        turned = upright(frame, self._camera.rotation_deg, mount)
        if turned is not frame and not self._camera.rotation_deg:
            self._notices.warn(
                "rolled",
                "tf says that the camera is rolled, so its pictures are turned upright. "
                "If its driver does that already, set camera.rotation_deg to 360.",
            )
        return turned

    def _note(self, jumps: list[Jump]) -> None:
        for jump in jumps:
            self._last_jumps[jump.frame] = self._untold_jumps[jump.frame] = jump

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
        if self._locator.restarts_at(child, stamp_ns, self._camera_frame):
            self._stop_waiting()
            self._last_jumps.clear()
        return stamp_ns

    def _restart_at(self, stamp_ns: int) -> None:
        """Each topic shows a jump back in its own time, so keep what already follows it."""
        self._stop_waiting()
        self._last_jumps.clear()
        self._locator.forget_after(stamp_ns + JUMP_NS)
        self._depths.forget_after(stamp_ns + JUMP_NS)


def _position_and_rotation(message: Any) -> tuple[Any, Any]:
    if hasattr(message, "transform"):
        return message.transform.translation, message.transform.rotation
    pose = getattr(message.pose, "pose", message.pose)
    return pose.position, pose.orientation


def _frames_of(message: Any) -> tuple[str, str]:
    return frame_name(message.header.frame_id), frame_name(getattr(message, "child_frame_id", ""))
