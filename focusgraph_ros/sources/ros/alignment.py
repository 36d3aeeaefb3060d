"""Which calibration is the picture's and which the depth's, and where tf puts the two cameras."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.lenses import Lens, intrinsics_in
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros import topics
from focusgraph_ros.sources.ros.depth import DepthImage
from focusgraph_ros.sources.ros.transforms import frame_name
from focusgraph_ros.sources.views import Ranging

InfoRole = Literal["info", "depth_info", "named_info"]  # beside the picture, beside the depth, or as set


class Aligner:
    def __init__(self, camera: CameraSettings, notices: Notices) -> None:
        self._camera, self._notices = camera, notices
        self._infos: dict[InfoRole, Any] = {}
        self._has_waited = False
        by_name = bool(topics.is_rectified(camera.image_topic))
        self._is_rectified = {"raw": False, "rectified": True}.get(camera.image_kind, by_name)

    def add_info(self, info: Any, role: InfoRole) -> None:
        if intrinsics_in(info):
            self._infos[role] = info

    def is_ready(self, patient: bool) -> bool:
        """One calibration may be all there is, which only the first frame's wait can show."""
        self._has_waited |= not patient and bool(self._infos)
        return self._has_waited or len(self._infos) > 1

    def calibrate(
        self,
        frame: str,
        image: DepthImage | None,
        place: Callable[[str], Transform | None],
        shape: tuple[int, ...],
    ) -> tuple[Lens, Ranging | None]:
        """For a picture in the optical `frame`. `place` gives the pose of such a frame."""
        depth_frame = (image and image.frame) or frame
        own = self._info(("info", "named_info", "depth_info"), frame, depth_frame)
        depth_own = self._info(("named_info", "depth_info", "info"), depth_frame, frame)
        info, depth_info = own or depth_own, depth_own or own
        if info is None:
            raise PictureError("info", "No camera_info has come: calibrate, or set camera.info_topic.")
        lens = Lens.of(info, self._is_rectified).fitted(shape, self._notices)
        if image is None:
            return lens, None
        if (camera := place(frame)) is None:
            raise PictureError("camera", f"tf doesn't link {frame!r} to the base: publish its mount.")
        if info is depth_info and depth_frame != frame:
            self._trust(depth_frame)
            depth_frame = frame

        is_rectified = topics.is_rectified(self._camera.depth_topic)
        if is_rectified is None or (self._camera.image_kind in ("raw", "rectified") and depth_frame == frame):
            is_rectified = self._is_rectified or depth_frame != frame
        source = Lens.of(depth_info, is_rectified).fitted(image.full_shape, self._notices)
        camera_from_depth = Transform()
        if depth_frame != frame:
            if depth_camera := place(depth_frame):
                camera_from_depth = camera.inverse() @ depth_camera
            elif not topics.is_aligned(self._camera.depth_topic):
                raise PictureError("link", f"tf doesn't link {depth_frame!r} to the base: publish its mount.")
        return lens, Ranging(image.millimetres, source.thinned(image.stride), camera, camera_from_depth)

    def _info(self, roles: tuple[InfoRole, ...], frame: str, other_frame: str) -> Any:
        """The first that isn't marked as the other camera's."""
        infos = (self._infos[role] for role in roles if role in self._infos)
        return next(
            (one for one in infos if frame == other_frame or frame_name(one.header.frame_id) != other_frame),
            None,
        )

    def _trust(self, depth_frame: str) -> None:
        if not topics.is_aligned(self._camera.depth_topic):
            self._notices.warn(
                "one info",
                f"The depth is in another frame, {depth_frame!r}, but there is only one camera_info, so it "
                "is taken as aligned. If it isn't, positions are wrong: give each topic its camera_info.",
            )
