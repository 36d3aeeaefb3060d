"""Tagged requests as lines of text: `goal: Go to the first [desk|first] after the [copier|after].`"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path

from focusgraph_ros.models.tags import (
    BEYOND,
    GROUPS,
    IN_PART,
    INTENTS,
    QUESTIONS,
    ROLES,
    TALK,
    Phrase,
    Tagged,
)

SPAN = re.compile(r"\[([^][|]+)(?:\|([^][]+))?]")
BREAK = "¶"
# For a request of which only this much is known: the intents that it may have.
LOOSE = {
    "?go": ("goal",),
    "?answer": ("goal", *QUESTIONS),
    "?stay": (*TALK, *IN_PART, *BEYOND),
    "?several": INTENTS,
}
_DRIVING = ("goal", "back", "other", "?go", "?several")  # unless the line says "stay"
_TAGS = frozenset(tag for group in GROUPS for tag in group)


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def people_in(path: Path) -> list[list[str]]:
    """The lines of each source and expectation, from JSONL with `question`, `source` and `expect`."""
    sets = defaultdict(list)
    for row in map(json.loads, lines_of(path)):
        text = re.sub(rf"[][{{}}{BREAK}]", " ", row["question"])
        sets[row["source"], row["expect"]].append(f"?{row['expect']}: {text}")
    return list(sets.values())


def parse(line: str) -> Tagged:
    header, _, marked = line.partition(": ")
    intent, *tags = header.split()
    text, *pieces = SPAN.split(marked.replace(BREAK, " "))
    spans = []
    for words, marks, following in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        said = frozenset((marks or "").split())
        role = next((role for role in ROLES if role in said), "thing")
        spans.append(Phrase(len(text), len(text) + len(words), role, said - {role}))
        text += words + following
    own_tags = frozenset(tags) - {"stay"}
    is_known = intent in (*INTENTS, *LOOSE) and own_tags.union(*(span.tags for span in spans)) <= _TAGS
    if not is_known or "[" in text:
        raise ValueError(f"Not the markup of a request: {line}")
    breaks = tuple(mark.end() for mark in re.finditer(BREAK, SPAN.sub(r"\1", marked)))
    driving = float(intent in _DRIVING and "stay" not in tags)
    return Tagged(text, intent, tuple(spans), own_tags, driving=driving, breaks=breaks)
