"""States that a thing can be seen to be in, each with its opposite: open or closed, blocked or clear."""

from __future__ import annotations

import re
from dataclasses import dataclass

from focusgraph_ros.core.names import plain

# The first word of each side is the one that a model is asked.
_PAIRS = (
    ("open|opened|ajar", "closed|shut"),
    ("blocked|obstructed", "clear|unblocked|unobstructed|passable"),
    ("on|switched on|turned on|lit", "off|switched off|turned off"),
    ("full", "empty"),
    ("occupied|taken|in use", "free|vacant|unoccupied|available"),
    ("clean", "dirty"),
    ("tidy|neat", "messy|untidy|cluttered"),
    ("wet", "dry"),
    ("broken|damaged", "intact|undamaged"),
    ("upright|standing up", "lying down|fallen over|knocked over|tipped over"),
    ("folded", "unfolded"),
    ("plugged in", "unplugged"),
    ("up|raised", "down|lowered"),
)
_SIDES = [(side.split("|"), other.split("|")) for pair in _PAIRS for side, other in (pair, pair[::-1])]
_WORD = "|".join(sorted((word for side, _ in _SIDES for word in side), key=len, reverse=True))
_ASKED = re.compile(
    rf"\b(?P<state>{_WORD})(?: or (?:not|(?P<other>{_WORD})))?"
    r"(?=\s*(?:[,.?!]|$)| (?:now|right now|at all|please|when|then|before|after|or not|by|with)\b)"
)


@dataclass(frozen=True)
class State:
    name: str
    opposite: str
    is_either: bool  # "open or closed?", which yes does not answer


def state_in(text: str, thing: str) -> State | None:
    """The state that a question asks `thing` to be in."""
    text = plain(text).replace(thing, "_") if thing else plain(text)
    if not (asked := _ASKED.search(text)) or (asked["state"] == "on" and text.lstrip().startswith("wh")):
        return None
    side, other = next(sides for sides in _SIDES if asked["state"] in sides[0])
    if asked["other"] and asked["other"] not in other:
        return None
    return State(side[0], other[0], bool(asked["other"]))
