"""What kind of request a sentence is, told from its question words."""

from __future__ import annotations

import re

from focusgraph_ros.recall.plan import Intent
from focusgraph_ros.recall.words import AUXILIARIES, INDEFINITES

_LEAD_IN = r"^(?:.*(?:\bme|,|\bknow|\bremember|\brecall) )?"  # "tell me ...", "do you know ..."
_LOCATING = "find|see|locate|spot|look for|search|know|reach|visit|come|get to|go back|return"

# The first that matches decides. What matches none is a command to go somewhere.
_INTENTS: tuple[tuple[Intent, str], ...] = (
    ("times", r"\bhow (?:many times|often)\b"),
    ("when", rf"{_LEAD_IN}(?:(?:at )?what time|how long (?:ago|since|has)|when (?:did|was|were))\b"),
    ("summary", r"\b(?:summar\w+|recap|overview|what (?:has )?happened$)"),
    ("goal", r"\b(?:which|what) (?:(?:is|was) the (?:\w+ ){0,2})?(?:way|room|place|spot|location)\b"),
    ("nearby", r"^what (?:\w+ ){1,3}(?:nearby|(?:near|around|close to|next to|in) (?:here|me|you|us))$"),
    ("describe", rf"{_LEAD_IN}(?:what|which|who|whose|why|how (?!do|can|to))|^describe\b"),
    ("goal", r"\bwhere(?:abouts)?\b"),
    ("exists", rf"^(?:.*, )?(?:{'|'.join(AUXILIARIES)})\b|\b(?:if|whether) (?:you|there)\b"),
)
_NEED = re.compile(
    rf"\b(?:(?:{'|'.join(INDEFINITES)}|place|spot|thing) (?:\w+ )?"
    r"(?:to|for(?! me)|that \w+s(?<! was)(?<! is)|(?:where |that )?(?:i|we) (?:can|could))"
    r"|where (?:(?:can|could|do|should|might|would|may|shall) (?:i|we|one|people)|(?:i|we) (?:can|could))"
    rf"(?! (?:\w+ly )?(?:{_LOCATING})\b)"
    rf"|(?:need|want|like|have|got) to(?! (?:go to|{_LOCATING})\b)"
    r"|what (?:can|could|should) (?:i|we))\b"
)


def intent_of(request: str) -> Intent:
    """`request` is lower-case words and commas with one space between them."""
    return next((intent for intent, pattern in _INTENTS if re.search(pattern, request)), "goal")


def states_a_need(sentence: str) -> bool:
    """Whether it says what something is wanted for: "somewhere to sit", "where can I charge this"."""
    return bool(_NEED.search(sentence)) and not re.search(r"\b(?:get|go) (?:it|them|there)\b", sentence)
