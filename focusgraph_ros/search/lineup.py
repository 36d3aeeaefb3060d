"""Before "not seen", a capable MLLM sees the best frames at once. It finds what is too small to score."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search.candidates import Proposal
from focusgraph_ros.search.judge import Judge

FRAMES, MOST_PICKED = 12, 2
QUESTION = """
Which of these pictures show this, however small: {label}?
Reply with their numbers, the clearest first, or with "none". \
Something that is only like it does not count."""


def picked(judge: Judge, proposal: Proposal, weighed: Sequence[Thing], ticket: Ticket) -> list[Thing]:
    """Those that it picks, and that then pass the judge by themselves. `weighed` have been candidates."""
    trace, shown = proposal.trace, list[int]()
    denied = {one.best.frame.id for one in weighed if "mllm" in one.verdict.clues and not one.best.extent}
    for at in np.argsort(-trace.scores).tolist():
        if len(shown) < FRAMES and trace.frames[at].id not in denied and not {at - 1, at + 1} & {*shown}:
            shown.append(at)
    if not shown:
        return []
    prompt: list[str | Picture] = []
    for number, at in enumerate(shown, 1):
        prompt += [f"Picture {number}:", judge.looks.part(trace.frames[at])]
    said = judge.looks.models.generate(
        [*prompt, QUESTION.format(label=judge.query.label)], ticket, max_tokens=24
    )
    frames = {str(number): trace.frames[at] for number, at in enumerate(shown, 1)}
    for number in [one for one in re.findall(r"\d+", said) if one in frames][:MOST_PICKED]:
        candidate = judge.candidate(ThingView(frames[number]), ticket, proposal.lookalikes)
        if (thing := judge.settled(candidate, ticket)).holds:
            return [thing]
    return []
