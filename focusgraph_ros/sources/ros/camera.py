"""One camera of a stream: its pictures while they wait for a pose, and its depth."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from focusgraph_ros.core.frames import Frame, Picture
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import JUMP_NS, SECOND_NS
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros.alignment import Aligner
from focusgraph_ros.sources.ros.depth import DepthBuffer
from focusgraph_ros.sources.ros.pictures import PictureDecoder
from focusgraph_ros.sources.ros.stamps import Stamp, Stamper
from focusgraph_ros.sources.ros.topics import without_transport
from focusgraph_ros.sources.views import Viewer

MAX_WAITING_FRAMES = 600
MAX_WAITING_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Waiting:
    index: int  # among its camera's images
    stamp: Stamp
    received_ns: int
    picture: Picture
    camera_frame: str


class Camera:
    def __init__(self, settings: CameraSettings, is_alone: bool) -> None:
        self.settings, self.name = settings, without_transport(settings.image_topic)
        self.frames_read = self.frames_rejected = 0
        self.notices = Notices("" if is_alone else f"{self.name}: ")
        self.stamper = Stamper(self.notices)
        self.decoder = PictureDecoder(settings.image_topic)
        self.aligner = Aligner(settings, self.notices)
        self.viewer = Viewer(settings, self.notices)
        self.depths = DepthBuffer(round(settings.pose_wait_s * SECOND_NS) + JUMP_NS, settings.depth_unit_m)
        self.waiting: deque[Waiting] = deque()

    def views(
        self,
        frame: Frame,
        image: Waiting,
        mount: Transform | None,
        place: Callable[[str], Transform | None] | None,
    ) -> list[Frame]:
        """What is stored of an image. `place` gives the pose of an optical frame, if the base has one."""
        if not (place and self.settings.depth_topic):
            return self.viewer.frames(frame, mount, None)
        depth = self.depths.at(image.stamp.taken_ns)
        return self.viewer.frames(
            frame, mount, partial(self.aligner.calibrate, image.camera_frame, depth, place)
        )

    def reject(self, error: PictureError) -> None:
        """Count an image that can't be used."""
        self.notices.warn(error.cause, f"Skipping image {self.frames_read} and any like it. {error}")
        self.frames_read += 1
        self.frames_rejected += 1

    def has_reached(self, stamp_ns: int) -> bool:
        """Whether no picture still to come is older."""
        return self.stamper.newest_ns is not None and self.stamper.newest_ns >= stamp_ns

    def may_wait(self) -> bool:
        if not self.waiting:
            return True
        oldest, newest = self.waiting[0], self.waiting[-1]
        return (
            newest.stamp.frame_ns - oldest.stamp.frame_ns < self.settings.pose_wait_s * SECOND_NS
            and len(self.waiting) < MAX_WAITING_FRAMES
            and len(self.waiting) * newest.picture.nbytes < MAX_WAITING_BYTES
        )
