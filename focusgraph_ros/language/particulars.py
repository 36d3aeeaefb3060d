"""What each question about things needs of its plan, and the details that rules read better than a model."""

from __future__ import annotations

import re

from focusgraph_ros.core.names import singular
from focusgraph_ros.language.clauses import asked, plain
from focusgraph_ros.language.plan import HERE, LAST, Plan, Target

# The least and the most targets.
_TARGETS = {
    **dict.fromkeys(("count", "list", "around", "still", "moved", "stayed"), (1, 1)),
    **dict.fromkeys(("changes", "room"), (0, 1)),
    **dict.fromkeys(("rooms", "travelled"), (0, 0)),
    "relation": (2, 2),
    "distance": (1, 2),
}
NO_THING = "I can't tell which thing you mean, and I keep nothing of earlier requests."
ONE_AT_A_TIME = "I can answer that for one thing at a time."
WHOLE_TRIP = "I can answer that for a span of time, but not for a place."
_GONE = (
    r"gone|missing|disappear\w*|vanish\w*|remov\w+|t(?:ook|ake|aken)|stol\w+|steal|collect\w*|pick\w* up"
    r"|clear\w*|no longer|away|left(?=\W*$)"
)
_WHERE_IT_WAS = re.compile(
    r"\b(?:where|place|spot|room|location)\b(?!'s| (?:is|are)\b)(?!.*\bnow\b).*\b(?:see|saw|seen|spot(?:ted)?"
    r"|noticed?|was|were|used? to)\b|\blast (?:known|seen)\b|\bsighting\b"
)
_JOINED = r"(?:,? (?:and/or|and|or|plus|as well as|[&+/]) |[&+/](?=_|\w{3}))"  # but not in "a/c" or "r&d"


def complete(plan: Plan, text: str) -> None:
    words = _asking(plan, text)
    if plan.intent in _TARGETS:
        plan.targets = [target for target in plan.targets if _says_something(target)]
    if plan.intent in ("changes", "stayed") and not plan.targets and re.search(r"\bhere\b", words):
        plan.targets = [Target(near=HERE)]
    if plan.intent in ("count", "list"):
        for target in plan.targets:
            target.name = singular(target.name)
    if plan.intent == "still":
        plan.asks_if_gone = bool(re.search(rf"\b(?:{_GONE})\b", words)) and not re.search(r"\bstill\b", words)
    plan.is_of_past = plan.intent in ("goal", "room") and bool(_WHERE_IT_WAS.search(plain(text)))


def shortfall(plan: Plan, text: str) -> str:
    """Why a question about things can't be answered from this plan. Empty if it can."""
    if plan.intent not in _TARGETS:
        return ""
    least, most = _TARGETS[plan.intent]
    if len(plan.targets) > most:
        return ONE_AT_A_TIME if most else WHOLE_TRIP
    words = _asking(plan, text)
    if most == 1 and plan.targets and _names_another(words):
        return ONE_AT_A_TIME
    if any(_is_two_names(target.name) for target in plan.targets):
        return ONE_AT_A_TIME
    is_from_robot = re.search(r"\b(?:you|your|u|we|i|here|robot|is this)\b", words)
    is_between = re.search(r"\b(?:between (?!you|us|here)|apart\b)", words)
    is_pair = is_between or (" from " in words and not is_from_robot)
    is_room_of_thing = plan.intent == "room" and not is_from_robot
    least += is_room_of_thing or (plan.intent == "distance" and bool(is_pair))
    is_unnamed = plan.intent not in ("changes", "stayed", "room") and not all(
        target.label or target.text for target in plan.targets
    )
    lacks_relation = plan.intent in ("relation", "around") and not plan.relation
    return NO_THING if len(plan.targets) < least or is_unnamed or lacks_relation else ""


def _asking(plan: Plan, text: str) -> str:
    """The words that ask, with "_" for each thing's name, in the singular or the plural."""
    words = asked(text)
    for name in filter(None, (target.name for target in plan.targets)):
        for word in re.findall(r"\w+", words):
            if (form := singular(word)) in name.split():
                words = re.sub(rf"\b{word}\b", form, words)
        words = re.sub(rf"\b{re.escape(name.removesuffix('y'))}(?:y|ies|e?s)?\b", "_", words)
    return words


def _names_another(words: str) -> bool:
    """Whether a thing is joined to one that the model left out."""
    after = rf"_{_JOINED}(?!not|where|tell|show|then|give|let|report)"
    before = rf"\b(?:many|list|count|all)(?: the)?(?: \w+){{1,2}}(?:,|{_JOINED}) ?_"
    return bool(re.search(f"{after}|{before}", words))


def _is_two_names(name: str) -> bool:
    """As "box and chair" and "red boxes and blue chairs" are, but not "salt and pepper shaker"."""
    *firsts, last = re.split(_JOINED, name)
    return any(" " not in last or singular(first) != first for first in firsts)


def _says_something(target: Target) -> bool:
    """A tagger gives the robot's own whereabouts a target too."""
    return target.is_specified and target != Target(occurrence=LAST)
