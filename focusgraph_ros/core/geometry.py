"""Rigid transforms, named as `map_from_base`: the one that takes base coordinates to map coordinates.

By REP 103, a body has x forward and z up, and an optical frame z forward and y down.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

LEAST_ERROR_M = 0.1  # the error bound of a pose that nothing puts in doubt


@dataclass(frozen=True)
class Transform:
    """A translation in metres and a unit quaternion."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    qx: float = 0.0
    qy: float = 0.0
    qz: float = 0.0
    qw: float = 1.0

    @classmethod
    def of(cls, translation: ArrayLike, rotation: Rotation) -> Transform:
        return cls(*np.asarray(translation, dtype=float).tolist(), *rotation.as_quat().tolist())

    @classmethod
    def planar(cls, x: float, y: float, yaw: float) -> Transform:
        return cls(x, y, qz=math.sin(yaw / 2), qw=math.cos(yaw / 2))

    @property
    def translation(self) -> NDArray[np.float64]:
        return np.array([self.x, self.y, self.z])

    @property
    def rotation(self) -> Rotation:
        return Rotation.from_quat([self.qx, self.qy, self.qz, self.qw])

    @property
    def yaw(self) -> float:
        """The heading of the x axis on the ground plane."""
        return math.atan2(2 * (self.qw * self.qz + self.qx * self.qy), 1 - 2 * (self.qy**2 + self.qz**2))

    def apply(self, points: ArrayLike) -> NDArray[np.float64]:
        """The matrix is written out, since making a `Rotation` costs several times as much."""
        x, y, z, w = self.qx, self.qy, self.qz, self.qw
        s = 2 / (x * x + y * y + z * z + w * w)
        columns = [
            (1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)),
            (s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)),
            (s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)),
        ]
        return np.asarray(points, float) @ columns + self.translation

    def inverse(self) -> Transform:
        rotation = self.rotation.inv()
        return Transform.of(-rotation.apply(self.translation), rotation)

    def __matmul__(self, other: Transform) -> Transform:
        return Transform.of(self.apply(other.translation), self.rotation * other.rotation)


@dataclass(frozen=True)
class BasePose:
    """Where the robot's base was, with x forward and z up."""

    frame: str
    frame_from_base: Transform
    is_odometry: bool = False  # such a frame drifts, and means nothing after a restart
    error_m: float = field(default=LEAST_ERROR_M, compare=False)  # as its source gave it


MIN_UPRIGHTNESS = 0.25  # the cosine of a body's largest tilt
BODY_FROM_OPTICAL = Transform(qx=-0.5, qy=0.5, qz=-0.5, qw=0.5)
OPTICAL_FROM_BODY = Transform(qx=0.5, qy=-0.5, qz=0.5, qw=0.5)


def is_optical(world_from_thing: NDArray[np.float64]) -> bool:
    """Whether a rotation matrix, or the mean of many, is a camera's: its z axis doesn't point up."""
    _, y_up, z_up = world_from_thing[2]
    return bool(z_up < max(-y_up, MIN_UPRIGHTNESS))


def base_under(world_from_optical: Transform) -> Transform:
    """The level pose that stands at a camera and faces where it looks."""
    camera = world_from_optical @ OPTICAL_FROM_BODY
    return replace(Transform.planar(camera.x, camera.y, camera.yaw), z=camera.z)
