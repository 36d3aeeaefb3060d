"""What the tables' rows are read as."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from focusgraph_ros.core.frames import Clock
from focusgraph_ros.core.geometry import BasePose


@dataclass(frozen=True)
class Session:
    id: int
    source: str
    clock: Clock
    utc_offset_s: int
    map_id: str | None


@dataclass(frozen=True)
class Clip:
    id: int
    session_id: int
    start_ns: int
    end_ns: int
    state: Literal["open", "closed", "captioned", "failed"]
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

    @property
    def order(self) -> tuple[int, int]:
        """Its place in the memory's one timeline. Stamps alone don't order frames: clocks restart."""
        return self.session_id, self.id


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
