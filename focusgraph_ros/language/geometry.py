"""What a request says of where things stand: on or near what, nearest to what, and in which room not."""

from __future__ import annotations

import re
from dataclasses import dataclass

from focusgraph_ros.language.clauses import asked, plain
from focusgraph_ros.language.plan import PREPOSITION, RELATIONS, Plan, Target

_WORD = (
    rf"(?!(?:{PREPOSITION}|at|to|and|or|then|but|not|that|which|you|before|after|please|pls|is|was|are|robot"
    r"|left|right|way|use|one|morning|afternoon|evening|meantime)\b)[\w'-]+"
)
_OTHER = rf"(?:the|an?|my|our) (?P<other>{_WORD}(?: {_WORD}){{0,3}})(?=\s*(?:[,.;!?]|$)| (?:please|pls)\b)"
_THAT = r"(?:(?:that|which)(?: is| are| was| were|'?s)|is|are)"
_OUTSIDE = re.compile(
    r"(?<=\w),? (?:(?:that|which) (?:is|are|was|were)(?: not|n'?t)|that'?s not|(?:but )?not"
    rf"|(?P<verb>are)(?: not|n'?t)) in(?:side)? {_OTHER}"
)
_TELLING = re.compile(r"(?:\b(?:is|are|was|were|am|im|its|be)|'(?:m|s|re))$")  # "I am not in the lab"
_NEAREST = r"(?:nearest|closest)"
_NEAREST_AFTER = re.compile(rf"(?<!\bthe)(?<=\w) (?:{_THAT} )?(?:the )?{_NEAREST} (?:to )?{_OTHER}")
_NEAREST_BEFORE = re.compile(rf"\b{_NEAREST} (?P<thing>{_WORD}(?: {_WORD}){{0,3}}) to {_OTHER}")
_PICKED_AMONG = ("goal", "exists", "count", "list", "distance", "room")
_THE = r"(?:the |an? |my |our )?"
_WHAT_IS = (
    r"\b(?:what(?:'?s)?|which (?:things|objects|items))"
    r"(?: (?:else|things|objects|items|is|are|was|were|there|(?:do|did|can) you see))*"
)


@dataclass(frozen=True)
class Choice:
    """A request without the words that choose among like things by another thing or by a room."""

    text: str
    outside: str = ""
    nearest_to: str = ""

    def fits(self, plan: Plan) -> bool:
        """With several things, it is not plain which of them the words were about."""
        is_of_one = plan.intent in _PICKED_AMONG and len(plan.targets) == 1 and plan.targets[0].label
        return bool(is_of_one) or not (self.outside or self.nearest_to)

    def apply(self, plan: Plan) -> None:
        for target in plan.targets:
            target.outside, target.nearest_to = self.outside, self.nearest_to or target.nearest_to
            target.nearest &= not target.nearest_to


def choice_in(text: str) -> Choice:
    read = plain(text)
    found = _OUTSIDE.search(read)
    if found and ("how many" in read if found["verb"] else not _TELLING.search(read[: found.start()])):
        rest = text[: found.start()] + (" are there" if found["verb"] else "") + text[found.end() :]
        return Choice(rest, outside=found["other"])
    if found := _NEAREST_BEFORE.search(read):
        thing = text[found.start("thing") : found.end("thing")]
        return Choice(text[: found.start()] + thing + text[found.end() :], nearest_to=found["other"])
    if found := _NEAREST_AFTER.search(read):
        before = re.sub(r"(?i)^(\W*)(?:which|what) ", r"\1Where is the ", text[: found.start()])
        return Choice(before + text[found.end() :], nearest_to=found["other"])
    return Choice(text)


def with_relation(plan: Plan, text: str) -> Plan:
    """Gives their intents to questions such as "Is the mug on the table?" and "What is under the desk?"."""
    if len(plan.targets) != 1 or not (target := plan.targets[0]).name:
        return plan
    words, name = asked(text), re.escape(target.name)
    ending = r"(?: (?:or not|now|right now|please))*\W*$"
    if plan.intent in ("check", "exists") and (placement := target.placement):
        question = (
            rf"(?:\b(?:is|are|was|were) (?:the|my|our) {name}|\b(?:the|my|our) {name} (?:is|are|was|were))"
        )
        if re.search(rf"{question} {re.escape(target.setting)}{ending}", words):
            targets = [target.model_copy(update={"setting": ""}), Target(name=placement[1])]
            return plan.model_copy(
                update={"intent": "relation", "relation": placement[0], "targets": targets}
            )
    found = re.search(rf"{_WHAT_IS} ({PREPOSITION}) {_THE}{re.escape(target.phrase)}{ending}", words)
    if plan.intent == "describe" and found and RELATIONS[found[1]] != "in":
        return plan.model_copy(update={"intent": "around", "relation": RELATIONS[found[1]]})
    return plan
