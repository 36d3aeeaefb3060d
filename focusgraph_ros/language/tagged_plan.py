"""A plan from a tagged request, for profiles whose MLLM is too small to write one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from num2words import num2words

from focusgraph_ros.language.inscriptions import Inscription
from focusgraph_ros.language.plan import (
    FIRST,
    HERE,
    LAST,
    MAX_ANCHORS,
    MAX_TARGETS,
    UNSAID,
    Anchor,
    Plan,
    Target,
    Thing,
)
from focusgraph_ros.models.tags import RELATIONS, Phrase, Tagged

_OCCURRENCES = {"first": FIRST, "last": LAST, "penultimate": -2}
_ORDINALS = {num2words(n, to=form): n for n in range(2, 100) for form in ("ordinal", "ordinal_num")}
_RANK = re.compile(rf"\bthe (first|last|{'|'.join(_ORDINALS)}) $")
# Between two stops, or before the first, these say that the one named second comes first.
_GOING = r"(?:you\S*|\w+ing)(?: (?:have|been|go|gone|get|got|visit\w*|reach\w*|stop\w*|to|at|by))*"
_EARLIER = re.compile(rf"\b(?:via|by way of|after(?= the)|(?:after|once) {_GOING}) (?:the |an? |my )?$")
_LATER = re.compile(rf"^\W*(?:before|prior to)(?: {_GOING})? (?:the |an? |my )?$")


def plan_of(
    request: Tagged, choices: Sequence[str] = (), written: Mapping[int, Inscription] | None = None
) -> Plan:
    """`written` has the inscriptions that were taken out of the request, by their place in it."""
    plan = _plan(request, _targets(request, written or {}), choices)
    plan.confidence = round(request.confidence, 2)
    return plan


def _plan(request: Tagged, targets: list[Target], choices: Sequence[str]) -> Plan:
    intent, is_named = request.intent, bool(targets[0].label)
    if intent in ("which", "which_not") or (choices and intent != "sequence" and not is_named):
        return _among(request, targets, choices)
    if choices and intent != "sequence":
        intent = "describe"
    if intent == "nearby":
        return Plan(intent="nearby", targets=[Target(near=HERE)])
    if intent == "summary":
        return Plan(intent="summary")
    return Plan(intent=intent, targets=targets)


def _targets(request: Tagged, written: Mapping[int, Inscription]) -> list[Target]:
    """In the order to visit them. With none named, there is one for the robot's own whereabouts."""
    things = [span for span in request.spans if span.role != "setting"]
    parts = {span: _target(request, span) for span in things}
    for span in request.spans:
        if span.role == "setting" and things:
            part = parts[_owner(span, things)]
            part.setting = f"{part.setting} {_words(request, span)}".strip()
    for at, inscription in written.items() if things else ():
        part = parts[_owner(Phrase(at, at), things)]
        if inscription.stand_in and any(s.role == "setting" and s.end == at for s in request.spans):
            part.setting += f" {inscription.text.lower()}"  # "the chair in room 214" has no number on it
        else:
            part.text = f"{part.text} {inscription.text}".strip()
    wanted = [span for span in things if span.is_target]
    whereabouts = _target(request, Phrase(0, 0, tags=request.tags))
    for span in things:
        if span.is_landmark:
            owner = parts[_owner(span, wanted)] if wanted else whereabouts
            [relation] = span.tags.intersection(RELATIONS)
            anchor = Anchor.model_validate(
                {**parts[span].model_dump(include=set(Thing.model_fields)), "relation": relation}
            )
            owner.anchors = [*owner.anchors, anchor][:MAX_ANCHORS]
    return [parts[span] for span in _in_order(request, wanted)[:MAX_TARGETS]] or [whereabouts]


def _in_order(request: Tagged, stops: list[Phrase]) -> list[Phrase]:
    if request.intent == "goal" and len(stops) == 2:
        ahead, between = request.text[: stops[0].start], request.text[stops[0].end : stops[1].start]
        if _LATER.search(ahead.lower()) or _EARLIER.search(between.lower()):
            return stops[::-1]
        if between[:1] == " " and _LATER.search(between.lower()) and not re.search(r"[,.;]", between):
            return stops
    return sorted(stops, key=lambda span: "early" not in span.tags)


def _target(request: Tagged, span: Phrase) -> Target:
    words = _words(request, span)
    return Target(
        name=words if span.role == "thing" else "",
        purpose="" if span.role == "thing" else words,
        alternatives=[words] if span.role == "wanted" else [],
        occurrence=_occurrence(request, span),
        near=HERE if "here" in span.tags else "",
        nearest="nearest" in span.tags,
    )


def _words(request: Tagged, span: Phrase) -> str:
    return " ".join(request.text_of(span).lower().split())


def _owner(span: Phrase, things: Sequence[Phrase]) -> Phrase:
    """A setting or a landmark goes with the thing named before it, or else with the first."""
    return next((thing for thing in reversed(things) if thing.start < span.start), things[0])


def _occurrence(request: Tagged, span: Phrase) -> int:
    is_untagged = span.tags.isdisjoint(("nth", *_OCCURRENCES))
    if is_untagged and (rank := _RANK.search(request.text[: span.start].lower())):
        return (_OCCURRENCES | _ORDINALS)[rank[1]]
    if "nth" not in span.tags:
        return next((_OCCURRENCES[tag] for tag in span.tags if tag in _OCCURRENCES), UNSAID)
    ordinals = [word for word in re.finditer(r"[\w-]+", request.text) if word[0].lower() in _ORDINALS]
    nearest = min(ordinals, key=lambda word: abs(word.end() - span.start), default=None)
    return _ORDINALS[nearest[0].lower()] if nearest else UNSAID


def _among(request: Tagged, targets: list[Target], choices: Sequence[str]) -> Plan:
    """Where the options are themselves things that may have been seen, each is looked for."""
    asked = max(targets, key=lambda target: bool(target.occurrence))
    anchors = [anchor for target in targets for anchor in target.anchors][:MAX_ANCHORS]
    options = [Target(name=re.sub(r"^(?:an?|the) ", "", choice.lower())) for choice in choices] or targets
    for option in options:
        option.anchors = anchors
        option.occurrence = asked.occurrence or (option.usual_occurrence if anchors else UNSAID)
    return Plan(intent="which_not" if request.intent == "which_not" else "which", targets=options)
