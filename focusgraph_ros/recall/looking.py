"""What the MLLM says of pictures: a thing's colour, what stood on it, which of some choices is true."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import UNCHECKED, ThingView
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.deciding import MLLM_SHARE
from focusgraph_ros.search.judge import close_up
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import example_probe, phrase_vectors
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

Shown = list[str | Picture]
MATCHED_VIEWS = 4


def reply(
    store: Store, models: Models, question: Question, frames: Sequence[StoredFrame], ticket: Ticket
) -> tuple[str, float]:
    """The answer from all of `frames`, and the model's confidence in it."""
    shown = _pictures(store, models, frames)
    if options := question.options:
        chances = _weighed(models, question, shown, ticket)
        return options[int(chances.argmax())], float(chances.max())
    return _said(models, question, shown, ticket), UNCHECKED if models.capable else 0.5


def describe(
    looks: Looks, question: Question, views: Sequence[ThingView], effort: Effort
) -> tuple[str, float]:
    """The answer and its confidence, or nothing if the MLLM fails. `views` come best first.

    Text comes with no probability. A small model's is Laplace's rule, on whether a second view agrees.
    """
    models = looks.models

    def said(some: Sequence[ThingView]) -> str | None:
        shown = _shown(looks, question, some)
        return effort.attempt(lambda ticket: _said(models, question, shown, ticket), MLLM_SHARE)

    if not (text := said(views)) or models.capable:
        return (text, UNCHECKED) if text else ("", 0.0)
    farthest = max(views[:MATCHED_VIEWS], key=lambda view: abs(view.frame.stamp_ns - views[0].frame.stamp_ns))
    if farthest is views[0] or not (again := said([farthest])):
        return text, 1 / 2
    asked, *words = (set(re.findall(r"\w{3,}", one.lower())) for one in (question.text, text, again))
    fewer, more = sorted((some - asked - {"the", "and", "with"} for some in words), key=len)
    return text, 2 / 3 if fewer and fewer <= more else 1 / 3


def affirm(looks: Looks, question: Question, views: Sequence[ThingView], effort: Effort) -> float:
    """The probability of yes."""
    prompt = [*_asked(question, _shown(looks, question, views)), "\nAnswer yes or no."]
    chances = effort.attempt(lambda ticket: looks.models.choose(prompt, ["Yes", "No"], ticket), MLLM_SHARE)
    return 0.5 if chances is None else float(chances[0])


def pick(looks: Looks, question: Question, views: Sequence[ThingView], effort: Effort) -> Floats:
    """The probability of each choice. A small model favours the first, so the embedder has a say too."""
    shown, embedder, ticket = _shown(looks, question, views), looks.embedder, effort.ticket
    chances = effort.attempt(lambda ticket: _weighed(looks.models, question, shown, ticket), MLLM_SHARE)
    if chances is not None and looks.models.capable:
        return chances
    choices = [
        phrase_vectors(embedder, [choice], ticket)[0]
        if isinstance(choice, str)
        else example_probe(embedder.views([choice], ticket)[0, 0]).vectors[0]
        for choice in question.choices
    ]
    stored = np.array([looks.views(view.frame, WHOLE, ticket) for view in views[:MATCHED_VIEWS]])
    clues = {
        "enlarged": (stored @ np.transpose(choices)).max(axis=1).mean(axis=0),
        "mllm": 0 if chances is None else np.log(chances + 1e-6),
    }
    return softmax(embedder.calibration.odds("choice", clues))


def _shown(looks: Looks, question: Question, views: Sequence[ThingView]) -> Shown:
    """A small model mixes pictures up, so it gets the best one; for a colour, only the thing's part."""
    if looks.models.capable:
        return _pictures(looks.store, looks.models, sorted((v.frame for v in views), key=lambda f: f.order))
    is_of_colour = re.search(r"(?i)\bcolou?r\b", question.text)
    return [looks.part(views[0].frame, close_up(views[0].box) if is_of_colour else WHOLE)]


def _pictures(store: Store, models: Models, frames: Sequence[StoredFrame]) -> Shown:
    """Each after its time, for a model that can use one."""
    shown: Shown = []
    for frame in frames:
        if models.capable:
            shown.append(f"Session {frame.session_id}, {(frame.stamp_ns - frames[0].stamp_ns) / 1e9:.1f} s:")
        shown.append(reads.picture(store, frame.id))
    return shown


def _said(models: Models, question: Question, shown: Shown, ticket: Ticket) -> str:
    prompt = [*_asked(question, shown), "\nAnswer in a few words."]
    text = models.generate(prompt, ticket, max_tokens=64 if models.capable else 20).strip()
    if not re.search(r"\w", text):
        raise ModelError("The MLLM gave an empty answer.")
    return text if models.capable else re.split(r"(?<=[.!?])\s|\n", text)[0]


def _weighed(models: Models, question: Question, shown: Shown, ticket: Ticket) -> Floats:
    prompt, options = _asked(question, shown), question.options
    for option, choice in zip(options, question.choices, strict=False):
        if not isinstance(choice, str):
            prompt += [f"\nChoice {option}:", choice]
    return models.choose(prompt, options, ticket)


def _asked(question: Question, shown: Shown) -> Shown:
    example: Shown = [] if question.picture is None else ["It is about this thing:", question.picture]
    return [*shown, question.text, *example]
