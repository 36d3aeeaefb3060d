"""A camera's picture becomes the frames that are stored: upright pinhole views, each a camera of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.frames import Depth, Frame, Picture
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.layouts import WHOLE_SPHERE, Layout, Vote, halves_of
from focusgraph_ros.sources.lenses import Lens, reproject
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.pinholes import FACE_SIDE, Pinhole, pinholes

MIN_LEVEL = 0.35  # the cosine of the steepest view that still has a top and a bottom
_BEHIND = Pinhole("back", None, Transform(qy=1, qw=0))
_MEANINGS = {
    "side_by_side": "a stereo pair, side by side, so only the left half is stored",
    "top_bottom": "a stereo pair, one above the other, so only the top half is stored",
    "two_fisheyes": "two fisheyes of a 360° camera, so each is stored as a camera, the left one as the front",
}


class Ranging(NamedTuple):
    """Depth as it was measured."""

    millimetres: NDArray[np.uint16]
    lens: Lens
    frame_from_camera: Transform  # of the picture's camera
    camera_from_depth: Transform = Transform()


Calibrate = Callable[[tuple[int, ...]], tuple[Lens | None, Ranging | None]]  # for a picture of that shape


class Viewer:
    """For one camera."""

    def __init__(self, camera: CameraSettings, notices: Notices, tagged: Layout | None = None) -> None:
        self._kind, self._rotation_deg = camera.image_kind, camera.rotation_deg
        self._notices, self._vote, self._given = notices, Vote(), tagged
        if self._kind:
            halves = self._kind if self._kind in _MEANINGS else ""
            self._given = Layout(halves, WHOLE_SPHERE if self._kind == "panorama" else ())

    def frames(self, frame: Frame, mount: Transform | None, calibrate: Calibrate | None) -> list[Frame]:
        """`mount` is the camera's optical frame on the base, where tf gives it."""
        layout = self._given or self._vote.layout(frame.picture, frame.stamp_ns)
        picture, *others = halves_of(frame.picture, layout.halves)
        lens, ranging = None, None
        try:
            lens, ranging = calibrate(picture.shape) if calibrate else (None, None)
        except PictureError as error:
            self._notices.warn(f"alignment {error.cause}", f"Some frames keep no depth. {error}")
        if layout.sphere and (self._given or not lens):
            picture, lens = _panorama(picture, layout.sphere)
        views = pinholes(lens, self._kind == "plain") if lens else [Pinhole()]
        shown = [(view, view.of(picture)) for view in views]
        if layout.halves == "two_fisheyes":
            shown.append((_BEHIND, others[0]))
        if layout.halves:
            self._tell(_MEANINGS[layout.halves])
        if lens and views[1:]:
            what = "a 360° panorama" if lens.model == "panorama" else "of a wide field of view"
            self._tell(f"{what}, so it is stored as {len(views)} views")
        if ranging:
            (straight,) = pinholes(ranging.lens, is_single=True)
            millimetres = straight.of(ranging.millimetres, cv2.INTER_NEAREST)
            ranging = ranging._replace(millimetres=millimetres, lens=straight.lens or ranging.lens)
        frames = [self._upright(frame, *one, mount, ranging, len(shown) > 1) for one in shown]
        return [frames[0], *(replace(one, jumps=()) for one in frames[1:])]

    def _tell(self, meaning: str) -> None:
        if not self._kind:
            self._notices.warn(meaning, f"The picture is {meaning}. If not, set camera.image_kind to plain.")

    def _upright(
        self,
        frame: Frame,
        view: Pinhole,
        picture: Picture,
        mount: Transform | None,
        ranging: Ranging | None,
        has_siblings: bool,
    ) -> Frame:
        """`rotation_deg` overrules the mount's roll, also in the depth's pose."""
        asked = -self._rotation_deg // 90 % 4
        level = Transform.planar(0, 0, frame.camera_yaw or 0) @ BODY_FROM_OPTICAL @ _rolled(-asked)
        roll = _roll(mount) if mount else None
        mended = _rolled(roll - asked if roll is not None and self._rotation_deg else 0)
        base_from_view = (mount or level) @ mended @ view.camera_from_view
        quarters = asked if (own := _roll(base_from_view)) is None else own
        if roll and not self._rotation_deg:
            self._notices.warn(
                "rolled",
                "tf says that the camera is rolled, so its pictures are turned upright. "
                "If its driver does that already, set camera.rotation_deg to 360.",
            )
        depth = None
        if ranging and view.lens:
            view_from_depth = view.camera_from_view.inverse() @ ranging.camera_from_depth
            millimetres, lens = reproject(ranging.millimetres, ranging.lens, view.lens, view_from_depth)
            fx, fy, cx, cy = lens.intrinsics
            for _ in range(quarters):
                fx, fy, cx, cy = fy, fx, cy, millimetres.shape[1] - 1 - cx
                millimetres = np.rot90(millimetres)
            pose = ranging.frame_from_camera @ mended @ view.camera_from_view @ _rolled(quarters)
            if millimetres.any() or not view.name:
                depth = Depth(np.ascontiguousarray(millimetres), (fx, fy, cx, cy), pose)
        return replace(
            frame,
            picture=np.ascontiguousarray(np.rot90(picture, quarters)),
            depth=depth,
            camera=f"{frame.camera}#{view.name}" if view.name else frame.camera,
            camera_yaw=_heading(base_from_view) if mount or has_siblings else frame.camera_yaw,
        )


def _panorama(picture: Picture, sphere: tuple[float, ...]) -> tuple[Picture, Lens]:
    """A large one is scaled down first, or its views would skip pixels."""
    left, top, right, bottom = (math.tau * turns for turns in sphere)
    if (shrinking := int(picture.shape[1] / (right - left) / (FACE_SIDE / 2))) > 1:
        picture = cv2.resize(picture, None, fx=1 / shrinking, fy=1 / shrinking, interpolation=cv2.INTER_AREA)
    height, width = picture.shape[:2]
    fx, fy = width / (right - left), height / (bottom - top)
    return picture, Lens((width, height), (fx, fy, -left * fx - 0.5, -top * fy - 0.5), model="panorama")


def _rolled(quarters: int) -> Transform:
    return Transform.planar(0, 0, quarters * math.pi / 2)


def _heading(base_from_camera: Transform) -> float | None:
    """Where the camera looks, in radians to the left of straight ahead. None if that is up or down."""
    ahead, left, _ = base_from_camera.rotation.as_matrix()[:, 2]
    return math.atan2(left, ahead) if math.hypot(ahead, left) >= MIN_LEVEL else None


def _roll(base_from_camera: Transform) -> int | None:
    """The anticlockwise quarter turns that set the picture upright, or None if it looks up or down."""
    right_up, down_up, _ = base_from_camera.rotation.as_matrix()[2]
    if math.hypot(right_up, down_up) < MIN_LEVEL:
        return None
    return round(math.atan2(right_up, -down_up) / (math.pi / 2)) % 4
