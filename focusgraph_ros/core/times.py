"""Times as people and ROS write them, and the computer's own, in nanoseconds since 1970."""

from __future__ import annotations

import ctypes
import re
import time
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from dateutil import parser

from focusgraph_ros.core.errors import InputError

SECOND_NS = 10**9
DAY_NS = 86_400 * SECOND_NS
EARLIEST_NS, LATEST_NS = -(2**63), 2**63 - 1
JUMP_NS = SECOND_NS  # a smaller step back is disorder, a larger one a restart
UNITS_NS = {"s": SECOND_NS, "ms": 10**6, "us": 10**3, "ns": 1}
YEAR_2001_NS = 10**18  # earlier stamps count from a boot or from the start of a simulation

SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2100, as a spreadsheet counts dates

_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?) ?(s|ms|us|ns)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MAX_CHARACTERS = 80
_FAILED, _UNSYNCHRONISED = -1, 5  # TIME_ERROR of <sys/timex.h>
_TIMEX_BYTES = 512  # room for any platform's `struct timex`; filled with zeros, it changes no clock
_LIBC = ctypes.CDLL(None)


def parse_time(text: str | float, unit: str | None = None) -> int:
    """A date, local unless it names a zone, or a number since 1970, such as `12.5` or `12500 ms`.

    A number with no unit is in the first of s, ms, µs and ns that puts it before the year 2262.
    """
    text = str(text).strip()[:_MAX_CHARACTERS]
    try:
        number = _NUMBER.fullmatch(text)
        time_ns = _count_ns(Decimal(number[1]), number[2] or unit) if number else _date_ns(text)
    except (ValueError, ArithmeticError):
        raise InputError(
            f"{text!r} is not a time: write 2026-03-01 14:30:00, or seconds since 1970."
        ) from None
    if abs(time_ns) >= 2**63:
        raise InputError(f"The time {text!r} is out of range: give one between the years 1678 and 2262.")
    return time_ns


def may_count_days(cell: str) -> bool:
    """Whether a table's cell may be a date that a spreadsheet saved as a bare number."""
    first, last = SPREADSHEET_DAYS
    return bool(re.fullmatch(r"\d{5}([.,]\d+)?", cell)) and first <= int(cell[:5]) < last


def header_ns(message: Any) -> int:
    """A message's stamp. Its `nanosec` may be a second or more."""
    return int(message.header.stamp.sec) * SECOND_NS + int(message.header.stamp.nanosec)


def _count_ns(count: Decimal, unit: str | None) -> int:
    if unit:
        return int(count * UNITS_NS[unit])
    return int(count * next((scale for scale in UNITS_NS.values() if abs(count * scale) < 2**63), 1))


def _date_ns(text: str) -> int:
    if not re.search(r"\d{4}", text):
        raise ValueError("There is no year.")
    plain = re.sub(r"(UTC|GMT)(?=[+-])", "", text)  # dateutil would turn the sign, as POSIX does
    orders = [False] if re.match(r"\d{4}", text) else [True] if re.match(r"\d+\.", text) else [False, True]
    # Two defaults show a part that is missing, and two orders a day that may be a month.
    moments = {
        parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_zone).astimezone()
        for day_first in orders
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    }
    if len(moments) > 1:
        raise InputError(f"{text!r} could be several dates: write it as 2026-03-01 14:30:00.")
    return (moments.pop() - _EPOCH) // timedelta(microseconds=1) * 1000


def _zone(name: str | None, offset_s: int | None) -> int | None:
    if name and offset_s is None:
        raise InputError(f"The zone {name!r} is ambiguous: write UTC or an offset, such as +01:00.")
    return offset_s


def synchronised_ns() -> int | None:
    """Now, if the kernel vouches that NTP, PTP or GPS keeps its clock. Setting it by hand ends that."""
    state = _LIBC.ntp_adjtime(ctypes.create_string_buffer(_TIMEX_BYTES))
    return None if state in (_FAILED, _UNSYNCHRONISED) else time.time_ns()
