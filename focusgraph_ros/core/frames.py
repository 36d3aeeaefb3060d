"""What every source gives the recorder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.core.trajectory import Trajectory

Picture = NDArray[np.uint8]  # height × width × 3, BGR
Clock = Literal["wall", "simulated", "none"]


@dataclass(frozen=True)
class Depth:
    """Depth registered to a frame's picture: the same view, at a size of its own."""

    millimetres: NDArray[np.uint16]  # 0 where unknown
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy, in pixels of `millimetres`
    frame_from_camera: Transform  # optical axes, in the frame of the base's pose


@dataclass(frozen=True)
class Frame:
    index: int  # 0-based position in the source; with one camera, rejected frames count
    stamp_ns: int
    picture: Picture
    pose: BasePose | None = None
    depth: Depth | None = None
    jumps: tuple[Jump, ...] = ()  # that the source saw since the frame before
    camera: str = ""  # its image topic
    camera_yaw: float | None = None  # where it looked, in radians to the left of straight ahead
    grid: Grid | None = None  # that came since the frame before
    graph: Trajectory | None = None  # SLAM's, which came since the frame before


@dataclass(frozen=True)
class Origin:
    """What a session remembers of its source."""

    name: str
    clock: Clock
    fingerprint: str | None = None  # the same for the same recording; None for a live camera
    map_id: str | None = None


class Source(Protocol):
    """A recording. The same recording always gives the same frames."""

    origin: Origin
    length: int | None  # frames, where that is known beforehand
    frames_read: int  # so far, with the rejected ones
    frames_rejected: int

    def __iter__(self) -> Iterator[Frame]: ...
