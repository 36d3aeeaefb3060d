"""Every reason to refuse a drive. docs/driving.md lists them in one table."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from focusgraph_ros.core.answers import Answer, Goal, Here, Status, on_the_ground
from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.core.records import PoseEpoch
from focusgraph_ros.store import epochs, places, reads, things
from focusgraph_ros.store.database import Store

MOVED_M = 0.5  # a correction that moves a goal farther than this ends the drive to it


class Refusal(Enum):
    # The robot
    OFF = "Driving is off; set the parameter driving.enabled."
    NO_NAV2 = "nav2_msgs is not installed; install Nav2."
    REPLAY = "Nothing drives during a replay."
    BUSY = "Another drive is under way; cancel it first."
    # The answer
    LATE = "The deadline has passed; allow a longer timeout."
    NO_GOAL = "The answer has no goal."
    NOT_ASKED = "The request does not ask the robot to go anywhere; say 'go to' or 'where is'."
    DEGRADED = "The answer is degraded: the MLLM could not check it."
    DOUBTFUL = "The answer is doubtful: {:.2f} is below driving.min_confidence."
    # A goal
    NO_POSE = "No pose was known when this was seen."
    OTHER_MAP = "The pose is on another map ({}, not {}); if they are one, run `focusgraph adopt`."
    UNKNOWN_MAP = "The pose's map, or the present one, is unknown; set map_id, or publish the map."
    OLD_ODOMETRY = "The pose is odometry from an earlier session, which a restart resets."
    RESET = "Odometry was reset after this was seen, so the pose no longer holds."
    JUMP = "Localisation jumped {:.1f} m after this was seen, so the pose may be wrong."
    UNSURE = "Localisation was unsure when this was seen, so the pose may be {:.1f} m off."
    UNSAVED_JUMP = "Localisation has jumped, and the memory has not stored that yet."
    UNCHECKED = "The pose has no epoch, so it is not known to hold."
    MISSED = "It was gone when its place was last seen."
    GONE = "It was erased from the memory."
    MOVED = "Its pose has changed by {:.1f} m; ask again."

    def said(self, *details: object) -> str:
        return self.value.format(*details)


@dataclass(frozen=True)
class Readiness:
    """The robot's side of a drive, at one moment."""

    is_enabled: bool
    has_nav2: bool
    is_replay: bool
    has_other_drive: bool


def against_robot(robot: Readiness) -> str:
    """Each function here gives the reason to refuse, or "" where there is none."""
    faults = {
        Refusal.OFF: not robot.is_enabled,
        Refusal.NO_NAV2: not robot.has_nav2,
        Refusal.REPLAY: robot.is_replay,
        Refusal.BUSY: robot.has_other_drive,
    }
    return next((refusal.said() for refusal, holds in faults.items() if holds), "")


def against_answer(answer: Answer, min_confidence: float, is_late: bool) -> str:
    if answer.status is not Status.ANSWERED or not answer.goals:
        return Refusal.NO_GOAL.said()
    if answer.plan.get("may_drive") is not True:
        return Refusal.NOT_ASKED.said()
    if answer.degraded:
        return Refusal.DEGRADED.said()
    for goal in answer.goals:
        if not (goal.drivable and goal.pose):
            return _of(goal, goal.message)
    confidences = (answer.confidence, *(goal.confidence for goal in answer.goals))
    if not all(confidence >= min_confidence for confidence in confidences):
        return Refusal.DOUBTFUL.said(min(confidences))
    return Refusal.LATE.said() if is_late else ""


def against_epoch(epoch: PoseEpoch | None, here: Here) -> str:
    """Whether poses from that epoch hold where the robot is now."""
    if epoch is None:
        return Refusal.UNCHECKED.said()
    is_this_session = epoch.session_id is not None and epoch.session_id == here.session_id
    if epoch.is_odometry and not is_this_session:
        return Refusal.OLD_ODOMETRY.said()
    if epoch.map_id and here.map_id and epoch.map_id != here.map_id:
        return Refusal.OTHER_MAP.said(epoch.map_id, here.map_id)
    if epoch.error_m > TOLERANCE_M:
        return (Refusal.RESET if epoch.is_odometry else Refusal.JUMP).said(epoch.error_m)
    # A session outlasts its map while nothing is stored, so it vouches only for a robot that has no map.
    if not (epoch.map_id if here.map_id else is_this_session):
        return Refusal.UNKNOWN_MAP.said()
    return Refusal.UNSAVED_JUMP.said() if here.has_unsaved_jump and epoch.is_open else ""


def against_pose(epoch: PoseEpoch | None, error_m: float, here: Here) -> str:
    return against_epoch(epoch, here) or (Refusal.UNSURE.said(error_m) if error_m > TOLERANCE_M else "")


def against_going_on(store: Store, goals: tuple[Goal, ...], here: Here) -> str:
    """Whether goals that were drivable when they were given still are."""
    with store.read():
        return next((_of(goal, why) for goal in goals if (why := _change(store, goal, here))), "")


def _change(store: Store, goal: Goal, here: Here) -> str:
    if frames := reads.frames_by_id(store, [goal.image_id]):
        pose, epoch_id, error_m = on_the_ground(frames[0].pose), frames[0].epoch_id, frames[0].error_m
    elif not goal.image_id and (place := places.place(store, goal.target)):
        pose, epoch_id, error_m = place.pose, place.epoch_id, place.error_m
    else:
        return Refusal.GONE.said()
    if not (pose and goal.pose):
        return Refusal.NO_POSE.said()
    if _was_missed_since(store, goal):
        return Refusal.MISSED.said()
    moved_m = math.hypot(pose.x - goal.pose.x, pose.y - goal.pose.y)
    if moved_m > MOVED_M or pose.frame != goal.pose.frame:
        return Refusal.MOVED.said(moved_m)
    return against_pose(epochs.epoch(store, epoch_id), error_m, here)


def _was_missed_since(store: Store, goal: Goal) -> bool:
    """Since the answer. A request for where a thing once was has its goal though the thing is gone."""
    if not (thing := things.thing(store, goal.thing_id)) or goal.age_s is None:
        return False
    return thing.is_gone and thing.views[-1].frame.stamp_ns > thing.last_seen.until_ns + goal.age_s * 1e9


def _of(goal: Goal, reason: str) -> str:
    return f"The goal for {goal.target!r} is not drivable. {reason}".strip()
