"""Which way is up in a pose file, and whether it places a body or a camera.

Files don't say. But robots and carried cameras stay about upright, on a floor, and mostly move ahead.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, is_optical
from focusgraph_ros.core.trajectory import Matrices

MOTION_WEIGHT = 0.25  # of level motion, beside a level camera; a walk may climb stairs
STILL_M2 = 0.1  # positions that vary by less say little
SAME_AXES = 0.9  # the cosine within which a first pose is the world's own frame


class Reading(NamedTuple):
    poses: Matrices  # in a world with z up
    is_optical: bool  # they are a camera's, and not a base's
    is_turned: bool  # the file's world was a camera's

    @property
    def forwardness(self) -> float:
        """1 if it always moves the way it faces, and -1 if it always reverses."""
        ahead = self.poses[:, :3, 2 if self.is_optical else 0] * [1, 1, 0]
        return _along(self.poses, ahead / np.linalg.norm(ahead, axis=1, keepdims=True).clip(min=0.1))

    @property
    def plausibility(self) -> float:
        """Up to 1 for standing upright, and up to a half more for moving ahead."""
        ups = -self.poses[:, 2, 1] if self.is_optical else self.poses[:, 2, 2]
        is_level = np.abs(self.poses[:, 2, 0 if self.is_optical else 1]) < 0.5
        return float((np.sqrt(ups.clip(min=0)) * is_level).mean()) + self.forwardness / 2


def reading_of(poses: Matrices) -> Reading:
    up = _up_in_camera_world(poses)
    if up is None:
        return Reading(poses, is_optical(poses[:, :3, :3].mean(axis=0)), is_turned=False)
    levelling = Rotation.align_vectors([[0, -1, 0]], [up])[0]
    level_from_world = np.eye(4)
    level_from_world[:3, :3] = (BODY_FROM_OPTICAL.rotation * levelling).as_matrix()
    return Reading(level_from_world @ poses, is_optical=True, is_turned=True)


def _up_in_camera_world(poses: Matrices) -> NDArray[np.float64] | None:
    """Visual odometry takes its first camera for the world, however that was tilted.

    Up is then the direction along which the camera's x axis and its motion have least share.
    """
    rights, mean = poses[:, :3, 0], poses[:, :3, :3].mean(axis=0)
    starts_as_world = poses[0, :3, :3].diagonal().min() > SAME_AXES
    is_body = mean[2, 2] > 0.8 and abs(_along(poses, rights)) > 0.7
    if is_body or not (starts_as_world or mean[1, 1] > 0.7):
        return None
    motion = np.cov(poses[:, :3, 3].T, bias=True)
    shares = rights.T @ rights / len(poses) + MOTION_WEIGHT * motion / (motion.trace() + STILL_M2)
    up = np.linalg.eigh(shares + np.diag([1e-4, 0, 1e-4]))[1][:, 0]  # where two directions tie, y
    if shares[2, 2] < max(0.05, 3 * up @ shares @ up) or abs(up[1]) < 0.25:
        return None
    return -np.sign(up[1]) * up


def _along(poses: Matrices, directions: NDArray[np.float64]) -> float:
    """The share of the way that went in each pose's direction."""
    steps = np.diff(poses[:, :3, 3], axis=0)
    way_m = np.linalg.norm(steps, axis=1).sum()
    return float((steps * (directions[:-1] + directions[1:]) / 2).sum() / (way_m + STILL_M2))
