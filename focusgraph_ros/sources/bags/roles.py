"""Which of a bag's topics are the camera, its depth, its poses and its map."""

from __future__ import annotations

import itertools
import os.path
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.bags.container import Topic
from focusgraph_ros.sources.bags.messages import ENCODINGS, deserialise
from focusgraph_ros.sources.images import PictureError, decode, is_depth
from focusgraph_ros.sources.notices import log
from focusgraph_ros.sources.ros.alignment import InfoRole
from focusgraph_ros.sources.ros.depth import decode_depth
from focusgraph_ros.sources.ros.pictures import codec_of
from focusgraph_ros.sources.ros.robot_frames import of_two_robots, prefix_of
from focusgraph_ros.sources.ros.topics import (
    GPS,
    GRAPHS,
    IMAGES,
    INFO,
    MAP,
    ODOMETRY,
    POSES,
    RAW_IMAGE,
    SLAM_GRAPHS,
    SLAM_NODES,
    TF,
    info_beside,
    is_aligned,
    is_grey_camera,
    rests_in_silence,
    without_transport,
)
from focusgraph_ros.sources.ros.transforms import frame_name

Role = Literal["image", "depth", "tf", "tf_static", "odom", "pose", "map", "graph", "node"] | InfoRole

PEEKED = 3  # messages of a topic that are looked at to tell what it is
_DEFAULTS = CameraSettings()
_NOT_THE_ROBOT = re.compile(r"goal|initial|target|setpoint|command|cmd|desired|marker|aruco|tag|object|dock")
_LOCALISER = re.compile(r"amcl|locali[sz]|slam|ndt|pcl|(robot|current|tracked|global|map)_pose|^/pose$")
_NOT_DEPTH = re.compile(r"confidence|disparity|segment|semantic|label|mask|variance|normal")


class Roles:
    def __init__(self, bag: Bag, name: str) -> None:
        self._bag, self._name = bag, name
        self._peeked: dict[str, list[Any]] = {}

    def assign(self, settings: CameraSettings, asked: str | None) -> list[dict[Role, Topic]]:
        """For each camera. The first has the topics of the whole robot too.

        A topic that the settings name wins, if the bag has it. Only SLAM's poses have two roles.
        """
        cameras = settings.model_copy(update={"image_topic": asked or settings.image_topic}).of_each()
        images = [self._image(one, one.image_topic if asked or cameras[1:] else None) for one in cameras]
        if len({without_transport(image.name) for image in images}) < len(images):
            raise self._refusal("Two of the topics are one camera: give each camera once.")
        assigned: list[dict[Role, Topic]] = []
        for camera, image in zip(cameras, images, strict=True):
            found = self._of_camera(camera, image, images)
            if not assigned:
                found |= self._of_robot(camera, image)
            roles: dict[Role, Topic] = {}
            for role, topic in found.items():
                if topic and (topic not in roles.values() or role == "node"):
                    roles[role] = topic
            assigned.append(roles)
        return assigned

    def _of_camera(
        self, camera: CameraSettings, image: Topic, images: list[Topic]
    ) -> dict[Role, Topic | None]:
        depth = self._depth(camera, image)
        if depth and not self._twins_named(camera.depth_topic):
            claims = {
                one: (self._frame(one) == self._frame(depth), self._kinship(one, depth)) for one in images
            }
            depth = depth if claims[image] == max(claims.values()) else None
        return {
            "image": image,
            "depth": depth,
            "info": depth and self._info(image),
            "named_info": depth and self._named(camera.info_topic, [INFO]),
            "depth_info": depth and self._info(depth),
        }

    def _of_robot(self, camera: CameraSettings, image: Topic) -> dict[Role, Topic | None]:
        transforms, grids = self._of_type([TF]), self._of_type([MAP])
        pose = self._as_set(camera, "pose_topic", [*POSES, GPS]) or self._localiser(camera, image)
        odom = self._as_set(camera, "odom_topic", POSES)
        if odom and rests_in_silence(odom.name):
            pose, odom = odom, None
        elif odom and odom == pose:
            pose = None
        odom = odom or self._odometry(image, pose)
        graphs = [one for name in SLAM_GRAPHS for one in _ending(f"/{name}", self._of_type(GRAPHS))]
        graph = self._as_set(camera, "path_topic", GRAPHS) or self._nearest(image, graphs)
        return {
            "tf": self._nearest(image, _ending("/tf", transforms)),
            "tf_static": self._nearest(image, _ending("/tf_static", transforms)),
            "odom": odom,
            "pose": pose or (None if odom else self._nearest(image, self._of_type([GPS]))),
            "map": self._as_set(camera, "map_topic", [MAP]) or self._nearest(image, _ending("/map", grids)),
            "graph": graph,
            "node": graph and self._nearest(image, _ending(f"/{SLAM_NODES}", self._of_type(POSES[1:2]))),
        }

    def first(self, topic: Topic) -> list[Any]:
        """The first few messages, but for malformed ones."""
        if topic.name not in self._peeked:
            records = itertools.islice(self._bag.records([topic.name]), PEEKED)
            messages = map(deserialise, records)
            self._peeked[topic.name] = [message for message in messages if message is not None]
        return self._peeked[topic.name]

    def _image(self, camera: CameraSettings, asked: str | None) -> Topic:
        name = asked or (camera.image_topic if camera.image_topic != _DEFAULTS.image_topic else "")
        if twins := self._twins_named(name):
            if self._is_depth(twins):
                raise self._refusal(f"{twins[0].name} holds depth, not colour: choose a camera with --topic.")
            return self._named(name, IMAGES) or self._best(twins)
        if asked:
            raise self._refusal(f"{self._name} has no images on {asked}: choose a camera with --topic.")
        cameras = [self._best(twins) for twins in self._twins() if not self._is_depth(twins)]
        cameras = [topic for topic in cameras if self._quality(topic)] or cameras
        if not cameras:
            raise self._refusal(f"{self._name} has no camera: record an Image or CompressedImage topic.")
        if len(cameras) > 1:
            names = ", ".join(sorted(topic.name for topic in cameras))
            remedy = "choose one with --topic, or give --topic for each"
            raise self._refusal(f"{self._name} has several cameras ({names}): {remedy}.")
        return cameras[0]

    def _twins(self) -> list[list[Topic]]:
        """The image topics, in groups that carry the same images by different transports."""
        groups: dict[str, list[Topic]] = {}
        for topic in self._of_type(IMAGES):
            groups.setdefault(without_transport(topic.name), []).append(topic)
        return list(groups.values())

    def _twins_named(self, name: str) -> list[Topic]:
        stem = without_transport("/" + name.strip("/"))
        return [topic for topic in self._of_type(IMAGES) if name and without_transport(topic.name) == stem]

    def _best(self, twins: list[Topic], as_depth: bool = False) -> Topic:
        """The raw topic, unless it can't be read or the recorder lost much of it."""
        if len(twins) == 1:
            return twins[0]
        qualities = {topic: self._quality(topic, as_depth) for topic in twins}
        readable = [topic for topic in twins if qualities[topic]] or twins
        most = max(topic.count for topic in readable) - PEEKED
        best = max(
            readable,
            key=lambda topic: (
                topic.count >= most / 2,
                topic.type == RAW_IMAGE or qualities[topic] == 2,
                topic.count >= most * 0.9,
                -IMAGES.index(topic.type),
                topic.count,
            ),
        )
        if best.type != RAW_IMAGE and qualities[best] < max(qualities.values()):
            log.warning("%s has lost its colour, but its twin has few images. --topic chooses.", best.name)
        return best

    def _quality(self, topic: Topic, as_depth: bool = False) -> int:
        """0 if the first messages can't be read, 1 if they are grey, and 2 if they have all they should."""
        quality = 0
        for message in self.first(topic):
            with suppress(PictureError):
                if as_depth:
                    decode_depth(message)
                elif not codec_of(message) and not hasattr(message, "pts"):
                    picture = decode(message, is_grey_camera(topic.name))
                    if (picture[..., 0] == picture[..., 2]).all():
                        quality = 1
                        continue
                return 2
        return quality

    def _is_depth(self, twins: list[Topic]) -> bool:
        """Or any other image of numbers, such as a depth camera's confidence."""
        is_named_so = "depth" in twins[0].name.lower()
        if is_grey_camera(twins[0].name):
            return False
        return any(
            is_depth(message) or (is_named_so and bool(self._quality(topic, as_depth=True)))
            for topic in twins
            if not (topic.name.endswith("/compressedDepth") and twins[1:])  # colour has an empty one too
            for message in self.first(topic)
        )

    def _depth(self, camera: CameraSettings, image: Topic) -> Topic | None:
        """Of the depth that can be brought into the camera's view, that which needs the least change."""
        if twins := self._twins_named(camera.depth_topic):
            return self._named(camera.depth_topic, IMAGES) or self._best(twins, as_depth=True)
        depths = [
            self._best(twins, as_depth=True)
            for twins in self._twins()
            if image not in twins and self._is_depth(twins) and not _NOT_DEPTH.search(twins[0].name.lower())
        ]
        depths = [one for one in depths if "depth" in one.name.lower() or is_aligned(one.name)] or depths
        info = self._info(image)
        aligned = [one for one in depths if self._share_a_frame(one, image) and (info or self._info(one))]
        others = [topic for topic in depths if info and self._info(topic) not in (None, info)]
        best = [topic for topic in aligned if is_aligned(topic.name)] or aligned or others
        if depths and not best:
            log.warning(
                "%s is left out: it needs a camera_info of its own and one of the camera. "
                "If it is aligned, set camera.depth_topic and camera.info_topic.",
                depths[0].name,
            )
        return self._nearest(image, best)

    def _info(self, topic: Topic) -> Topic | None:
        in_frame = (info for info in self._of_type([INFO]) if self._frame(info) == self._frame(topic))
        return self._named(info_beside(topic.name), [INFO]) or self._nearest(topic, list(in_frame))

    def _localiser(self, camera: CameraSettings, image: Topic) -> Topic | None:
        """Poses in the map. A bare pose may be anything's, so its name must say that it is the robot's."""
        topics = [
            topic
            for topic in self._of_type(POSES)
            if (topic.type == ODOMETRY or _LOCALISER.search(topic.name))
            and not _NOT_THE_ROBOT.search(topic.name)
            and prefix_of(self._frame(topic), frame_name(camera.map_frame)) is not None
        ]
        return self._one_of(image, topics, "pose_topic")

    def _odometry(self, image: Topic, pose: Topic | None) -> Topic | None:
        """Odometry before bare poses, which may as well be a goal's or a marker's."""
        topics = self._of_type([ODOMETRY]) or [
            topic
            for topic in self._of_type(POSES)
            if not _NOT_THE_ROBOT.search(topic.name) and not self._share_a_frame(topic, image)
        ]
        if pose:  # a second topic in its frame must not overrule it
            topics = [topic for topic in topics if self._frame(topic) != self._frame(pose)]
        return self._one_of(image, _ending("/odom", topics) or topics, "odom_topic")

    def _one_of(self, image: Topic, topics: list[Topic], setting: str) -> Topic | None:
        chosen = self._nearest(image, topics)
        rivals = [
            topic
            for topic in topics
            if chosen and self._kinship(image, topic) == self._kinship(image, chosen)
        ]
        if chosen and len(rivals) > 1:
            log.warning("Where tf has no pose, %s gives it. Set camera.%s for another.", chosen.name, setting)
        return chosen

    def _nearest(self, image: Topic, topics: list[Topic]) -> Topic | None:
        """The topic that shares most of the camera's namespace, and is not another robot's."""
        own = [topic for topic in topics if not of_two_robots(topic.name[1:], image.name[1:])]
        return max(
            own,
            key=lambda topic: (self._kinship(image, topic), topic.name.count("/") == 1, topic.count),
            default=None,
        )

    def _kinship(self, image: Topic, topic: Topic) -> int:
        """The length of the namespace that a topic shares with the camera's topic or frame."""
        return max(
            len(os.path.commonpath([topic.name, name])) for name in (image.name, "/" + self._frame(image))
        )

    def _as_set(self, camera: CameraSettings, setting: str, types: Iterable[str]) -> Topic | None:
        name = getattr(camera, setting)
        return None if name == getattr(_DEFAULTS, setting) else self._named(name, types)

    def _frame(self, topic: Topic) -> str:
        return next((frame_name(message.header.frame_id) for message in self.first(topic)), "")

    def _share_a_frame(self, topic: Topic, other: Topic) -> bool:
        return self._frame(topic) == self._frame(other) != ""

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
