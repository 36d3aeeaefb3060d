"""What a question asks for. A capable MLLM fills in these same classes, led by their descriptions."""

from __future__ import annotations

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from focusgraph_ros.models.tags import Intent

FIRST, LAST, UNSAID = 1, -1, 0
HERE = "here"
MAX_TARGETS, MAX_ANCHORS = 26, 4
PlanIntent = Intent | Literal["read", "relation", "around", "room", "correct", "watch", "unwatch"]
UNSEARCHED = ("nearby", "summary", "changes", "rooms", "travelled", "stayed", "correct", "watch", "unwatch")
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
    model_config = ConfigDict(use_attribute_docstrings=True)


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
    """For a purpose: the things that would serve it, best first."""
    anchors: list[Anchor] = Field([], max_length=MAX_ANCHORS)
    near: str = ""
    """The name of a known place that it is near, or "here"."""
    nearest: bool = False
    """Whether the one nearest to the robot is wanted."""
    nearest_to: str = ""
    """Another thing, if the one nearest to that is wanted."""
    outside: str = ""
    """A room that it must not be in."""

    @property
    def label(self) -> str:
        return f"{self.name or ' or '.join(self.alternatives) or self.purpose} {self.setting}".strip()

    @property
    def is_specified(self) -> bool:
        """Whether it says what to look for, or which moment of the robot's own trip is meant."""
        return bool(self.label or self.text or self.near or self.anchors or self.occurrence)

    @property
    def landmarks(self) -> list[Anchor]:
        return self.anchors

    @property
    def usual_occurrence(self) -> int:
        """Where none is said: the latest, but "after the door" means next after it."""
        return FIRST if any(anchor.relation == "after" for anchor in self.anchors) else LAST


class Plan(Part):
    intent: PlanIntent
    """goal: go to or locate things. when: the time of a sighting. times: how often a thing was seen.
    exists: whether it was seen. which: which of the targets was seen, or was seen first or last. which_not:
    which was not seen. sequence: whether the first target was seen before or after the second. check: a
    yes-or-no question about a thing. read: what is written on a thing. describe: any other question about a
    thing. nearby: what is around a place. summary: what was seen overall. count: how many of a thing there
    are. list: where all of them are. relation: whether the first target is in `relation` to the second.
    around: what is in `relation` to the target. distance: from the robot to a thing, or between two. still:
    whether a thing is still there. moved: whether it has moved. changes: what changed, in the target if there
    is one. room: which room a thing is in, or with no target the robot. rooms: those visited. travelled: how
    far the robot drove. stayed: how long it stayed at the target. correct: the speaker says what a picture
    shows. watch: tell when a thing is next seen. unwatch: stop that. unsupported: anything else, such as a
    remark, a greeting, an order to stop, turn or avoid, or a word like "it" that points at nothing."""
    targets: list[Target] = Field([], max_length=MAX_TARGETS)
    """The things to look for, in the order to visit them."""
    relation: Relation | None = None
    """For the intents relation and around."""
    asks_if_gone: bool = False
    """For still: whether yes means that the thing is gone."""
    denies: bool = False
    """For correct: whether the first target is what the picture does not show."""
    confidence: float = Field(1.0, ge=0, le=1)
    """The probability that this plan is what the request means."""
    may_drive: SkipJsonSchema[bool] = False  # whether the request asks to go there, or where it is
    is_of_past: SkipJsonSchema[bool] = False  # whether it asks where a thing was, and not where it is
    is_unique: SkipJsonSchema[bool] = False  # whether a correction says "the" or "my", and not "a"
    reason: SkipJsonSchema[str] = ""  # for which it is unsupported

    @classmethod
    def declined(cls, reason: str) -> Plan:
        return cls(intent="unsupported", reason=reason)

    @property
    def things_to_find(self) -> list[Target]:
        return [] if self.intent in UNSEARCHED else self.targets

    def shown(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
