"""A plan from a tagged request."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import get_args

from num2words import num2words

from focusgraph_ros.core.names import bare, plain
from focusgraph_ros.language import reasons
from focusgraph_ros.language.plan import (
    FIRST,
    HERE,
    LAST,
    MAX_ANCHORS,
    MAX_TARGETS,
    PREPOSITION,
    RELATIONS,
    UNSAID,
    Anchor,
    Dimension,
    Plan,
    Target,
    Thing,
)
from focusgraph_ros.models.tags import TALK, Phrase, Tagged

_OCCURRENCES = {"first": FIRST, "last": LAST, "penultimate": -2}
_ORDINALS = {num2words(n, to=form): n for n in range(2, 100) for form in ("ordinal", "ordinal_num")}
# The tagger can take this "last" for the last sighting, and a time that is lost widens the search unseen.
_LATELY = re.compile(r"(?i)\bin the (?:last|past) (?:\w+ ){0,2}(?:second|minute|hour|day|week)s?\b")
_QUOTES = "\"“”„«»'‘’"
_QUOTED = re.compile(r'["“„«][^"“”„«»]+["“”»]')
_NUMBER = re.compile(r"(?:[a-z][ -]?)?\d[\d.-]*[a-z]?")  # of a room: "214", "B-12"
# The tagger can't see capitals, which tell "the Radiology sign" from "the wooden sign".
_KIND_OF_SIGN = "(sign|label|plaque|placard|notice|banner|sticker)s?"
_SIGN = re.compile(rf"([A-Z][\w&-]+(?: [A-Z\d][\w&-]*)*) {_KIND_OF_SIGN}")
_WITH_NUMBER = re.compile(rf"with .*?(\S*\d\S*) {_KIND_OF_SIGN}")  # which only reading can check


def plan_of(request: Tagged, choices: Sequence[str] = ()) -> Plan:
    plan = _among(request, choices) if choices or request.intent.startswith("which") else _plan(request)
    if plan.intent != "unsupported":
        plan.time = " ".join(request.text_of(span) for span in request.spans if span.role == "time")
        if not plan.time and (lately := _LATELY.search(request.text)):
            plan.time = lately[0]
        plan.confidence = round(request.confidence, 2)
    return plan


def _plan(request: Tagged) -> Plan:
    intent, tags = request.intent, request.tags
    if intent in reasons.DECLINED:
        return Plan.declined(reasons.DECLINED[intent])
    if intent in reasons.OPEN:
        return Plan(intent="open", reason=reasons.OPEN[intent])
    targets = [] if intent in TALK else _targets(request)
    if intent in reasons.OFFERED:
        return Plan(intent="goal", targets=targets, offer=reasons.OFFERED[intent])
    plan = Plan.model_validate({"intent": intent, "targets": targets})
    plan.is_of_past = intent in ("goal", "room") and "past" in tags
    plan.asks_if_gone = intent == "still" and "gone" in tags
    if intent == "size":
        plan.dimension = next((one for one in get_args(Dimension) if one in tags), "size")
    if intent in ("nearby", "summary") and not any(target.label for target in targets):
        plan.targets = [Target(near=HERE)] if intent == "nearby" else []
    if intent == "relation":
        _relate(plan)
    if intent == "around":
        start = next((span.start for span in request.spans if span.is_target), 0)
        said = re.search(rf"\b({PREPOSITION}|at)(?: \w+)? $", plain(request.text[:start]))
        plan.intent, plan.relation = ("around", RELATIONS.get(said[1], "in")) if said else ("describe", None)
    return plan


def _relate(plan: Plan) -> None:
    """The setting of "Is the mug on the table?" is what it asks. One that is not simple is left to a look."""
    if len(plan.targets) != 1 or not (placement := plan.targets[0].placement):
        plan.intent = "check"
        return
    plan.relation, name = placement
    other = Target(is_referent=True) if name in ("it", "that", "them") else Target(name=name)
    plan.targets = [plan.targets[0].model_copy(update={"setting": ""}), other]


def _targets(request: Tagged) -> list[Target]:
    """In the order to visit them. With none named, one may stand for the robot's own whereabouts."""
    things = [span for span in request.spans if span.is_thing]
    parts = {span: _target(request, span) for span in things}
    for span in request.spans if things else ():
        if span.role == "setting":
            part = parts[_owner(span, things)]
            words = plain(request.text_of(span))
            if number := _WITH_NUMBER.fullmatch(request.text_of(span)):
                part.text = number[1]
                continue
            is_searched = span.end < things[0].start and words != bare(words)  # "Search the lab for a mop"
            part.setting = f"{part.setting}{' in' * is_searched} {words}".strip()
        elif span.role == "text":
            following = (one for one in things if one.start > span.start)
            end = _written(request, span).end
            next_to = [one for one in following if not request.text[end : one.start].strip(f" {_QUOTES}")]
            part = parts[next_to[0] if next_to else _owner(span, things)]
            if (words := _words(request, span)) != part.text:  # two spans may share one pair of quotes
                part.text = f"{part.text} {words}".strip()
            if part.setting.startswith("with "):  # "the door with the B4 sign" says nothing more
                part.setting = ""
    wanted = [span for span in things if span.is_target]
    own = _target(request, Phrase(0, 0, tags=request.tags))
    for span in (span for span in things if not span.is_target):
        owner, part = parts[_owner(span, wanted)] if wanted else own, parts[span]
        if "closest" in span.tags:
            owner.nearest_to, owner.nearest = part.phrase, False
        elif "outside" in span.tags:
            owner.outside = part.phrase
        else:
            said = part.model_dump(include=set(Thing.model_fields))
            anchor = Anchor(**said, relation="before" if "before" in span.tags else "after")
            owner.anchors = [*owner.anchors, anchor][:MAX_ANCHORS]
    if request.intent != "which" and _is_either(request, wanted):
        names = [parts[span].name for span in wanted]
        return [parts[wanted[-1]].model_copy(update={"name": "", "alternatives": names})]
    stops = [parts[span] for span in sorted(wanted, key=lambda span: "early" not in span.tags)]
    return stops[:MAX_TARGETS] or ([own] if own.is_specified else [])


def _is_either(request: Tagged, wanted: Sequence[Phrase]) -> bool:
    """As in "a pen or a pencil", where any of them will do."""
    is_list = 2 <= len(wanted) <= 8 and all(span.role == "thing" for span in wanted)
    is_of_any = request.intent not in ("which_not", "sequence")
    return (
        is_list and is_of_any and "or" in plain(request.text[wanted[-2].end : wanted[-1].start]).split()[:2]
    )


def _target(request: Tagged, span: Phrase) -> Target:
    words = " ".join(plain(request.text_of(span)).strip(_QUOTES).split())
    is_written = span.role == "sign" or (span.role == "thing" and _NUMBER.fullmatch(words))
    target = Target(
        name=words if span.role == "thing" and not is_written else "",
        text=_words(request, span) if is_written else "",
        purpose=words if span.role in ("need", "wanted") else "",
        alternatives=[words] if span.role == "wanted" else [],
        occurrence=_occurrence(request, span),
        near=HERE if "here" in span.tags else "",
        nearest="nearest" in span.tags,
        is_referent=span.role == "it",
    )
    if span.start and span.role == "thing" and (sign := _SIGN.fullmatch(request.text_of(span))):
        target.text, target.name = sign.groups()
    return target


def _written(request: Tagged, span: Phrase) -> Phrase:
    """Where it is in quotes, they say where it begins and ends."""
    quotes = (found for found in _QUOTED.finditer(request.text) if found.start() < span.end <= found.end())
    return next((Phrase(*found.span()) for found in quotes), span)


def _words(request: Tagged, span: Phrase) -> str:
    return request.text_of(_written(request, span)).strip(f" .,#{_QUOTES}")


def _owner(span: Phrase, things: Sequence[Phrase]) -> Phrase:
    """A setting or a landmark goes with the thing named before it, or else with the first."""
    return next((thing for thing in reversed(things) if thing.start < span.start), things[0])


def _occurrence(request: Tagged, span: Phrase) -> int:
    if "nth" not in span.tags:
        return next((_OCCURRENCES[tag] for tag in span.tags if tag in _OCCURRENCES), UNSAID)
    ordinals = [word for word in re.finditer(r"[\w-]+", request.text) if word[0].lower() in _ORDINALS]
    nearest = min(ordinals, key=lambda word: abs(word.end() - span.start), default=None)
    return _ORDINALS[nearest[0].lower()] if nearest else UNSAID


def _among(request: Tagged, choices: Sequence[str]) -> Plan:
    """Where the options are themselves things that may have been seen, each is looked for."""
    targets = _targets(request) or [Target()]
    if request.intent == "sequence":
        return Plan(intent="sequence", targets=targets)
    if (targets[0].label or targets[0].text) and not request.intent.startswith("which"):
        return Plan(intent="describe", targets=targets)
    asked = max(targets, key=lambda target: bool(target.occurrence))
    anchors = [anchor for target in targets for anchor in target.anchors][:MAX_ANCHORS]
    options = [Target(name=bare(choice)) for choice in choices] or targets
    for option in options:
        option.anchors = anchors
        option.occurrence = asked.occurrence or (option.usual_occurrence if anchors else UNSAID)
    return Plan(intent="which_not" if request.intent == "which_not" else "which", targets=options)
