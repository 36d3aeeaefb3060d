"""The MLLM's answer to a question about some pictures."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.answers import Question
from focusgraph_ros.errors import ModelError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.sources.frames import Picture
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.records import StoredFrame

Shown = list[str | Picture]
FREE_ANSWER_CONFIDENCE = 0.7  # text comes with no probability of its own


def reply(
    store: Store, models: Models, question: Question, frames: Sequence[StoredFrame], ticket: Ticket
) -> tuple[str, float]:
    """The answer from all of `frames`, and the model's confidence in it."""
    return say(models, question, pictures_of(store, models, frames), ticket)


def pictures_of(store: Store, models: Models, frames: Sequence[StoredFrame]) -> Shown:
    """Each after its time, for a model that can use one."""
    shown: Shown = []
    for frame in frames:
        if models.capable:
            shown.append(f"Session {frame.session_id}, {(frame.stamp_ns - frames[0].stamp_ns) / 1e9:.1f} s:")
        shown.append(reads.picture(store, frame.id))
    return shown


def say(models: Models, question: Question, shown: Shown, ticket: Ticket) -> tuple[str, float]:
    if options := options_of(question):
        chances = weigh(models, question, shown, ticket)
        return options[int(chances.argmax())], float(chances.max())
    prompt = [*_asked(question, shown), "\nAnswer in a few words."]
    text = models.generate(prompt, ticket, max_tokens=64 if models.capable else 20).strip()
    if not re.search(r"\w", text):
        raise ModelError("The MLLM gave an empty answer.")
    return text if models.capable else re.split(r"(?<=[.!?])\s|\n", text)[0], FREE_ANSWER_CONFIDENCE


def yes_or_no(models: Models, question: Question, shown: Shown, ticket: Ticket) -> tuple[str, float]:
    yes, no = models.choose([*_asked(question, shown), "\nAnswer yes or no."], ["Yes", "No"], ticket)
    return ("Yes", float(yes)) if yes >= no else ("No", float(no))


def options_of(question: Question) -> list[str]:
    """The choices. One that is a picture goes by its letter."""
    lettered = zip(string.ascii_uppercase, question.choices, strict=False)
    return [choice if isinstance(choice, str) else letter for letter, choice in lettered]


def weigh(models: Models, question: Question, shown: Shown, ticket: Ticket) -> NDArray[np.float64]:
    """The probability of each of `options_of(question)`."""
    prompt, options = _asked(question, shown), options_of(question)
    for option, choice in zip(options, question.choices, strict=False):
        if not isinstance(choice, str):
            prompt += [f"\nChoice {option}:", choice]
    return models.choose(prompt, options, ticket)


def _asked(question: Question, shown: Shown) -> Shown:
    example: Shown = [] if question.picture is None else ["It is about this thing:", question.picture]
    return [*shown, question.text, *example]
