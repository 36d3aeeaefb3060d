"""Whether a request may move the robot. It is decided from the words, whoever wrote the plan."""

from __future__ import annotations

import re
from collections.abc import Sequence

from focusgraph_ros.core.names import plain
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.language.reasons import UNSURE, UNSURE_OF_DRIVING
from focusgraph_ros.models.tags import BEYOND, IN_PART, Tagged

SURE = 0.8  # of the plan, and that the request asks to go
POSSIBLE = 0.1  # from here up to SURE, the drive is offered
_NOT = r"(?:not|never|\w+n't|do?'?nt)"
# A negation before the thing in its clause, or one that says what the thing is not.
_AGAINST = (
    rf"(?<!why )\b(?:{_NOT}|avoid\w*|except|away from|instead of)"
    r"(?! (?:seem to )?(?:find|locate|see|know|remember|recall|forget|mind|sure|you|we)\b)"
    r"(?: (?!where|but\b|so\b)[\w']+)* {name}\b"
    rf"|{{name}} (?:that|which)(?:'s| \w+)? (?:{_NOT}|no) (?!in)"
)


def permitted(plan: Plan, clause: Tagged, context: Sequence[Tagged] = ()) -> Plan:
    """The plan, with leave to drive or an offer to. `context` is the whole request and its other clauses."""
    # In a conversation these can start a drive, so they must be what the tagger reads.
    if plan.intent in ("yes", "other") and (clause.intent != plan.intent or clause.confidence < SURE):
        return Plan.declined(UNSURE)
    if plan.intent not in ("goal", "back", "other") or plan.offer:
        return plan
    whole, *clauses = context or (clause, clause)
    is_beyond = any(one.intent in (*IN_PART, *BEYOND) for one in clauses)
    chance = min(clause.driving, whole.driving)
    may_drive = min(chance, plan.confidence) >= SURE and not (is_beyond or _is_vetoed(plan, clause.text))
    is_offered = plan.intent == "goal" and not may_drive and chance >= POSSIBLE
    return plan.model_copy(update={"may_drive": may_drive, "offer": UNSURE_OF_DRIVING * is_offered})


def _is_vetoed(plan: Plan, text: str) -> bool:
    """So that no model's slip sends the robot to the very thing that it is told to keep from."""
    names = (name for target in plan.targets for name in (target.name, *target.alternatives) if name)
    return any(re.search(_AGAINST.format(name=re.escape(plain(name))), plain(text)) for name in names)
