"""A trajectory: the poses of the base over time, as an array of 4 × 4 matrices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import reach_m

Matrices = NDArray[np.float64]
Stamps = NDArray[np.int64]
SAME_STAMP_NS = 10_000_000  # files round their times


@dataclass(frozen=True)
class Trajectory:
    stamps_ns: Stamps  # rising, and at least one
    poses: Matrices
    frame: str = ""

    @classmethod
    def of(cls, by_stamp_ns: Mapping[int, Transform], frame: str = "") -> Trajectory:
        stamps_ns = sorted(by_stamp_ns)
        return cls(np.array(stamps_ns, np.int64), matrices([by_stamp_ns[one] for one in stamps_ns]), frame)

    def at(self, stamps_ns: Stamps) -> tuple[Matrices, NDArray[np.float64]]:
        """The poses, and the seconds that each was interpolated across: infinite beyond the ends."""
        after = np.searchsorted(self.stamps_ns, stamps_ns).clip(max=len(self.stamps_ns) - 1)
        before = (after - 1).clip(min=0)
        since_ns, left_ns = stamps_ns - self.stamps_ns[before], self.stamps_ns[after] - stamps_ns
        share = (since_ns / np.maximum(since_ns + left_ns, 1)).clip(0, 1)[:, None]
        start, end = self.poses[before], self.poses[after]
        turn = Rotation.from_matrix(start[:, :3, :3].transpose(0, 2, 1) @ end[:, :3, :3]).as_rotvec()
        poses = start + share[..., None] * (end - start)
        poses[:, :3, :3] = start[:, :3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
        gaps_s = np.where((since_ns >= 0) & (left_ns >= 0), (since_ns + left_ns) / 1e9, np.inf)
        return poses, np.where(np.minimum(abs(since_ns), abs(left_ns)) <= SAME_STAMP_NS, 0, gaps_s)

    def since_last_jump(self, max_speed_mps: float) -> Trajectory:
        reaches_m = [reach_m(max_speed_mps, elapsed_ns) for elapsed_ns in np.diff(self.stamps_ns).tolist()]
        jumps = np.flatnonzero(distances_m(self.poses[:-1], self.poses[1:]) > reaches_m)
        start = jumps[-1] + 1 if len(jumps) else 0
        return Trajectory(self.stamps_ns[start:], self.poses[start:], self.frame)


def matrices(transforms: Sequence[Transform]) -> Matrices:
    values = np.array([(one.x, one.y, one.z, one.qx, one.qy, one.qz, one.qw) for one in transforms], float)
    result = np.tile(np.eye(4), (len(values), 1, 1))
    result[:, :3, :3], result[:, :3, 3] = Rotation.from_quat(values[:, 3:]).as_matrix(), values[:, :3]
    return result


def transform_of(matrix: Matrices) -> Transform:
    return Transform.of(matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]))


def distances_m(poses: Matrices, others: Matrices) -> NDArray[np.float64]:
    """On the ground."""
    return np.linalg.norm(poses[..., :2, 3] - others[..., :2, 3], axis=-1)


def turns_rad(poses: Matrices, others: Matrices) -> NDArray[np.float64]:
    trace = (poses[..., :3, :3] * others[..., :3, :3]).sum(axis=(-2, -1))
    return np.arccos(((trace - 1) / 2).clip(-1, 1))
