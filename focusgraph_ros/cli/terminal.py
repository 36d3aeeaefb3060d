"""Showing times and text. Text from a memory, a model or a file must not control the terminal."""

from __future__ import annotations

import logging
import re
from datetime import datetime

# All controls but the tab and the line feed, and those that reverse the direction of writing.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def local_time(stamp_ns: int) -> str:
    return f"{datetime.fromtimestamp(stamp_ns // 10**9):%Y-%m-%d %H:%M:%S}"


class PrintableLog(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
