"""Telling "stop" with no model, so that nothing delays it. The tagger knows more wordings."""

import re

from focusgraph_ros.core.answers import MAX_QUESTION_CHARACTERS

_ORDER = re.compile("stop|halt|freeze|cancel|abort|whoa")
_ASIDE = re.compile(
    "hey|ok|okay|no|oh|please|robot|just|can|could|will|you|i|said|now|right|t?here|immediately|everything"
    "|it|that|this|the|moving|driving|going|looking|searching|drive|errand|search|round"
)


def says_stop(request: str) -> bool:
    """Whether a clause is such an order and no more. "Stop watching" and "the stop sign" are not."""
    clauses = re.split(r"[,.;:!?]| and ", request[:MAX_QUESTION_CHARACTERS].casefold())
    each = ([word for word in re.findall(r"\w+", one) if not _ASIDE.fullmatch(word)] for one in clauses)
    return any(words and all(map(_ORDER.fullmatch, words)) for words in each)
