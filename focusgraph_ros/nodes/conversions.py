"""Questions and answers to ROS messages, and back."""

from __future__ import annotations

import io
import json
import math
from typing import Any

import cv2
import PIL.Image
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from focusgraph_ros import msg
from focusgraph_ros.core.answers import (
    MAX_CHOICES,
    Answer,
    Evidence,
    Goal,
    Point,
    Pose,
    Question,
    Span,
    Status,
)
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.sources.images import MAX_PIXELS, checked_mode, decode
from focusgraph_ros.srv import Converse

STATUS_CODES = {status: getattr(msg.Answer, status.name) for status in Status}
STATUSES = {code: status for status, code in STATUS_CODES.items()}


def time_message(stamp_ns: int | None) -> Time:
    sec, nanosec = divmod(int(stamp_ns or 0), SECOND_NS)
    return Time(sec=max(-(2**31), min(sec, 2**31 - 1)), nanosec=nanosec)


def time_ns(time: Time) -> int:
    return time.sec * SECOND_NS + time.nanosec


def image_message(pixels: Any, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    image = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.nbytes // height)
    image.data.frombytes(pixels.tobytes())  # assigning would check each byte in Python
    return image


def compressed_message(data: bytes, format_: str) -> CompressedImage:
    image = CompressedImage(format=format_)
    image.data.frombytes(data)
    return image


def pose_message(pose: Pose | None, stamp: Time) -> geometry.PoseStamped:
    if pose is None:
        return geometry.PoseStamped()
    message = geometry.PoseStamped(header=Header(frame_id=pose.frame, stamp=stamp))
    message.pose.position = geometry.Point(x=float(pose.x), y=float(pose.y))
    message.pose.orientation = geometry.Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2))
    return message


def goal_pose_message(pose: Pose | None, now: Time, map_frame: str) -> geometry.PoseStamped:
    """Outside the map's frame the stamp is zero, which tf reads as "the latest".

    Humble's Nav2 transforms a goal again at each replan, and fails once a real stamp has left tf's cache.
    """
    return pose_message(pose, now if pose and pose.frame == map_frame else Time())


def pose_from(message: geometry.PoseStamped) -> Pose:
    position, turn = message.pose.position, message.pose.orientation
    yaw = Transform(qx=turn.x, qy=turn.y, qz=turn.z, qw=turn.w).yaw
    return Pose(message.header.frame_id, position.x, position.y, yaw)


def request_message(question: Question, timeout_s: float) -> Converse.Request:
    def png(picture: Picture) -> CompressedImage:
        return compressed_message(cv2.imencode(".png", picture)[1].tobytes(), "png")

    return Converse.Request(
        conversation=sendable(question.conversation),
        question=sendable(question.text),
        choices=[sendable(choice) for choice in question.choices if isinstance(choice, str)],
        picture_choices=[png(choice) for choice in question.choices if not isinstance(choice, str)],
        picture=CompressedImage() if question.picture is None else png(question.picture),
        since=time_message(question.since_ns),
        until=time_message(question.until_ns),
        asked_at=time_message(question.asked_at_ns),
        timeout_s=float(timeout_s),
    )


def question_from(request: Any) -> Question:
    """The question in the service's request or the action's goal."""
    if request.choices and request.picture_choices:
        raise InputError("Give choices or picture_choices, not both.")
    _check_pixels([*request.picture_choices, *([request.picture] if request.picture.data else [])])
    return Question(
        request.question,
        choices=(*request.choices, *map(decode, request.picture_choices)),
        picture=decode(request.picture) if request.picture.data else None,
        since_ns=time_ns(request.since) or None,
        until_ns=time_ns(request.until) or None,
        asked_at_ns=time_ns(request.asked_at) or None,
        conversation=getattr(request, "conversation", ""),
    )


def _check_pixels(pictures: list[CompressedImage]) -> None:
    """A few kB can hold 64 megapixels, so the sizes are read from the headers before any is decoded."""
    if len(pictures) > MAX_CHOICES + 1:
        raise InputError(f"There are too many pictures; give at most {MAX_CHOICES} choices.")
    pixels = 0
    for picture in pictures:
        checked_mode(file := io.BytesIO(picture.data))
        with PIL.Image.open(file) as header:
            pixels += header.width * header.height
    if pixels > MAX_PIXELS:
        raise InputError(
            f"The pictures have over {MAX_PIXELS // 10**6} megapixels together; scale them down."
        )


def answer_message(answer: Answer, now: Time, map_frame: str) -> msg.Answer:
    return msg.Answer(
        status=STATUS_CODES[answer.status],
        message=sendable(answer.message),
        answer=sendable(answer.answer),
        confidence=float(answer.confidence),
        goals=[goal_message(goal, now, map_frame) for goal in answer.goals],
        evidence=[msg.Evidence(**_frame_fields(one), score=float(one.score)) for one in answer.evidence],
        plan=json.dumps(answer.plan),
        degraded=bool(answer.degraded),
        unsearched=[span_message(span) for span in answer.unsearched],
        stages=[
            msg.Stage(name=name, duration_s=float(duration_s), tokens=int(answer.tokens.get(name, 0)))
            for name, duration_s in answer.timings_s.items()
        ],
    )


def answer_from(message: msg.Answer) -> Answer:
    return Answer(
        status=STATUSES[message.status],
        answer=message.answer,
        message=message.message,
        confidence=message.confidence,
        goals=tuple(map(goal_from, message.goals)),
        evidence=tuple(Evidence(*_frame_values(one), one.score) for one in message.evidence),
        plan=json.loads(message.plan),
        degraded=message.degraded,
        unsearched=tuple(Span(s.session_id, time_ns(s.start), time_ns(s.end)) for s in message.unsearched),
        timings_s={stage.name: stage.duration_s for stage in message.stages},
        tokens={stage.name: stage.tokens for stage in message.stages},
    )


def span_message(span: Span) -> msg.Span:
    start, end = time_message(span.start_ns), time_message(span.end_ns)
    return msg.Span(session_id=int(span.session_id), start=start, end=end)


def goal_message(goal: Goal, now: Time, map_frame: str) -> msg.Goal:
    message = msg.Goal(
        **_frame_fields(goal),
        target=sendable(goal.target),
        confidence=float(goal.confidence),
        has_pose=goal.pose is not None,
        pose=goal_pose_message(goal.pose, now, map_frame),
        drivable=bool(goal.drivable),
        message=goal.message,
        has_age=goal.age_s is not None,
        age_s=float(goal.age_s or 0),
        has_position=goal.position is not None,
        has_approach=goal.approach is not None,
        approach=goal_pose_message(goal.approach, now, map_frame),
    )
    if point := goal.position:
        message.position = _point_message(point, now)
    return message


def thing_message(thing: Thing, now: Time) -> msg.Thing:
    x, y, z = map(float, thing.extent.size_m)
    return msg.Thing(
        id=thing.id,
        name=sendable(thing.name),
        confidence=float(thing.confidence),
        image_id=thing.best.frame.id,
        position=_point_message(thing.position, now),
        size=geometry.Vector3(x=x, y=y, z=z),
        first_seen=time_message(thing.first_seen.stamp_ns),
        last_seen=time_message(thing.last_seen.until_ns),
        has_last_missed=thing.last_missed is not None,
        last_missed=time_message(thing.last_missed.until_ns if thing.last_missed else None),
        is_gone=thing.is_gone,
    )


def _point_message(point: Point, now: Time) -> geometry.PointStamped:
    return geometry.PointStamped(
        header=Header(frame_id=point.frame, stamp=now),
        point=geometry.Point(x=float(point.x), y=float(point.y), z=float(point.z)),
    )


def goal_from(message: msg.Goal) -> Goal:
    image_id, session_id, source_index, stamp_ns = _frame_values(message)
    frame, point = message.position.header.frame_id, message.position.point
    return Goal(
        message.target,
        image_id,
        session_id,
        source_index,
        stamp_ns,
        pose=pose_from(message.pose) if message.has_pose else None,
        drivable=message.drivable,
        confidence=message.confidence,
        age_s=message.age_s if message.has_age else None,
        position=Point(frame, point.x, point.y, point.z) if message.has_position else None,
        approach=pose_from(message.approach) if message.has_approach else None,
        message=message.message,
    )


def _frame_fields(frame: Evidence | Goal) -> dict[str, Any]:
    ids = {name: int(getattr(frame, name)) for name in ("image_id", "session_id", "source_index")}
    return ids | {"stamp": time_message(frame.stamp_ns)}


def _frame_values(message: msg.Evidence | msg.Goal) -> tuple[int, int, int, int]:
    return message.image_id, message.session_id, message.source_index, time_ns(message.stamp)


def sendable(text: str) -> str:
    """ROS cuts a string at a NUL, and can't send half of a surrogate pair."""
    return text.replace("\0", " ").encode(errors="replace").decode()
