"""Comparing words that may be misspelt. A reader joins words and misreads letters, and people mistype."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, Levenshtein
from scipy.sparse.csgraph import connected_components

from focusgraph_ros.core.boxes import TextLine

LETTERS_A_MISTAKE = 6
LEAST_LIKENESS, LEAST_PART = 0.4, 6  # of a part that was read: its share of the letters, and their number
_LOOKALIKES = str.maketrans("01i5", "olls")


class Reading(NamedTuple):
    likeness: float  # the share of the wanted letters that were read, less the mistakes
    lines: list[TextLine]  # that say it
    is_qualified: bool  # it is one character, or words before it may change its sense: "No exit"


def may_say(wanted: str, texts: Mapping[int, str]) -> list[int]:
    """A quick first choice among many frames' texts, by the longest of the wanted words."""
    longest = _folded(max(_words(wanted), key=len, default=""))
    found = process.extract(
        longest, texts, scorer=fuzz.partial_ratio, processor=_folded, score_cutoff=80, limit=None
    )
    return [frame_id for *_, frame_id in found]


def reading_of(wanted: str, lines: Sequence[TextLine], beside: str = "") -> Reading | None:
    """The run of words that says the most of it. `beside`, such as "room", may come before."""
    lines = [label for line in _in_blocks(lines) for label in _labels(line)]
    words, read = _words(wanted), [(word, line) for line in lines for word in _words(line.text)]
    parts = [words[start:end] for start, end in combinations(range(len(words) + 1), 2)]
    parts += [[*_words(beside), *words]] if words and beside else []  # a reader may write "Room214"
    found = []
    for part, (first, end) in product(parts, combinations(range(len(read) + 1), 2)):
        if end - first > len(part) + 1 or (mistakes := _mistakes(part, [w for w, _ in read[first:end]])) < 0:
            continue
        used = [line for line in lines if any(line is other for _, other in read[first:end])]
        letters, whole = len("".join(part)), len("".join(words))
        before, after = ([w for w, at in some if _is_near(at, used)] for some in (read[:first], read[end:]))
        before = [word for word in before if word not in (*words, *_words(beside))]
        # "Emergency exit" is not a part of "Emergency room", and a number can't be left out.
        lacking = [word for word in words if word not in part]
        if lacking and (
            letters < max(LEAST_PART, LEAST_LIKENESS * whole)
            or any(_has_digit(word) or len(word) == 1 for word in lacking)
            or any(_is_a_word(word) and word not in words for word in (*before, *after))
        ):
            continue
        # A number on a line with other numbers, or after another noun, is not a room's.
        on_line = [word for word, line in (*read[:first], *read[end:]) if line in used]
        if _has_digit(part[0]) and any(_has_digit(word) or word in before[-1:] for word in on_line):
            continue
        is_qualified = whole == 1 or any(word in on_line or word in ("no", "not") for word in before)
        found.append(Reading(min((letters - mistakes) / whole, 1.0), used, is_qualified))
    return max(found, key=lambda one: (one.likeness, not one.is_qualified), default=None)


def respelt(name: str, known: Sequence[str]) -> str:
    """With each word that is no word, but one slip of the fingers from a word of `known`, put right."""
    words = {word for text in known for word in text.split()}

    def mended(word: str) -> str:
        if (
            len(word) < LETTERS_A_MISTAKE - 1
            or not word.isalpha()
            or _is_a_word(word.removesuffix("s"))
            or _is_a_word(word)
        ):
            return word
        near = [other for other in words if OSA.distance(word, other) <= 1]
        return near[0] if len(near) == 1 else word

    return " ".join(map(mended, name.split()))


def _in_blocks(lines: Sequence[TextLine]) -> list[TextLine]:
    """Each sign's lines together. The reader goes across the whole picture, from one sign to another."""
    is_near = np.array([_is_near(one, [other]) for one, other in product(lines, lines)])
    _, blocks = connected_components(is_near.reshape(len(lines), len(lines)), directed=False)
    return [lines[at] for at in np.argsort(blocks, kind="stable")]


def _labels(line: TextLine) -> list[TextLine]:
    """Numbers that count up or down, as on lockers, are each a label. A reader joins them into one line."""
    numbers = re.findall(r"\d{1,9}", line.text)
    steps = sum(abs(int(a) - int(b)) == 1 for a, b in pairwise(numbers))
    return [line._replace(text=number) for number in numbers] if steps > 1 else [line]


def _mistakes(wanted: Sequence[str], read: Sequence[str]) -> int:
    """The misread letters, or -1 if it says something else."""
    one, other = _folded("".join(wanted)), _folded("".join(read))
    if one == other:
        return 0
    mistakes = Levenshtein.distance(one, other)
    # A number or a short word has no letter to spare, and "geology" is no misreading of "ecology".
    exact = [_folded(word) for word in wanted if len(word) < LETTERS_A_MISTAKE - 2 or _has_digit(word)]
    is_other = (
        mistakes > len(one) // LETTERS_A_MISTAKE
        or any(word not in other or (len(word) == 1 and word not in map(_folded, read)) for word in exact)
        or any(_is_a_word(word) and word not in wanted for word in read)
        or (_has_digit(wanted[-1]) and not other.endswith(_folded(wanted[-1])))
        or sum(map(str.isdigit, "".join(read))) > sum(map(str.isdigit, "".join(wanted))) > 0
    )
    return -1 if is_other else mistakes


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_near(line: TextLine, others: Sequence[TextLine]) -> bool:
    """Within a line's height of one of them."""
    box = line.box
    return any(
        max(box.top - other.box.bottom, other.box.top - box.bottom) < box.height
        and max(box.left - other.box.right, other.box.left - box.right) < box.height
        for other in others
    )


def _is_a_word(word: str) -> bool:
    from textblob.en import lexicon

    return len(word) > 2 and word in lexicon


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+(?:(?<=\w)[.,:-](?=\d)\w+)*", re.sub(r"[\u0300-\u036f'’]", "", plain))


def _folded(text: str) -> str:
    """Without what a reader can't be trusted to tell apart."""
    return re.sub(r"\W", "", "".join(_words(text))).translate(_LOOKALIKES)
