"""Splitting a caption's sentence into the things it names and the words between them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from focusgraph_ros.core.records import Entity


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PEOPLE = _set(
    "person people man men woman women child children kid boy girl baby guy lady worker student someone "
    "somebody individual adult employee customer nurse doctor chef pedestrian"
)
ROBOTS = _set("robot drone humanoid rover")
# Nouns that name no thing that could be found.
_ABSTRACT = _set(
    "image picture photo photograph frame scene video view camera background foreground side left right "
    "center centre middle end top bottom front back corner distance item object thing variety series pair "
    "couple group row number set collection design style aesthetic color colour shape finish texture pattern "
    "focus way setting atmosphere appearance lighting close-up something perspective angle part lot"
)
_VAGUE = _set("various several few many other some more same different additional numerous multiple single")
_ADJECTIVES = _set("silver gold orange pink purple beige teal cream metal plastic leather round")
_NEGATIONS = _set("no without")
_PREPOSITIONS = re.compile(
    r"\b(next to|close to|in front of|on top of|(?:to|on) the (?:left|right)(?: side)? of|"
    r"(?:in|at) the (?:center|centre|middle|corner|end) of)\b"
)
_WORDS = re.compile(r"[^\W\d]+(?:[-'][^\W\d]+)*|\d+|[,;:]")
_ALWAYS_PREPOSITIONS = _set("near past inside outside beside behind underneath opposite down up to")


@dataclass(frozen=True)
class Word:
    text: str
    tag: str  # Penn Treebank


@dataclass(frozen=True)
class Mention:
    before: list[Word]  # since the mention before
    entity: Entity | None  # None for a pronoun, or for what is abstract or said to be absent
    is_pronoun: bool
    is_absent: bool


def mentions(sentence: str) -> tuple[list[Mention], list[Word]]:
    """The sentence's noun phrases, and the words after the last."""
    words = tagged(sentence)
    # One letter a word, so that a phrase is a regular expression.
    letters = "".join(_letter(word) for word in words)
    found: list[Mention] = []
    start = 0
    for phrase in re.finditer(r"D*(?:R*J(?:[,&]+(?=R*J))?)*N+(?:J+N+)*|P", letters):
        named = words[phrase.start() : phrase.end()]
        before = words[start : phrase.start()]
        is_absent = any(word.text in _NEGATIONS for word in [*before[-1:], *named])
        is_absent |= bool(found) and found[-1].is_absent and all(w.text in (",", "or", "nor") for w in before)
        entity = None if is_absent or phrase[0] == "P" else _entity(named)
        found.append(Mention(before, entity, phrase[0] == "P", is_absent))
        start = phrase.end()
    return found, words[start:]


def tagged(sentence: str) -> list[Word]:
    from textblob.en import tag

    plain = re.sub(r'["“][^"”]*["”]?', " , ", sentence.lower())  # what a sign says is not in the room
    tokens = _WORDS.findall(_PREPOSITIONS.sub(lambda found: found[0].replace(" ", "_"), plain))
    words = [Word(*pair) for pair in tag(" ".join(tokens), tokenize=False)] if tokens else []
    mended = [Word("", ".")]
    for word, following in pairwise([*words, Word("", ".")]):
        mended.append(Word(word.text.replace("_", " "), _tag_in_context(mended[-1], word, following)))
    return mended[1:]


def _tag_in_context(previous: Word, word: Word, following: Word) -> str:
    """The tagger looks words up one by one, so it takes "a sink" and "trash can" for verbs."""
    is_within_phrase = previous.tag in ("DT", "JJ", "CD", "PRP$") and previous.text not in ("that", "this")
    is_before_name = following.tag.startswith(("NN", "JJ"))
    if "_" in word.text or (word.text in _ALWAYS_PREPOSITIONS and not is_within_phrase):
        return "IN"
    if word.text in ("can", "cans") and previous.tag in ("NN", "JJ", "DT") and following.tag != "VB":
        return "NN"
    if word.tag in ("VBN", "VBD") and is_before_name and (is_within_phrase or previous.tag in (",", "IN")):
        return "JJ"
    if word.text in _ADJECTIVES and is_before_name:
        return "JJ"
    if word.tag in ("VB", "VBP", "VBZ", "VBG") and is_within_phrase and word.text not in ("is", "are"):
        return "NN"
    if word.tag in ("VB", "VBP") and previous.tag == "NN" and word.text not in ("are", "have"):
        return "NN"
    if word.tag == "NNS" and previous.text in PEOPLE | ROBOTS:
        return "VBZ"
    if word.tag == "JJ" and is_within_phrase and following.tag in ("IN", ".") and word.text == "light":
        return "NN"
    return word.tag


def _letter(word: Word) -> str:
    if word.text in ("it", "them"):
        return "P"
    if word.text == "and":
        return "&"
    letters = {"DT": "D", "PRP$": "D", "CD": "J", "JJ": "J", "RB": "R", "NN": "N", ",": ","}
    return letters.get(word.tag, letters.get(word.tag[:2], "-"))


def _entity(phrase: list[Word]) -> Entity | None:
    named = [word for word in phrase if _letter(word) in "JN" and word.text not in _VAGUE]
    last_modifier = max((i for i, word in enumerate(named) if _letter(word) == "J"), default=-1)
    nouns = [word.text for word in named[last_modifier + 1 :]]
    heads = {nouns[-1], nouns[-1].removesuffix("s")} if nouns else set()
    if not nouns or (len(nouns) == 1 and heads & _ABSTRACT) or heads & {"item", "object", "side", "top"}:
        return None
    return Entity(
        name=" ".join(nouns),
        kind="person" if heads & PEOPLE else "robot" if heads & ROBOTS else "object",
        attributes=[word.text for word in named[: last_modifier + 1]],
    )
