"""The messages of a bag that a memory needs, for ingest and for replay alike."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from focusgraph_ros.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.messages import (
    ODOMETRY,
    TF,
    as_odometry,
    deserialise,
    serialise,
    to_cdr,
    typestore,
)
from focusgraph_ros.sources.bags.roles import Role, Roles
from focusgraph_ros.sources.times import header_ns


class BagMessage(NamedTuple):
    role: Role
    record_ns: int
    type: str
    cdr: bytes


class CameraBag:
    def __init__(self, path: Path, camera: CameraSettings, topic: str | None = None) -> None:
        try:
            self._bag = Bag(path)
        except OSError as error:
            raise InputError(f"Can't read {error.filename or path}: {error.strerror}.") from None
        roles = Roles(self._bag, path.name)
        self.files = self._bag.files
        self.topics = roles.assign(camera, topic)
        self.first_stamp_ns = max(map(header_ns, roles.first(self.topics["image"])), default=0)

    def type_of(self, role: Role) -> str:
        return ODOMETRY if role == "odom" else self.topics[role].type

    def messages(self) -> Iterator[BagMessage]:
        """In record order, after one message with every static transform, however late that was recorded."""
        static, recorded = self._static_transforms(), self._recorded()
        for first in itertools.islice(recorded, 1):
            if static:
                yield BagMessage("tf_static", first.record_ns, TF, serialise(typestore().types[TF](static)))
            yield first
        yield from recorded

    def _recorded(self) -> Iterator[BagMessage]:
        roles = {topic.name: role for role, topic in self.topics.items()}
        for record in self._bag.records(roles):
            role, cdr = roles[record.topic.name], to_cdr(record)
            if role == "odom" and record.topic.type != ODOMETRY:
                pose = deserialise(cdr, record.topic.type)
                cdr = serialise(as_odometry(pose)) if pose else b""
            yield BagMessage(role, record.record_ns, self.type_of(role), cdr)

    def _static_transforms(self) -> list[Any]:
        by_child: dict[str, Any] = {}
        for record in self._bag.records(
            [self.topics["tf_static"].name] if "tf_static" in self.topics else []
        ):
            message = deserialise(to_cdr(record), TF)
            for link in message.transforms if message else ():
                by_child.setdefault(link.child_frame_id, link)
        return list(by_child.values())
