"""How many requests the tagger gets the right plan for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from focusgraph_ros.language.tagged_plan import plan_of
from focusgraph_ros.models.interfaces import Tagger
from focusgraph_ros.models.tags import Tagged
from training.markup import parse


def misread(tagger: Tagger, lines: Sequence[str]) -> list[str]:
    return [line for line in lines if _gist(tagger.tag(parse(line).text)) != _gist(parse(line))]


def _gist(request: Tagged) -> Any:
    """The intent, and the targets in order with their names and operators. Settings and needs have no one
    right wording."""
    plan = plan_of(request)
    return plan.intent, [
        (
            target.name,
            target.text,
            bool(target.purpose),
            target.occurrence or target.usual_occurrence,
            target.nearest,
            {(anchor.relation, anchor.name, anchor.occurrence or 1) for anchor in target.anchors},
        )
        for target in plan.targets
    ]
