"""The English of a thing's name."""

from __future__ import annotations

import re

_AFTER_THE_HEAD = re.compile(
    r" (?=(?:of|for|to|from|about|with|without|on|under|underneath|beneath|below|above|in|inside|outside|at"
    r"|by|near|next to|close to|beside|behind|opposite|that|which) )"
)
_UNCOUNTED = (
    r"(?!(?:ski|taxi|kiwi|menu)s$)"
    r".*(?:ss|us|is|scissors|glasses|pliers|stairs|trousers|jeans|tongs|headphones|goggles|lens|gas)"
)
_SINGULARS = (
    (r"(?:people|persons)", "person"),
    (r"(.*child)ren", r"\1"),
    (r"(?!(?:speci|abdo|bitu|ra)men$)(.*)men", r"\1man"),
    (r"(f|t|g)ee(t|th|se)", r"\1oo\2"),
    (r"mice", "mouse"),
    (r"(.*(?:shel|hal|lea|loa|scar))ves", r"\1f"),
    (r"(.*kni)ves", r"\1fe"),
    (r"(cook|mov|hood|smooth|brown|bean|vegg|(?:bow|neck|zip-)?t|p)ies", r"\1ie"),
    (r"(.+)ies", r"\1y"),
    (r"(.*(?:ss|x|ch|sh|^bus|lens|tomato|potato))es", r"\1"),
    (rf"(?!{_UNCOUNTED}$)(.+)s", r"\1"),
)


def plain(text: str) -> str:
    """In lower case and with straight apostrophes. Each character keeps its index."""
    return "".join(character.lower()[0] for character in re.sub("[’‘`´]", "'", text))


def bare(name: str) -> str:
    """Plain, and without its determiner: "mop" for "My  Mop"."""
    return re.sub(r"^(?:the|an?|any|some|my|our|another) ", "", " ".join(plain(name).split()))


def head_name(phrase: str) -> str:
    """What the thing itself is: "spare key" for "spare key for the forklift"."""
    return _AFTER_THE_HEAD.split(phrase, maxsplit=1)[0]


def singular(name: str) -> str:
    """Turns "cans of paint" into "can of paint". A word with no singular, such as "scissors", stays."""
    head, of, rest = name.partition(" of ")
    *others, noun = head.split(" ")
    if not re.fullmatch(_UNCOUNTED, noun) or others[-1:] in (["wine"], ["drinking"]):
        forms = (found.expand(form) for plural, form in _SINGULARS if (found := re.fullmatch(plural, noun)))
        noun = next(forms, noun)
    return " ".join([*others, noun]) + of + rest
