"""A selector that needs no training: the profile's model reads the captions as text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.selectors.captions import captioned_clips, captions_of, spans_days
from focusgraph_ros.settings.recall import SelectorSettings
from focusgraph_ros.store.database import Store

# With the longest question this fits 4,096 tokens, to which some servers cut a prompt in silence.
WINDOW_CHARACTERS = 9000
TOKENS_PER_ID = 5


class Chosen(BaseModel):
    clips: list[int]


class PromptedSelector:
    reads_captions = True

    def __init__(self, store: Store, models: Models, settings: SelectorSettings) -> None:
        self._store, self._models, self._settings = store, models, settings

    def select(self, question: str, limit: int, ticket: Ticket, scope: Scope = ALL) -> list[int]:
        captions = captions_of(self._store, captioned_clips(self._store, scope), spans_days(self._store))
        texts = [caption.augmented(self._settings.time_ranges) for caption in captions.values()]
        ids = list(captions)
        return [ids[place] for place in choose_by_prompt(self._models, texts, question, limit, ticket)]


def choose_by_prompt(
    models: Models, captions: Sequence[str], question: str, limit: int, ticket: Ticket
) -> list[int]:
    """Places in `captions`, best first. A long history is read in windows, whose winners meet again."""
    lines = {place: f"Clip {place + 1}: {' '.join(text.split())}\n" for place, text in enumerate(captions)}
    while len(windows := list(_windows(lines))) > 1:
        winners = [
            place
            for window in windows
            for place in _ask(models, window, question, min(limit, (len(window) + 1) // 2), ticket)
        ]
        lines = {place: lines[place] for place in sorted(winners)}
    return _ask(models, lines, question, limit, ticket) if lines and limit > 0 else []


def _windows(lines: dict[int, str]) -> Iterator[dict[int, str]]:
    window: dict[int, str] = {}
    for place, line in lines.items():
        if window and sum(map(len, window.values())) + len(line) > WINDOW_CHARACTERS:
            yield window
            window = {}
        window[place] = line
    yield window


def _ask(models: Models, lines: dict[int, str], question: str, limit: int, ticket: Ticket) -> list[int]:
    prompt = (
        f"These are captions of a robot's video clips, oldest first.\n\n{''.join(lines.values())}\n"
        f"Question: {question}\n"
        f"Which clips help to answer the question? Give at most {limit} clip numbers, the best first."
    )
    schema = Chosen if models.capable else None
    reply = models.generate([prompt], ticket, max_tokens=TOKENS_PER_ID * (limit + 3), schema=schema)
    named = [int(number) - 1 for number in re.findall(r"(?<![\d:])\d{1,9}(?!:?\d)", reply)]
    return [place for place in dict.fromkeys(named) if place in lines][:limit]
