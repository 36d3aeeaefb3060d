"""Which of a bag's topics are the camera, its depth, its poses and its map."""

from __future__ import annotations

import itertools
import os.path
import re
from collections.abc import Iterable
from typing import Any, Literal

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.container import Topic
from focusgraph_ros.sources.bags.messages import (
    ENCODINGS,
    IMAGES,
    INFO,
    MAP,
    ODOMETRY,
    POSES,
    TF,
    deserialise,
)
from focusgraph_ros.sources.images import is_depth
from focusgraph_ros.sources.notices import log
from focusgraph_ros.sources.ros.transforms import frame_name

Role = Literal["image", "depth", "info", "tf", "tf_static", "odom", "map"]

PEEKED = 3  # messages of a topic that are looked at to tell what it is
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_NOT_THE_ROBOT = re.compile(r"goal|initial|target|setpoint|command|cmd|desired|marker|aruco|tag|object|dock")


class Roles:
    def __init__(self, bag: Bag, name: str) -> None:
        self._bag, self._name = bag, name
        self._peeked: dict[str, list[Any]] = {}

    def assign(self, camera: CameraSettings, asked: str | None) -> dict[Role, Topic]:
        """A topic that the settings name wins, if the bag has it."""
        image = self._image(camera, asked)
        depth = self._named(camera.depth_topic, IMAGES) or self._registered_depth(image)
        info = depth and (self._named(camera.info_topic, [INFO]) or self._info(image, depth))
        transforms, grids = self._of_type([TF]), self._of_type([MAP])
        found: dict[Role, Topic | None] = {
            "image": image,
            "depth": info and depth,
            "info": info,
            "tf": _nearest(image, _ending("/tf", transforms)),
            "tf_static": _nearest(image, _ending("/tf_static", transforms)),
            "odom": self._named(camera.odom_topic, POSES) or self._poses(image),
            "map": self._named(camera.map_topic, [MAP]) or _nearest(image, _ending("/map", grids)),
        }
        return {role: topic for role, topic in found.items() if topic}

    def first(self, topic: Topic) -> list[Any]:
        """The first few messages, but for malformed ones."""
        if topic.name not in self._peeked:
            records = itertools.islice(self._bag.records([topic.name]), PEEKED)
            messages = map(deserialise, records)
            self._peeked[topic.name] = [message for message in messages if message is not None]
        return self._peeked[topic.name]

    def _image(self, camera: CameraSettings, asked: str | None) -> Topic:
        is_set = camera.image_topic != CameraSettings().image_topic
        name = (asked or (camera.image_topic if is_set else "")).rstrip("/")
        if chosen := name and (self._named(name, IMAGES) or self._named(f"{name}/compressed", IMAGES)):
            if self._is_depth(chosen):
                raise self._refusal(f"{chosen.name} holds depth, not colour: choose a camera with --topic.")
            return chosen
        if asked:
            raise self._refusal(f"{self._name} has no images on {asked}: choose a camera with --topic.")
        # A topic and its compressed twin are one camera. The fuller one stands for it, or else the raw one.
        images = sorted(self._of_type(IMAGES), key=lambda topic: (topic.count, topic.type == IMAGES[0]))
        cameras = {_TRANSPORT.sub("", topic.name): topic for topic in images if not self._is_depth(topic)}
        if not cameras:
            raise self._refusal(f"{self._name} has no camera: record an Image or CompressedImage topic.")
        if len(cameras) > 1:
            names = ", ".join(sorted(topic.name for topic in cameras.values()))
            raise self._refusal(f"{self._name} has several cameras ({names}): choose one with --topic.")
        return next(iter(cameras.values()))

    def _is_depth(self, topic: Topic) -> bool:
        return bool(self.first(topic)) and all(
            is_depth(message) or ("depth" in topic.name and getattr(message, "encoding", "") == "mono16")
            for message in self.first(topic)
        )

    def _registered_depth(self, image: Topic) -> Topic | None:
        """Depth seen from another frame would put objects in the wrong place, so it is left out."""
        depths = [topic for topic in self._of_type(IMAGES) if topic != image and self._is_depth(topic)]
        registered = [topic for topic in depths if self._frame(topic) == self._frame(image) != ""]
        if depths and not registered:
            log.warning(
                "%s isn't in the camera's frame. If it is aligned, set camera.depth_topic.", depths[0].name
            )
        return _nearest(image, registered)

    def _info(self, image: Topic, depth: Topic) -> Topic | None:
        beside = (
            _TRANSPORT.sub("", topic.name).rpartition("/")[0] + "/camera_info" for topic in (image, depth)
        )
        sibling = next(filter(None, (self._named(name, [INFO]) for name in beside)), None)
        return sibling or _nearest(
            image, [topic for topic in self._of_type([INFO]) if self._frame(topic) == self._frame(image)]
        )

    def _poses(self, image: Topic) -> Topic | None:
        """Odometry before bare poses, which may as well be a goal's or a marker's."""
        topics = self._of_type([ODOMETRY]) or [
            topic
            for topic in self._of_type(POSES)
            if not _NOT_THE_ROBOT.search(topic.name) and not self._frame(topic) == self._frame(image) != ""
        ]
        chosen = _nearest(image, _ending("/odom", topics) or topics)
        if chosen and len(topics) > 1:
            log.warning("Where tf has no pose, %s gives it. Set camera.odom_topic for another.", chosen.name)
        return chosen

    def _frame(self, topic: Topic) -> str:
        return next((frame_name(message.header.frame_id) for message in self.first(topic)), "")

    def _of_type(self, types: Iterable[str]) -> list[Topic]:
        topics = self._bag.topics.values()
        return [
            topic for topic in topics if topic.count and topic.type in types and topic.encoding in ENCODINGS
        ]

    def _named(self, name: str, types: Iterable[str]) -> Topic | None:
        return next((topic for topic in self._of_type(types) if topic.name == "/" + name.strip("/")), None)

    def _refusal(self, reason: str) -> InputError:
        topics = [f"{name} ({topic.type}, {topic.count})" for name, topic in sorted(self._bag.topics.items())]
        return InputError(f"{reason} Its topics: {', '.join(topics) or 'none'}.")


def _ending(suffix: str, topics: list[Topic]) -> list[Topic]:
    return [topic for topic in topics if topic.name.endswith(suffix)]


def _nearest(image: Topic, topics: list[Topic]) -> Topic | None:
    """The topic that shares most of the camera's namespace, and of those the fullest."""
    return max(
        topics,
        key=lambda topic: (len(os.path.commonpath([topic.name, image.name])), topic.count),
        default=None,
    )
