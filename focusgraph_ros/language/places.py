"""The taught places that a plan names. Any other place is a thing to be seen."""

from __future__ import annotations

import re
from collections.abc import Sequence

from focusgraph_ros.core.names import bare
from focusgraph_ros.language.plan import HERE, PREPOSITION, Plan, Target

_OF_A_VISIT = ("when", "exists", "changes", "stayed")
_PLACING = rf"(?:{PREPOSITION}|at)"


def tie_to_places(plan: Plan, taught: Sequence[str]) -> None:
    """No place that the request names is dropped."""
    known = {bare(place): place for place in taught}
    for target in plan.targets:
        _tie(target, known)
        if _is_place(target, taught) and (plan.intent in _OF_A_VISIT or target.occurrence):
            target.name, target.near = "", target.name
    if plan.intent in ("around", "nearby", "summary") and len(plan.targets) == 1:
        [target] = plan.targets
        if _is_place(target, taught):
            plan.intent, plan.targets, plan.relation = "nearby", [Target(near=target.name)], None
        elif target.near and not target.label:
            plan.intent, plan.relation = "nearby", None
        elif target.is_specified and plan.relation in (None, "in"):
            plan.intent, plan.relation = "describe", None


def is_told_apart(target: Target, taught: Sequence[str]) -> bool:
    """Whether it has a taught name and more to go with it, as "dock 2" has if only "dock" was taught."""
    return target.name in taught and not _is_place(target, taught)


def _is_place(target: Target, taught: Sequence[str]) -> bool:
    return target.name in taught and not (target.text or target.setting)


def _tie(target: Target, known: dict[str, str]) -> None:
    if place := known.get(bare(f"{target.name} {target.text} {target.setting}")):
        target.name, target.text, target.setting = place, "", ""
    target.name = known.get(bare(target.name), target.name)
    for name in sorted(known, key=len, reverse=True):
        by_place = rf"(?i)\b{_PLACING} (?:the |my |our )?{re.escape(name)}(?=$| {_PLACING} )"
        if not target.near and re.search(by_place, target.setting):
            target.near, target.setting = name, " ".join(re.sub(by_place, "", target.setting).split())
    if target.near in ("", HERE) or bare(target.near) in known:
        target.near = known.get(bare(target.near), target.near)
    elif target.label:
        target.setting, target.near = f"{target.setting} near the {bare(target.near)}".strip(), ""
    else:
        target.name, target.near = target.near, ""
