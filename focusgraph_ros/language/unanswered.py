"""The intents that a plan can hold and the responder can't answer, with the reply."""

from __future__ import annotations

from focusgraph_ros.language.plan import Plan

UNANSWERED = {
    "correct": "Say which picture that is about: give its image_id to `focusgraph teach` or memory/teach.",
    "watch": "A watch can't be set from here; use `focusgraph watch` or the service memory/set_watch.",
    "unwatch": "A watch can't be ended from here; use `focusgraph watch` or the service memory/set_watch.",
}


def why_unanswered(plan: Plan) -> str:
    return UNANSWERED.get(plan.intent, "")
