"""A camera's calibration, and depth carried from one camera's view into another's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.images import PictureError

SAME_VIEW = 0.005  # of the picture's size: two views that differ by less are one
SLIGHT_BEND = 0.01  # of the picture's size: a smaller distortion is left alone
SAME_SHAPE = 0.03  # how far an image's aspect may be from its calibration's
MAX_SLOPE = 1.8  # a straightened picture reaches about 60 degrees from its axis
REPROJECTED_SIDE = 160  # pixels
DENSITY = 0.7  # reprojected pixels to a measured one, along a row; more would leave holes

_FISHEYES = ("equidistant", "fisheye", "kannala_brandt", "kannala brandt4")
_POLYNOMIALS = ("", "plumb_bob", "rational_polynomial", "radtan", "brown conrady")


@dataclass(frozen=True)
class Lens:
    """Pixel centres are at whole numbers."""

    size: tuple[int, int]  # width and height; 0 where the calibration doesn't say
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy
    distortion: tuple[float, ...] = ()
    is_fisheye: bool = False
    rectification: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)

    @classmethod
    def of(cls, info: Any, is_rectified: bool) -> Lens:
        """From a `CameraInfo`, whose P describes the rectified image, and K, D and R the raw one."""
        k, p, roi = info.k, info.p, info.roi
        has_p = is_rectified and p[0] > 0 and p[5] > 0 and np.isfinite(p).all()
        fx, fy, cx, cy = map(float, (p[0], p[5], p[2], p[6]) if has_p else (k[0], k[4], k[2], k[5]))
        size = (roi.width or info.width, roi.height or info.height)
        lens = cls(size, (fx, fy, cx - roi.x_offset, cy - roi.y_offset))
        if is_rectified:
            return lens
        if abs(np.linalg.det(np.nan_to_num(np.reshape(info.r, (3, 3)))) - 1) < 0.01:
            lens = replace(lens, rectification=tuple(map(float, info.r)))
        model, terms = info.distortion_model.strip().lower(), tuple(map(float, info.d))
        if model in _FISHEYES:
            return replace(lens, distortion=(*terms, 0, 0, 0, 0)[:4], is_fisheye=True)
        if any(terms) and (model not in _POLYNOMIALS or not np.isfinite(terms).all()):
            raise PictureError("model", f"The distortion {model[:40]!r} is unknown: use a rectified topic.")
        return replace(lens, distortion=(*terms, *[0.0] * 14)[:14] if any(terms) else ())

    def fitted(self, shape: tuple[int, ...]) -> Lens:
        """For the same view as an image of another size."""
        height, width = shape[:2]
        across, down = width / (self.size[0] or width), height / (self.size[1] or height)
        if abs(across / down - 1) > SAME_SHAPE:
            raise PictureError(
                "shape",
                f"A {width}×{height} image can't have a {self.size[0]}×{self.size[1]} calibration: "
                "publish its own camera_info beside it.",
            )
        return self._scaled(width, height, across, down)

    def thinned(self, stride: int) -> Lens:
        """For `image[::stride, ::stride]`."""
        (width, height), (fx, fy, cx, cy) = self.size, (value / stride for value in self.intrinsics)
        return replace(self, size=(-(-width // stride), -(-height // stride)), intrinsics=(fx, fy, cx, cy))

    def straighten(self, image: NDArray[Any], interpolation: int) -> tuple[NDArray[Any], Lens]:
        """The image as a pinhole camera would have taken it, and that camera."""
        pinhole, maps = _straightening(self)
        return (image if maps is None else cv2.remap(image, *maps, interpolation)), pinhole

    def _scaled(self, width: int, height: int, across: float, down: float) -> Lens:
        fx, fy, cx, cy = self.intrinsics
        intrinsics = (fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return replace(self, size=(width, height), intrinsics=intrinsics)

    def _resized(self, scale: float) -> Lens:
        width, height = (max(1, round(side * scale)) for side in self.size)
        return self._scaled(width, height, width / self.size[0], height / self.size[1])

    @property
    def _matrix(self) -> NDArray[np.float64]:
        fx, fy, cx, cy = self.intrinsics
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @property
    def _view(self) -> NDArray[np.float64]:
        """The intrinsics in shares of the image's size."""
        return np.add(self.intrinsics, (0, 0, 0.5, 0.5)) / (self.size * 2)


def reproject(
    millimetres: NDArray[np.uint16], source: Lens, target: Lens, target_from_source: Transform
) -> tuple[NDArray[np.uint16], Lens]:
    """Depth as another pinhole camera would have measured it, and that camera at the result's size."""
    if target_from_source == Transform() and np.allclose(source._view, target._view, SAME_VIEW, SAME_VIEW):
        return millimetres, source
    sharpest = DENSITY * min(np.divide(source.intrinsics[:2], target.intrinsics[:2]))
    target = target._resized(min(sharpest, REPROJECTED_SIDE / max(target.size)))
    width, height = target.size
    # Each pixel (u, v) at depth z goes to z H (u, v, 1) + t, in the target's homogeneous pixels.
    homography = target._matrix @ target_from_source.rotation.as_matrix() @ np.linalg.inv(source._matrix)
    shift = target._matrix @ target_from_source.translation * 1000
    columns, rows = np.arange(source.size[0], dtype="f4"), np.arange(source.size[1], dtype="f4")[:, None]
    u, v, z = (
        millimetres * (a * columns + (b * rows + c)) + t
        for a, b, c, t in np.c_[homography, shift].astype(np.float32)
    )
    with np.errstate(all="ignore"):
        u, v = np.rint(u / z), np.rint(v / z)
    seen = (millimetres > 0) & (z >= 1) & (z < 65535) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
    nearest = np.full(width * height, 65535, np.uint16)
    np.minimum.at(nearest, (v[seen] * width + u[seen]).astype(np.intp), np.rint(z[seen]).astype(np.uint16))
    nearest[nearest == 65535] = 0
    return nearest.reshape(height, width), target


@lru_cache(maxsize=16)
def _straightening(lens: Lens) -> tuple[Lens, tuple[Any, Any] | None]:
    """The pinhole camera that sees as far as the middle of each edge, and the maps that lead to it."""
    plain = Lens(lens.size, lens.intrinsics)
    if lens == plain:
        return plain, None
    (width, height), (fx, fy, cx, cy) = lens.size, lens.intrinsics
    model = cv2.fisheye if lens.is_fisheye else cv2
    terms, turn = np.array(lens.distortion or [0] * 4, float), np.reshape(lens.rectification, (3, 3)) * 1.0

    def maps(pinhole: Lens) -> tuple[Any, Any]:
        return model.initUndistortRectifyMap(
            lens._matrix, terms, turn, pinhole._matrix, lens.size, cv2.CV_32F
        )

    across, down = maps(plain)
    bend = np.hypot(across - np.arange(width), down - np.arange(height)[:, None]).max()
    if bend < SLIGHT_BEND * max(lens.size):
        return plain, None
    edges = np.array([[[0, cy], [width - 1, cy], [cx, 0], [cx, height - 1]]], float)
    slopes = np.abs(model.undistortPoints(edges, lens._matrix, terms)).reshape(4, 2).max(axis=1)
    left, right, top, bottom = np.clip(np.nan_to_num(slopes, nan=MAX_SLOPE), 0.01, MAX_SLOPE).tolist()
    scale = min((width - 1) / (left + right) / fx, (height - 1) / (top + bottom) / fy)
    centre = (width - 1) * left / (left + right), (height - 1) * top / (top + bottom)
    pinhole = Lens(lens.size, (fx * scale, fy * scale, *centre))
    return pinhole, maps(pinhole)
