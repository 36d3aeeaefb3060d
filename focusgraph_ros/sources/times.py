"""Times as people and ROS write them, in nanoseconds since 1970."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from focusgraph_ros.errors import InputError

SECOND_NS = 10**9
JUMP_NS = SECOND_NS  # a smaller step back is disorder, a larger one a restart
UNITS_NS = {"s": SECOND_NS, "ms": 10**6, "us": 10**3, "ns": 1}
YEAR_2001_NS = 10**18  # earlier stamps count from a boot or from the start of a simulation

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d)[-/.](\d\d)")
_DATETIME = TypeAdapter(datetime)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def parse_time(text: str | float, unit: str | None = None) -> int:
    """An ISO 8601 date, local unless it names a zone, or a number since 1970.

    A number with no `unit` is in the first of s, ms, µs and ns that puts it before the year 2262.
    """
    text = str(text).strip()
    try:
        time_ns = _count_ns(Decimal(text), unit) if _NUMBER.fullmatch(text) else _date_ns(text)
    except (ValueError, OverflowError):
        raise InputError(
            f"{text[:60]!r} is not a time: write 2026-03-01 14:30:00, or seconds since 1970."
        ) from None
    if abs(time_ns) >= 2**63:
        raise InputError(f"The time {text[:60]!r} is out of range: give one between the years 1678 and 2262.")
    return time_ns


def header_ns(message: Any) -> int:
    """A message's stamp. Its `nanosec` may be a second or more."""
    return int(message.header.stamp.sec) * SECOND_NS + int(message.header.stamp.nanosec)


def _count_ns(count: Decimal, unit: str | None) -> int:
    if unit:
        return int(count * UNITS_NS[unit])
    return int(count * next((scale for scale in UNITS_NS.values() if abs(count * scale) < 2**63), 1))


def _date_ns(text: str) -> int:
    iso = re.sub(r"\s*(UTC|GMT)$", "Z", _YEAR_FIRST.sub(r"\1-\2-\3", text))
    moment = _DATETIME.validate_python(re.sub(r"\s+(?=[+-])", "", iso)).astimezone()
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000
