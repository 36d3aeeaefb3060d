"""What the tables' rows are read as."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from focusgraph_ros.core.frames import Clock
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.jumps import LEAST_ERROR_M

Order = tuple[int, int, str, int, int, str]
AHEAD_RAD = 0.25  # a camera that is turned by less looks ahead


@dataclass(frozen=True)
class Session:
    id: int
    source: str
    clock: Clock
    utc_offset_s: int
    map_id: str | None
    robot: str = ""
    is_merged: bool = False  # another memory recorded it


@dataclass(frozen=True)
class PoseEpoch:
    """A stretch in which poses go on from each other on one map."""

    session_id: int | None
    map_id: str | None
    is_odometry: bool
    jump_m: float | None  # the length of the jump that ended it
    is_open: bool = False  # a jump would still put it in doubt
    error_m: float = LEAST_ERROR_M  # what later jumps show of all its poses


@dataclass(frozen=True)
class Clip:
    id: int
    session_id: int
    start_ns: int
    end_ns: int
    state: Literal["open", "closed", "captioned", "failed", "damaged"]
    description: str | None


@dataclass(frozen=True)
class StoredFrame:
    id: int
    session_id: int
    clip_id: int
    source_index: int
    stamp_ns: int
    until_ns: int
    is_event: bool
    pose: BasePose | None
    camera: str = ""  # its image topic; empty for a video or a folder
    camera_yaw: float | None = None  # where the camera looked, in radians to the left of straight ahead
    robot: str = ""
    pinned_ns: int | None = None  # its session's moment, if that session's clock can't be trusted
    session_number: int = 0  # in the memory that recorded it
    epoch_id: int | None = None  # of its pose
    error_m: float = LEAST_ERROR_M  # the bound on its position's error

    @property
    def facing(self) -> BasePose | None:
        """The base's pose, turned so that the robot's front faces what this camera saw."""
        if self.pose is None or self.camera_yaw is None or abs(self.camera_yaw) < AHEAD_RAD:
            return self.pose
        turned = self.pose.frame_from_base @ Transform.planar(0, 0, self.camera_yaw)
        return replace(self.pose, frame_from_base=turned)

    @property
    def moment_ns(self) -> int:
        return self.order[0]

    @property
    def order(self) -> Order:
        """Its place in the memory's one timeline, which `store/timeline.py` explains."""
        moment_ns = self.stamp_ns if self.pinned_ns is None else self.pinned_ns
        return moment_ns, self.session_number, self.robot, self.session_id, self.stamp_ns, self.camera

    @property
    def stream(self) -> tuple[int, str]:
        """Streams that overlap in time are interleaved. Only frames of one stream are neighbours."""
        return self.session_id, self.camera


class Entity(BaseModel):
    name: str
    kind: Literal["object", "person", "robot"] = "object"
    attributes: list[str] = []


class Relation(BaseModel):
    subject: str
    predicate: str
    object: str


class Action(BaseModel):
    actor: str
    action: str


class SceneGraph(BaseModel):
    description: str
    objects: list[Entity] = []
    relations: list[Relation] = []
    actions: list[Action] = []
