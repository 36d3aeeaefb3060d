"""Fitting a calibration: measure the candidates of labelled questions, and regress the truth on the clues."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.episodes import Episode
from focusgraph_ros.evaluation.judging import SLACK_FRAMES, FrameSet, frames_of
from focusgraph_ros.evaluation.predicting import Run, memory_for
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.models.calibration import BIAS, CHECKS, Calibration, Weights
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search import signs, vocabulary
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.deciding import WORTH, clues_of_none
from focusgraph_ros.search.judge import Judge, next_check
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, name_vectors
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

PROPOSED, CHECKED = 16, {"enlarged": 8, "again": 3, "mllm": 2}  # of each question's candidates
FEWEST = 10  # right candidates, and wrong ones, from which the checks of pictures are fitted
SHRINKAGE = 0.5  # towards the weights that it starts from, so that a clue which never varies keeps its own


@dataclass(frozen=True)
class Example:
    clues: Mapping[str, float]
    is_right: bool


def calibrate(run: Run, episodes: Sequence[Episode]) -> tuple[Calibration, list[Example]]:
    models = run.models(run.settings.models)
    start, embedder, names = models.calibration, models.embedder(), vocabulary.everyday()
    if start.embedder != embedder.name or list(start.names) != names:
        vectors = dict(zip(names, name_vectors(embedder, names, Ticket()), strict=True))
        start = models.calibration = replace(start, embedder=embedder.name, names=vectors)
    examples: list[Example] = []
    for episode in episodes:
        with memory_for(run, episode) as store:
            examples += measured(store, models, run.settings, episode.cases)
    return replace(start, mllm=models.mllm_name, weights=fitted(examples, start.weights)), examples


def measured(store: Store, models: Models, settings: Settings, cases: Sequence[Case]) -> Iterator[Example]:
    """From the questions that ask for one thing by its name, and say where it is or that it is absent."""
    looks, index, ticket = Looks(store, models), ClipIndex(store, models), Ticket()
    stored = reads.all_frames(store)
    for case in tqdm(cases, store.path.stem, unit="question", disable=None, leave=False):
        if case.answers or len(case.targets) > 1 or not all(t.frames or t.times_ns for t in case.targets):
            continue
        if not (query := _query_of(case.question, models)):
            continue
        truth = frames_of(case.targets[0], stored).widened(SLACK_FRAMES) if case.targets else FrameSet(())
        true = [frame for frame in stored if (frame.session_id, frame.source_index) in truth]
        judge = Judge.of(looks, query, ticket)
        proposal = Search(looks, settings, index, ticket).propose(query, judge.probe, fills_in=True)
        found = proposal.candidates
        if query.text:
            found, _ = signs.signs(looks, query, proposal, index.clips()["id"].tolist(), ticket, np.inf)
        found = [one for one in found if _is_labelled(one.best.frame, query, true)][:PROPOSED]
        found = found if query.text else _checked(found, judge, ticket)
        yield from (Example(one.verdict.clues, one.best.frame in true) for one in found)
        if not any(one.holds for one in found):
            yield Example(clues_of_none(query, found), not true)


def fitted(examples: Sequence[Example], start: Weights) -> Weights:
    weights = dict(start)
    for stage in (*CHECKS, "none"):
        reached = [example for example in examples if stage in example.clues]
        truth = np.array([example.is_right for example in reached], float)
        if min(right := int(truth.sum()), wrong := len(truth) - right) < FEWEST and stage in CHECKS[:-1]:
            raise InputError(
                f"Only {right} right and {wrong} wrong candidates reached the `{stage}` check; {FEWEST} of "
                "each are needed. Give more questions that ask for one thing, some of them for absent things."
            )
        terms = list(start[stage])
        clues = np.array([[{BIAS: 1.0, **one.clues}.get(term, 0.0) for term in terms] for one in reached])
        after = _regressed(clues.reshape(-1, len(terms)), truth, start[stage])
        weights[stage] = dict(zip(terms, after.round(3).tolist(), strict=True))
    return weights


def _query_of(question: Question, models: Models) -> Query | None:
    plan = make_plan(question, (), models, Effort(Ticket()))
    for target in plan.things_to_find if len(plan.targets) == 1 and not plan.time else ():
        if (
            (target.name or target.text)
            and abs(target.occurrence) <= 1
            and not (target.anchors or target.nearest)
        ):
            order = {"occurrence": target.occurrence or -1, "is_ordinal": bool(target.occurrence)}
            return Query(target.name, target.setting, text=target.text, **order)  # type: ignore[arg-type]
    return None


def _checked(found: list[Thing], judge: Judge, ticket: Ticket) -> list[Thing]:
    """The likeliest few reach each check. So does an unlikely best one, to show what a miss looks like."""
    for check, count in CHECKED.items():
        found.sort(key=judge.chance, reverse=True)
        for at, one in enumerate(found[:count]):
            if next_check(one) == check and (not at or judge.chance(one) > WORTH[check] / 2):
                found[at] = judge.asked(one, ticket) if check == "mllm" else judge.checked(one, ticket)
    return found


def _regressed(clues: Floats, truth: Floats, start: Mapping[str, float]) -> Floats:
    before = np.array(list(start.values()))

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, moved = clues @ weights, weights - before
        value = np.logaddexp(0, odds).sum() - truth @ odds + SHRINKAGE * moved @ moved
        return value, clues.T @ (expit(odds) - truth) + 2 * SHRINKAGE * moved

    # A clue that speaks for a thing can't come to speak against it, however few the examples.
    bounds = {term: (0, None) if weight >= 0 else (None, 0) for term, weight in start.items()}
    # All of a memory's candidates have about the same `lookalikes`, so a few memories can't tell its weight.
    fixed = {BIAS: (None, None), "lookalikes": (start.get("lookalikes"),) * 2}
    return minimize(loss, before, jac=True, bounds=[(bounds | fixed)[term] for term in start]).x


def _is_labelled(frame: StoredFrame, query: Query, true: Sequence[StoredFrame]) -> bool:
    """The truth about "the first" says nothing of later frames."""
    if not query.is_ordinal or not true or frame in true:
        return True
    return query.in_order([frame, *true], lambda one: one)[0] is frame
