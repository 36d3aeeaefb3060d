"""What the request tagger says of a request. `training/README.md` explains each tag."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # the tagger's weights are changes to this model

Intent = Literal[
    "goal",
    "exists",
    "check",
    "describe",
    "when",
    "times",
    "which",
    "which_not",
    "sequence",
    "nearby",
    "summary",
    "unsupported",
    "count",
    "list",
    "distance",
    "still",
    "moved",
    "changes",
    "rooms",
    "travelled",
    "stayed",
]
INTENTS: tuple[Intent, ...] = get_args(Intent)
ROLES = ("thing", "setting", "need", "wanted")
RELATIONS = ("before", "after")
# A thing has at most one tag of each group.
GROUPS = (RELATIONS, ("first", "last", "penultimate", "nth"), ("nearest", "here", "early"))


@dataclass(frozen=True)
class Phrase:
    start: int  # in characters
    end: int
    role: str = "thing"
    tags: frozenset[str] = frozenset()

    @property
    def is_landmark(self) -> bool:
        return self.role == "thing" and not self.tags.isdisjoint(RELATIONS)

    @property
    def is_target(self) -> bool:
        return self.role != "setting" and not self.is_landmark


@dataclass(frozen=True)
class Tagged:
    text: str
    intent: Intent
    spans: tuple[Phrase, ...] = ()
    tags: frozenset[str] = frozenset()  # those that no span carries: "Where were you last?"
    confidence: float = 1.0  # in the least sure of the intent and the things

    def text_of(self, span: Phrase) -> str:
        return self.text[span.start : span.end]
