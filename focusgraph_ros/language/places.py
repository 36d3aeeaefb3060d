"""The places that a request names: taught ones by their pose, and any other as a thing to be seen."""

from __future__ import annotations

import re
from collections.abc import Sequence

from focusgraph_ros.language.clauses import asked
from focusgraph_ros.language.plan import HERE, Plan, Target

_NO_PLACE = (
    "way|first|last|end|start|beginning|moment|time|whole|entire|past|building|map|route|tour|trip|walk|run|drive"
    "|patrol|rounds?|video|clip|footage|recording|episode|area|vicinity|robot|camera|order|same|most|latest|very"
    "|previous|second|double|left|right|picture|image|photo"
)
_PLACING = r"(?:in|inside|at|on|near|by|around|beside|behind|under|next to|outside)"
_PLACED = (
    rf"(?P<setting>{_PLACING} (?:the|my|our) "
    rf"(?!(?:{_NO_PLACE})\b)(?P<place>[\w'-]+(?: [\w'-]+){{0,2}}?))"
    r"(?=\s*(?:[,.;!?]|$)| (?:please|pls|then|and|so|before|after|where|what)\b)"
)
_ADVERB = (
    r"(?:indoors|outdoors|upstairs|downstairs)\b"
    r"|(?<!still )(?:outside|inside)(?=\s*(?:[,.;!?]|$)| (?:to|and)\b)"
)
_OF_THE_TRIP = ("changes", "stayed", "rooms", "travelled")
_ABOUT_A_PLACE = ("goal", "exists", "check", "describe", "around", "nearby")
_GOING = r"(?:please )?(?:(?:go|drive|head|navigate|return|take me)(?: back)?(?: to)?|where is) (?:the )?"


def place_asked_for(text: str, taught: Sequence[str]) -> str:
    """The taught place of a bare "Go to it". A name such as "home" or "stop 4" need not read as a thing."""
    orders = ((place, rf"\W*{_GOING}{re.escape(place)}(?:,? please)?[\s.!?]*") for place in taught)
    return next((place for place, order in orders if re.fullmatch(order, text, re.IGNORECASE)), "")


def tie_to_places(plan: Plan, text: str, taught: Sequence[str]) -> None:
    """No place that the request names is dropped."""
    if plan.intent in _OF_THE_TRIP and not plan.targets and (placed := re.search(rf"(?i)\b{_PLACED}", text)):
        plan.targets = [Target(name=placed["place"].lower())]
    for place in sorted(taught, key=len):
        _recognise(place, text, plan)
    known = {HERE, "", *(place.casefold() for place in taught)}
    for target in plan.targets:
        if target.near.casefold() in known:
            _keep_setting(target, text, plan)
            _keep_adverb(target, text, plan)
        elif target.label:
            target.setting, target.near = f"{target.setting} near the {target.near}".strip(), ""
        else:
            target.name, target.near = target.near, ""
    if plan.intent in ("summary", "nearby") and all(target.near in ("", HERE) for target in plan.targets):
        placed = re.search(rf"\b{_PLACED}", text, re.IGNORECASE)
        if name := placed["place"].lower() if placed else "".join(t.name for t in plan.targets[:1]):
            plan.intent, plan.targets = "describe", [Target(name=name)]


def is_told_apart(target: Target, taught: Sequence[str]) -> bool:
    """Whether it has a taught name and more to go with it, as "dock 2" has if only "dock" was taught."""
    names = {place.casefold() for place in taught}
    is_placed = re.match(rf"{_PLACING} ", target.setting) and target.phrase.casefold() not in names
    return target.name.casefold() in names and bool(target.text or is_placed)


def _keep_setting(target: Target, text: str, plan: Plan) -> None:
    """Put back a place that follows the thing's words, if the model left it out."""
    if not (words := target.name or target.purpose) or target.setting or target.near:
        return
    after_it = rf"\b{re.escape(words)} (?:(?:that |which )?(?:you saw|is|was) )?{_PLACED}"
    placed = re.search(after_it, text, re.IGNORECASE)
    things = [thing for part in plan.targets for thing in (part, *part.anchors)]
    if placed and not any(thing.name and thing.name in placed["place"].lower() for thing in things):
        target.setting = placed["setting"].lower()


def _keep_adverb(target: Target, text: str, plan: Plan) -> None:
    """As in "the printer upstairs". If there is one thing, it may stand anywhere: "Go upstairs to it"."""
    if not (words := target.name or target.purpose):
        return
    before = "" if len(plan.targets) == 1 and not target.anchors else rf"{re.escape(target.phrase or words)} "
    found = re.search(rf"{before}\b({_ADVERB})", asked(text))
    if found and found[1] not in f"{target.purpose} {target.phrase}":
        target.setting = f"{target.setting} {found[1]}".strip()


def _recognise(place: str, text: str, plan: Plan) -> None:
    """Tie the plan to a taught place that the question names."""
    mention = re.compile(rf"(?<!\w){re.escape(place)}(?!\w)", re.IGNORECASE)
    if not mention.search(text):
        return
    if plan.intent in _OF_THE_TRIP and not plan.targets:
        plan.targets = [Target(name=place)]
    asks_what = re.fullmatch(rf"\W*what\W+(?:\w+\W+){{1,6}}{re.escape(place)}\W*", text, re.IGNORECASE)
    if plan.intent == "summary" or (
        asks_what and plan.intent in _ABOUT_A_PLACE and all(mention.fullmatch(t.name) for t in plan.targets)
    ):
        plan.intent, plan.targets, plan.relation = "nearby", [Target(near=place)], None
    for target in plan.targets:
        if mention.search(target.setting):
            by_place = rf"(?:\b(?:{_PLACING}|close to) )?(?:the )?{mention.pattern}"
            target.near, target.setting = place, re.sub(by_place, "", target.setting, flags=re.I).strip()
        elif mention.fullmatch(target.phrase) or mention.fullmatch(target.name):
            target.name, target.setting = place, ""
            is_about_a_visit = plan.intent in ("when", "exists", "changes", "stayed") or target.occurrence
            if is_about_a_visit:
                target.name, target.near = "", place
    is_bound = mention.search(asked(text)) or re.search(rf"(?i)\b{_PLACING} (?:the )?{mention.pattern}", text)
    if is_bound and len(plan.targets) == 1:
        [target] = plan.targets
        if not any(mention.search(thing.phrase) for thing in (target, *target.anchors)):
            target.near = place
