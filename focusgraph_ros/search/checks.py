"""Checking candidates: the embedder looks at an enlarged part, then the MLLM judges the few that matter."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.forte.acquisition import choose_batch
from focusgraph_ros.forte.coverage import even_gap_s
from focusgraph_ros.search import qualifiers
from focusgraph_ros.search.looks import MLLM_SHARE, SIDE, Looks
from focusgraph_ros.search.probes import Probe, Query
from focusgraph_ros.search.sightings import MOVED, SEEN, UNCHECKED, Sighting, Sightings, distinct, real_before
from focusgraph_ros.settings import Settings

ENLARGED_AT_ONCE = 4
ENLARGED_A_CHECK = 4  # the budget of enlargements, for each of the MLLM's checks
# The least probability of changing the answer for which each check is made. The MLLM's costs ten times more.
WORTH_ENLARGING, WORTH_JUDGING = 0.015, 0.12
FLAWED_ODDS = 1 / 3  # what each thing of another colour or setting leaves of a doubtful one's odds
COUNTED_BUDGET = 4  # times the usual, where every sighting is wanted


class Checker:
    def __init__(self, looks: Looks, settings: Settings, effort: Effort) -> None:
        self._looks, self._settings, self._effort = looks, settings, effort
        self._calibration = looks.embedder.calibration

    def sightings(self, found: Sightings, query: Query, until: float) -> Sightings:
        """Checks go on while one could change the answer, within the budget and the time `until`."""
        by_frame = {one.best.id: one for one in sorted(found.all, key=lambda one: one.is_checked)}
        budget = self._settings.recall.checks * (COUNTED_BUDGET if query.is_counted else 1)
        to_judge, to_enlarge = budget, ENLARGED_A_CHECK * budget
        can_judge, longest_s = query.example is None or self._looks.models.capable, 0.0
        while time.monotonic() + longest_s < until:
            began, ranked = (
                time.monotonic(),
                query.in_order(distinct(by_frame.values()), lambda one: one.best),
            )
            worth, ranked = self._worth(ranked, query), [by_frame[one.best.id] for one in ranked]
            is_enlarged = np.array(["enlarged" in one.clues for one in ranked], bool)
            is_open = np.array([not one.is_checked for one in ranked], bool)
            enlarging = worth / WORTH_ENLARGING * (is_open & ~is_enlarged) * (to_enlarge > 0)
            judging = worth / WORTH_JUDGING * is_enlarged * is_open * (to_judge > 0 and can_judge)
            if max(enlarging.max(initial=0), judging.max(initial=0)) < 1:
                break
            if enlarging.max() > judging.max():
                batch = self._spread(ranked, np.where(enlarging >= 1, worth, 0), to_enlarge)
                done, to_enlarge = (
                    [self.enlarged(one, found.trace.probe) for one in batch],
                    to_enlarge - len(batch),
                )
            else:
                size = min(self._looks.models.clips_at_once, to_judge, int((judging >= 1).sum()))
                done = self._judge_all([ranked[index] for index in np.argsort(-judging)[:size]], query)
                to_judge, can_judge = to_judge - size, bool(done)
            by_frame |= {one.best.id: one for one in done}
            longest_s = min(longest_s or math.inf, time.monotonic() - began)  # the first may load a model
        return replace(found, all=distinct(_doubted(list(by_frame.values()))))

    def enlarged(self, candidate: Sighting, probe: Probe) -> Sighting:
        """Enlarged, a small thing scores higher and a chance likeness lower."""
        views = self._looks.views(candidate.best, candidate.box.with_side(SIDE), self._effort.ticket)
        scores = probe.scores(views)
        clues = {**candidate.clues, "enlarged": float(scores.max())}
        confidence = min(float(self._calibration.probability(clues)), UNCHECKED)
        rival = probe.strongest_rival(views[scores.argmax()])
        return replace(candidate, clues=clues, confidence=confidence, rival=rival)

    def judged(self, candidate: Sighting, query: Query, ticket: Ticket, bar: float = SEEN) -> Sighting:
        """A small model says yes to much, so it is asked about the strongest rival too.

        If the candidate then reaches `bar`, the words that describe it are checked.
        """
        frame, label = candidate.best, query.label_of(candidate.name)
        clues = {**candidate.clues, "mllm": self._looks.shows(frame, query.example, label, ticket)}
        if candidate.rival and not self._looks.models.capable:
            clues["mllm_rival"] = self._looks.shows(frame, None, candidate.rival, ticket)
        confidence = float(self._calibration.probability(clues))
        judged = replace(candidate, clues=clues, confidence=confidence, is_checked=True)
        if confidence >= bar and (flaw := qualifiers.flaw(judged, query.setting, self._looks, ticket)):
            return replace(judged, confidence=confidence * flaw.chance, flaw=flaw.text)
        return judged

    def flaw(self, sighting: Sighting, query: Query) -> str:
        """Why a sighting of the bare thing is not the one asked for, if that can be told."""
        asked = replace(sighting, name=query.name)
        flaw = self._effort.attempt(partial(qualifiers.flaw, asked, query.setting, self._looks), MLLM_SHARE)
        return flaw.text if flaw else ""

    def _judge_all(self, batch: Sequence[Sighting], query: Query) -> list[Sighting]:
        """Empty if the MLLM fails."""

        def judge_together(ticket: Ticket) -> list[Sighting]:
            with ThreadPoolExecutor(len(batch)) as pool:
                return list(pool.map(lambda one: self.judged(one, query, ticket), batch))

        return self._effort.attempt(judge_together, MLLM_SHARE) or []

    def _worth(self, ranked: Sequence[Sighting], query: Query) -> Floats:
        """The probability that each is real, and that no candidate before it will be chosen in its place."""
        chances = np.array([self._chance(one) for one in ranked])
        if query.is_counted:
            return chances
        # A doubtful candidate seldom passes its checks, so many of them don't hide a likely one.
        bar = SEEN if query.is_strict else 1 / (1 + MOVED)
        passing = [
            float(chance >= bar) if one.is_checked else chance**2
            for one, chance in zip(ranked, chances, strict=True)
        ]
        return chances * real_before(passing, min(abs(query.occurrence), len(ranked) + 1) - 1).sum(axis=1)

    def _chance(self, one: Sighting) -> float:
        """Without the cap on what is unchecked."""
        return one.confidence if one.is_checked else float(self._calibration.probability(one.clues))

    def _spread(self, ranked: Sequence[Sighting], worth: Floats, most: int) -> list[Sighting]:
        """FORTE's next batch: the worthiest, favouring times that no check has covered yet."""
        among = [n for n, one in enumerate(ranked) if worth[n] or "enlarged" in one.clues]
        among.sort(key=lambda n: ranked[n].span_s)
        times_s = np.array([ranked[n].span_s[0] for n in among])
        predicted = np.array([worth[n] / worth.max() if worth[n] else np.nan for n in among])
        size = min(ENLARGED_AT_ONCE, most, int(np.count_nonzero(worth)))
        tau_s = even_gap_s(times_s[-1] - times_s[0], len(among))
        chosen = choose_batch(times_s, predicted, size, tau_s, self._settings.forte.check_spread)
        return [ranked[among[index]] for index in chosen]


def _doubted(sightings: list[Sighting]) -> list[Sighting]:
    """Where such things fail the request's other words, one that passes may be another view of them."""
    kept = FLAWED_ODDS ** sum(bool(one.flaw) for one in sightings)
    if kept == 1:
        return sightings
    return [
        replace(one, confidence=kept * one.confidence / (kept * one.confidence + 1 - one.confidence))
        for one in sightings
    ]
