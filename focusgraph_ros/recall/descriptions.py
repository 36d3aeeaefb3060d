"""The MLLM's answer about a thing that was found: its colour, what stood on it, how many there were."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.index.embedding import embedder_of, frame_views
from focusgraph_ros.language.states import State
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.search.looks import SIDE
from focusgraph_ros.search.probes import phrase_vectors, picture_probe
from focusgraph_ros.store import graphs, reads
from focusgraph_ros.store.database import Store

Shown = list[str | Picture]
REPLY_SHARE = 0.9  # of the time left, so that a slow MLLM leaves time for an answer without it
MATCHED_FRAMES = 4
MATCH_SOFTNESS = 2.0  # the score that multiplies a choice's odds by e
# Text comes with no probability. A small model's is Laplace's rule, on whether a second view agrees.
CAPABLE_TEXT, ONE_VIEW, VIEWS_AGREE, VIEWS_DIFFER = 0.7, 1 / 2, 2 / 3, 1 / 3
_FILLERS = {"a", "an", "the", "is", "are", "was", "were", "it", "there", "of", "in", "on", "and", "with", "s"}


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
    if options := question.options:
        chances = weigh(models, question, shown, ticket)
        return options[int(chances.argmax())], float(chances.max())
    prompt = [*_asked(question, shown), "\nAnswer in a few words."]
    text = models.generate(prompt, ticket, max_tokens=64 if models.capable else 20).strip()
    if not re.search(r"\w", text):
        raise ModelError("The MLLM gave an empty answer.")
    return (text, CAPABLE_TEXT) if models.capable else (re.split(r"(?<=[.!?])\s|\n", text)[0], ONE_VIEW)


def yes_or_no(models: Models, question: Question, shown: Shown, ticket: Ticket) -> tuple[str, float]:
    yes, no = models.choose([*_asked(question, shown), "\nAnswer yes or no."], ["Yes", "No"], ticket)
    return ("Yes", float(yes)) if yes >= no else ("No", float(no))


def weigh(models: Models, question: Question, shown: Shown, ticket: Ticket) -> NDArray[np.float64]:
    """The probability of each of `question.options`."""
    prompt, options = _asked(question, shown), question.options
    for option, choice in zip(options, question.choices, strict=False):
        if not isinstance(choice, str):
            prompt += [f"\nChoice {option}:", choice]
    return models.choose(prompt, options, ticket)


def _asked(question: Question, shown: Shown) -> Shown:
    example: Shown = [] if question.picture is None else ["It is about this thing:", question.picture]
    return [*shown, question.text, *example]


def describe(
    question: Question,
    keyframes: Sequence[StoredFrame],
    finding: Finding | None,
    store: Store,
    models: Models,
    effort: Effort,
    is_yes_or_no: bool = False,
) -> tuple[str, float]:
    """The answer and its confidence. `keyframes` come best first."""
    shown = _shown(question, keyframes, finding, store, models)
    if not question.choices:
        ask = yes_or_no if is_yes_or_no else say
        replied = effort.attempt(lambda ticket: ask(models, question, shown, ticket), REPLY_SHARE)
        if not replied or is_yes_or_no or models.capable or not (view := _second_view(keyframes, finding)):
            return replied or (_from_caption(keyframes[0], store), 0.0)
        shown = _shown(question, [view], finding, store, models)
        again = effort.attempt(lambda ticket: say(models, question, shown, ticket), REPLY_SHARE)
        return replied[0], _agreement(question.text, replied[0], again[0]) if again else ONE_VIEW
    # A small model favours the first choice and the likeliest, so the embedder has a say too.
    matches = _matches(question, _around_best(keyframes, finding), store, models, effort.ticket)
    chances = effort.attempt(lambda ticket: weigh(models, question, shown, ticket), REPLY_SHARE)
    if chances is None or not models.capable:
        chances = softmax(matches + (0 if chances is None else np.log(chances + 1e-6)))
    return question.options[int(chances.argmax())], float(chances.max())


def weigh_state(
    state: State,
    keyframes: Sequence[StoredFrame],
    finding: Finding,
    store: Store,
    models: Models,
    effort: Effort,
) -> float:
    """The probability of the state, given that it or its opposite holds.

    A model that likes to say yes says it to both, so only the difference counts.
    """
    shown = _shown(Question(""), keyframes, finding, store, models)

    def odds(word: str, ticket: Ticket) -> float:
        prompt = [*shown, f"Is the {finding.label} {word}?", "\nAnswer yes or no."]
        return float(logit(np.clip(models.choose(prompt, ["Yes", "No"], ticket)[0], 0.01, 0.99)))

    lead = effort.attempt(lambda ticket: odds(state.name, ticket) - odds(state.opposite, ticket), REPLY_SHARE)
    return float(expit(lead or 0.0))


def _second_view(keyframes: Sequence[StoredFrame], finding: Finding | None) -> StoredFrame | None:
    """Of the thing's best few views, the one furthest in time from the best."""
    best = keyframes[0]
    views = [frame for frame in _around_best(keyframes, finding) if frame.id != best.id] if finding else []
    return max(views, key=lambda frame: abs(frame.stamp_ns - best.stamp_ns), default=None)


def _agreement(question: str, first: str, second: str) -> float:
    """Two answers agree if one has all the words that the other adds to the question."""
    asked, *said = (set(re.findall(r"\w+", text.lower())) - _FILLERS for text in (question, first, second))
    fewer, more = sorted((words - asked for words in said), key=len)
    return VIEWS_AGREE if fewer and fewer <= more else VIEWS_DIFFER


def _shown(
    question: Question,
    keyframes: Sequence[StoredFrame],
    finding: Finding | None,
    store: Store,
    models: Models,
) -> Shown:
    """A small model mixes pictures up, so it gets the best one; for a colour, only the thing's part."""
    if models.capable:
        return pictures_of(store, models, sorted(keyframes, key=lambda frame: frame.order))
    picture, seen = reads.picture(store, keyframes[0].id), finding and finding.likeliest
    if seen and seen.best == keyframes[0] and re.search(r"(?i)\bcolou?r\b", question.text):
        return [seen.box.with_side(SIDE).cut_from(picture)]
    return [picture]


def _around_best(keyframes: Sequence[StoredFrame], finding: Finding | None) -> Sequence[StoredFrame]:
    if not (sighting := finding and finding.sighting):
        return keyframes[:MATCHED_FRAMES]
    return [sighting.frames[index] for index in np.argsort(-sighting.scores)[:MATCHED_FRAMES]]


def _matches(
    question: Question, frames: Sequence[StoredFrame], store: Store, models: Models, ticket: Ticket
) -> NDArray[np.float32]:
    """Each choice's log odds, by how well it matches the frames."""
    views = frame_views(store, models, [frame.id for frame in frames], ticket)
    choices = [
        phrase_vectors(embedder_of(store, models), [choice], ticket)[0]
        if isinstance(choice, str)
        else picture_probe(embedder_of(store, models), choice, ticket).vectors[0]
        for choice in question.choices
    ]
    return (views @ np.transpose(choices)).max(axis=1).mean(axis=0) / MATCH_SOFTNESS


def _from_caption(frame: StoredFrame, store: Store) -> str:
    graph = graphs.graphs(store, [frame.clip_id]).get(frame.clip_id)
    return (
        f"I can't say. What I noted there: {graph.description}" if graph else "I can't say; see the evidence."
    )
