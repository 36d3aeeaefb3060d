"""The span that words for time stand for: "this morning", "ten minutes ago", "since 3 pm on Monday"."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from dateutil import parser
from dateutil.relativedelta import relativedelta
from num2words import num2words

Period = tuple[datetime | None, datetime | None]
Span = tuple[datetime, datetime]

AGO_SLACK = 0.5  # "ten minutes ago" is five to fifteen
CLOCK_SLACK = timedelta(minutes=15)
DAY = timedelta(days=1)

_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_UNIT = "|".join(_UNITS)
_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_NAMES = parser.parserinfo()
_WEEKDAY, _MONTH = (
    "|".join(n for one in names for n in one).lower() for names in (_NAMES.WEEKDAYS, _NAMES.MONTHS)
)
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DATE = rf"\d{{4}}-\d\d-\d\d|({_NTH} (?:of )?)?(?:{_MONTH})( {_NTH}(?!:| ?[ap]m))?( \d{{4}})?"
# Other words for the same, which are replaced first.
_SYNONYMS = {num2words(n).replace("-", " "): str(n) for n in range(1, 100)} | {
    "a": "1", "an": "1", "half a": "0.5", "half an": "0.5", "half": "0.5", "a quarter of an": "0.25",
    "a couple of": "2.0", "couple of": "2.0", "a few": "4.0", "few": "4.0", "several": "5.0", "back": "ago",
    "sec": "second", "secs": "second", "min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour",
    "noon": "12:00", "midday": "12:00", "midnight": "0:00", "a.m": "am", "p.m": "pm",
    "today": "0 day ago", "yesterday": "1 day ago", "day before yesterday": "2 day ago",
    "tonight": "0 day ago night", "last night": "1 day ago night", "overnight": "1 day ago night",
    "night before last": "2 day ago night", "week before last": "2 week ago", "the last": "past",
    "previous": "past", "till": "until", "up to": "until", "up until": "until", "by": "until",
    "more than": "before", "earlier than": "before", "prior to": "before", "less than": "since",
    "later than": "after", "compared to": "since", "compared with": "since", "than": "since",
}  # fmt: skip
_SYNONYM = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(_SYNONYMS, key=len, reverse=True)))})\b")
_FILLERS = {"on", "in", "at", "the", "of", "around", "about", "during", "within", "over", "for", "earlier"}
_FILLERS |= {"this", "last", "just", "o'clock", "right", "now", "so", "far", "recently", "lately", "ever"}
_BOUND = re.compile(r"\b(?:and )?(since|after|before|until|between|from|to)\b|\b(and)\b")


def find_period(words: str, now: datetime) -> tuple[Period, str]:
    """The period, open where the words set no bound; and the words again if they can't be placed, else ""."""
    text = re.sub(r"(?<=[a-z])-|,", " ", words.lower())
    text = _SYNONYM.sub(lambda found: _SYNONYMS[found[0]], " ".join(text.split()))
    try:
        return _period(text, now), ""
    except (ValueError, OverflowError):
        return (None, None), words


@dataclass
class _Time:
    days: Span | None = None  # on the calendar
    moment: datetime | None = None  # "ten minutes ago"
    since: datetime | None = None  # "in the past hour"
    clocks: tuple[timedelta, ...] = ()  # two for a bare hour, which may be in either half of the day

    def span(self, now: datetime, days: Span | None, after: datetime | None = None) -> Span:
        """`days` are those that the other words name. A clock time with none is in the last 24 hours."""
        if self.moment or self.since:
            return self.moment or self.since or now, self.moment or now
        if not self.clocks:
            return self.days or (now, now)
        days = self.days or (None if after else days)
        if not days:
            moments = [_next(clock, after or now + CLOCK_SLACK - DAY) for clock in self.clocks]
            return (min(moments),) * 2 if after else (max(moments),) * 2
        moments = [_next(clock, days[0]) for clock in self.clocks]
        [moment] = [one for one in moments if one < days[1]] or moments[:1]  # else it is ambiguous
        return moment, moment


def _period(text: str, now: datetime) -> Period:
    head, *rest = (piece.strip() for piece in _BOUND.split(text) if piece is not None)
    main = _time(head, now)
    bounds = {word: _time(said, now) for word, said in zip(rest[::2], rest[1::2], strict=True)}
    if len(bounds) != len(rest) // 2 or not all(rest):
        raise ValueError(text)
    if not bounds:
        return _alone(main, now)
    if list(bounds) == ["from"] and not bounds["from"].clocks:  # "the van from last night"
        return _alone(bounds["from"], now)
    lower = [word for word in bounds if word in ("since", "after", "between", "from")]
    upper = [word for word in bounds if word not in lower]
    if (
        len(lower) > 1
        or len(upper) > 1
        or main.clocks
        or main.moment
        or (upper in (["and"], ["to"]) and not lower)
    ):
        raise ValueError(text)
    days = main.days or next((time.days for time in bounds.values() if time.days and time.clocks), None)
    since, until = main.days or (days if days and set(bounds) <= {"after", "before"} else (main.since, None))
    if lower:
        time = bounds[lower[0]]
        if upper and len(time.clocks) == 2 and len(ends := bounds[upper[0]].clocks) == 1:  # "from 2 to 3 pm"
            time.clocks = (min(time.clocks, key=lambda clock: (ends[0] - clock) % DAY),)
        since = time.span(now, days)[lower == ["after"]]
    if upper:
        today = None if lower else _calendar("day", 0, now)
        until = bounds[upper[0]].span(now, days or today, since if lower else None)[upper != ["before"]]
    if since and until and until < since:
        raise ValueError(text)
    return since, until


def _alone(time: _Time, now: datetime) -> Period:
    if time.clocks:
        moment, _ = time.span(now, None)
        return moment - CLOCK_SLACK, moment + CLOCK_SLACK
    if time.days or not time.moment:
        return time.days or (time.since, None)
    length_s = now.timestamp() - time.moment.timestamp()
    return _earlier(now, "second", length_s * (1 + AGO_SLACK)), _earlier(
        now, "second", length_s * (1 - AGO_SLACK)
    )


def _time(text: str, now: datetime) -> _Time:
    """From the coarsest words to the finest, each of which narrows the span."""

    def take(pattern: str) -> re.Match[str] | None:
        nonlocal text
        if found := re.search(rf"\b(?:{pattern})\b", text):
            text = text.replace(found[0], " ", 1)
        return found

    time = _Time()
    if found := take(rf"(?:past|last(?= \d| hour| minute)) ([\d.]+)? ?({_UNIT})s?"):
        time.since = _earlier(now, found[2], float(found[1] or 1))
    elif found := take(rf"([\d.]+) ?({_UNIT})s? ago"):
        if found[1].isdigit() and found[2] in _UNITS[:4]:
            time.days = _calendar(found[2], int(found[1]), now)
        else:
            time.moment = _earlier(now, found[2], float(found[1]))
    elif found := take(rf"(this|last) ({_UNIT})"):
        time.days = _calendar(found[2], found[1] == "last", now)
    elif found := take(r"(last )?weekend"):
        _, monday = _calendar("week", bool(found[1]) or now.weekday() < 5, now)
        time.days = monday - 2 * DAY, monday
    elif found := take(_DATE):
        date = parser.parse(found[0], default=now.replace(day=1))
        is_day, has_year = "-" in found[0] or found[1] or found[2], "-" in found[0] or found[3]
        time.days = _calendar(
            "day" if is_day else "month", 0, date - relativedelta(years=date > now and not has_year)
        )
    if (found := take(_WEEKDAY)) and (weekday := _NAMES.weekday(found[0])) is not None:
        start = time.days[0] + relativedelta(weekday=weekday) if time.days else None
        time.days = _calendar("day", 0 if start else (now.weekday() - weekday) % 7 or 7, start or now)
    if found := take(f"(last )?({'|'.join(_PARTS)})"):
        start, end = time.days or _calendar("day", bool(found[1]) or found[2] == "night", now)
        if end > start + DAY:
            raise ValueError(text)
        first, last = _PARTS[found[2]]
        time.days = start + timedelta(hours=first), start + timedelta(hours=last)
    if found := take(r"(\d\d?)(?:[:. ](\d\d))? ?([ap]m)?"):
        said = parser.parse(f"{found[1]}:{found[2] or '00'} {found[3] or ''}")
        clock = timedelta(hours=said.hour, minutes=said.minute)
        is_within_part = time.days and time.days[1] < time.days[0] + DAY
        is_either = not found[3] and 1 <= said.hour <= 12 and (is_within_part or not found[2])
        time.clocks = (clock, (clock + DAY / 2) % DAY) if is_either else (clock,)
    is_one_day = not time.days or time.days[1] <= time.days[0] + DAY
    if set(text.replace(".", " ").split()) - _FILLERS or (time.clocks and (time.moment or not is_one_day)):
        raise ValueError(text)
    return time


def _calendar(unit: str, back: int, now: datetime) -> Span:
    """The whole year, week, day or hour that is so many before the present one, by the wall clock."""
    starts = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}
    finer = list(starts)[("year", *starts).index("day" if unit == "week" else unit) :]
    start = now.replace(**{name: starts[name] for name in finer})  # type: ignore[arg-type]
    start -= DAY * now.weekday() * (unit == "week")
    step = relativedelta(**{f"{unit}s": 1})  # type: ignore[arg-type]
    return start - step * back, start - step * (back - 1)


def _earlier(now: datetime, unit: str, count: float) -> datetime:
    """In time that really passed, whatever the clocks did."""
    length = relativedelta(**{f"{unit}s": count})  # type: ignore[arg-type]
    return (now.astimezone(timezone.utc) - length).astimezone(now.tzinfo)


def _next(clock: timedelta, after: datetime) -> datetime:
    """The first time from `after` on at which the wall clock shows it."""
    moment = _calendar("day", 0, after)[0] + clock
    return moment + DAY * (moment < after)
