"""Scoring counts, positions and changes against the truth, by asking as a user would."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from scipy.optimize import linear_sum_assignment

from focusgraph_ros.core.answers import Answer, Goal, Question, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.things import SURE
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.evaluation.simulator.visits import FIRST, SECOND, ChangingHouse, visits
from focusgraph_ros.ingest import ingest
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.recall.results import Result
from focusgraph_ros.search.vocabulary import is_kind_of
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.relations import Change

Ask = Callable[[str], tuple[Answer, list[Result[Any]]]]
Place = Sequence[float]
Told = tuple[str, str, list[Place]]  # a change: its kind, the thing's name, and its one or two places

WITHIN_M = 0.4
LEFT_M = 0.7  # a goal this near to a spot that a thing has left counts as a drive to that spot


class Labelled(BaseModel):
    name: str
    position: tuple[float, float] | tuple[float, float, float]


class Labels(BaseModel):
    objects: list[Labelled]


@dataclass
class Tally:
    right: Counter[str] = field(default_factory=Counter)
    of: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def add(self, figure: str, is_right: bool, fault: str = "") -> None:
        self.right[figure] += is_right
        self.of[figure] += 1
        self.faults += [fault] if fault and not is_right else []

    def lines(self) -> list[str]:
        return [*self.faults, *(f"{figure}: {self.right[figure]} of {of}" for figure, of in self.of.items())]


def evaluate(
    settings: Settings,
    seeds: Sequence[int],
    folder: Path | None,
    scenes: Sequence[tuple[Path, dict[str, list[Place]]]],
) -> Tally:
    """Of simulated houses, whose memories are kept in `folder`, and of memories with their labels."""
    tally = Tally()
    with closing(Models(settings.models)) as models, TemporaryDirectory() as scratch:

        def asking(store: Store) -> Ask:
            recall = Recall(store, models, settings)
            return lambda text: recall.explain(Question(text), Ticket.within(settings.recall.timeout_s))

        for house in map(ChangingHouse, seeds):
            with Store(Path(folder or scratch, f"house{house.seed}.db"), create=True) as store:
                for visit in visits(house):
                    ingest(visit, store, settings, models, captions=False)
                score_house(asking(store), house, tally)
        for path, truth in scenes:
            with Store(path) as store:
                score_counts(asking(store), truth, tally, path.name)
    return tally


def read_labels(path: Path) -> dict[str, list[Place]]:
    try:
        labels = Labels.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError:
        example = '{"objects": [{"name": "chair", "position": [1.0, 2.0, 0.4]}]}'
        raise InputError(f"{path} does not hold labels; write them as {example}.") from None
    return {one.name: [o.position for o in labels.objects if o.name == one.name] for one in labels.objects}


def score_counts(ask: Ask, truth: dict[str, list[Place]], tally: Tally, where: str) -> None:
    """`truth` has the places of each name's things. "At least" is never exactly right."""
    for name, places in sorted(truth.items()):
        answer, _ = ask(f"How many {name}s are there?")
        found = [_place(goal) for goal in answer.goals if goal.position]
        is_none = answer.status is Status.NOT_SEEN or answer.answer.startswith("None")
        is_right = answer.answer == f"I count {len(places)}." if places else is_none
        matched = _matched(found, places)
        said = answer.answer or answer.message
        fault = f"{where}: {len(places)} × {name}, {matched} placed; it said {said!r}"
        tally.add("Counts exactly right", is_right)
        tally.add(
            f"Counts right, with every thing within {WITHIN_M} m", is_right and matched == len(places), fault
        )
        for goal in ask(f"Go to the {name}.")[0].goals:
            if goal.confidence >= SURE and goal.drivable:
                _score_goal(goal, places, tally, f"{where}: {name}")
        for figure, count in (("Things found", len(places)), ("Things told that are real", len(found))):
            for number in range(count):
                tally.add(figure, number < matched)


def _score_goal(goal: Goal, places: Sequence[Place], tally: Tally, where: str) -> None:
    for figure, at, most_m in (("Sure goals", goal.position, 0.5), ("Their approaches", goal.approach, 2)):
        away_m = min((math.dist((at.x, at.y), place[:2]) for place in places if at), default=math.inf)
        tally.add(f"{figure} within {most_m} m", away_m <= most_m, f"{where}: {figure}: {away_m:.1f} m off")


def score_house(ask: Ask, house: ChangingHouse, tally: Tally) -> None:
    where, names = f"House {house.seed}", {one.name for one in house.things}
    there: dict[str, list[Place]] = {
        name: [(p.x, p.y) for one in house.things if one.name == name and 1 in one.tours for p in one.poses]
        for name in names
    }
    score_counts(ask, there, tally, where)
    changes = [
        one for result in ask("What has changed?")[1] for one in result.value if isinstance(one, Change)
    ]
    told: list[Told] = [
        (c.kind, c.things[0].name, [one.extent.middle[:2] for one in c.things]) for c in changes
    ]
    true = list(_changes_of(house))
    for kind in ("moved", "gone", "new"):
        for figure, these, those in (("found", true, told), ("told that are real", told, true)):
            for one in (one for one in these if one[0] == kind):
                is_met = any(_is_same(one, other) for other in those)
                tally.add(f"{kind.title()} things {figure}", is_met, f"{where}: not {figure}: {one}")
    for _, name, [left, *_] in (one for one in true if one[0] != "new"):
        goals = [goal for goal in ask(f"Go to the {name}.")[0].goals if goal.drivable]
        is_stale = any(not goal.position or math.dist(_place(goal)[:2], left) < LEFT_M for goal in goals)
        tally.add("Requests with no drive to a spot that was left", not is_stale, f"{where}: drove to {left}")
        if there[name]:
            is_found = bool(_matched([_place(goal) for goal in goals if goal.position], there[name]))
            tally.add("Requests sent to one that is there", is_found, f"{where}: no drive to a {name}")


def _changes_of(house: ChangingHouse) -> Iterator[Told]:
    for name in sorted({one.name for one in house.things}):
        old, new = (
            [
                (round(one.x, 2), round(one.y, 2))
                for one in house.things
                if (one.name, one.tours) == (name, visit)
            ]
            for visit in (FIRST, SECOND)
        )
        if old or new:
            yield "moved" if old and new else "gone" if old else "new", name, [*old, *new]


def _is_same(first: Told, second: Told) -> bool:
    is_named = is_kind_of(first[1], second[1]) or is_kind_of(second[1], first[1])
    return first[0] == second[0] and is_named and max(map(math.dist, first[2], second[2])) <= WITHIN_M


def _matched(found: Sequence[Place], true: Sequence[Place]) -> int:
    """The most pairs that can be made within reach."""
    is_near = np.array([[math.dist(one[: len(other)], other) <= WITHIN_M for other in true] for one in found])
    return int(is_near[linear_sum_assignment(is_near, maximize=True)].sum()) if found and true else 0


def _place(goal: Goal) -> Place:
    assert goal.position
    return goal.position.x, goal.position.y, goal.position.z
