"""Answering a question about a thing that was found: its colour, what stood on it, how many there were."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from focusgraph_ros.answers import Question
from focusgraph_ros.ingest.embedding import frame_views
from focusgraph_ros.recall import replies
from focusgraph_ros.recall.effort import Effort
from focusgraph_ros.recall.finder import Finding
from focusgraph_ros.recall.scope import order
from focusgraph_ros.recall.search import Search
from focusgraph_ros.selectors.probes import phrase_vectors, picture_probe
from focusgraph_ros.store import graphs, reads
from focusgraph_ros.store.records import StoredFrame

REPLY_SHARE = 0.9  # of the time left, so that a slow MLLM leaves time for an answer without it
MATCHED_FRAMES = 4
MATCH_SOFTNESS = 2.0  # the evidence that multiplies a choice's odds by e


def describe(
    question: Question,
    keyframes: Sequence[StoredFrame],
    finding: Finding | None,
    search: Search,
    effort: Effort,
    is_yes_or_no: bool = False,
) -> tuple[str, float]:
    """The answer and its confidence. `keyframes` come best first."""
    shown = _shown(question, keyframes, finding, search)
    if not question.choices:
        reply = replies.yes_or_no if is_yes_or_no else replies.say
        replied = effort.attempt(lambda ticket: reply(search.models, question, shown, ticket), REPLY_SHARE)
        return replied or (_from_caption(keyframes[0], search), 0.0)
    # A small model favours the first choice and the likeliest, so the embedder has a say too.
    matches = _matches(question, _around_best(keyframes, finding), search)
    chances = effort.attempt(
        lambda ticket: replies.weigh(search.models, question, shown, ticket), REPLY_SHARE
    )
    if chances is None or not search.models.capable:
        chances = softmax(matches + (0 if chances is None else np.log(chances + 1e-6)))
    return replies.options_of(question)[int(chances.argmax())], float(chances.max())


def _shown(
    question: Question, keyframes: Sequence[StoredFrame], finding: Finding | None, search: Search
) -> replies.Shown:
    """A small model mixes pictures up, so it gets the best one; for a colour, only the thing's part."""
    if search.models.capable:
        return replies.pictures_of(search.store, search.models, sorted(keyframes, key=order))
    best, trace = keyframes[0], finding and finding.trace
    if trace and best in trace.frames and re.search(r"(?i)\bcolou?r\b", question.text):
        return [search.closer_look.part(trace, trace.frames.index(best))]
    return [reads.picture(search.store, best.id)]


def _around_best(keyframes: Sequence[StoredFrame], finding: Finding | None) -> Sequence[StoredFrame]:
    if not (sighting := finding and finding.sighting):
        return keyframes[:MATCHED_FRAMES]
    return [sighting.frames[index] for index in np.argsort(-sighting.scores)[:MATCHED_FRAMES]]


def _matches(question: Question, frames: Sequence[StoredFrame], search: Search) -> NDArray[np.float32]:
    """Each choice's log odds, by how well it matches the frames."""
    views = frame_views(search.store, search.models, [frame.id for frame in frames], search.ticket)
    choices = [
        phrase_vectors(search.embedder, [choice], search.ticket)[0]
        if isinstance(choice, str)
        else picture_probe(search.embedder, choice, search.ticket).vectors[0]
        for choice in question.choices
    ]
    return (views @ np.transpose(choices)).max(axis=1).mean(axis=0) / MATCH_SOFTNESS


def _from_caption(frame: StoredFrame, search: Search) -> str:
    graph = graphs.graphs(search.store, [frame.clip_id]).get(frame.clip_id)
    return (
        f"I can't say. What I noted there: {graph.description}" if graph else "I can't say; see the evidence."
    )
