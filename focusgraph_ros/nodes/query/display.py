"""What RViz and Foxglove show: the path, the things, and the last answer's goals and evidence."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from focusgraph_ros.core.answers import Answer, Goal, Status
from focusgraph_ros.core.errors import DamagedFrameError, MissingFrameError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import image_message, pose_message
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.store import epochs, reads, things
from focusgraph_ros.store.database import Store

PATH_FRAMES = 5000
THINNEST_M = 0.05  # RViz refuses a box with a side of 0
TILE_WIDTH, COLUMNS = 320, 4
BLUE, AMBER, GREEN, GREY = (0.2, 0.5, 1.0), (1.0, 0.7, 0.0), (0.1, 0.8, 0.3), (0.6, 0.6, 0.6)


class Display:
    def __init__(self, node: Node) -> None:
        self._markers = node.create_publisher(MarkerArray, names.MARKERS, LATCHED)
        self._evidence = node.create_publisher(Image, names.EVIDENCE, LATCHED)
        self._answer = Answer(Status.EMPTY_MEMORY)
        self._lock = threading.Lock()  # or pictures read before a `clear` could be published after it

    @property
    def is_watched(self) -> bool:
        return self._markers.get_subscription_count() > 0

    def show_answer(self, store: Store, answer: Answer) -> None:
        """Replace the last answer, also where it is latched for viewers that come later."""
        with self._lock:
            try:
                sheet = contact_sheet(store, answer)
            except (MissingFrameError, DamagedFrameError):  # the answer before it must still go
                sheet = contact_sheet(store, answer := Answer(Status.NOT_SEEN))
            self._answer = answer
            self._evidence.publish(image_message(sheet, "bgr8", Header()))
            self.show_markers(store)

    def clear(self, store: Store) -> None:
        self.show_answer(store, Answer(Status.NOT_SEEN))

    def show_markers(self, store: Store) -> None:
        answer, newest = self._answer, reads.newest_frame(store)
        recent = range(newest.id - PATH_FRAMES, newest.id + 1) if newest and self.is_watched else []
        sightings = reads.frames_by_id(store, [one.image_id for one in answer.evidence])
        markers = [
            *_trails("path", Marker.LINE_STRIP, 0.03, BLUE, reads.frames_by_id(store, recent)),
            *_trails("sightings", Marker.SPHERE_LIST, 0.15, AMBER, sightings),
            *(marker for goal in answer.goals for marker in _goal(goal)),
            *(
                marker
                for thing in (_on_this_map(store, newest) if recent else [])
                for marker in _thing(thing)
            ),
        ]
        for number, marker in enumerate(markers):
            marker.id = number
        self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers]))


def contact_sheet(store: Store, answer: Answer) -> Picture:
    """The evidence side by side, each picture with its id; one black tile where there is none."""
    pictures = {one.image_id: reads.picture(store, one.image_id) for one in answer.evidence}
    height = TILE_WIDTH * 3 // 4
    columns = max(1, min(COLUMNS, len(pictures)))
    rows = max(1, math.ceil(len(pictures) / columns))
    sheet = np.zeros((rows * height, columns * TILE_WIDTH, 3), np.uint8)
    for place, (image_id, picture) in enumerate(pictures.items()):
        scale = min(height / picture.shape[0], TILE_WIDTH / picture.shape[1])
        size = [max(1, int(side * scale)) for side in picture.shape[1::-1]]
        tile = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        for colour, thickness in (((0, 0, 0), 4), ((255, 255, 255), 2)):
            cv2.putText(tile, str(image_id), (6, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, thickness)
        top, left = place // columns * height, place % columns * TILE_WIDTH
        sheet[top : top + size[1], left : left + size[0]] = tile
    return sheet


def _trails(
    name: str, kind: int, size_m: float, colour: tuple[float, ...], frames: list[StoredFrame]
) -> Iterator[Marker]:
    """One marker for each stretch that has the same session and frame of reference."""
    poses = [(frame.session_id, frame.pose) for frame in frames if frame.pose]
    for (_, frame_id), stretch in itertools.groupby(poses, lambda pair: (pair[0], pair[1].frame)):
        points = [Point(x=pose.frame_from_base.x, y=pose.frame_from_base.y) for _, pose in stretch]
        yield _marker(name, kind, frame_id, (size_m,) * 3, colour, points=points)


def _goal(goal: Goal) -> Iterator[Marker]:
    colour = GREEN if goal.drivable else GREY
    if pose := goal.approach or goal.pose:
        arrow = _marker("goals", Marker.ARROW, pose.frame, (0.5, 0.08, 0.08), colour)
        arrow.pose = pose_message(pose, Time()).pose
        label = _marker("goals", Marker.TEXT_VIEW_FACING, pose.frame, (0.2,) * 3, colour, text=goal.target)
        label.pose.position = Point(x=float(pose.x), y=float(pose.y), z=0.4)
        yield from (arrow, label)
    if point := goal.position:
        thing = _marker("objects", Marker.SPHERE, point.frame, (0.2,) * 3, colour)
        thing.pose.position = Point(x=float(point.x), y=float(point.y), z=float(point.z))
        yield thing


def _on_this_map(store: Store, newest: StoredFrame | None) -> list[Thing]:
    """Other maps, and other runs of odometry, use the same frame names for other places."""
    ground = newest and epochs.ground_of(newest, epochs.epochs(store))
    return [thing for thing in things.things(store) if thing.ground == ground]


def _thing(thing: Thing) -> Iterator[Marker]:
    name, colour = ("gone", GREY) if thing.is_gone else ("things", AMBER)
    at, size_m = thing.position, tuple(max(float(side), THINNEST_M) for side in thing.extent.size_m)
    box = _marker(name, Marker.CUBE, at.frame, size_m, colour)
    box.pose.position, box.color.a = Point(x=at.x, y=at.y, z=at.z), 0.4
    text = f"{thing.name} {thing.id}{' (gone)' * thing.is_gone}"
    label = _marker(name, Marker.TEXT_VIEW_FACING, at.frame, (0.15,) * 3, colour, text=text)
    label.pose.position = Point(x=at.x, y=at.y, z=at.z + size_m[2] / 2 + 0.1)
    yield from (box, label)


def _marker(
    name: str, kind: int, frame_id: str, size_m: tuple[float, ...], colour: tuple[float, ...], **more: Any
) -> Marker:
    scale = Vector3(x=size_m[0], y=size_m[1], z=size_m[2])
    color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
    return Marker(header=Header(frame_id=frame_id), ns=name, type=kind, scale=scale, color=color, **more)
