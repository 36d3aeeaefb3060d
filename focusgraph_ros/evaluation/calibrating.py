"""Fitting a calibration: measure the candidates of labelled questions, and regress the truth on the clues."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.episodes import Episode
from focusgraph_ros.evaluation.judging import SLACK_FRAMES, FrameSet, frames_of
from focusgraph_ros.evaluation.predicting import Run, memory_for
from focusgraph_ros.models.calibration import BIAS, STAGES, Calibration, Weights
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.inquiry import Inquiry
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.checks import Checker
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, name_vectors, rival_names
from focusgraph_ros.search.sightings import Sighting
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

PROPOSED, ENLARGED, JUDGED = 16, 6, 2  # of each question's candidates, the best so many reach each stage
FEWEST = 10  # right candidates, and wrong ones, from which a stage is fitted
WITNESSES = ("graph", *STAGES)  # clues that can never count against a candidate
SHRINKAGE = 0.5  # towards the weights that it starts from, so that a clue which never varies keeps its own


@dataclass(frozen=True)
class Example:
    clues: Mapping[str, float]
    is_right: bool


def calibrate(run: Run, episodes: Sequence[Episode]) -> tuple[Calibration, list[Example]]:
    models = run.models(run.settings.models)
    start, embedder, names = models.calibration, models.embedder(), rival_names()
    if start.embedder != embedder.name:
        rivals = dict(zip(names, name_vectors(embedder, names, Ticket()), strict=True))
        start = models.calibration = replace(start, embedder=embedder.name, rivals=rivals)
    examples: list[Example] = []
    for episode in episodes:
        with memory_for(run, episode) as store:
            examples += measured(store, models, run.settings, episode.cases)
    return replace(start, mllm=models.mllm_name, weights=fitted(examples, start.weights)), examples


def measured(store: Store, models: Models, settings: Settings, cases: Sequence[Case]) -> Iterator[Example]:
    """From the questions that ask for one thing by its name, and say where it is or that it is absent."""
    looks, index = Looks(store, models), ClipIndex(store, models)
    stored = reads.all_frames(store)
    for case in tqdm(cases, store.path.stem, unit="question", disable=None, leave=False):
        if case.answers or len(case.targets) > 1 or not all(t.frames or t.times_ns for t in case.targets):
            continue
        effort = Effort(Ticket())
        inquiry = Inquiry(looks, settings, index, case.question, effort)
        plan, scope = inquiry.plan()
        if len(things := plan.things_to_find) != 1 or things[0].landmarks or things[0].text:
            continue
        query = inquiry.query_for(things[0], scope, plan.intent)
        if not query.label or abs(query.occurrence) != 1 or query.distance_m:
            continue
        truth = frames_of(case.targets[0], stored).widened(SLACK_FRAMES) if case.targets else FrameSet(())
        true = [frame for frame in stored if (frame.session_id, frame.source_index) in truth]
        found = Search(store, models, settings, index, effort.ticket).candidates(query)
        checker = Checker(looks, settings, effort)
        best = _best([one for one in found.all if _is_labelled(one.best, query, true)], "match")[:PROPOSED]
        enlarged = [checker.enlarged(one, found.trace.probe) for one in best[:ENLARGED]]
        best[:ENLARGED] = _best(enlarged, "enlarged")
        best[:JUDGED] = [checker.judged(one, query, effort.ticket, math.inf) for one in best[:JUDGED]]
        yield from (Example(one.clues, one.best in true) for one in best)


def fitted(examples: Sequence[Example], start: Weights) -> Weights:
    weights: Weights = {}
    for number, stage in enumerate(STAGES):
        reached = [example for example in examples if stage in example.clues]
        truth = np.array([example.is_right for example in reached], float)
        if min(right := int(truth.sum()), wrong := len(truth) - right) < FEWEST:
            raise InputError(
                f"Only {right} right and {wrong} wrong candidates reached the `{stage}` check; {FEWEST} of "
                "each are needed. Give more questions that ask for one thing, some of them for absent things."
            )
        later_stages = STAGES[number + 1 :]
        names = sorted({name for one in reached for name in one.clues if not name.startswith(later_stages)})
        clues = np.array([[1.0, *(one.clues.get(name, 0.0) for name in names)] for one in reached])
        terms = (BIAS, *names)
        before = np.array([start[stage].get(term, 0.0) for term in terms])
        after = _regressed(clues, truth, before, terms)
        weights[stage] = dict(zip(terms, after.round(3).tolist(), strict=True))
    return weights


def _regressed(clues: Floats, truth: Floats, before: Floats, names: Sequence[str]) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, moved = clues @ weights, np.r_[0, (weights - before)[1:]]
        value = np.logaddexp(0, odds).sum() - truth @ odds + SHRINKAGE * moved @ moved
        return value, clues.T @ (expit(odds) - truth) + 2 * SHRINKAGE * moved

    bounds = [(0 if name in WITNESSES else None, None) for name in names]
    return minimize(loss, before, jac=True, bounds=bounds).x


def _best(candidates: Sequence[Sighting], clue: str) -> list[Sighting]:
    return sorted(candidates, key=lambda one: -(one.clues["match"] + one.clues[clue]))


def _is_labelled(frame: StoredFrame, query: Query, true: Sequence[StoredFrame]) -> bool:
    """The truth about "the first" says nothing of later frames."""
    if not query.is_ordinal or not true or frame in true:
        return True
    return query.in_order([frame, *true], lambda one: one)[0] is frame
