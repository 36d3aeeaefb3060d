"""How well a selector's clips cover the relevant ones, beside chance and beside shuffled questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from focusgraph_ros.selectors.learned.config import MAX_IDS
from focusgraph_ros.selectors.training.dataset import History


@dataclass(frozen=True)
class Score:
    questions: int
    recall: float  # at 8
    chance: float  # the expected recall of 8 random clips
    shuffled: float  # the mean recall of the clips chosen for each other question of the same history
    first: float  # how often the first clip has the highest grade
    clips: float  # how many were chosen
    without_llm: float | None = None  # the recall of a pointer's dot product alone


@dataclass(frozen=True)
class Chosen:
    """The clips chosen for each question of a history."""

    history: History
    clips: Sequence[Sequence[int]]
    without_llm: Sequence[Sequence[int]] = ()  # only a selector with a pointer has these


def recall(chosen: Sequence[int], relevant: Collection[int]) -> float:
    return len(set(chosen[:MAX_IDS]) & set(relevant)) / min(len(relevant), MAX_IDS)


def score(results: Iterable[Chosen]) -> dict[str, Score]:
    """By kind of question, and for `all`."""
    by_kind = defaultdict(list)
    for result in results:
        history, choices = result.history, result.clips
        for number, (example, chosen) in enumerate(zip(history.questions, choices, strict=True)):
            grades = example.relevance
            others = [*choices[:number], *choices[number + 1 :]] or [chosen]
            row = [
                recall(chosen, grades),
                min(1, MAX_IDS / len(history.clips)) * len(grades) / min(len(grades), MAX_IDS),
                np.mean([recall(other, grades) for other in others]),
                bool(chosen) and grades.get(chosen[0]) == max(grades.values()),
                len(chosen),
            ]
            if result.without_llm:
                row.append(recall(result.without_llm[number], grades))
            for kind in dict.fromkeys(("all", example.kind)):
                by_kind[kind].append(row)
    return {kind: Score(len(rows), *np.array(rows).mean(axis=0).tolist()) for kind, rows in by_kind.items()}


def table(scores: dict[str, Score]) -> str:
    has_pointer = any(s.without_llm is not None for s in scores.values())
    lines = [
        f"{'kind':<12}questions  recall@8  chance  shuffled  first  clips" + "  without LLM" * has_pointer
    ]
    lines += [
        f"{kind:<12}{s.questions:9}{s.recall:10.2f}{s.chance:8.2f}{s.shuffled:10.2f}{s.first:7.2f}{s.clips:7.1f}"
        + (f"{s.without_llm:13.2f}" if has_pointer else "")
        for kind, s in scores.items()
    ]
    return "\n".join(lines)
