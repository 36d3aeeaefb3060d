"""New requests from the written ones, so that the tagger learns sentences and not the things they name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from random import Random

from training.markup import SPAN

COLOURS = ("red", "blue", "green", "yellow", "black", "white", "grey", "orange", "pink", "brown", "purple")
ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "tenth", "2nd", "3rd", "4th", "12th")
OPENINGS = ("Hey robot, ", "OK, ", "Robot: ", "Hi! ", "Excuse me. ", "Quick one: ", "um ", "Sorry, ", "So ")
CLOSINGS = (" Thanks!", " Thank you.", " Please.", " It's urgent.", " No rush.", " thx")
_PLACING = re.compile(r"(?:on|in|by|near|with|under|behind|next to|beside|at|above) ")


class Variation:
    def __init__(self, lines: Sequence[str], random: Random) -> None:
        self._random = random
        spans = [span for line in lines for span in SPAN.finditer(line)]
        self._names = sorted({span[1] for span in spans if _is_thing(span)})
        self._settings = sorted({span[1] for span in spans if _is_placing(span)})

    def of(self, line: str) -> str:
        header, _, text = SPAN.sub(self._span, line).partition(": ")
        if "nth" in line and not re.search(r"-|\blast\b", text):
            text = re.sub(rf"\b(?:{'|'.join(ORDINALS)})\b", self._random.choice(ORDINALS), text)
        if self._sometimes(0.06):
            text = self._mistyped(text)
        if self._sometimes(0.07):
            text = self._random.choice(OPENINGS) + text
        if self._sometimes(0.05):
            text += self._random.choice(CLOSINGS)
        if self._sometimes(0.15):
            text = text.rstrip(".?!")
        if self._sometimes(0.08):
            text = re.sub(r"[.?!']", "", text)
        return f"{header}: {text}"

    def _span(self, span: re.Match[str]) -> str:
        marks = f"|{span[2]}" if span[2] else ""
        if _is_placing(span) and self._sometimes(0.5):
            return f"[{self._random.choice(self._settings)}{marks}]"
        is_named_again = span.string.count(span[1].split()[-1].removesuffix("s")) > 1
        if not _is_thing(span) or is_named_again or self._sometimes(0.25):
            return span[0]
        name = self._random.choice(self._names)
        if self._sometimes(0.1):
            *others, last = self._random.sample(COLOURS, self._random.choice((1, 1, 2, 3)))
            name = f"{', '.join(others)} and {last} {name}" if others else f"{last} {name}"
        if "setting" not in span.string and self._sometimes(0.08):
            return f"[{name}{marks}] [{self._random.choice(self._settings)}|setting]"
        return f"[{name}{marks}]"

    def _mistyped(self, text: str) -> str:
        """With two letters swapped, or one left out, in a word that is no part of the markup."""
        pairs = list(re.finditer(r"(?<=\w)(?=[a-z]{2}(?![\w ]*]))", text))
        if not pairs:
            return text
        at = self._random.choice(pairs).start()
        return text[:at] + text[at + 1] + self._random.choice((text[at], "")) + text[at + 2 :]

    def _sometimes(self, chance: float) -> bool:
        return self._random.random() < chance


def _is_thing(span: re.Match[str]) -> bool:
    return not re.search("setting|need|wanted", span[2] or "")


def _is_placing(span: re.Match[str]) -> bool:
    return span[2] == "setting" and bool(_PLACING.match(span[1]))
