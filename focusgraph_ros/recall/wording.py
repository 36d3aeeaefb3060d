"""The sentences of answers that no model writes."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

import humanize

from focusgraph_ros.core.names import singular
from focusgraph_ros.language.plan import HERE, Target

NOTHING_RECORDED = "I recorded nothing then or there."
WHAT_TO_ASK = (
    "I remember what my camera saw. Ask me to go to a thing, where or when I saw it, what it looked like, "
    "how many there are, how far or how big it is, what changed, or to tell you when I see something."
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


def when(moment: datetime, age_s: float | None) -> str:
    return sentence(listed([f"at {moment:%H:%M:%S on %Y-%m-%d}", ago(age_s)]))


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
    return singular(name) != name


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
    return "" if age_s is None else f"{humanize.naturaldelta(age_s, months=False)} ago"


def way(distance_m: float, bearing_rad: float) -> str:
    """From the robot, which faces the way that its user is taken to."""
    if distance_m < 0.5:
        return HERE
    side = "left" if bearing_rad > 0 else "right"
    ways = (
        "ahead",
        f"ahead and to your {side}",
        f"to your {side}",
        f"behind you to the {side}",
        "behind you",
    )
    return f"{distance_m:.0f} m {ways[round(abs(bearing_rad) / (math.pi / 4))]}"


def listed(phrases: Iterable[str]) -> str:
    return ", ".join(filter(None, phrases))


def sentence(words: str) -> str:
    words = words.strip()
    return words[:1].upper() + words[1:] + ("" if words.endswith((".", "!", "?")) else ".")
