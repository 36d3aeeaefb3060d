"""The sentences of answers that no model writes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

import humanize

from focusgraph_ros.core.answers import Goal, Point, Pose
from focusgraph_ros.language.plan import HERE, Target

NOTHING_RECORDED = "I recorded nothing then or there."
WHAT_TO_ASK = (
    "Ask me to go to a thing, where or when I saw it, whether I saw it, what it looked like, "
    "how many there are, how far it is, what changed, or what I saw in some time."
)
_PRONOUN = re.compile(r"(?:some|any)(?=(?:one|body|thing|where)\b)")


def named(label: str, request: str, is_seen: bool = True) -> str:
    """With the article that the request calls for: "the mug", "a dog", "any puddles", "Amelia", "someone"."""
    if _PRONOUN.match(label):
        return _PRONOUN.sub("some" if is_seen else "any", label, count=1)
    if re.match(r"(?:the|an?) ", label):
        return label
    if not (said := re.search(rf"(?:\b([\w']+) )?\b({re.escape(label)})\b", request, re.IGNORECASE)):
        return f"the {label}"
    before, words = (said[1] or "").lower(), said[2]
    if before in ("a", "an") and not is_seen:
        return f"{before} {label}"
    if before in ("any", "some"):
        return f"{'some' if is_seen else 'any'} {label}"
    is_name = words.istitle() and before in ("is", "where's", "find", "see", "seen", "to")
    return words if is_name else f"the {label}"


def where(goal: Goal, notes: Sequence[tuple[int, str]], request: str) -> str:
    thing = named(goal.target, request)
    if not goal.image_id:
        verb = "are" if _is_plural(thing) else "is"
        return f"{thing[0].upper()}{thing[1:]} {verb}{place('at', goal.pose)}."
    if not goal.target:
        return f"I was there{ago(goal.age_s)}{place('at', goal.pose)}."
    spot = place("at", goal.position) or place("from", goal.pose)
    noted = "".join(f' A note there says "{text}".' for frame_id, text in notes if frame_id == goal.image_id)
    return f"I saw {thing}{ago(goal.age_s)}{spot}.{noted}"


def when(moment: datetime, age_s: float | None) -> str:
    return f"At {moment:%H:%M:%S on %Y-%m-%d}{ago(age_s) and ','}{ago(age_s)}."


def not_seen(missing: Sequence[tuple[str, Target]], request: str, were_seen: bool, is_timed: bool) -> str:
    """`missing` has each target after the label of what was not found: its own, or a landmark's."""
    if not (names := [_sought(label, target, request) for label, target in missing if label]):
        return NOTHING_RECORDED
    bound = " that often" if were_seen else " in that time" if is_timed else ""
    return f"I have not seen {' or '.join(dict.fromkeys(names))}{bound}."


def but(name: str, flaw: str) -> str:
    """What was seen in place of the thing asked for."""
    article = "" if _is_plural(name) else "an " if name[0] in "aeiou" else "a "
    flaw = flaw.replace("it is", "they are") if _is_plural(name) else flaw
    return f"I saw {article}{name}, but {flaw or 'not one that fits the other words'}."


def _is_plural(name: str) -> bool:
    return bool(re.search(r"[^sui']s$", name))


def _sought(label: str, target: Target, request: str) -> str:
    if any(anchor.name and label.startswith(anchor.name) for anchor in target.anchors):
        return named(label, request, is_seen=False)
    if target.purpose and not target.name:
        words = f"any {target.label}" if target.alternatives else "anything that would serve"
    else:
        words = named(label, request, is_seen=False)
    if target.near:
        words += " near here" if target.near == HERE else f" near {named(target.near, request)}"
    return words + "".join(f" {a.relation} {named(a.label, request)}" for a in target.anchors)


def ago(age_s: float | None) -> str:
    return "" if age_s is None else f" {humanize.naturaldelta(age_s)} ago"


def place(preposition: str, point: Point | Pose | None) -> str:
    return f" {preposition} ({point.x:.1f}, {point.y:.1f}) in {point.frame}" if point else ""
