"""The sentences of answers that no model writes."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

import humanize

from focusgraph_ros.core.answers import Goal, Point, Pose

NOTHING_RECORDED = "I recorded nothing then or there."


def where(goal: Goal, notes: Sequence[tuple[int, str]]) -> str:
    if not goal.image_id:
        return f"The {goal.target} is{_place('at', goal.pose)}."
    if not goal.target:
        return f"I was there{_ago(goal)}{_place('at', goal.pose)}."
    place = _place("at", goal.position) or _place("from", goal.pose)
    noted = "".join(f' A note there says "{text}".' for frame_id, text in notes if frame_id == goal.image_id)
    return f"I saw the {goal.target}{_ago(goal)}{place}.{noted}"


def when(goal: Goal, moment: datetime) -> str:
    return f"At {moment:%H:%M:%S on %Y-%m-%d}{_ago(goal) and ','}{_ago(goal)}."


def not_seen(labels: Sequence[str], were_seen: bool) -> str:
    if not (names := list(dict.fromkeys(filter(None, labels)))):
        return NOTHING_RECORDED
    often = " that often" if were_seen else ""
    return f"I have not seen the {' or the '.join(names)}{often}."


def _ago(goal: Goal) -> str:
    return "" if goal.age_s is None else f" {humanize.naturaldelta(goal.age_s)} ago"


def _place(preposition: str, point: Point | Pose | None) -> str:
    return f" {preposition} ({point.x:.1f}, {point.y:.1f}) in {point.frame}" if point else ""
