"""The pinhole cameras that together show all that a lens sees: one, or up to the six faces of a cube."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.lenses import Lens

SLIGHT_BEND = 0.01  # of the picture's size: a smaller distortion is left alone
MAX_SLOPE = 1.8  # one straightened picture reaches about 60 degrees from its axis
FACE_SLOPE = 1.2  # 50 degrees, so that the faces overlap, and a small thing is whole in one
FACE_SIDE = 640  # pixels
PROBE_SIDE = 200  # pixels, of the picture that finds how much of a face the lens sees
FACES = {  # degrees to the right, and up
    "": (0, 0),
    "left": (-90, 0),
    "right": (90, 0),
    "back": (180, 0),
    "up": (0, 90),
    "down": (0, -90),
}


class Pinhole(NamedTuple):
    name: str = ""
    lens: Lens | None = None
    camera_from_view: Transform = Transform()
    maps: tuple[Any, Any] | None = None  # for `cv2.remap`; None where the picture is the view

    def of(self, image: NDArray[Any], interpolation: int = cv2.INTER_LINEAR) -> NDArray[Any]:
        return image if self.maps is None else cv2.remap(image, *self.maps, interpolation)


@lru_cache(maxsize=16)
def pinholes(lens: Lens, is_single: bool = False) -> list[Pinhole]:
    """If there must be a single one, it leaves out what is over 60 degrees from the axis."""
    plain = Lens(lens.size, lens.intrinsics)
    if lens == plain:
        return [Pinhole("", plain)]
    if lens.model != "panorama":
        sparse = plain.thinned(max(1, max(lens.size) // PROBE_SIDE))
        bend = lens.pixels_of(sparse, np.eye(3)) - plain.pixels_of(sparse, np.eye(3))
        if not (np.hypot(bend[..., 0], bend[..., 1]) >= SLIGHT_BEND * max(lens.size)).any():
            return [Pinhole("", plain)]
    # A face is needed if the lens sees a part of it that its neighbours don't show.
    faces = [name for name in FACES if len(_seen(lens, name, 1 / FACE_SLOPE)) > 0.01 * PROBE_SIDE**2]
    if is_single or len(faces) < 2 or np.abs(_seen(lens, "", 2 * MAX_SLOPE)).max(initial=0) <= MAX_SLOPE:
        return [_view(lens, "", MAX_SLOPE, max(lens.size))]
    return [_view(lens, name, FACE_SLOPE, FACE_SIDE) for name in faces]


def _turn(face: str) -> Rotation:
    return Rotation.from_euler("YX", FACES[face], degrees=True)


def _seen(lens: Lens, face: str, slope: float) -> NDArray[np.float64]:
    """The directions in a face that the lens sees, as slopes to the right and down."""
    focal, middle = (PROBE_SIDE - 1) / 2 / slope, (PROBE_SIDE - 1) / 2
    probe = Lens((PROBE_SIDE, PROBE_SIDE), (focal, focal, middle, middle))
    return (
        np.argwhere(np.isfinite(lens.pixels_of(probe, _turn(face).as_matrix())[..., 0].T)) - middle
    ) / focal


def _view(lens: Lens, face: str, slope: float, longest: int) -> Pinhole:
    """It is as sharp as the lens's middle, if that needs no side longer than `longest`."""
    seen, step = _seen(lens, face, slope), slope / PROBE_SIDE
    low, high = (seen.min(axis=0) - step, seen.max(axis=0) + step) if len(seen) else np.eye(2) * [[-1], [1]]
    focal = min(max(lens.intrinsics[:2]), longest / max(high - low))
    (width, height), (cx, cy) = np.rint((high - low) * focal).clip(1).astype(int).tolist(), -low * focal - 0.5
    pinhole = Lens((width, height), (float(focal), float(focal), float(cx), float(cy)))
    pixels = np.nan_to_num(lens.pixels_of(pinhole, _turn(face).as_matrix()), nan=-9)
    return Pinhole(face, pinhole, Transform.of([0, 0, 0], _turn(face)), (pixels, None))
