"""From "it", "there" and "the red one" to the things of a conversation."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from focusgraph_ros.core.things import Thing
from focusgraph_ros.dialogue.conversation import Conversation, Topic
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.results import Found
from focusgraph_ros.search import vocabulary
from focusgraph_ros.store.database import Store

# The other intents are about all of a kind: "How many are there?"
OF_ONE_THING = (
    *("goal", "exists", "check", "describe", "read", "when", "relation", "around"),
    *("distance", "direction", "size", "still", "moved", "room", "stayed"),
)
_POINTING = re.compile(r"(?i)\b(?:(?:th(?:is|at|e other) )one|it|they|them|th(?:is|at|ose|ese)(?=\W*$))\b")


def leaves_a_choice(plan: Plan) -> bool:
    """Whether it speaks of "the" thing, and says nothing of which. For "a chair", any will do."""
    if (
        plan.intent != "goal"
        or plan.is_of_past
        or len(plan.targets) != 1
        or not (target := plan.targets[0]).name
    ):
        return False
    is_picked = target.occurrence or target.nearest or target.nearest_to or target.anchors
    is_any = wording.named(target.name, plan.text, is_seen=False).startswith(("a ", "an ", "any "))
    return not (is_picked or is_any)


def as_choice(plan: Plan) -> Plan:
    """After "Which?", "the first" is one of those told, and not where the robot first was."""
    if plan.intent != "goal" or len(plan.targets) != 1 or _has_words(plan.targets[0]):
        return plan
    return plan.model_copy(update={"targets": [plan.targets[0].model_copy(update={"is_referent": True})]})


def picked(talk: Conversation, plan: Plan, distance_m: Callable[[Thing], float]) -> Conversation:
    """After "the second one" or "the nearest", where several were told."""
    target, count = next(one for one in plan.targets if one.is_referent), len(talk.topics)
    if count < 2 or _has_words(target) or plan.intent == "when":
        return talk
    if target.nearest and all(one.thing for one in talk.topics):
        away_m = [distance_m(one.thing) for one in talk.topics if one.thing]
        return replace(talk, at=away_m.index(min(away_m)), is_tour=False)
    if 0 < abs(target.occurrence) <= count:
        return replace(talk, at=(target.occurrence - (target.occurrence > 0)) % count, is_tour=False)
    # Once something has been told of one of them, that one is meant.
    return talk if plan.intent == "goal" else replace(talk, at=talk.at or 0)


def resolved(plan: Plan, talk: Conversation, store: Store) -> tuple[Plan, list[Found]]:
    """The plan with its referents named, and the things that they point at.

    A referent becomes a new search where it adds words, or where the thing is no longer known.
    """
    targets, known = list[Target](), list[Found]()
    meant = talk.meant if plan.intent == "goal" else talk.meant[:1]
    for target in plan.targets:
        if not target.is_referent:
            targets.append(target)
            continue
        for topic in meant:
            if _is_that_very_thing(target, plan, talk) and (found := topic.found(store)):
                targets.append(topic.words.model_copy(update={"is_referent": True, "occurrence": len(known)}))
                known.append(found)
            elif topic.label or topic.target.text:
                targets.append(_searched(target, topic))
            else:
                return plan, []
    changes: dict[str, object] = {"targets": targets}
    if label := meant[-1].label:  # the MLLM is given the question, and knows of no "it"
        changes["text"] = _POINTING.sub(lambda _: wording.named(label, ""), plan.text, count=1)
    if plan.may_drive and not talk.is_fresh:
        changes |= {"may_drive": False, "offer": "I am not sure which place you mean"}
    return plan.model_copy(update=changes), known


def _has_words(target: Target) -> bool:
    return bool(
        target.label or target.text or target.near or target.anchors or target.nearest_to or target.outside
    )


def _is_that_very_thing(target: Target, plan: Plan, talk: Conversation) -> bool:
    if plan.intent not in OF_ONE_THING or plan.time or _has_words(target):
        return False
    if plan.intent == "when":
        return target.occurrence in (0, -1)
    return not (target.occurrence or target.nearest) or max(abs(target.occurrence), 2) <= len(talk.topics)


def _searched(target: Target, topic: Topic) -> Target:
    """The topic's words, with those that the referent adds. A new colour takes the place of the old."""
    said = target.model_dump(exclude_defaults=True, exclude={"is_referent", "name"})
    earlier = topic.words if said else topic.target
    if target.setting and (" " not in target.setting or vocabulary.qualities(f"{target.setting} one")[0]):
        said["name"] = f"{said.pop('setting')} {vocabulary.qualities(earlier.name)[1]}".strip()
    return Target.model_validate(earlier.model_dump() | said)
