"""The span of time that a question speaks of: "this morning", "ten minutes ago", "since 3 pm"."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from num2words import num2words

from focusgraph_ros.language.clauses import is_order
from focusgraph_ros.language.inscriptions import QUOTED

Period = tuple[datetime | None, datetime | None]

_COUNTS = {num2words(n).replace("-", " "): float(n) for n in range(1, 100)}
_COUNTS |= {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "half": 0.5, "a couple of": 2, "couple of": 2}
_COUNTS |= {"a few": 4, "few": 4, "several": 5, "a quarter of an": 0.25}
_UNITS_S = {
    "second": 1,
    "sec": 1,
    "minute": 60,
    "min": 60,
    "hour": 3600,
    "hr": 3600,
    "day": 86400,
    "week": 604800,
}
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_COUNT = rf"\d{{1,4}}(?:\.\d+)?|{'|'.join(sorted(_COUNTS, key=len, reverse=True)).replace(' ', '[ -]')}"
_LENGTH = rf"(?:(?P<count>{_COUNT})[ -]?)?(?P<unit>{'|'.join(_UNITS_S)})s?"
_TIME = r"(?:noon|midnight|(?:1[0-2]|0?[1-9])(?::[0-5]\d)? ?[ap]\.?m\b|(?:[01]?\d|2[0-3]):[0-5]\d)"
_PART = "|".join(_HOURS)
_DAY_WORD = rf"yesterday|last night|this (?:{_PART})|(?:last )?(?:{'|'.join(_WEEKDAYS)})"
_APPOINTMENT = rf"tonight|this (?:afternoon|evening)|(?:at|around|after|before) {_TIME}"
_DAY = re.compile(
    rf"(?:\b(?P<bound>since|before|after|earlier) )?\b(?:(?P<day>today|tonight|yesterday|this(?= (?:{_PART}))"
    rf"|last(?= night)|(?:on |last )?(?:{'|'.join(_WEEKDAYS)}))(?: (?:in the )?(?P<part>{_PART}))?)\b",
    re.IGNORECASE,
)
_SINCE = re.compile(
    rf"\b(?:between|from) ({_DAY_WORD}) (?:and|to) (?:today|now)\b"
    rf"|\b(?:compared (?:to|with)|(?<=different )(?:from|to|than)) ({_DAY_WORD})\b",
    re.IGNORECASE,
)
# A word for time that is followed by any other word is part of a name: "the Sunday paper".
_FOLLOWING = re.compile(
    r"\s*(?:[^\w\s'’-]|$)|\s+(?:-|(?:at|in|on|by|near|next|from|to|between|around|about|before|after|since|until"
    r"|and|or|but|so|then|when|where\w*|what|which|that|if|while|please|pls|thanks|anywhere|somewhere|again|first"
    r"|last|for|with|under|behind|i|you|u|we|it|the|an?|my|is|was|were|are|did|have|had|there|say|go|take)\b)",
    re.IGNORECASE,
)
_NAMING = re.compile(
    r"\b(?:the|an?|my|our|for|about|says?|black|good|cyber|easter|ash|palm) $", re.IGNORECASE
)
_PAST = re.compile(
    r"\b(?:saw|seen?|was|were|did|had|been|left|came|went|stood|put|found|from|\w{3,}ed)\b", re.IGNORECASE
)
AGO_SLACK = 0.5  # "ten minutes ago" is five to fifteen


def find_period(question: str, now: datetime) -> tuple[Period, str]:
    """The period, open where the question sets no bound, and the question without the words for it."""
    period: Period = (None, None)
    question = _SINCE.sub(lambda found: f"since {found[1] or found[2]}", question)
    day = now.replace(hour=0, minute=0, second=0, microsecond=0)
    dawn = None  # a time such as "3 pm" is the first one after it; with none, it is in the last 24 hours
    if match := _mention(_DAY.pattern, question):
        day -= timedelta(days=_days_back(match["day"].lower().split()[-1], now))
        is_night = "night" in match[0].lower()
        dawn = day + timedelta(hours=12 * is_night)
        first, last = _HOURS.get((match["part"] or "").lower(), (18, 30) if is_night else (0, 24))
        period = _bounded(match["bound"], day + timedelta(hours=first), day + timedelta(hours=last))
        question = _without(match)
    for pattern, resolve in _RULES:
        if match := _mention(pattern, question):
            since, until = resolve(match, now, dawn)
            return (since or period[0], until or period[1]), _without(match)
    return period, question


def _mention(pattern: str, question: str) -> re.Match[str] | None:
    """The first match that speaks of a time in the past, and is no part of a name or of a sign's words."""
    quoted = [range(*found.span()) for found in re.finditer(QUOTED, question)]
    for match in re.finditer(pattern, question, re.IGNORECASE):
        before, after, words = question[: match.start()], question[match.end() :], match[0].lower()
        is_plain_time = words.endswith(("ago", "yesterday", "today")) or not before
        is_named = (_NAMING.search(before) and not words.endswith("ago")) or re.match(r"['’]s|-\w", after)
        is_name = is_named or not (is_plain_time or _FOLLOWING.match(after))
        is_appointment = re.match(_APPOINTMENT, words) and is_order(question) and not _PAST.search(question)
        if not (is_name or is_appointment or any(match.start() in quote for quote in quoted)):
            return match
    return None


def _without(match: re.Match[str]) -> str:
    before = re.sub(r"(?i)\bfrom $", "", match.string[: match.start()])
    return before + match.string[match.end() :]


def _days_back(word: str, now: datetime) -> int:
    if word in _WEEKDAYS:
        return (now.weekday() - _WEEKDAYS.index(word)) % 7 or 7
    return int(word in ("yesterday", "last"))


def _bounded(word: str | None, start: datetime, end: datetime) -> Period:
    bounds: dict[str, Period] = {"since": (start, None), "after": (end, None), "before": (None, start)}
    return bounds.get((word or "").lower(), (start, end))


def _length(match: re.Match[str]) -> timedelta:
    count = (match["count"] or "1").lower().replace("-", " ")
    return timedelta(seconds=(_COUNTS.get(count) or float(count)) * _UNITS_S[match["unit"].lower()])


def _clock(text: str, after: datetime) -> datetime:
    """The first time from `after` on at which a clock shows it."""
    text = {"noon": "12:00", "midnight": "0:00"}.get(text.lower(), text.lower())
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    if "m" in text:
        hour = hour % 12 + 12 * ("p" in text)
    moment = after.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return moment + timedelta(days=moment < after)


def _within(match: re.Match[str], now: datetime, _: datetime | None) -> Period:
    return now - _length(match), None


def _ago(match: re.Match[str], now: datetime, _: datetime | None) -> Period:
    length, bound = _length(match), (match["bound"] or "").lower()
    if bound:
        return (None, now - length) if bound in ("more than", "over", "before") else (now - length, None)
    return now - length * (1 + AGO_SLACK), now - length * (1 - AGO_SLACK)


def _between(match: re.Match[str], now: datetime, dawn: datetime | None) -> Period:
    halves = (" am", " pm") if match["start"].isdigit() else ("",)  # "between 2 and 3 pm"
    starts = [_clock(match["start"] + half, dawn or now - timedelta(days=1)) for half in halves]
    start = min(starts, key=lambda start: _clock(match["end"], start) - start)
    return start, _clock(match["end"], start)


def _around(match: re.Match[str], now: datetime, dawn: datetime | None) -> Period:
    bound = match["bound"].lower().replace("until", "before")
    slack = timedelta(minutes=15 if bound in ("at", "around", "about") else 0)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    moment = _clock(
        match["time"], dawn or (midnight if bound == "before" else now + slack - timedelta(days=1))
    )
    return _bounded(bound, moment - slack, moment + slack)


_RULES: tuple[tuple[str, Callable[[re.Match[str], datetime, datetime | None], Period]], ...] = (
    (
        r"\b(?:(?:in|within|during|over|from|of) )?(?:the (?:last|past|previous)|this|last) (?!second\b)"
        rf"{_LENGTH}\b",
        _within,
    ),
    (
        rf"\b(?:(?P<bound>more than|over|before|less than|since) |about |around )?{_LENGTH} (?:ago|back)\b",
        _ago,
    ),
    (rf"\b(?:between|from) (?P<start>{_TIME}|1[0-2]|[1-9]) (?:and|to) (?P<end>{_TIME})", _between),
    (rf"\b(?:at )?(?P<bound>at|around|about|before|until|after|since) (?P<time>{_TIME})", _around),
)
