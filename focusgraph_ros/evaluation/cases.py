"""Questions with their truth."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.times import parse_time
from focusgraph_ros.sources.files.questions import question_of, read_questions

Ranges = tuple[tuple[int, int], ...]  # inclusive


@dataclass(frozen=True)
class TrueGoal:
    """The truth about one goal. Frames decide if they are given, else times, else the position."""

    frames: Ranges | None = None  # by `source_index`
    times_ns: Ranges | None = None
    position: tuple[float, float] | None = None  # on the map
    session_id: int | None = None


@dataclass(frozen=True)
class Case:
    """With `answers` it asks for a fact, and `targets` is its evidence. With neither, the thing is absent."""

    id: str
    kind: str
    question: Question
    targets: tuple[TrueGoal, ...] = ()
    answers: tuple[str, ...] = ()
    choice_pictures: tuple[Path, ...] = ()  # read only when the question is asked
    tag: str = ""  # a second label, beside the kind


_Index = Annotated[int, Field(ge=0, lt=2**53)]
_Time = str | FiniteFloat
_FORMS = {
    "goals": "one list of [first, last] frames for each goal, as in [[[3, 9], [40, 44]]]",
    "times": "one list of [start, end] times for each goal, as in [[[12.5, 20]]]",
    "positions": "one [x, y] for each goal, as in [[1.5, -2]]",
    "sessions": "one session id for each goal, as in [2]",
}


class _Truth(BaseModel):
    goals: list[Annotated[list[tuple[_Index, _Index]], Field(min_length=1)]] = []
    times: list[Annotated[list[tuple[_Time, _Time]], Field(min_length=1)]] = []
    positions: list[Annotated[list[FiniteFloat], Field(min_length=2, max_length=3)]] = []
    sessions: list[Annotated[int, Field(ge=1)]] = []


def read_cases(path: Path) -> tuple[Case, ...]:
    cases = []
    for record in read_questions(path):
        try:
            cases.append(case_of(record))
        except InputError as error:
            raise InputError(f"{path}, question {record['id']}: {error}") from None
    return tuple(cases)


def case_of(record: dict[str, Any]) -> Case:
    if not record.get("answers") and not record.keys() & {"goals", "times", "positions"}:
        raise InputError(
            "It has no truth: give `goals`, `times`, `positions` or `answers`, or `goals` [] if it is absent."
        )
    targets, answers = _targets(record), tuple(record.get("answers", ()))
    question = question_of(record)
    kind = "choice" if question.choices else "answer" if answers else "goal" if targets else "absent"
    kind, tag = str(record.get("kind", kind)), str(record.get("tag") or "")
    return Case(str(record["id"]), kind, question, targets, answers, tag=tag)


def _targets(record: dict[str, Any]) -> tuple[TrueGoal, ...]:
    try:
        truth = _Truth.model_validate(record)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise InputError(f"`{key}` must be {_FORMS[key]}.") from None
    frames = [tuple(ranges) for ranges in truth.goals]
    times = [tuple((parse_time(a), parse_time(b)) for a, b in ranges) for ranges in truth.times]
    if any(first > last for ranges in frames + times for first, last in ranges):
        raise InputError("A range ends before it starts: write [first, last].")
    count = max(len(frames), len(times), len(truth.positions))
    columns: list[list[Any]] = [frames, times, [(x, y) for x, y, *_ in truth.positions], truth.sessions]
    if any(len(column) not in (0, count) for column in columns):
        raise InputError("`goals`, `times`, `positions` and `sessions` each need one entry for each goal.")
    return tuple(TrueGoal(*(column[n] if column else None for column in columns)) for n in range(count))
