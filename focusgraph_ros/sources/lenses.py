"""A camera's calibration: which pixel shows each direction, and depth carried into another camera's view."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.notices import Notices

SAME_VIEW = 0.005  # of the picture's size: two views that differ by less are one
SAME_SHAPE = 0.03  # how far an image's aspect may be from its calibration's
OFF_CENTRE = 0.08  # of an uncropped image's size: how far its optical axis may be from its middle
WIDEST_RAD = {"pinhole": 1.45, "fisheye": 2.0}  # from the axis
REPROJECTED_SIDE = 160  # pixels
DENSITY = 0.7  # reprojected pixels to a measured one, along a row; more would leave holes

_FISHEYES = ("equidistant", "fisheye", "kannala")
_POLYNOMIALS = ("plumb_bob", "rational_polynomial", "radtan", "brown")


@dataclass(frozen=True)
class Lens:
    """Pixel centres are at whole numbers. A panorama's focal lengths are pixels to a radian."""

    size: tuple[int, int]  # width and height; 0 where the calibration doesn't say
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy
    distortion: tuple[float, ...] = ()
    model: Literal["pinhole", "fisheye", "panorama"] = "pinhole"
    rectification: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    is_cropped: bool = False

    @classmethod
    def of(cls, info: Any, is_rectified: bool) -> Lens:
        """From a `CameraInfo`, whose P describes the rectified image, and K, D and R the raw one."""
        roi, intrinsics = info.roi, intrinsics_in(info, is_rectified)
        if intrinsics is None:
            raise PictureError("info", "The calibration has no focal length: calibrate the camera.")
        lens = cls((info.width, info.height), intrinsics)
        region = (roi.width or info.width, roi.height or info.height)
        # Some drivers give the region's size as the image's, and have taken its offset off already.
        if region != lens.size or ((roi.x_offset or roi.y_offset) and not lens.fits(region)):
            fx, fy, cx, cy = intrinsics
            lens = cls(region, (fx, fy, cx - roi.x_offset, cy - roi.y_offset), is_cropped=True)
        if (across := info.binning_x or 1) != (down := info.binning_y or 1):  # else the image's size tells
            lens = lens.scaled(lens.size[0] // across, lens.size[1] // down)
        if is_rectified:
            return lens
        if abs(np.linalg.det(np.nan_to_num(np.reshape(info.r, (3, 3)))) - 1) < 0.01:
            lens = replace(lens, rectification=tuple(map(float, info.r)))
        model, terms = info.distortion_model.strip().lower(), tuple(map(float, info.d))
        if np.isfinite(terms).all():
            if any(name in model for name in _FISHEYES):
                return replace(lens, distortion=(*terms, 0, 0, 0, 0)[:4], model="fisheye")
            if not (model and any(terms)) or any(name in model for name in _POLYNOMIALS):
                return replace(lens, distortion=(*terms, *[0.0] * 14)[:14] if any(terms) else ())
        raise PictureError("model", f"The distortion {model[:40]!r} is unknown: use a rectified topic.")

    def fits(self, size: tuple[int, int]) -> bool:
        """Whether the optical axis meets the middle of an image of that size."""
        return all(size) and bool(np.abs(np.divide(self.intrinsics[2:], size) - 0.5).max() <= OFF_CENTRE)

    def fitted(self, shape: tuple[int, ...], notices: Notices) -> Lens:
        """For an image of the same view. Drivers often give one resolution's size with another's K."""
        height, width = shape[:2]
        lens = self if all(self.size) else replace(self, size=(width, height))
        if not (lens.is_cropped or lens.fits(lens.size)):
            cx, cy = lens.intrinsics[2:]
            guess = round(2 * cx + 1), round((2 * cx + 1) * height / width)
            said = f"The calibration's centre, {cx:.0f}, {cy:.0f}, is not that of a {width}×{height} image"
            if lens.fits((width, height)):
                lens = replace(lens, size=(width, height))
            elif min(guess) > 0 and lens.fits(guess):
                lens = replace(lens, size=guess)
                notices.warn("rescaled", f"{said}, so it is scaled to fit. Calibrate at this resolution.")
            elif np.abs(np.divide((cx, cy), lens.size) - 0.5).min() <= OFF_CENTRE:
                notices.warn("cropped", f"{said}. Unless the image is cropped, calibrate at this resolution.")
            else:
                raise PictureError("size", f"{said}: calibrate at this resolution, or give its crop as roi.")
        if abs(width / lens.size[0] / (height / lens.size[1]) - 1) > SAME_SHAPE:
            raise PictureError(
                "shape",
                f"A {width}×{height} image can't have a {lens.size[0]}×{lens.size[1]} calibration: "
                "publish its own camera_info beside it.",
            )
        return lens.scaled(width, height)

    def thinned(self, stride: int) -> Lens:
        """For `image[::stride, ::stride]`."""
        (width, height), (fx, fy, cx, cy) = self.size, (value / stride for value in self.intrinsics)
        return replace(self, size=(-(-width // stride), -(-height // stride)), intrinsics=(fx, fy, cx, cy))

    def scaled(self, width: float, height: float) -> Lens:
        size, (fx, fy, cx, cy) = (max(1, round(width)), max(1, round(height))), self.intrinsics
        across, down = size[0] / max(1, self.size[0]), size[1] / max(1, self.size[1])
        intrinsics = (fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return replace(self, size=size, intrinsics=intrinsics)

    @property
    def matrix(self) -> NDArray[np.float64]:
        fx, fy, cx, cy = self.intrinsics
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def pixels_of(self, pinhole: Lens, camera_from_pinhole: NDArray[np.float64]) -> NDArray[np.float32]:
        """For each pixel of a pinhole camera at the same place, the one that shows the same here, or NaN."""
        turn = np.reshape(self.rectification, (3, 3)).T @ camera_from_pinhole @ np.linalg.inv(pinhole.matrix)
        columns, rows = (
            np.arange(pinhole.size[0], dtype="f4"),
            np.arange(pinhole.size[1], dtype="f4")[:, None],
        )
        x, y, z = (a * columns + (b * rows + c) for a, b, c in turn.tolist())
        if self.model == "panorama":
            plane = np.dstack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))])
        else:
            # Beyond the angles that it was fitted on, a polynomial turns back into the picture.
            angles = np.linspace(0, WIDEST_RAD[self.model], 200)
            radii = self._bent(np.sin(angles), 0 * angles, np.cos(angles))[..., 0]
            widest = angles[np.argmax(np.diff(radii, append=-math.inf) <= 0)]
            plane = np.where(
                (np.arctan2(np.hypot(x, y), z) <= widest)[..., None], self._bent(x, y, z), np.nan
            )
        size = np.array(self.size, "f4")
        pixels = plane * np.array(self.intrinsics[:2], "f4") + np.array(self.intrinsics[2:], "f4")
        is_inside = np.abs(pixels + 0.5 - size / 2) <= size / 2 + 0.01
        pixels[~(is_inside[..., 0] & is_inside[..., 1])] = np.nan
        return np.clip(pixels, 0, size - 1).astype(np.float32)

    def _bent(self, x: NDArray[Any], y: NDArray[Any], z: NDArray[Any]) -> NDArray[Any]:
        """OpenCV's two models. Its own functions stop at 90 degrees, or work out every derivative too."""
        if self.model == "fisheye":
            aside = np.hypot(x, y).clip(1e-9)
            angle = np.arctan2(aside, z)
            scale = angle * np.polyval([*self.distortion[::-1], 1], angle**2) / aside
            return np.stack([x * scale, y * scale], -1)
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0] * 8)[:8]
        x, y = x / z.clip(1e-3), y / z.clip(1e-3)
        r2 = x**2 + y**2
        scale = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2) + 2 * (p1 * y + p2 * x)
        return np.stack([x * scale + p2 * r2, y * scale + p1 * r2], -1)


def intrinsics_in(info: Any, prefers_p: bool = False) -> tuple[float, float, float, float] | None:
    """Either matrix stands in for the other. An uncalibrated camera sends zeros, or the identity."""
    k, p = (info.k[0], info.k[4], info.k[2], info.k[5]), (info.p[0], info.p[5], info.p[2], info.p[6])
    for fx, fy, cx, cy in (p, k) if prefers_p else (k, p):
        if min(fx, fy) > 1 and math.isfinite(fx + fy + cx + cy):
            return float(fx), float(fy), float(cx), float(cy)
    return None


def reproject(
    millimetres: NDArray[np.uint16], source: Lens, target: Lens, target_from_source: Transform
) -> tuple[NDArray[np.uint16], Lens]:
    """Depth as another pinhole camera would have measured it, and that camera at the result's size."""
    views = [np.add(lens.intrinsics, (0, 0, 0.5, 0.5)) / (lens.size * 2) for lens in (source, target)]
    if target_from_source == Transform() and np.allclose(views[0], views[1], SAME_VIEW, SAME_VIEW):
        return millimetres, source
    sharpest = DENSITY * min(np.divide(source.intrinsics[:2], target.intrinsics[:2]))
    target = target.scaled(*np.multiply(target.size, min(sharpest, REPROJECTED_SIDE / max(target.size))))
    width, height = target.size
    # Each pixel (u, v) at depth z goes to z H (u, v, 1) + t, in the target's homogeneous pixels.
    homography = target.matrix @ target_from_source.rotation.as_matrix() @ np.linalg.inv(source.matrix)
    shift = target.matrix @ target_from_source.translation * 1000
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
