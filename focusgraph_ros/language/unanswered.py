"""What a plan can hold and the responder can't answer: intents and a target's fields, with the reply."""

from __future__ import annotations

from focusgraph_ros.language.plan import Plan

UNANSWERED = {
    "count": "I can't count things, only say how many times I saw one.",
    "list": "I can't list things.",
    "relation": "I can't tell how things stand to each other.",
    "around": "I can't tell how things stand to each other.",
    "distance": "I can't measure distances.",
    "still": "I can't tell whether things have changed.",
    "moved": "I can't tell whether things have changed.",
    "changes": "I can't tell whether things have changed.",
    "room": "I can't name rooms, only say where a thing is.",
    "rooms": "I can't name rooms, only say where a thing is.",
    "travelled": "I can't measure distances.",
    "stayed": "I can't tell how long things take.",
    "outside": "I can't look for what a thing is not.",
    "nearest_to": "I can pick among like things only by their order, or by which is nearest to me.",
    # What a user tells the robot to keep.
    "correct": "Say which picture that is about: give its image_id to `focusgraph teach` or memory/teach.",
    "watch": "A watch can't be set from here; use `focusgraph watch` or the service memory/set_watch.",
    "unwatch": "A watch can't be ended from here; use `focusgraph watch` or the service memory/set_watch.",
}


def why_unanswered(plan: Plan) -> str:
    fields = [field for target in plan.targets for field in target.model_dump(exclude_defaults=True)]
    return next((UNANSWERED[name] for name in (plan.intent, *fields) if name in UNANSWERED), "")
