"""What the request tagger says of a request. `training/README.md` explains each label."""

from __future__ import annotations

from dataclasses import dataclass

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # the tagger's weights are changes to this model

QUESTIONS = (
    "exists", "check", "describe", "read", "when", "times", "which", "which_not", "sequence", "count", "list",
    "relation", "around", "distance", "direction", "size", "still", "moved", "room",
    "nearby", "summary", "changes", "rooms", "travelled", "stayed", "open",
)  # fmt: skip
TALK = ("whereabouts", "help", "stop", "yes", "no", "other", "back")
IN_PART = ("carry", "task")  # the robot can go there, and no more
BEYOND = (
    "chat", "remark", "avoid", "conditional", "later", "handle", "steer", "pick", "hidden", "alert",
    "foreign",
)  # fmt: skip
INTENTS = ("goal", *QUESTIONS, *TALK, *IN_PART, *BEYOND)
OF_THINGS = frozenset({"goal", *QUESTIONS, *IN_PART} - {"open"})  # spans are learned only for these

TARGET_ROLES = ("thing", "need", "wanted", "sign", "it")
ROLES = (*TARGET_ROLES, "setting", "text", "time")
LANDMARKS = ("before", "after", "closest", "outside")
# A span, or the whole request, has at most one tag of each group.
GROUPS = (
    LANDMARKS,
    ("first", "last", "penultimate", "nth"),
    ("nearest", "here", "early"),
    ("past", "gone", "height", "width", "length"),
)


@dataclass(frozen=True)
class Phrase:
    start: int  # in characters
    end: int
    role: str = "thing"
    tags: frozenset[str] = frozenset()

    @property
    def is_thing(self) -> bool:
        return self.role in TARGET_ROLES

    @property
    def is_target(self) -> bool:
        return self.is_thing and self.tags.isdisjoint(LANDMARKS)


@dataclass(frozen=True)
class Tagged:
    text: str
    intent: str
    spans: tuple[Phrase, ...] = ()
    tags: frozenset[str] = frozenset()  # those that no span carries: "Where were you last?"
    confidence: float = 1.0  # in the least sure of the intent and the things
    driving: float = 1.0  # the probability that it asks to go somewhere, or where something is, and no more
    breaks: tuple[int, ...] = ()  # the characters at which further requests begin

    def text_of(self, span: Phrase) -> str:
        return self.text[span.start : span.end]
