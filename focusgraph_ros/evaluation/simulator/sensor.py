"""The simulated robot's depth camera, and its noise."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.frames import Depth, Frame, Picture
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, BasePose, Transform
from focusgraph_ros.evaluation.simulator.world import CAMERA_AHEAD_M, FIELD_OF_VIEW_RAD

WIDTH, HEIGHT = 480, 360
FOCAL_PX = WIDTH / 2 / math.tan(FIELD_OF_VIEW_RAD / 2)
CENTRE_PX = (WIDTH / 2, HEIGHT / 2 - 1)  # where the renderer puts the axis
BASE_FROM_CAMERA = Transform.of((CAMERA_AHEAD_M, 0, 0.75), Rotation.from_euler("y", 6, degrees=True))
# Standard deviations.
POSE_NOISE = (0.05, 0.05, math.radians(1.5))  # of x, y and yaw
DEPTH_NOISE = 0.004  # times the square of the range in metres, as for a stereo camera
HOLE_SHARE = 0.03  # of the depth's pixels


@dataclass(frozen=True)
class Shot:
    picture: Picture
    millimetres: NDArray[np.uint16]
    bodies: NDArray[np.int32]  # the body at each pixel

    def frame(self, index: int, stamp_ns: int, map_from_base: Transform, rng: np.random.Generator) -> Frame:
        metres = self.millimetres / 1000
        metres += rng.normal(size=metres.shape) * DEPTH_NOISE * metres**2
        noisy = (1000 * metres * (rng.random(metres.shape) > HOLE_SHARE)).round().astype(np.uint16)
        fx, fy, cx, cy = (one * metres.shape[1] / WIDTH for one in (FOCAL_PX, FOCAL_PX, *CENTRE_PX))
        depth = Depth(noisy, (fx, fy, cx, cy), map_from_base @ BASE_FROM_CAMERA @ BODY_FROM_OPTICAL)
        return Frame(index, stamp_ns, self.picture, BasePose("map", map_from_base), depth)
