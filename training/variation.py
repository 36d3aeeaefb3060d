"""New requests from the written ones, so that the tagger learns sentences and not the things they name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from string import ascii_uppercase

import yaml

from focusgraph_ros.models.tags import QUESTIONS
from training.markup import BREAK, SPAN, parse

COLOURS = ("red", "blue", "green", "yellow", "black", "white", "grey", "orange", "pink", "brown", "purple")
ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "tenth", "2nd", "3rd", "4th", "12th")
WORDS = {
    kind: [word.strip() for word in re.split(r"\|(?![^[]*])", words)]
    for kind, words in yaml.safe_load(Path(__file__).with_name("words.yaml").read_bytes()).items()
}
PATTERN_LINES = 40  # how many written lines a line with braces counts as
JOINED = ""  # stands for any two requests in one
_PLACING = re.compile(r"(?:on|in|by|near|with|under|behind|next to|beside|at|above) ")
_ORDER_TO_GO = re.compile(r"(?i)(?:go|drive|head|take) [^|]*]")
_ONE_SENTENCE = re.compile(r"[^.?!:;]+[.?!]?")


class Variation:
    def __init__(self, sets: Sequence[Sequence[str]], random: Random) -> None:
        """A line of a small set is drawn more often than one of a large set, or it would be drowned."""
        self._random, self._sets = random, sets
        self._weights = [sum(PATTERN_LINES if "{" in line else 1 for line in lines) ** 0.4 for lines in sets]
        spans = [span for lines in sets for line in lines for span in SPAN.finditer(line) if "{" not in line]
        self._words = WORDS | {
            "name": sorted({span[1] for span in spans if _role(span) == "thing"}),
            "setting": sorted({span[1] for span in spans if _is_placing(span)}),
        }

    def drawn(self) -> str:
        """A line as it was written."""
        [lines] = self._random.choices(self._sets, self._weights)
        return self._random.choice(lines)

    def of(self, line: str) -> str:
        header, _, text = (self._joined() if line == JOINED else self._swapped(line)).partition(": ")
        return f"{header}: {self._as_typed(text)}"

    def _swapped(self, line: str) -> str:
        header, _, text = (self._filled(line) if "{" in line else SPAN.sub(self._span, line)).partition(": ")
        if "nth" in header + text and not re.search(r"-|\blast\b", text):
            text = re.sub(rf"\b(?:{'|'.join(ORDINALS)})\b", self._random.choice(ORDINALS), text)
        if _ONE_SENTENCE.fullmatch(text) and "|time" not in text:
            words, mark = text.rstrip(".?!"), text[len(text.rstrip(".?!")) :]
            if (header.split()[0] in (*QUESTIONS, "remark") or "past" in header) and self._sometimes(0.16):
                time = f"[{self._time()}|time]"
                text = f"{time}, {text}" if self._sometimes(0.15) else f"{words} {time}{mark}"
            elif header == "goal" and _ORDER_TO_GO.fullmatch(words) and self._sometimes(0.1):
                header, text = "later", f"{words} {self._word('later')}{mark}"
        return f"{header}: {text}"

    def _filled(self, line: str) -> str:
        line = re.sub(r"(?<=\[)[^][|{]+(?=\|(?:sign|text))", lambda _: self._code(), line)
        while "{" in line:
            line = re.sub(r"{(\w+)}", lambda kind: self._word(kind[1]), line)
        return re.sub(r" +(?=[ ,.])", "", line)

    def _joined(self) -> str:
        """Two requests in one. Two goals would be a tour, and a goal before an order would be a task."""
        while True:
            first, second = self._short(), self._short()
            intents = [parse(line).intent for line in (first, second)]
            if intents[0] != "goal" or (intents[1] != "goal" and second.endswith("?")):
                break
        header = "?several" if "goal" in intents else "?several stay"
        first, second, joint = first.partition(": ")[2], second.partition(": ")[2], self._word("joints")
        if joint.islower():
            first = first.rstrip(".?!") + self._random.choice(("", "", ","))
        return f"{header}: {first}{BREAK}{f'{joint} {second}'.strip()}"

    def _short(self) -> str:
        while True:
            request = parse(line := self._swapped(self.drawn()))
            is_asked = request.intent in QUESTIONS or (request.intent == "goal" and request.driving)
            is_sentence = _ONE_SENTENCE.fullmatch(request.text) and len(SPAN.sub("", line).split()) > 2
            if is_asked and is_sentence and len(request.text) < 55:
                return line

    def _span(self, span: re.Match[str]) -> str:
        role, marks = _role(span), f"|{span[2]}" if span[2] else ""
        if self._sometimes(0.25):
            return span[0]
        if role == "time":
            return f"[{self._time()}|time]"
        if role in ("text", "sign"):
            return (
                f"[{self._code() if re.match(r'.?.?[0-9]', span[1]) else self._word('inscriptions')}{marks}]"
            )
        if _is_placing(span) and self._sometimes(0.65):
            return f"[{self._setting()}{marks}]"
        is_named_again = span.string.count(span[1].split()[-1].removesuffix("s")) > 1
        following = span.string[span.end() :]
        if (
            role != "thing"
            or is_named_again
            or (re.match(r" \[\w+\|text", following) and self._sometimes(0.7))
        ):
            return span[0]
        name = self._word("names" if self._sometimes(0.17) else "name")
        if self._sometimes(0.1):
            *others, last = self._random.sample(COLOURS, self._random.choice((1, 1, 1, 2, 3)))
            name = f"{', '.join(others)} and {last} {name}" if others else f"{last} {name}"
        elif self._sometimes(0.04) and not following.startswith(" ["):
            name = f"{self._random.choice(ascii_uppercase)}{self._random.randrange(10)} {name}"
        is_bare = not re.search("setting|text|closest|outside|^relation", span.string)
        return f"[{name}{marks}]" + (
            f" [{self._setting()}|setting]" if is_bare and self._sometimes(0.1) else ""
        )

    def _setting(self) -> str:
        return self._word("settings" if self._sometimes(0.35) else "setting")

    def _code(self) -> str:
        number = self._random.randrange(1, 10 ** self._random.randint(1, 3))
        letter = self._random.choice("ABCDEFG")
        return self._random.choice(("{0}", "{0}", "{0}", "{1}{0}", "{0}{1}", "2.{0}", "{1}-{0}")).format(
            number, letter
        )

    def _time(self) -> str:
        forms = "{d}|{d}|{d}|{s}|{s}|{b} {d}|{b} {c}|at {c}|{d} at {c}|{b} {c} {d}|{d} {b} {c}|around {c}"
        forms += "|between {c} and {k}|{d} from {c} to {k}|after {c} and before {k}|between {e} and {f}"
        day, other = (self._word("days") for _ in range(2))
        return self._random.choice(forms.split("|")).format(
            d=day,
            e=day.removeprefix("on "),
            f=other.removeprefix("on "),
            s=self._word("spans"),
            b=self._random.choice(("since", "before", "after", "until", "up to")),
            c=self._word("clocks"),
            k=self._word("clocks"),
        )

    def _as_typed(self, text: str) -> str:
        """Or as spoken. The tokenizer ignores case."""
        for _ in range(self._random.randint(1, 3) * self._sometimes(0.08)):
            text = self._mistyped(text)
        if self._sometimes(0.03) and (gaps := list(re.finditer(r" (?![^[]*])", text))):
            at = self._random.choice(gaps).start()
            text = f"{text[:at]} {self._random.choice(('um', 'uh', 'like', 'er'))}{text[at:]}"
        if self._sometimes(0.12):
            text = f"{self._word('openings')} {text}"
        if self._sometimes(0.4):
            text = text.rstrip(".?!") if text[-1] in ".?!" else text + self._ending(text)
        if self._sometimes(0.07):
            text += f" {self._word('closings')}"
        return re.sub(r"[.?!',](?!\d)", "", text) if self._sometimes(0.17) else text

    def _ending(self, text: str) -> str:
        return "?" if re.match(r"(?i)wh|how|is|are|did|do|can|could|was|ha[sv]|any", text) else "."

    def _mistyped(self, text: str) -> str:
        """With two letters swapped, or one left out, in a word that is no part of the markup."""
        unmarked = re.sub(r"\|[^]]*", lambda marks: " " * len(marks[0]), text)
        pairs = list(re.finditer(r"(?<=\w)(?=[a-z]{2})", unmarked))
        if not pairs:
            return text
        at = self._random.choice(pairs).start()
        return text[:at] + text[at + 1] + self._random.choice((text[at], "")) + text[at + 2 :]

    def _word(self, kind: str) -> str:
        return self._random.choice(self._words[kind])

    def _sometimes(self, chance: float) -> bool:
        return self._random.random() < chance


def _role(span: re.Match[str]) -> str:
    return parse(f"goal: {span[0]}").spans[0].role


def _is_placing(span: re.Match[str]) -> bool:
    return span[2] == "setting" and bool(_PLACING.match(span[1]))
