"""What a request asks for. A capable MLLM fills in a `Draft`, led by these descriptions."""

from __future__ import annotations

import re
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

FIRST, LAST, UNSAID = 1, -1, 0
HERE = "here"
MAX_TARGETS, MAX_ANCHORS = 26, 4
Search = Literal[
    "goal", "exists", "check", "describe", "read", "when", "times", "which", "which_not", "sequence", "count",
    "list", "relation", "around", "distance", "direction", "size", "still", "moved", "room",
]  # fmt: skip
Review = Literal["nearby", "summary", "changes", "rooms", "travelled", "stayed", "whereabouts"]
Turn = Literal["stop", "yes", "no", "other", "back"]  # these mean something only in a conversation
Order = Literal["correct", "watch", "unwatch"]
DraftIntent = Literal[Search, Review, Turn, "help", "open", "unsupported"]
PlanIntent = Literal[DraftIntent, Order]
Dimension = Literal["size", "height", "width", "length"]
Relation = Literal["on", "under", "next to", "near", "in"]
_PREPOSITIONS: dict[Relation, str] = {
    "on": "on top of|on|upon|atop",
    "under": "underneath|under|beneath|below",
    "next to": "next to|beside|alongside|adjacent to",
    "near": "near to|near|close to|close by|by|around",
    "in": "inside of|inside|in",
}
RELATIONS = {word: relation for relation, words in _PREPOSITIONS.items() for word in words.split("|")}
PREPOSITION = "|".join(RELATIONS)
_MORE_THAN_A_THING = (
    rf" (?:{PREPOSITION}|at|behind|with|that|which) "
    r"|^(?:front|back|left|right|top|bottom|middle|centre|center|corner|side|end)(?: of |$)"
)


class Part(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Thing(Part):
    name: str = ""
    """The thing with its attributes, such as "red mug". Empty for the robot's own whereabouts."""
    setting: str = ""
    """Words that go on to describe it, such as "on the shelf"."""
    text: str = ""
    """What must be written on it, such as "Radiology" or "214". It is left out of `name` and `setting`."""
    occurrence: int = UNSAID
    """Which sighting: 1 the first, 2 the second, -1 the last, -2 the one before it, 0 if not said."""

    @property
    def phrase(self) -> str:
        return f"{self.name} {self.setting}".strip()

    @property
    def label(self) -> str:
        return self.phrase

    @property
    def placement(self) -> tuple[Relation, str] | None:
        """("on", "shelf") for the setting "lying on the shelf". None if it says anything more or else."""
        said = re.fullmatch(
            rf"(?:\w+ing |left |parked )?({PREPOSITION}) (?:the |an? |my |our )?(.+)",
            self.setting,
        )
        is_simple = said and not re.search(_MORE_THAN_A_THING, said[2])
        return (RELATIONS[said[1]], said[2]) if said and is_simple else None

    @property
    def landmarks(self) -> list[Anchor]:
        return []


class Anchor(Thing):
    relation: Literal["before", "after"]
    """Whether the target was seen before or after this thing."""


class Target(Thing):
    purpose: str = ""
    """What the thing is wanted for, if the request names a need in place of a thing."""
    alternatives: list[str] = Field([], max_length=8)
    """In place of a name: things of which any will do, such as those that serve the purpose, best first."""
    anchors: list[Anchor] = Field([], max_length=MAX_ANCHORS)
    near: str = ""
    """The name of a known place that it is near, or "here"."""
    nearest: bool = False
    """Whether the one nearest to the robot is wanted."""
    nearest_to: str = ""
    """Another thing, if the one nearest to that is wanted."""
    outside: str = ""
    """A room that it must not be in."""
    is_referent: bool = False
    """Whether the request only points at it, with a word such as "it", "there" or "the red one"."""

    @property
    def label(self) -> str:
        return f"{self.name or ' or '.join(self.alternatives) or self.purpose} {self.setting}".strip()

    @property
    def is_specified(self) -> bool:
        """Whether it says what to look for, or which moment of the robot's own trip is meant."""
        return bool(
            self.label or self.text or self.near or self.anchors or self.occurrence or self.is_referent
        )

    @property
    def landmarks(self) -> list[Anchor]:
        return self.anchors

    @property
    def usual_occurrence(self) -> int:
        """Where none is said: the latest, but "after the door" means next after it."""
        return FIRST if any(anchor.relation == "after" for anchor in self.anchors) else LAST


class Draft(Part):
    intent: DraftIntent
    """goal: go to or locate things. when: the time of a sighting. times: how often a thing was seen.
    exists: whether it was seen. which: which of the targets was seen, or was seen first or last. which_not:
    which was not seen. sequence: whether the first target was seen before or after the second. check: a
    yes-or-no question about a thing. read: what is written on a thing. describe: any other question about a
    thing. nearby: what is around a place. summary: what was seen overall. count: how many of a thing there
    are. list: where all of them are. relation: whether the first target is in `relation` to the second.
    around: what is in `relation` to the target. distance: from the robot to a thing, or between two.
    direction: which way a thing is. size: how big it is. still: whether a thing is still there. moved:
    whether it has moved. changes: what changed, in the target if there is one. room: which room a thing is
    in, or with no target the robot. rooms: those visited. travelled: how far the robot drove. stayed: how
    long it stayed at the target. whereabouts: where the robot is. help: what it can do. stop: stop driving.
    yes, no: a reply to an offer. other: not that one, but another. back: return to where it set out. open:
    any other question about what the robot saw. unsupported: anything else, such as a remark, a greeting,
    or an order to turn, carry or avoid."""
    targets: list[Target] = Field([], max_length=MAX_TARGETS)
    """The things to look for, in the order to visit them."""
    time: str = ""
    """The words that bound the time to search, in English, such as "yesterday after 5 pm"."""
    relation: Relation | None = None
    """For the intents relation and around."""
    dimension: Dimension | None = None
    """For the intent size."""
    asks_if_gone: bool = False
    """For still: whether yes means that the thing is gone."""
    is_of_past: bool = False
    """For goal and room: whether it asks where a thing was, and not where it is."""
    confidence: float = Field(1.0, ge=0, le=1)
    """The probability that this plan is what the request means."""


class Plan(Draft):
    """A draft, and what only the planner may decide."""

    intent: PlanIntent  # type: ignore[assignment]
    state: str = ""  # for check: the state that is asked about, such as "open"
    opposite: str = ""  # of that state
    is_either: bool = False  # "open or closed?", which yes does not answer
    denies: bool = False  # for correct: whether the first target is what the picture does not show
    is_unique: bool = False  # whether a correction says "the" or "my", and not "a"
    may_drive: bool = False  # whether the request asks to go there, or where it is
    offer: str = ""  # why a goal is only offered, as the first clause of the reply: "I can't bring things"
    reason: str = ""  # for unsupported, and for open where no model takes it: one sentence
    text: str = ""  # its own clause, where the request has several
    then: list[Plan] = []  # the request's further questions

    @classmethod
    def declined(cls, reason: str) -> Plan:
        return cls(intent="unsupported", reason=reason)

    @property
    def things_to_find(self) -> list[Target]:
        return self.targets if self.intent in get_args(Search) else []

    def shown(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
