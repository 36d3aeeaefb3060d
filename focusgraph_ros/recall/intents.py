"""What kind of request a sentence is, told from its question words."""

from __future__ import annotations

import re

from focusgraph_ros.recall.plan import Intent
from focusgraph_ros.recall.words import AUXILIARIES, INDEFINITES

_LEAD_IN = r"(?:^|, |\b(?:me|know|remember|recall|say|wonder|wondering|so|and) )"  # "tell me ..."
_LOCATING = "find|see|locate|spot|look for|search|know|reach|visit|come|get (?:\\w+ )?to|go back|return"
_SOMEWHERE = "|".join((*INDEFINITES, "place", "spot", "thing"))

# The first that matches decides. What matches none is a command to go somewhere.
_INTENTS: tuple[tuple[Intent, str], ...] = (
    ("sequence", r"\b(?:before or after|after or before)\b"),
    ("times", r"\bhow (?:many times|often)\b"),
    ("when", rf"{_LEAD_IN}(?:(?:at )?what time|how long (?:ago|since|has)|when (?:did|was|were))\b"),
    ("summary", r"\b(?:summar\w+|recap|overview|what (?:has )?happened$)"),
    ("goal", r"\b(?:which|what) (?:(?:is|was) the (?:\w+ ){0,2})?(?:way|room|place|spot|location)\b"),
    (
        "goal",
        r"\b(?:take|bring|lead|guide|walk) (?:me|us|the way)\b|(?:^|, |please )(?:go|head|drive|return)\b",
    ),
    ("goal", r"\b(?:show me|point (?:it|them) out)(?: please)?$"),
    ("nearby", r"^what (?:\w+ ){1,3}(?:nearby|(?:near|around|close to|next to|in) (?:here|me|you|us))$"),
    ("describe", r"\b(?:(?:what|which) colou?r|colou?r(?: of| ,|$)|what .*made of|how many)"),
    ("goal", r"\b(?:where|whereabouts|location)\b"),
    ("describe", rf"{_LEAD_IN}(?:what|which|who|whose|why|how (?!do|can|to|about))|^describe\b"),
    (
        "exists",
        r"\bwhether\b|\bif (?:there|an?\b|any|you (?!could|would|can|do not|please))|^any\b(?! chance)",
    ),
    ("exists", rf"(?:^|, )(?:{'|'.join(AUXILIARIES)})\b(?! you (?:able|mind))"),
)
_WE_CAN = r"(?:i|we) (?:can|could|might)"
_NEEDS = (
    rf"(?:{_SOMEWHERE}) (?:(?!stuck|attached|next|close)\w+ )?(?:to(?! (?:it|the|an?|me)\b)|for(?! me$))",
    rf"(?:{_SOMEWHERE}) (?:that \w+s(?<! was)(?<! is)|(?:\w+ )?{_WE_CAN})",
    r"(?:an?|some) (?:place|spot) where(?! you)",
    rf"where (?:(?:can|could|do|should|might|would|may) (?:i|we|one|people)|{_WE_CAN})(?! (?:{_LOCATING})\b)",
    rf"(?:need|want|like|love) to(?! (?:be|go|head|drive|stop|start|hear|have a look|{_LOCATING})\b)",
    r"(?:need|needed|want|love|like|use|craving|fancy)(?! (?:you|to|the|my|our|me|help|your|location)\b)",
    r"what (?:can|could|should) (?:i|we)|where to(?: go|$| ,)|where (?:can|should) (?:it|this|they) go",
)


def intent_of(request: str) -> Intent:
    """`request` is lower-case words and commas with one space between them."""
    return next((intent for intent, pattern in _INTENTS if re.search(pattern, request)), "goal")


def states_a_need(sentence: str) -> bool:
    """Whether it says what something is wanted for: "somewhere to sit", "where can I charge this"."""
    is_stated = any(re.search(rf"\b(?:{need})\b", sentence) for need in _NEEDS)
    return is_stated and not re.search(r"\b(?:get|go) (?:it|them|there)\b", sentence)
