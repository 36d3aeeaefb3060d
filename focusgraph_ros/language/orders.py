"""Requests that change what the memory keeps: corrections and watches. They work with no model loaded."""

from __future__ import annotations

import re

from focusgraph_ros.core.names import bare, plain
from focusgraph_ros.language.plan import MAX_TARGETS, PREPOSITION, Plan, Target

_OPENING = (
    r"(?:(?:hey|hi|ok|okay|robot|please|pls|also|and|oh|just|actually|sorry|no|nope|wrong|correction|fyi"
    r"|from now on|(?:can|could|would|will) (?:you|u)|you can|i(?: want| need|'d like) you to)\W+)*"
)
_CLOSING = r"(?:\W+(?:please|pls|thanks|thank you|ok|for me|again|any ?more|now|anywhere|right away|at all))*"
_ALERT = (
    r"(?:(?:alert|notify|warn|ping|message|text|call|inform) (?:me|us)|(?:give me a )?shout"
    r"|(?:send|raise|give)(?: me| us)? (?:an?|the) (?:alert|alarm|message|notification|heads[- ]up))"
)
_TELL = rf"(?:{_ALERT}|tell (?:me|us)|let (?:me|us) know|report(?: it| back)?|say(?: so)?)"
_WHEN = r"(?:when(?:ever)?|as soon as|the moment|once|(?:every|each|any|the next|next) time)"
_SEEING = (
    r"(?:you|u) (?:ever |next |happen to )?(?:see|spot|find|notice|detect|pass|encounter|(?:come|run) across"
    r"|run into|catch sight of) (?P<things>.+?)"
)
_APPEARING = (
    r"(?P<things>.+?) (?:appears?|(?:show|turn)s? up|comes? (?:into (?:view|sight)|by)"
    r"|(?:is|are) (?:seen|spotted|detected|visible|in (?:view|sight)))"
)
_THERE_IS = r"there(?:'?s| is| are) (?P<things>.+?)"
_WATCHES = (
    *(rf"{_TELL} (?:{_WHEN}|if|should) {event}" for event in (_SEEING, _APPEARING)),
    *(rf"(?:{_WHEN}|if|should) {event},? (?:then |please )*{_TELL}" for event in (_SEEING, _APPEARING)),
    rf"(?:{_TELL} {_WHEN}|{_ALERT} if) {_THERE_IS}",  # "Tell me if there is a cat" asks about the past
    r"(?:(?:(?:keep|stand|set|set up|add|start) (?:a )?)?watch(?:ing)?"
    r"|keep (?:an eye|your eyes) (?:out|open|peeled)"
    rf"|(?:be on the|keep a) look-? ?out) for (?P<things>.+?)(?:,? and {_TELL})?",
    rf"{_ALERT} (?:to|of|about) (?P<things>.+?)",
)
_WATCHING = r"(?:watch(?:ing)?|look(?:ing)? out|keep(?:ing)? an eye out)"
_NO_MORE = r"(?:stop|quit|don'?t|do not|no need to|(?:don'?t|no longer) (?:need|have) to|you don'?t need to)"
_CANCEL = r"(?:cancel|remove|delete|clear|end|drop|stop|forget|turn off)"
_UNWATCHES = (
    r"stop watching(?: for (?:any|every)thing)?",
    rf"{_NO_MORE} {_WATCHING} for (?P<things>.+?)",
    rf"{_NO_MORE} (?:tell|alert|notify|warn)(?:ing)? (?:me|us) "
    rf"(?:about|(?:{_WHEN}|if) you see) (?P<things>.+?)",
    # Not "alerts": to clear those that were read is not to want no more.
    rf"{_CANCEL} (?:the|my|your) watch(?:es)? (?:for|on|about) (?P<things>.+?)",
    rf"{_CANCEL} (?:every watch|(?:all (?:of )?)?(?:the |my |your )?watches)",
    rf"{_CANCEL} (?:the|my|your) (?P<things>.+?) watch",
)
_THIS = r"(?:(?:this|that|these|those|it|they)(?: one| thing| here| there)?|what you (?:saw|found|showed me))"
_IS = rf"{_THIS}(?:'?s|'re| is| are| was)(?: actually| really| just| in fact)?"
_ONE = r"(?:the|an?|my|our) [^,;.]+?"
_ANY = r"[^,;.]+?"
_CORRECTIONS = (
    rf"{_IS}(?: not|n'?t| no) (?:really |actually )?(?P<denied>{_ANY})"
    rf"(?:(?:\W+(?:but )?{_IS}|\W+but|[,;]) (?P<named>{_ONE}))?",
    rf"{_IS} (?P<named>{_ONE})(?:,? (?:and )?not (?P<denied>{_ONE}))?",
    rf"(?:{_IS} called|call {_THIS}|(?:remember|label) {_THIS} as) (?P<named>{_ANY})",
)
# A phrase with one of these is more than the name of a thing.
_NO_NAME = re.compile(
    r"\b(?:not|no|\w+n't|without|except|but|that|which|who|what|where|when|if|then|so|is|are|was|were|it"
    r"|this|them|i|you|me|ones?|wrong|right|correct|true|there|(?<!near )here|idea|other|go|drive"
    r"|(?:any|some|every)thing|today|tonight|tomorrow|until|after|before|minutes?|hours?)\b|[^\w\s'-]"
)
MAX_ORDER_CHARACTERS = 300


def order_in(text: str) -> Plan | None:
    """The plan of a correction or a watch. None for any other request."""
    text = " ".join(plain(text).split())
    if len(text) > MAX_ORDER_CHARACTERS:
        return None
    if found := _first(_UNWATCHES, text):
        things = _things(found["things"]) if found.groupdict() else []
        return None if things is None else Plan(intent="unwatch", targets=things)
    if (found := _first(_WATCHES, text)) and (things := _things(found["things"])):
        return Plan(intent="watch", targets=things)
    if not text.endswith("?") and (found := _first(_CORRECTIONS, text)):
        denied, named = found.groupdict().get("denied"), found["named"]
        if targets := _each([phrase for phrase in (denied, named) if phrase]):
            is_unique = bool(re.match(r"(?:the|my|our) ", named or ""))
            return Plan(intent="correct", targets=targets, denies=bool(denied), is_unique=is_unique)
    return None


def _first(patterns: tuple[str, ...], text: str) -> re.Match[str] | None:
    found = (re.fullmatch(rf"{_OPENING}{pattern}{_CLOSING}\W*", text) for pattern in patterns)
    return next(filter(None, found), None)


def _things(words: str) -> list[Target] | None:
    return _each(re.split(r",? or |,? and (?=(?:an?|the|any) )|(?<=s),? and |, ", words))


def _each(phrases: list[str]) -> list[Target] | None:
    """None unless all of them name a thing."""
    things = [thing for phrase in phrases if (thing := _thing(phrase))]
    return things if len(things) == len(phrases) <= MAX_TARGETS else None


def _thing(phrase: str) -> Target | None:
    phrase = re.sub(r"^(?:any|some)(?:one|body)\b", "person", bare(phrase))
    if _NO_NAME.search(phrase):
        return None
    name, *setting = re.split(rf" (?=(?:{PREPOSITION}|at|behind|with|outside) )", phrase, maxsplit=1)
    return Target(name=name, setting="".join(setting))
