"""Words with their parts of speech, and the noun phrases among them.

TextBlob's tagger knows each word's commonest use. Its mistakes are between open classes ("the sink" as a
verb), so phrases are bounded by the closed classes, which it gets right and which no new wording adds to.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


ORDINALS = {
    word: number
    for number, word in enumerate(("first", "second", "third", "fourth", "fifth", "sixth", "seventh"), 1)
} | {"earliest": 1, "initially": 1, "originally": 1, "next": 1, "penultimate": -2}
ORDINALS |= dict.fromkeys(listed("last latest final recent recently previous"), -1)
DETERMINERS = listed("the a an my your our his her their its some any another each that this these those")
AUXILIARIES = listed("am is are was were be been being do does did have has had")
INDEFINITES = listed("something anything somewhere anywhere someplace everything")
PEOPLE = listed("someone somebody anyone anybody")
_CLOSED_WORDS = (
    AUXILIARIES
    | INDEFINITES
    | listed(
        "please again here there then now ever earlier prior following followed afterwards near nearby "
        "beside inside outside underneath atop next close across past around most thanks not"
    )
)
_CLOSED_TAGS = listed('IN TO CC PRP PRP$ WDT WP WP$ WRB MD DT PDT EX UH . , : ( ) "')
_CONTRACTIONS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'d": " would", "'ll": " will"}
_VERBS_OF_PLACE = listed("go goes stands sits lies hangs appear appears come end right")
# Nouns that speak of the request and not of what the camera saw.
_ABSTRACT = listed(
    "place places spot location position area point site whereabouts way route direction directions idea "
    "time times moment occasion sighting glimpse sight view look thing things object objects item items "
    "one ones colour color colours kind type sort number shape size material name top front back side "
    "left right middle end start beginning rest help favour favor chance trip tour walk lap visit stop "
    "clue summary overview recap order memory goal step day"
)


@dataclass(frozen=True)
class Word:
    text: str  # lower case
    tag: str  # Penn Treebank

    @property
    def is_open(self) -> bool:
        return self.text not in _CLOSED_WORDS and self.tag not in _CLOSED_TAGS and self.tag != "RB"


@dataclass(frozen=True)
class NounPhrase:
    start: int  # at its determiner
    end: int
    name: str  # with no determiner or ordinal; empty for "the first place" and the like
    occurrence: int


Words = list[Word]


def text_of(words: Words) -> str:
    return " ".join(word.text for word in words)


def tagged(text: str) -> Words:
    from textblob.en import parser  # slow to import

    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = text.replace("can't", "can not").replace("let's", "let us")
    text = re.sub(r"\b(where|what|who|it|that|there|when|how)'s\b", r"\1 is", text)
    text = re.sub("|".join(_CONTRACTIONS), lambda match: _CONTRACTIONS[match[0]], text)
    text = re.sub(r"\b(?:second|next)[- ](?:to[- ])?last\b", "penultimate", text)
    tokens = ["I" if token == "i" else token for token in re.findall(r"\w+(?:[-'.]\w+)*|[.,;:?!]", text)]
    return [Word(token.lower(), tag) for token, tag in parser.find_tags(tokens)]


def ordinal(words: Words, at: int) -> int:
    """The occurrence that a word names, or 0."""
    text, following = words[at].text, _at(words, at + 1).text
    if (text, following) in (("first", "aid"), ("next", "to")):
        return 0
    numbered = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)", text)
    return int(numbered[1]) if numbered else ORDINALS.get(text, 0)


def noun_phrases(words: Words) -> list[NounPhrase]:
    phrases, at = [], 0
    while at < len(words):
        first = at + (words[at].text in DETERMINERS)
        occurrence = 0
        while first > at and first < len(words) and (ordinal(words, first) or _is_filler(words[first])):
            occurrence = ordinal(words, first) or occurrence
            first += 1
        end = _end_of_phrase(words, first) if first > at or _starts_bare_phrase(words, at) else first
        if end > first:
            name = " ".join(word.text for word in words[first:end]).replace(" ,", ",")
            name = "person" if name in PEOPLE else "" if words[end - 1].text in _ABSTRACT else name
            phrases.append(NounPhrase(at, end, name, occurrence))
        at = max(end, at + 1)
    return phrases


def _at(words: Words, index: int) -> Word:
    return words[index] if 0 <= index < len(words) else Word("", ".")


def _is_filler(word: Word) -> bool:
    return word.text in ("very", "most", "nearest", "closest", "same", "exact")


def _starts_bare_phrase(words: Words, at: int) -> bool:
    """Whether a phrase with no determiner starts here, as in "find keys", and not a verb."""
    word, before = words[at], _at(words, at - 1)
    if word.text in PEOPLE:
        return at > 0  # "someone left a box" is about the box
    if not word.is_open or ordinal(words, at) or word.text in ("many", "much", "long", "often"):
        return False
    if before.text in ("i", "you", "we") or before.tag == "MD" or (at and ordinal(words, at - 1)):
        return False
    after = _at(words, _end_of_phrase(words, at))
    if after.text in DETERMINERS - {"that"} or after.text in ("me", "us", "it", "them", "where"):
        return False  # it has an object, so it is a verb
    if before.tag in ".,:" or before.text in (
        "please",
        "then",
        "now",
        "and",
    ):  # where a command's verb stands
        return not word.tag.startswith("VB") and after.tag not in ("TO", "IN", "RB")
    if word.tag in ("JJ", "VBG", "VBN"):
        return _at(words, at + 1).tag.startswith(("NN", "JJ")) and _at(words, at + 1).is_open
    return word.tag.startswith("NN")


def _end_of_phrase(words: Words, first: int) -> int:
    at = first
    while at < len(words) and _continues(words, first, at):
        at += 1
    return at


def _continues(words: Words, first: int, at: int) -> bool:
    word, before, after = words[at], _at(words, at - 1), _at(words, at + 1)
    if word.text == "can":  # a trash can
        return after.text not in ("be", "i", "we") and (after.text != "you" or _at(words, at + 2).tag != "VB")
    if word.text in ("and", ","):  # red, white and blue
        return (
            at > first and before.tag == "JJ" and after.is_open and _at(words, at + 2).text not in DETERMINERS
        )
    if word.tag == "RB" and word.text not in _CLOSED_WORDS:  # a brightly lit sign
        return at == first and after.is_open
    if not word.is_open or (at > first and ordinal(words, at)):
        return False
    if at == first or (after.is_open and not ordinal(words, at + 1)):
        return word.text != "right" or at == first
    # The last word is the head, unless it says what the noun before it is or does: "the door open".
    is_predicate = word.tag in ("VBG", "VBN", "VBD", "JJ") or word.text in _VERBS_OF_PLACE
    return not (is_predicate and before.tag != "JJ" and at > first)
