"""Which plans the map answers."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from focusgraph_ros.core.answers import Answer
from focusgraph_ros.recall.things.answers import AboutThings, Asked, declined
from focusgraph_ros.recall.things.trip import AboutTheTrip

# For each intent: its class, and the number of things that it must name.
ANSWERERS: dict[str, tuple[Callable[..., Any], int]] = {
    **dict.fromkeys(("count", "list", "around", "distance", "still", "moved"), (AboutThings, 1)),
    "relation": (AboutThings, 2),
    "changes": (AboutThings, 0),
    **dict.fromkeys(("room", "rooms", "travelled", "stayed"), (AboutTheTrip, 0)),
}


def answer_from_the_map(asked: Asked) -> Answer:
    """What the sightings don't account for counts as the stage `select`."""
    plan, effort = asked.plan, asked.effort
    answerer, fewest = ANSWERERS[plan.intent]
    began_s = time.monotonic() - sum(effort.timings_s.values())
    if len(plan.targets) < fewest:
        answer = declined("I can't tell which thing you mean.")
    else:
        answer = getattr(answerer(**vars(asked)), plan.intent)()
    effort.timings_s["select"] += time.monotonic() - began_s - sum(effort.timings_s.values())
    effort.tokens["select"] += effort.ticket.tokens - sum(effort.tokens.values())
    confidence = min(answer.confidence, plan.confidence)
    return replace(answer, plan=plan.shown() | asked.scope.shown(), confidence=confidence)
