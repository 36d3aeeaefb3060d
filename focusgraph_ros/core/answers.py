"""Questions and what comes back."""

from __future__ import annotations

import string
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import BasePose

MAX_QUESTION_CHARACTERS = 2000
MAX_CHOICES = 26
MAX_CONVERSATION_CHARACTERS = 100
STAGES = ("plan", "select", "keyframes", "answer")


class Status(str, Enum):
    ANSWERED = "answered"
    NOT_SEEN = "not_seen"
    EMPTY_MEMORY = "empty_memory"
    INVALID_REQUEST = "invalid_request"
    BUSY = "busy"
    TIMEOUT = "timeout"
    MODEL_ERROR = "model_error"
    MEMORY_ERROR = "memory_error"
    CANCELLED = "cancelled"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Pose:
    """A pose of the robot's base on the ground."""

    frame: str
    x: float
    y: float
    yaw: float


@dataclass(frozen=True)
class Point:
    frame: str
    x: float
    y: float
    z: float


@dataclass(frozen=True)
class Here:
    """Where the robot is as it is asked. It decides what "here" means and which poses are drivable."""

    session_id: int | None  # the session being recorded, if one is
    map_id: str | None
    pose: Pose | None
    has_unsaved_jump: bool = False  # the pose has jumped, and the memory does not show it yet


@dataclass(frozen=True)
class Question:
    text: str
    choices: tuple[str | NDArray[np.uint8], ...] = ()  # texts, or BGR pictures (answered by letter)
    picture: NDArray[np.uint8] | None = None  # an example of what to find, BGR
    since_ns: int | None = None
    until_ns: int | None = None
    asked_at_ns: int | None = None  # "now", which hides all that came later; else the end of the memory
    here: Here | None = None  # else where the newest session ends
    conversation: str = ""  # a name that is the caller's own; with none, the question stands alone

    @property
    def options(self) -> list[str]:
        """The choices. One that is a picture goes by its letter."""
        lettered = zip(string.ascii_uppercase, self.choices, strict=False)
        return [choice if isinstance(choice, str) else letter for letter, choice in lettered]

    def check(self) -> None:
        """Raise if this can't be answered as it stands."""
        if len(self.text) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"The question has over {MAX_QUESTION_CHARACTERS} characters; shorten it.")
        if len(self.conversation) > MAX_CONVERSATION_CHARACTERS:
            raise InputError(f"A conversation's name has at most {MAX_CONVERSATION_CHARACTERS} characters.")
        if self.picture is None and not any(character.isalnum() for character in self.text):
            raise InputError("The question is empty; give some words or an example picture.")
        if len(self.choices) > MAX_CHOICES:
            raise InputError(f"There are {len(self.choices)} choices; give at most {MAX_CHOICES}.")
        texts = [choice for choice in self.choices if isinstance(choice, str)]
        if not all(0 < len(text.strip()) <= MAX_QUESTION_CHARACTERS for text in texts):
            raise InputError(f"Each choice must have 1 to {MAX_QUESTION_CHARACTERS} characters.")
        if self.since_ns is not None and self.until_ns is not None and self.since_ns > self.until_ns:
            raise InputError("`since` is later than `until`; swap them.")


@dataclass(frozen=True)
class Evidence:
    image_id: int
    session_id: int
    source_index: int
    stamp_ns: int
    score: float
    robot: str = ""  # that saw it, if it was merged from another memory
    box: tuple[float, float, float, float] | None = None  # left, top, right and bottom, as shares


@dataclass(frozen=True)
class Goal:
    target: str
    image_id: int  # 0 for a place that was taught and has no picture
    session_id: int
    source_index: int
    stamp_ns: int
    pose: Pose | None  # the base's pose at the frame's stamp
    drivable: bool  # whether `pose` and `approach` hold on the map that the robot is on now
    confidence: float
    age_s: float | None = None  # of the sighting; None where its clock can't be compared with ours
    position: Point | None = None  # of the object, where depth was recorded
    approach: Pose | None = None  # faces `position` from a stand-off, on ground that is known to be free
    message: str = ""  # why the goal is not drivable
    robot: str = ""  # as in `Evidence`
    box: tuple[float, float, float, float] | None = None  # as in `Evidence`
    thing_id: int = 0  # if it is on the map


@dataclass(frozen=True)
class Subject:
    """A thing that an answer is about."""

    name: str
    thing_id: int  # 0 unless it is on the map
    image_id: int  # 0 for a place that was taught
    box: tuple[float, float, float, float] | None  # as in `Evidence`


@dataclass(frozen=True)
class Span:
    """A stretch of one session that has not been searched in full."""

    session_id: int
    start_ns: int
    end_ns: int


@dataclass(frozen=True)
class Answer:
    status: Status
    answer: str = ""
    message: str = ""
    confidence: float = 0.0
    goals: tuple[Goal, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    plan: dict[str, Any] = field(default_factory=dict)
    degraded: bool = False  # the MLLM failed, so the answer rests on embeddings alone
    unsearched: tuple[Span, ...] = ()
    timings_s: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    tokens: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STAGES, 0))
    is_yes: bool | None = None  # for a question of yes or no
    subjects: tuple[Subject, ...] = ()  # where there are goals, one for each

    @property
    def act(self) -> Literal["tell", "ask", "go", "stop"]:
        """Whether it only tells, ends with a question to the user, or follows a request to go or to stop."""
        if self.plan.get("intent") == "stop":
            return "stop"
        if self.plan.get("may_drive") and self.goals:
            return "go"
        return "ask" if self.plan.get("asks_back") else "tell"

    def to_dict(self) -> dict[str, Any]:
        """The answer as `focusgraph ask --json` prints it."""
        return asdict(self) | {"status": self.status.value, "act": self.act}


def on_the_ground(pose: BasePose | None) -> Pose | None:
    if pose is None:
        return None
    return Pose(pose.frame, pose.frame_from_base.x, pose.frame_from_base.y, pose.frame_from_base.yaw)
