"""The table and the calibration figures of docs/questions.md.

    python -m benchmarks.ablation QUESTIONS.jsonl MEMORY.db [QUESTIONS.jsonl MEMORY.db ...]

Each row takes one part out of the default, and fits the threshold for "seen" anew with each memory left out.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from focusgraph_ros.core.answers import Answer
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.evaluation.cases import Case, read_cases
from focusgraph_ros.evaluation.judging import Marks, judge
from focusgraph_ros.language import planner
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.recall import descriptions, operators
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.search import checks, probes, sightings, trace
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import vectors
from focusgraph_ros.store.database import Store

THRESHOLDS = (7.0, 8.0, 9.0, 10.0, 11.0)
TEMPORAL_KINDS = ("first_last", "order")
COLUMNS = ("inclusion", "goal", "goal_temporal", "absent")


@dataclass(frozen=True)
class Episode:
    cases: Sequence[Case]
    recall: Recall


def _whole_pictures(store: Store, model: str, ids: Sequence[int], read: Any = vectors.frame_views) -> Any:
    return {id_: np.repeat(views[:1], len(views), axis=0) for id_, views in read(store, model, ids).items()}


def _whole_question(question: str, *_: Any) -> Plan:
    return Plan(intent="goal", targets=[Target(name=question)])


WITHOUT: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "The default": nullcontext,
    "No plan: the whole question is the phrase": lambda: patch.object(
        planner, "tagged_plan", _whole_question
    ),
    "No windows: whole pictures only": lambda: patch.object(vectors, "frame_views", _whole_pictures),
    "No closer look": lambda: patch.object(checks, "IN_DOUBT", (0, 0)),
    "No help from a thing's best views": lambda: patch.object(trace, "EXAMPLE_WEIGHT", 0),
    "No neighbouring frames": lambda: patch.object(trace, "NEIGHBOUR_WEIGHT", 0),
    "No weight for specific phrases": lambda: patch.object(probes, "SPECIFICITY_POWER", 0),
    "No preference for surer sightings": lambda: patch.object(operators, "SURE_SHARE", 0),
    "No table of purposes": lambda: patch.object(planner, "things_for", lambda *_: []),
}


def main(paths: list[str]) -> None:
    settings = Settings()
    models = Models(settings.models)
    episodes = [
        Episode(read_cases(Path(questions)), Recall(Store(memory), models, settings))
        for questions, memory in zip(paths[::2], paths[1::2], strict=True)
    ]
    with patch.object(Embedder, "views", _remembering(Embedder.views)):
        print(f"As shipped: {_means([marks for e in episodes for marks, _ in _asked(e, facts=True)])}")
        print(f"With no pictures: {_means(list(_blind(episodes, models)))}")
        print(*_calibration([pair for episode in episodes for pair in _asked(episode)]), sep="\n")
        print(f"\n| | {' | '.join(COLUMNS)} | Thresholds |\n{'|---' * (len(COLUMNS) + 2)}|")
        for name, change in WITHOUT.items():
            with change():
                scores, fitted = _each_left_out(episodes)
            cells = [
                name,
                *(f"{scores[column]:.2f}" for column in COLUMNS),
                ", ".join(f"{t:g}" for t in fitted),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


def _each_left_out(episodes: Sequence[Episode]) -> tuple[dict[str, float], list[float]]:
    """Each episode is scored at the threshold that gets the most goals and absences right in the others."""
    marks = {}
    for threshold in THRESHOLDS:
        with patch.object(sightings, "SEEN", threshold):
            marks[threshold] = [[marks for marks, _ in _asked(episode)] for episode in episodes]
    right = np.array(
        [[sum(m.get("goal", 0) + m.get("absent", 0) for m in each) for each in marks[t]] for t in THRESHOLDS]
    )
    fitted = [THRESHOLDS[best] for best in (right.sum(axis=1, keepdims=True) - right).argmax(axis=0)]
    return _means([m for index, threshold in enumerate(fitted) for m in marks[threshold][index]]), fitted


def _asked(episode: Episode, facts: bool = False) -> Iterator[tuple[Marks, Answer]]:
    for case in episode.cases:
        if facts or not case.answers:
            answer = episode.recall.ask(case.question, Ticket())
            marks = judge(case, answer.to_dict())
            yield marks | ({"goal_temporal": marks["goal"]} if case.kind in TEMPORAL_KINDS else {}), answer


def _blind(episodes: Sequence[Episode], models: Models) -> Iterator[Marks]:
    for case in (case for episode in episodes for case in episode.cases if case.answers):
        yield judge(
            replace(case, targets=()), {"answer": descriptions.say(models, case.question, [], Ticket())[0]}
        )


def _calibration(asked: Sequence[tuple[Marks, Answer]]) -> Iterator[str]:
    for low, high in ((0.5, 0.75), (0.75, 0.9), (0.9, 1.01)):
        pairs = [
            (a.confidence, m.get("goal", m.get("absent"))) for m, a in asked if low <= a.confidence < high
        ]
        if pairs:
            said, right = np.mean(np.array(pairs, float), axis=0)
            yield f"Confidence from {low}: {len(pairs)} answers, {said:.2f} on average, {right:.2f} right"


def _means(marked: Sequence[Marks]) -> dict[str, float]:
    values = defaultdict(list)
    for marks in marked:
        for name in marks.keys() & {*COLUMNS, "answer"}:
            values[name].append(marks[name])
    return {name: round(float(np.mean(each)), 3) for name, each in sorted(values.items())}


def _remembering(views: Callable[..., vectors.Vectors]) -> Callable[..., vectors.Vectors]:
    """The closer looks are the same at every threshold, and take most of the time."""

    @cache
    def of_one(embedder: Embedder, pixels: bytes, shape: tuple[int, ...]) -> vectors.Vectors:
        return views(embedder, [np.frombuffer(pixels, np.uint8).reshape(shape).copy()], Ticket())[0]

    def remembered(embedder: Embedder, pictures: Sequence[Picture], ticket: Ticket) -> vectors.Vectors:
        return np.array([of_one(embedder, picture.tobytes(), picture.shape) for picture in pictures])

    return remembered


if __name__ == "__main__":
    if not sys.argv[1:] or len(sys.argv[1:]) % 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
