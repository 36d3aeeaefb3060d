"""Tagged requests as lines of text: `goal: Go to the first [desk|first] after the [copier|after].`"""

from __future__ import annotations

import re
from pathlib import Path

from focusgraph_ros.models.tags import GROUPS, INTENTS, ROLES, Phrase, Tagged

SPAN = re.compile(r"\[([^][|]+)(?:\|([^][]+))?]")
_TAGS = frozenset(tag for group in GROUPS for tag in group)


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def lines_in(folder: Path) -> list[str]:
    return [line for path in sorted(folder.glob("*.txt")) for line in lines_of(path)]


def parse(line: str) -> Tagged:
    header, _, marked = line.partition(": ")
    intent, *tags = header.split()
    text, *pieces = SPAN.split(marked)
    spans = []
    for words, marks, following in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        said = frozenset((marks or "").split())
        role = next((role for role in ROLES if role in said), "thing")
        spans.append(Phrase(len(text), len(text) + len(words), role, said - {role}))
        text += words + following
    all_tags = set(tags).union(*(span.tags for span in spans))
    if intent not in INTENTS or "[" in text or not all_tags <= _TAGS:
        raise ValueError(f"Not the markup of a request: {line}")
    return Tagged(text, intent, tuple(spans), frozenset(tags))
