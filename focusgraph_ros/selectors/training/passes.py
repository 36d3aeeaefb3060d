"""The order of training. A pass is a history with some of its questions, and a step is some passes."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from focusgraph_ros.selectors.captions import Caption
from focusgraph_ros.selectors.learned.config import MAX_IDS, SelectorConfig
from focusgraph_ros.selectors.training.dataset import Example, History


@dataclass(frozen=True)
class Pass:
    clips: Sequence[Caption]
    questions: Sequence[str]
    answers: Sequence[Sequence[int]]  # for each question, the ids to write
    to_describe: Sequence[int]


def windows(histories: Sequence[History], max_clips: int) -> list[History]:
    """Long histories in pieces that the LLM can read, each with the questions whose best clip it holds."""
    return [piece for history in histories for piece in _pieces(history, max_clips)]


def _pieces(history: History, max_clips: int) -> Iterator[History]:
    for start in range(0, len(history.clips), max_clips):
        span = range(start, start + max_clips)
        questions = [
            q.model_copy(update={"relevance": {c - start: r for c, r in q.relevance.items() if c in span}})
            for q in history.questions
            if max(q.relevance.values()) in (r for c, r in q.relevance.items() if c in span)
        ]
        if questions:
            yield history.model_copy(
                update={"clips": history.clips[start : span.stop], "questions": questions}
            )


def epoch(
    histories: Sequence[History], config: SelectorConfig, processes: int, number: int
) -> list[list[Pass]]:
    """Every question once, in steps that give each process a pass. The same arguments give the same steps."""
    chance = random.Random(f"{config.seed} {number}")
    passes = [each for history in histories for each in _passes(history, config, chance)]
    chance.shuffle(passes)
    steps: list[list[Pass]] = [[]]
    for each in passes:
        if len(steps[-1]) >= processes and count_questions(steps[-1]) >= config.questions_per_step:
            steps.append([])
        steps[-1].append(each)
    steps[-1] += itertools.islice(itertools.cycle(passes), max(0, processes - len(steps[-1])))
    return steps


def count_questions(step: Sequence[Pass]) -> int:
    return sum(len(each.questions) for each in step)


def _passes(history: History, config: SelectorConfig, chance: random.Random) -> Iterator[Pass]:
    examples = chance.sample(history.questions, len(history.questions))
    places = range(len(history.clips))
    for start in range(0, len(examples), config.questions_per_pass):
        packed = examples[start : start + config.questions_per_pass]
        yield Pass(
            history.clips,
            [example.text for example in packed],
            [_best_first(example, chance) for example in packed],
            chance.sample(places, min(len(places), config.captions_per_pass)),
        )


def _best_first(example: Example, chance: random.Random) -> list[int]:
    """Ties come in a new order each time, so that none is taught as wrong."""
    return sorted(example.relevance, key=lambda clip: (-example.relevance[clip], chance.random()))[:MAX_IDS]
