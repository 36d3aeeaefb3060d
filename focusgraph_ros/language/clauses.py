"""What a request's clauses do: ask the way, give an order, or only tell something.

These are plain rules, so that no model's slip is enough to move the robot.
"""

from __future__ import annotations

import re

# A pattern such as w[her]{2,5} matches "where" and its common typos.
_WHERE = r"(?:where\w*|w[her]{2,5}(?:'?s| is| si| are| did| can))"
_LEAD = r"(?:t[ake]{2,4}|bring|s[how]{2,4}|lead|guide|walk|escort|point|direct|get|drive|meet|send)"
_MOVE = (
    r"(?:go|goto|g[opt]{1,2} (?:to|ot|2)|head|d[rive]{3,4}|nav\w*|move|come|return|proceed|continue|roll|run"
    r"|travel|hurry|visit|tour|enter|inspect|look at|check out|approach|park|dock at"
    r"|(?:swing|stop|drop|pop|call|wait) (?:by|at|in)"
    r"|(?:start|begin|finish|end) (?:at|with)|carry on|make (?:your way|for)|get (?:\w+ ){0,2}to|back to)"
)
_SEEK = (
    r"(?:f[ind]{2,4}|locate|search|seek|(?:look|hunt) for|track \w* ?down|have a look|show|take|lead|guide)"
)
_BOUND_FOR = (
    rf"{_LEAD} (?:me|us|em)|which way|(?:way|directions?|route) to|location|how (?:do|can) (?:i|we) get to"
    r"|(?:i|we)(?:'d|d| would| really| just)* (?:need|want|like to|have to get to)"
    r"|(?:i'?m|i am|we'?re|we are|^) ?(?:looking for|searching for|trying to (?:find|get to))"
    r"|(?:i|we)(?:'d|d| would)(?: really)? (?:like|love|rather|appreciate|be grateful|be glad)|i'?m after"
    r"|(?:i|we) (?:could (?:\w+ )?use|have to|must)"
    r"|(?:your|next|first|last) (?:stops?|target)|destination|(?:somewhere|anywhere|a place) (?:to|i|we)"
    r"|^need|(?:which|what)(?: \w+){0,4} (?:room|place|spot)"
)
_OPENING = (
    r"(?:hey|hi|hello|yo|ok|okay|alright|right|so|and|but|then|now|next|first|finally|also|just"
    r"|please|pls|plz|kindly|robot|um|uh|well|actually|sorry|thanks|quickly|fyi|btw|oh|afterwards|after that)"
)
# What stands before a verb that is an order.
_URGING = (
    rf"(?:^|\b(?:{_OPENING}|(?:can|could|would|will|shall) (?:you|u|we)"
    r"|(?:you|u) (?:can|could|should|to|must)"
    r"|let'?s|why (?:don'?t \w+|not)|help (?:me|us)|forget to|time to|try(?: to)?|as to|if you) )"
)
_ORDER = re.compile(rf"{_URGING}(?:{_MOVE}|{_SEEK})\b|(?<!\w)(?:{_BOUND_FOR})\b")
_ASKING_WHERE = re.compile(
    rf"(?<!\bis )(?<!'s )(?<!\bi know )(?<!\bi remember )(?<!knows )(?<!right )\b{_WHERE}\b"
)
_MENTION = re.compile(rf"\b(?:{_WHERE}|{_MOVE}|{_SEEK}|{_BOUND_FOR}|going|driving|heading|drove)\b")
_SUBJECT = (
    r"(?:i|we|he|she|they|it|there|this|that|these|those|the|an?|my|our|your|his|her|their|some\w+|nobody)"
)
_STATEMENT = re.compile(rf"(?:{_OPENING} )*(?!is )(?:{_SUBJECT}(?:'?(?:s|m|re|ve|ll|d))?|because|since|as) ")
_VERB = re.compile(
    r"\b(?:(?:is|are|was|were|has|have|had|does|did|wo|ca)(?:n'?t)?|am|will|looks|seems|needs|keeps"
    r"|(?:it|that|there|here)'?s|im|(?:i|we|you|they)(?:'\w+| \w+))\b"
)
_YES_OR_NO = re.compile(rf"(?:{_OPENING} )*(?:is|are|was|were|did|have|has|when|how many) ")
_HINT = re.compile(
    r"\b(?:(?:can'?t|cannot|couldn'?t) (?:seem to )?(?:find|locate|see)|lost|misla[iy]d|misplaced|missing"
    r"|meant?|wonder\w*|curious|know|somewhere|hunting|will do|need|want"
    r"|(?:you|u) (?:saw|see|passed|came|could)|you'd)\b"
)
_COMMENT = re.compile(
    r"^\W*(?:(?:what|such) an? |(?:cool(?! ?(?:box|bag|room))|nice|lovely|beautiful|cute|ugly|awesome) \w)"
    r"|\b(?:by the way|btw|fyi)\W*$"
)
_CONDITION = re.compile(
    r"\b(?:if(?! (?:possible"
    r"|(?:you|u|we) (?:can|could|would|drove|took|went|came|know|don'?t mind|do|have|saw)"
    r"|it'?s not|so))"
    r"|(?:and|or) you(?:'ll| will)|unless|(?:when|whenever|once|until|as soon as) (?:i|we|it|the|your))\b"
    r"(?![^,.]*\b(?:was|were|had|been|came|saw|want|\w{3,}ed)\b)"
)
_BREAK = re.compile(
    r"[,;!?()—]|[.:](?!\d)(?<![ap]\.)(?<!\bno\.)| - | (?=(?:but|so|because|cos|cause) )"
    # Typed without a comma: "i cant reach it where is the stool".
    r"|(?<!n't)(?<!not)(?<!never)(?<! to)(?<!you) (?=(?:where'?s|where (?:is|are)|(?:can|could) (?:you|u))\b)"
)
_LAST_LATIN_LETTER = "ɏ"


def plain(text: str) -> str:
    """In lower case and with straight apostrophes. Each character keeps its index."""
    return "".join(character.lower()[0] for character in re.sub("[’‘`´]", "'", text))


def clauses(text: str) -> list[tuple[int, str]]:
    """The start index and the words of each clause of a plain text."""
    pieces = re.finditer(r"[^\0\s](?:[^\0]*[^\0\s])?", _BREAK.sub(lambda gap: "\0" * len(gap[0]), text))
    return [(piece.start(), piece[0]) for piece in pieces]


def is_aside(clause: str) -> bool:
    """Whether it only tells something, such as the reason for a request."""
    return _tells(clause) and not (_MENTION.search(clause) or re.search(r"\b(?:you|u)\b", clause))


def asked(text: str) -> str:
    """The plain text without the clauses that only tell something, unless that is all of them."""
    text = plain(text)
    told = [(start, clause) for start, clause in clauses(text) if is_aside(clause)]
    for start, clause in reversed(told) if len(told) < len(clauses(text)) else ():
        text = text[:start] + text[start + len(clause) :]
    return text


def is_order(text: str) -> bool:
    return any(_ORDER.search(clause) for _, clause in clauses(plain(text)))


def asks_the_way(text: str) -> bool:
    """Whether it asks where something is, or to go there."""
    return is_order(text) or any(_ASKING_WHERE.search(clause) for _, clause in clauses(plain(text)))


def may_move(text: str) -> bool:
    """Whether a request for a goal is one to drive on. "I'm thirsty" and "Is there a chair?" are not."""
    if is_foreign(text):  # no rule could have seen a negation in it
        return False
    parts = [clause for _, clause in clauses(plain(text))]
    if re.search(r"\b(?:show|send) (?:me|us) an? (?:picture|photo|image) of (?:the|my)\b", plain(text)):
        return False
    if asks_the_way(text) or not parts:
        return True
    return not any(map(_YES_OR_NO.match, parts)) and not all(map(_tells, parts))


def is_conditional(text: str) -> bool:
    return is_order(text) and bool(_CONDITION.search(plain(text)))


def is_remark(text: str) -> bool:
    """Whether it tells something and asks for nothing. To tell of a loss is to ask for help."""
    text = re.sub(r"\bi (?:already |now )?(?:know|remember) (?:exactly )?where\b", "i say", plain(text))
    if re.search(r"\?|(?::|\.\.\.|_\.?)$", text) or _MENTION.search(text) or _HINT.search(text):
        return False
    parts = [clause for _, clause in clauses(text) if not re.fullmatch(_OPENING, clause)]
    is_question = re.search(r"\b(?:what(?! an? )|how|which|when|did|is|any)\b", text)
    is_comment = _COMMENT.search(text) and not is_question
    return bool(parts) and (all(map(_tells, parts)) or bool(is_comment))


def only_tells_of(text: str, thing: str) -> bool:
    """Whether the thing is named in a statement, and nothing in the text asks for help."""
    text = plain(text)
    if "?" in text or asks_the_way(text) or _HINT.search(text):
        return False
    told = (clause for _, clause in clauses(text) if _tells(clause) or clause.startswith("let me "))
    return any(thing in clause for clause in told)


def is_of_something_else(text: str) -> bool:
    """Whether a statement is about some thing, and not about the speaker, as "This chair squeaks" is."""
    is_wish = re.search(r"\?|\b(?:you|(?:some)?(?:thing|where)|place|spot)\b", plain(text))
    is_statement = bool(_STATEMENT.match(plain(text)))
    return is_statement and not (is_wish or is_about_speaker(text) or asks_the_way(text))


def is_about_speaker(text: str) -> bool:
    return bool(re.search(r"\b(?:i|im|we)\b", plain(text)))


def is_foreign(text: str) -> bool:
    """By its script alone. The tagger knows the commoner languages that are written as English is."""
    letters = [character for character in text if character.isalpha()]
    return sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters) / 2


def _tells(clause: str) -> bool:
    return bool(_STATEMENT.match(clause) and _VERB.search(clause))
