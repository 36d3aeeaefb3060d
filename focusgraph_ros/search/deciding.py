"""Spending a question's checks on the candidates that could change its answer, and choosing among them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.special import logit

from focusgraph_ros.core.things import SEEN, Thing
from focusgraph_ros.core.ticket import Effort, Priority, Ticket
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.search.judge import Judge, next_check
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.trace import GAP_S

ENLARGED_A_CHECK = 5  # the budget of the embedder's checks, for each of the MLLM's
# The least probability of changing the answer for which each check is made, in step with what it costs.
WORTH = {"enlarged": 0.015, "again": 0.06, "mllm": 0.15}
# A capable MLLM sees what the embedder misses, so a question asks it about far fainter candidates, and more.
CAPABLE_WORTH, CAPABLE_CHECKS = 0.003, 2
MLLM_SHARE = 0.8  # of the time left, so that a slow MLLM leaves time to answer without it
# The assumed probability that a thing has moved between two sightings, and one that is named by its place.
MOVED, MOVED_FROM_SETTING = 0.1, 0.03
FollowUp = Callable[[Thing, list[Thing]], list[Thing]]


def joined(thing: Thing, others: list[Thing]) -> list[Thing]:
    """One sighting for each time in sight: a thing that holds takes in the candidates that touch it."""
    near = [one for one in others if touches(thing, one) and not one.verdict.flaw]
    best = max([thing, *near], key=lambda one: (one.verdict.is_settled, one.confidence))
    rest = [view for one in (thing, *near) if one is not best and one.holds for view in one.rated(0.0).views]
    return [best.with_views(rest), *(one for one in others if not any(one is other for other in near))]


def touches(one: Thing, other: Thing) -> bool:
    """Whether it was hardly out of sight between the two, for any of the robot's cameras."""
    start_ns = max(one.first_seen.stamp_ns, other.first_seen.stamp_ns)
    end_ns = min(one.last_seen.until_ns, other.last_seen.until_ns)
    return one.first_seen.session_id == other.first_seen.session_id and start_ns - end_ns <= GAP_S * 1e9


def decide(
    things: list[Thing],
    judge: Judge,
    effort: Effort,
    checks: int,
    until: float,
    follow_up: FollowUp = joined,
    least: float = WORTH["mllm"],
) -> tuple[list[Thing], bool]:
    """The things after their checks, and whether all that were worth a check had it by the time `until`.

    `follow_up` is given each that turns out to hold, with the others, and gives all back.
    The MLLM is asked about those that are worth at `least` so much, and the other bars rise with that.
    """
    to_enlarge, longest_s = ENLARGED_A_CHECK * checks, 0.0
    is_thorough = judge.looks.models.capable and effort.ticket.priority is Priority.QUESTION
    checks *= CAPABLE_CHECKS if is_thorough else 1
    while True:
        things = judge.query.ranked(things)
        worth = _worth(things, judge) * [not one.verdict.is_settled for one in things]
        next_checks = list(map(next_check, things))
        is_done, is_mllm = bool(worth.max(initial=0) < least), np.array(next_checks, str) == "mllm"
        bars = np.array([WORTH[check] + least - WORTH["mllm"] for check in next_checks])
        if is_thorough:  # in the order of their worth, whichever check comes next
            worth = np.where(worth >= np.where(is_mllm, CAPABLE_WORTH, bars), 1 + worth, 0)
        else:
            worth = worth / bars
        enlarging, asking = worth * ~is_mllm * (to_enlarge > 0), worth * is_mllm * (checks > 0)
        if max(enlarging.max(initial=0), asking.max(initial=0)) < 1 or time.monotonic() + longest_s > until:
            return things, is_done
        if enlarging.max() > asking.max():
            at, to_enlarge = int(enlarging.argmax()), to_enlarge - 1
            things[at] = judge.checked(things[at], effort.ticket)
            continue
        began = time.monotonic()
        batch = np.argsort(-asking)[: min(judge.looks.models.clips_at_once, checks, (asking >= 1).sum())]
        judged = effort.attempt(partial(_together, judge, [things[at] for at in batch]), MLLM_SHARE)
        if judged is None:
            return things, False
        longest_s = min(longest_s or math.inf, time.monotonic() - began)  # the first may load a model
        checks -= sum(not one.verdict.flaw for one in judged)  # or four red mugs would hide the blue one
        things = [one for at, one in enumerate(things) if at not in batch]
        things += [one for one in judged if not one.holds]
        for one in (one for one in judged if one.holds):
            things = follow_up(one, things)


def choose(query: Query, ranked: Sequence[Thing]) -> tuple[Thing | None, float]:
    """The one that is asked for, and the probability that it is."""
    held = [one for one in ranked if one.holds]
    if abs(query.occurrence) > len(held):
        return None, 0.0
    if not query.is_strict:
        # An older sighting shows where the thing is, unless a newer one is real and the thing has moved.
        chances = np.array([one.confidence for one in held])
        chosen = held[int((chances * np.cumprod([1, *(1 - _moved(query) * chances[:-1])])).argmax())]
        return chosen, chosen.confidence
    # "The first" is right only if none of the candidates before it is real.
    chosen = held[before := abs(query.occurrence) - 1]
    row = next(row for row, one in enumerate(ranked) if one is chosen)
    return chosen, chosen.confidence * float(
        real_before([one.confidence for one in ranked], before)[row, before]
    )


def clues_of_none(query: Query, weighed: Sequence[Thing]) -> dict[str, float]:
    """That there is no such thing. Each word of a request is one more way to miss it, and so is writing."""
    best = max([0.01, *(one.confidence for one in weighed if not one.holds)])
    words = max(len(query.label.split()), 1)
    return {"none": float(logit(best)), "none_words": math.log(words), "none_text": bool(query.text)}


def real_before(chances: Sequence[float], most: int) -> Floats:
    """Chances × (most + 1): the probability that 0, 1 … `most` of those before each one are real."""
    counts = np.zeros((len(chances) + 1, most + 1))
    counts[0, 0] = 1
    for row, chance in enumerate(chances):
        counts[row + 1] = counts[row] * (1 - chance)
        counts[row + 1, 1:] += counts[row, :-1] * chance
    return counts[:-1]


def _moved(query: Query) -> float:
    return MOVED_FROM_SETTING if query.setting else MOVED


def _together(judge: Judge, batch: Sequence[Thing], ticket: Ticket) -> list[Thing]:
    with ThreadPoolExecutor(len(batch)) as pool:
        return list(pool.map(lambda one: judge.checked(one, ticket), batch))


def _worth(ranked: Sequence[Thing], judge: Judge) -> Floats:
    """The probability that each is real, and that no candidate before it will be chosen in its place."""
    chances, query = np.array([judge.chance(one) for one in ranked]), judge.query
    if query.wants_all:
        return chances
    # A doubtful candidate seldom passes its checks, so many of them don't hide a likely one.
    bar = SEEN if query.is_strict else 1 / (1 + _moved(query))
    passing = [
        float(chance >= bar and (query.is_ordinal or not one.is_gone))
        if one.verdict.is_settled
        else chance**2
        for one, chance in zip(ranked, chances, strict=True)
    ]
    worth = chances * real_before(passing, min(abs(query.occurrence), len(ranked) + 1) - 1).sum(axis=1)
    if query.is_strict:
        return worth
    # A weaker one wins only if the likeliest is not real, or if its own checks make it as sure.
    best = max((chance for one, chance in zip(ranked, chances, strict=True) if not one.is_gone), default=0)
    return worth * np.where(chances < best, 1 - best + best * chances, 1)
