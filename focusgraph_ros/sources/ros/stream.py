"""The one path from ROS messages to frames, live and from bags."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.geometry import BasePose
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.core.times import JUMP_NS, LATEST_NS, SECOND_NS, header_ns
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros import gps
from focusgraph_ros.sources.ros.alignment import InfoRole
from focusgraph_ros.sources.ros.camera import Camera, Waiting
from focusgraph_ros.sources.ros.locator import Locator
from focusgraph_ros.sources.ros.maps import grid_of
from focusgraph_ros.sources.ros.pictures import Shot, with_header
from focusgraph_ros.sources.ros.transforms import Sample, frame_name, sample_of

OTHER_CLOCK_NS = 10 * SECOND_NS  # a stamp this far from its arrival may not be on tf's clock
KEPT_JUMPS = 32  # for the pictures that come after them, and were taken before


class CameraStream:
    """Give it messages as they come, and take frames from `ready()` after each. One thread at a time.

    It reads no clock: a frame waits for its pose until a picture `pose_wait_s` newer comes, or `flush()`.
    Frames come in order of arrival, and their stamps rise unless time jumps back by over a second.
    Several cameras share the poses. Their frames wait for each other too, and come in order of their stamps.
    A `camera` is a position in the list of `image_topic`.
    """

    def __init__(self, camera: CameraSettings) -> None:
        each = camera.of_each()
        self.cameras = [Camera(one, is_alone=len(each) == 1) for one in each]
        self._settings = camera
        self._notices = Notices()
        self._locator = Locator(each[0], self._notices)
        self._gps = gps.GpsPlane()
        self._newest_ns = 0  # the stamp of the last picture
        self._completed = 0
        self._done: deque[Frame] = deque()
        self._camera_frame = ""
        self._untold_grid: Grid | None = None
        self._last_jumps: deque[Jump] = deque(maxlen=KEPT_JUMPS)
        self._untold_jumps: list[Jump] = []

    @property
    def frames_read(self) -> int:
        return sum(camera.frames_read for camera in self.cameras)

    @property
    def frames_rejected(self) -> int:
        return sum(camera.frames_rejected for camera in self.cameras)

    def add_image(self, message: Any, received_ns: int, camera: int = 0) -> None:
        own = self.cameras[camera]
        self._add_shots(own, own.decoder.add(with_header(message), received_ns))

    def add_tf(self, message: Any, static: bool) -> None:
        for link in message.transforms:
            parent, child = frame_name(link.header.frame_id), frame_name(link.child_frame_id)
            sample = self._sample(link.transform.translation, link.transform.rotation)
            if sample and parent and child and parent != child:
                stamp_ns = self._newest_ns if static else self._pose_stamp_ns(link, child)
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
            stamp_ns, (frame, child) = self._stamp_ns(message), _frames_of(message)
            if hasattr(getattr(message, "pose", None), "covariance"):
                self._locator.covariances.add(frame, stamp_ns, sample, message.pose.covariance)
            self._note(self._locator.add_pose(frame, child, stamp_ns, sample, self._camera_frame))

    def add_depth(self, message: Any, camera: int = 0) -> None:
        own, message = self.cameras[camera], with_header(message)
        try:
            own.depths.add(message, self._stamp_ns(message))
        except PictureError as error:
            own.notices.warn(f"depth {error.cause}", f"Skipping depth images. {error}")

    def add_info(self, message: Any, role: InfoRole = "info", camera: int = 0) -> None:
        self.cameras[camera].aligner.add_info(message, role)

    def add_map(self, message: Any) -> None:
        self._untold_grid = grid_of(message, self._newest_ns) or self._untold_grid

    def latest_pose(self) -> BasePose | None:
        pose = self._locator.base(None, self._camera_frame, patient=False)
        return pose and self._bounded(pose, LATEST_NS)

    def known_until_ns(self, pose: BasePose) -> int | None:
        """A stamp that rises as long as `latest_pose` is kept up to date. None if that pose is static."""
        return self._locator.known_until_ns(pose, self._camera_frame)

    def take_jumps(self) -> tuple[Jump, ...]:
        """The jumps that no frame has told of yet. Those that are not taken go with the next frame."""
        jumps, self._untold_jumps = tuple(self._untold_jumps), []
        return jumps

    def take_grid(self) -> Grid | None:
        """Likewise the newest grid."""
        grid, self._untold_grid = self._untold_grid, None
        return grid

    def ready(self) -> Iterator[Frame]:
        """The frames whose pose and depth have come, or whose wait is over."""
        while self._take_next(patient=all(camera.may_wait() for camera in self.cameras)):
            pass
        while self._done:
            yield self._done.popleft()

    def flush(self) -> Iterator[Frame]:
        """Every frame still held, for when the stream pauses or ends."""
        self._stop_waiting()
        return self.ready()

    def finish(self) -> Iterator[Frame]:
        """As `flush`, and the last pictures of a video too, for when no message will follow."""
        for camera in self.cameras:
            self._add_shots(camera, camera.decoder.drain())
        return self.flush()

    def _add_shots(self, camera: Camera, shots: Iterable[Shot | PictureError]) -> None:
        for shot in shots:
            if isinstance(shot, PictureError):
                camera.reject(shot)
                continue
            stamp = camera.stamper.stamp(header_ns(shot.message), shot.received_ns)
            self._newest_ns = stamp.frame_ns
            if stamp.jumped_back:
                self._restart_at(stamp.taken_ns)
            frame = frame_name(shot.message.header.frame_id)
            if camera is self.cameras[0] or not self.cameras[0].frames_read:
                self._camera_frame = frame
            camera.waiting.append(Waiting(camera.frames_read, stamp, shot.received_ns, shot.picture, frame))
            camera.frames_read += 1

    def _take_next(self, patient: bool) -> bool:
        """Complete the oldest frame. False if there is none, or if it should wait."""
        if not (busy := [camera for camera in self.cameras if camera.waiting]):
            return False
        camera = min(busy, key=lambda one: one.waiting[0].stamp.frame_ns)
        image = camera.waiting[0]
        if patient and not all(one.has_reached(image.stamp.frame_ns) for one in self.cameras):
            return False
        if frames := self._complete(camera, image, patient):
            camera.waiting.popleft()
            self._done.extend(frames)
            self._completed += 1
        return frames is not None

    def _stop_waiting(self) -> None:
        while self._take_next(patient=False):
            pass

    def _complete(self, camera: Camera, image: Waiting, patient: bool) -> list[Frame] | None:
        """The picture's views, or if `patient`, None while more may come for it."""
        taken_ns = pose_ns = image.stamp.taken_ns
        wants_depth = bool(camera.settings.depth_topic)
        has_depth = wants_depth and camera.aligner.is_ready(patient) and camera.depths.has_reached(taken_ns)
        if patient and wants_depth and not has_depth:
            return None
        pose = self._locator.base(pose_ns, image.camera_frame, patient)
        if pose is None and not patient and abs(image.received_ns - taken_ns) > OTHER_CLOCK_NS:
            pose_ns = image.received_ns
            if pose := self._locator.base(pose_ns, image.camera_frame, patient):
                camera.notices.warn(
                    "clock", "The camera's clock isn't tf's: poses are at each image's arrival."
                )
        pose = pose and self._bounded(pose, pose_ns)
        place = partial(self._locator.camera, pose, pose_ns, patient=patient) if pose else None
        if patient and (place is None or (wants_depth and place(image.camera_frame) is None)):
            return None
        if pose is None and self._locator.has_motion():
            self._notices.warn(
                "no pose",
                f"Some frames have no pose: nothing links {self._settings.base_frame} to "
                f"{self._settings.map_frame} or {self._settings.odom_frame} at their stamps.",
            )
        mount = self._locator.mount(image.camera_frame, pose_ns)
        mount = mount or self._locator.mount(image.camera_frame, None)
        # Several cameras' images arrive in any order, so there the position in the stream counts.
        index = self._completed if self.cameras[1:] else image.index
        frame = Frame(index, image.stamp.frame_ns, image.picture, pose, None, self.take_jumps(), camera.name)
        return camera.views(replace(frame, grid=self.take_grid()), image, mount, place)

    def _bounded(self, pose: BasePose, stamp_ns: int) -> BasePose:
        """With its error bound. A pose from before a jump that has been told makes that jump too."""
        base = pose.frame_from_base
        error_m = max(pose.error_m, self._locator.covariances.error_m(pose.frame, stamp_ns, base))
        for jump in self._last_jumps:
            if jump.frame == pose.frame and stamp_ns < jump.stamp_ns:
                base, error_m = jump.after @ jump.before.inverse() @ base, max(error_m, jump.distance_m)
        return replace(pose, frame_from_base=base, error_m=error_m)

    def _note(self, jumps: list[Jump]) -> None:
        self._last_jumps += jumps
        self._untold_jumps += jumps

    def _sample(self, position: Any, rotation: Any) -> Sample | None:
        sample = sample_of(
            (position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w)
        )
        if sample is None:
            self._notices.warn("bad pose", "Skipping transforms that hold NaN or no valid rotation.")
        return sample

    def _stamp_ns(self, message: Any) -> int:
        """A message without a stamp is taken to be as new as the newest picture."""
        return header_ns(message) or self._newest_ns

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
        for camera in self.cameras:
            camera.depths.forget_after(stamp_ns + JUMP_NS)


def _position_and_rotation(message: Any) -> tuple[Any, Any]:
    if hasattr(message, "transform"):
        return message.transform.translation, message.transform.rotation
    pose = getattr(message.pose, "pose", message.pose)
    return pose.position, pose.orientation


def _frames_of(message: Any) -> tuple[str, str]:
    return frame_name(message.header.frame_id), frame_name(getattr(message, "child_frame_id", ""))
