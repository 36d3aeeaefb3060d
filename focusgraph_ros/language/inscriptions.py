"""The words that a request says are written on a thing: the sign that says "Radiology", Room 214."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

QUOTED = r"""(?:["“”„«][^"“”„«»]+["“”»]|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w))+['’](?!\w))"""
_CODE = r"[a-z]?-?\d+(?:[.-]\d+)?[a-z]?\b"
_NUMBER = r"(?:number |no\.? ?|nr\.? ?|#)"
_NUMBERED = (
    "room|door|office|lab|suite|ward|gate|aisle|bay|dock|shelf|rack|locker|platform|desk|table|bin|box|pallet"
    "|station|booth|cabinet|unit|apartment|flat|house|hall|classroom|bed|bus"
)
_NAME = r"(?-i:[A-Z][\w&-]+(?: [A-Z\d][\w&-]*){0,3})"
_SIGN = r"(?-i:(?:sign|label|plaque|placard|notice|banner|sticker)s?\b)"
_PLACING = r"(?:on|in|at|by|near|next to|beside|behind|under|above|opposite|after|before) (?:the|an?|my)\b"
# Without quotes, the words run to the end of the clause, or to where the request takes up again.
_UNQUOTED = (
    r"(?!(?:to|at|for|with|me|us|by|as|in|on|off|up|about|and|an?|that|it|take|go|where\w*|(?-i:the))\b)"
    rf"\w[\w'’&/ -]*?(?:\.\d+)?(?=\s*(?:[,;:!?.]|$)| (?:{_PLACING}|on it|(?:and )?then|please|pls|thanks"
    r"|anywhere|you|which|(?:is|was|are|were)\b|(?:open|closed|shut)\?))"
)
_WORDS = rf"(?P<words>{QUOTED}|{_UNQUOTED})"
_SAYING = (
    r"(?:(?:that|which) (?:says?|said|reads?)|saying|(?:says|reading)(?= [\"“'‘\d]| (?-i:[A-Z]))"
    r"|(?:(?:that|which)(?: is| was|'s) |is )?(?:called|named|label+ed|marked|headed|(?:en)?titled|numbered)"
    r"|with the (?:words?|text|(?:name|number|title|heading|label)(?= (?:[\"“'‘\d]|(?-i:[A-Z])))))"
)
_ON_IT = r"(?:written|printed|painted|stencill?ed) (?:on|across) (?:it|them|the (?:side|front))"
_AFTER_THING = r"(?<=\w)(?<!\bthe)(?<!\ba)(?<!\bi)(?<!\bwe)(?<!\byou)(?<!'m)(?<!'re)(?<!\bare)(?<!one),? "
_BEFORE_THING = (
    r"(?= (?!(?:on|in|at|by|near|is|was|then|and|please|anywhere|written|printed|before|after)\b)\w)"
)
# Each pattern, with the words that replace its match. Where two matches overlap, the earlier pattern wins.
_FORMS = (
    (rf"{_AFTER_THING}(?:with|that has) (?:the (?:words?|number) )?(?P<words>{QUOTED}|[\w ]+?) {_ON_IT}", ""),
    (rf"{_AFTER_THING}(?:with|that has) (?:an? |the )?{_NUMBER}?(?P<words>{QUOTED}|{_CODE}) on it", ""),
    (rf"{_AFTER_THING}with (?P<words>{QUOTED})(?: \w+)? on (?:the|its) \w+", ""),
    (rf"{_AFTER_THING}{_SAYING}:? {_WORDS}(?: on it)?", ""),
    (rf"\b(?:the )?(?:{_NUMBER}|words? |name )(?P<words>{QUOTED}|{_CODE}) on (?=the |an? )", ""),
    (rf"\b(?:(?:the|a) )?(?:words?|text) (?P<words>{QUOTED}|(?-i:[A-Z]\w+))(?: written)?", "a sign"),
    (rf"(?:\b(?:the|a) |(?<=\bto )|(?<=\bis )){_NUMBER}(?P<words>{_CODE})(?!{_BEFORE_THING})", "a sign"),
    (rf"{_AFTER_THING}{_NUMBER}(?P<words>{_CODE})", ""),
    (rf"\b(?P<thing>{_NUMBERED}) (?P<words>{_CODE})(?! (?:times|met(?:er|re)s?|m|[ap]m)\b|:)", r"\g<thing>"),
    (rf"(?P<words>{QUOTED}){_BEFORE_THING} ", ""),
    (rf"(?:(?<=\bthe )|(?<=\ba )|(?<=\ban )|^(?=(?-i:[A-Z]{{2}})))(?P<words>{_NAME}) (?={_SIGN})", ""),
    (rf"(?<=\bsign) (?:for|to) (?P<words>{_NAME})", ""),
    (rf"(?<=\bthe )(?P<words>{QUOTED})", None),  # only a name in quotes
    (rf"(?P<words>{QUOTED})(?: written| printed)?", "a sign"),
)


@dataclass(frozen=True)
class Inscription:
    start: int  # of all the words that tell of it
    end: int
    text: str
    stand_in: str  # what is left of them in the request


def inscriptions(request: str, places: Sequence[str] = ()) -> list[Inscription]:
    """In the order written. The name of a taught place is not an inscription."""
    found: list[Inscription] = []
    names = {place.casefold() for place in places}
    named = [at for place in places for at in re.finditer(re.escape(place), request, re.IGNORECASE)]
    for pattern, stand_in in _FORMS:
        for match in re.finditer(pattern, request, re.IGNORECASE):
            if any(other.start < match.end() and match.start() < other.end for other in found):
                continue
            words = match["words"]
            words = words[1:-1].strip(" .,") if re.fullmatch(QUOTED, words) else words
            if any(name.start() <= match.start() and match.end() <= name.end() for name in named):
                continue
            if stand_in is None or (stand_in == "a sign" and words.casefold() in names):
                found.append(Inscription(*match.span(), "", words))
            else:
                found.append(Inscription(*match.span(), words, match.expand(stand_in)))
    return sorted(found, key=lambda inscription: inscription.start)


def without_inscriptions(request: str, places: Sequence[str] = ()) -> tuple[str, dict[int, Inscription]]:
    """The request as a tagger should read it, and its inscriptions by their place in that."""
    text, written, end = "", {}, 0
    for found in inscriptions(request, places):
        text += request[end : found.start] + found.stand_in
        end = found.end
        if found.text:
            is_before_thing = not found.stand_in and request[end - 1] == " "
            ahead = re.match(r"(?:the |an? )?", request[end:]) if is_before_thing else None
            written[len(text) + (ahead.end() + 1 if ahead else 0)] = found
    return text + request[end:], written
