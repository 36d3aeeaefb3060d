"""Comparing words that may be misspelt. A reader joins words and misreads letters, and people mistype."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import combinations

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, Levenshtein

from focusgraph_ros.core.boxes import TextLine

# The probability of the right sign: read in full, with misread letters or in a very few, and read in part.
EXACT, DOUBTFUL, PARTIAL = 0.95, 0.7, 0.55
LETTERS_A_MISTAKE = 6
FEWEST_LETTERS = 3  # fewer than these turn up by chance
LEAST_SHARE, LEAST_PART = 0.4, 6  # of the wanted letters, and in letters
_LOOKALIKES = str.maketrans("01i5", "olls")


def may_say(wanted: str, texts: Mapping[int, str]) -> list[int]:
    """A quick first choice among many frames' texts, by the longest of the wanted words."""
    longest = _folded(max(_words(wanted), key=len, default=""))
    found = process.extract(
        longest, texts, scorer=fuzz.partial_ratio, processor=_folded, score_cutoff=80, limit=None
    )
    return [frame_id for *_, frame_id in found]


def reading_of(wanted: str, lines: Sequence[TextLine], beside: str = "") -> tuple[float, list[TextLine]]:
    """The probability that the lines say it, and those that do. `beside`, such as "room", may precede it."""
    words, read = _words(wanted), [(word, line) for line in lines for word in _words(line.text)]
    numbers = [word for word in words if re.search(r"\d", word)]
    holding = [[line for line in lines if _has_number(line.text, number)] for number in numbers]
    if not words or not all(holding):
        return 0.0, []
    marks = {index: EXACT for index, word in enumerate(words) if word in numbers}
    used = [line for line, *_ in holding]
    matched: set[int] = set()
    for start, end in combinations(range(len(words) + 1), 2):
        for first in range(len(read)):
            for last in range(first + 1, min(first + end - start + 1, len(read)) + 1):
                if mark := _mark(words[start:end], [word for word, _ in read[first:last]]):
                    marks |= {index: max(mark, marks.get(index, 0)) for index in range(start, end)}
                    matched.update(range(first, last))
    used = [line for line in lines if line in used or any(read[index][1] is line for index in matched)]
    letters, wanted_letters = sum(len(words[index]) for index in marks), sum(map(len, words))
    if len(marks) == len(words):
        has_beside = beside and any(_folded(beside) in _folded(line.text) for line in lines)
        return min(*marks.values(), EXACT if letters >= FEWEST_LETTERS or has_beside else DOUBTFUL), used
    # "Emergency exit" is not a part of "Emergency room".
    others = [
        word for index, (word, line) in enumerate(read) if index not in matched and _is_near(line, used)
    ]
    is_part = letters >= max(LEAST_PART, LEAST_SHARE * wanted_letters) and not any(map(_is_a_word, others))
    return (PARTIAL, used) if is_part else (0.0, [])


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


def _mark(wanted: Sequence[str], read: Sequence[str]) -> float:
    one, other = _folded("".join(wanted)), _folded("".join(read))
    if one == other:
        return EXACT
    mistakes = len(one) // LETTERS_A_MISTAKE
    if Levenshtein.distance(one, other, score_cutoff=mistakes) > mistakes:
        return 0.0
    # A short word has no letter to spare, and "geology" is no misreading of "ecology".
    is_short_word_lost = any(
        len(word) < LETTERS_A_MISTAKE - 2 and _folded(word) not in other for word in wanted
    )
    is_other_word = any(_is_a_word(word) and word not in wanted for word in read)
    is_letter_lost = any(len(word) == 1 and word not in read for word in wanted)
    return 0.0 if is_short_word_lost or is_other_word or is_letter_lost else DOUBTFUL


def _has_number(text: str, number: str) -> bool:
    """Numbers must be exact: 214 is not in 2140, 1214, 214A or 2.214."""
    spelt = r"[ .-]?".join({"0": "[0o]", "1": "[1li]"}.get(char, char) for char in re.findall(r"\w", number))
    before = r"(?<!\d)(?<!\d[.,:-])(?<!\b[a-z])" if number[0].isdigit() else r"(?<!\w)"
    return bool(re.search(rf"{before}{spelt}(?![.,:-]?\d|[a-z]\b)", text.casefold()))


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

    return len(word) >= FEWEST_LETTERS and word in lexicon


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+(?:(?<=\w)[.-](?=\d)\w+)*", re.sub(r"[\u0300-\u036f'’]", "", plain))


def _folded(text: str) -> str:
    """Without what a reader can't be trusted to tell apart."""
    return "".join(_words(text)).translate(_LOOKALIKES)
