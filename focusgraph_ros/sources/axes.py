"""The two conventions of REP 103: a body has x forward and z up, an optical frame z forward and y down."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.geometry import Transform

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
