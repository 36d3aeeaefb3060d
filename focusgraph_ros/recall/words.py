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


_NUMBERED = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ORDINALS = {word: number for number, word in enumerate(_NUMBERED, 1)} | {"penultimate": -2}
_ORDINALS |= dict.fromkeys(listed("earliest initial initially originally"), 1)
_ORDINALS |= dict.fromkeys(listed("last latest final recent recently previous"), -1)
_FILLERS = listed("very most next nearest closest same exact known")
DETERMINERS = listed("the a an my your our his her their its some any another each that this these those")
AUXILIARIES = listed("am is are was were be been being do does did have has had")
INDEFINITES = listed("something anything somewhere anywhere someplace everything")
PEOPLE = listed("someone somebody anyone anybody")
_CLOSED_WORDS = AUXILIARIES | INDEFINITES
_CLOSED_WORDS |= listed("again here there then now ever earlier prior following followed afterwards most not")
_CLOSED_WORDS |= listed("near nearby beside inside outside underneath atop next close across past around")
_CLOSED_WORDS |= listed("please pls plz thanks sorry hey hi ok okay yes no whereabouts")
# The verbs of asking, going and seeing are few, and are never what is asked for.
_CLOSED_WORDS |= listed("need needed want go bring take find see seen spotted noticed passed tell know show")
_CLOSED_TAGS = listed('IN TO CC PRP PRP$ WDT WP WP$ WRB MD DT PDT EX UH RB . , : ( ) "')
# These are things only after a determiner: "head to the drill", but "the drill's head".
_COMMANDS = listed(
    "head move work lead guide drive walk point return visit stop help look search swing check"
)
_COMMANDS |= listed("start end finish")
_VERBS_OF_PLACE = listed("goes stands sits lies hangs appear appears come end right")
# Nouns that speak of the request and not of what the camera saw.
_ABSTRACT = listed(
    "place places spot location position point site way route direction directions destination idea clue "
    "time times moment occasion sighting glimpse sight view look thing things stuff object objects item "
    "items one ones colour color colours shade kind type sort number shape size material name top front "
    "back side left right middle end start beginning help favour favor chance trip tour walk lap visit "
    "stop stops summary overview recap order memory goal step day option options choices list question area "
    "others lot half bit while ages mind eyes check laps rounds"
)
_SPELLED_OUT = {
    r"\b(where|what|who|it|that|there|when|how)'s\b": r"\1 is",
    r"\bcan'?t\b": "can not",
    r"let's": "let us",
    r"n't\b": " not",
    r"'m\b": " am",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'d\b": " would",
    r"'ll\b": " will",
    r"\bw/": "with ",
    r"-?>|→": " then ",
    r":|\s[-–—]+\s|—": ", ",
    r"^(.*?)\W*\b(?:yes or no|y/n)\b": r"whether \1",
    r"\b(?:second|next)[- ](?:to[- ])?last\b": "penultimate",
    r"\b(?:before|ahead of) (?:all )?the (?:others|rest)\b": "first",
    r"\bafter (?:all )?the (?:others|rest)\b": "last",
    r"^(?:(?:hey|hi|hello|ok|okay) )?robot,": "",
    r"\b(?:no idea|by any chance|the following|a second|one second|first of all|first off)\b": "",
}


@dataclass(frozen=True)
class Word:
    text: str  # lower case
    tag: str  # Penn Treebank

    @property
    def is_open(self) -> bool:
        return self.text not in _CLOSED_WORDS and self.tag not in _CLOSED_TAGS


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
    for short, long in _SPELLED_OUT.items():
        text = re.sub(short, long, text)
    tokens = ["I" if token == "i" else token for token in re.findall(r"\w+(?:[-'.]\w+)*|[.,;?!]", text)]
    return [Word(token.lower(), tag) for token, tag in parser.find_tags(tokens)]


def ordinal(words: Words, at: int) -> int:
    """The occurrence that a word names, or 0."""
    text, following = words[at].text, _at(words, at + 1).text
    if (text, following) == ("first", "aid"):
        return 0
    numbered = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)", text)
    return int(numbered[1]) if numbered else _ORDINALS.get(text, 0)


def noun_phrases(words: Words) -> list[NounPhrase]:
    phrases, at = [], 0
    while at < len(words):
        first = at + (words[at].text in DETERMINERS)
        has_determiner, occurrence = first > at, 0
        if has_determiner or _at(words, at - 1).tag in ".,":
            while first < len(words) and (ordinal(words, first) or words[first].text in _FILLERS):
                occurrence = ordinal(words, first) or occurrence
                first += 1
        end = _end_of_phrase(words, first)
        if end > first and (has_determiner or _starts_bare_phrase(words, at, first)):
            phrases.append(NounPhrase(at, end, _name(words[first:end]), occurrence))
            at = end
        else:
            at += 1
    return phrases


def _at(words: Words, index: int) -> Word:
    return words[index] if 0 <= index < len(words) else Word("", ".")


def _name(words: Words) -> str:
    """The printer's location is the printer's, and the exact location is nothing's."""
    kept = list(words)
    while kept and kept[-1].text in _ABSTRACT:
        kept.pop()
    if kept != words and not (kept and kept[-1].tag.startswith(("NN", "VB"))):
        return ""
    name = text_of(kept).replace(" ,", ",").removesuffix("'s")
    return "person" if name in PEOPLE else name


def _starts_bare_phrase(words: Words, at: int, first: int) -> bool:
    """Whether a phrase with no determiner starts here, as in "find keys", and not a verb."""
    word, before, after = words[first], _at(words, at - 1), _at(words, _end_of_phrase(words, first))
    if word.text in PEOPLE:
        return at > 0 and before.tag != ","  # "someone left a box" is about the box
    if word.text in _COMMANDS or word.text in ("many", "much", "long", "often") or ordinal(words, first):
        return False
    if (
        before.text in ("i", "you", "we")
        or before.tag == "MD"
        or (at and ordinal(words, at - 1) and _at(words, at - 2).tag == "PRP")
    ):
        return False
    if after.text in DETERMINERS - {"that"} or after.text in ("me", "us", "it", "them"):
        return False  # it has an object, so it is a verb
    if word.tag == "VBG" and before.text in AUXILIARIES:
        return False
    if word.tag in ("JJ", "VBG", "VBN"):
        return _end_of_phrase(words, first) > first + 1
    is_verb_s_place = before.tag in ".," or before.text in ("please", "then", "to")
    return word.tag.startswith("NN") and not (is_verb_s_place and after.tag == "TO")


def _end_of_phrase(words: Words, first: int) -> int:
    at = first
    while at < len(words) and _continues(words, first, at):
        at += 1
    return at


def _continues(words: Words, first: int, at: int) -> bool:
    word, before, after = words[at], _at(words, at - 1), _at(words, at + 1)
    if word.text == "can":  # a trash can
        is_asking = after.text == "you" and _at(words, at + 2).tag == "VB"
        return (
            at > 0
            and before.tag not in ("WRB", ",")
            and after.text not in ("be", "i", "we")
            and not is_asking
        )
    if word.text in ("and", ","):  # red, white and blue
        is_adjective = before.tag == "JJ" or (word.text == "and" and after.tag == "JJ" and at == first + 1)
        return at > first and is_adjective and after.is_open and _at(words, at + 2).text not in DETERMINERS
    if word.tag == "RB" and word.text not in _CLOSED_WORDS:  # a brightly lit sign
        return at == first and after.is_open and _at(words, at - 1).text in DETERMINERS
    is_finite_verb = word.tag == "VBZ" or (word.tag == "VBD" and not word.text.endswith("ed"))
    if not word.is_open or (at > first and (ordinal(words, at) or (is_finite_verb and before.tag != "JJ"))):
        return False
    if at == first or (after.is_open and not ordinal(words, at + 1)):
        return word.text != "right" or at == first
    # The last word is the head, unless it says what the noun before it is or does: "the door open".
    return before.tag in ("JJ", ",", "CC") or not (
        word.tag in ("VBG", "VBN", "VBD", "JJ") or word.text in _VERBS_OF_PLACE
    )
