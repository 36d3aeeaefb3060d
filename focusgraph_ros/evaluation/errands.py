"""Scoring errands in simulated houses, beside a drive to the answer's goal that is called a find."""

from __future__ import annotations

import json
import math
import random
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from focusgraph_ros.core.answers import Answer, Pose, Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.errands.request import Progress, carry_out
from focusgraph_ros.errands.robot import Outcome
from focusgraph_ros.evaluation.simulator.driving import Simulation
from focusgraph_ros.evaluation.simulator.home import Home
from focusgraph_ros.evaluation.simulator.robot import recording
from focusgraph_ros.evaluation.simulator.things import LOOKALIKES
from focusgraph_ros.evaluation.simulator.world import Placement
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.drivability import against_answer
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.chores import backlog

CASES = ("there", "moved", "gone", "there", "moved", "lookalike")
NEAR_M, SAME_M = 2.0, 0.6  # of the robot from the thing, and of the position that it tells
TOUR_SIGHT_M = 4.0  # the tour that a search is compared with never overlooks a thing so near


@dataclass(frozen=True)
class Trial:
    seed: int
    number: int
    case: str
    name: str
    errand: str  # an outcome, or "wrong" for a find of something else, or "far" for a find from too far
    drive: str  # the same, for the drive with no look
    message: str
    driven_m: float
    search_m: float | None  # from the miss until it set out for the thing
    tour_m: float | None  # the same, by touring the house


def trials(settings: Settings, seeds: Sequence[int], each: int, folder: Path) -> Iterator[Trial]:
    """`folder` keeps the houses' memories and the results, so that a run can go on after a break."""
    log = folder / "errands.jsonl"
    done = [Trial(**json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []
    with closing(Models(settings.models)) as models:
        for seed, number in ((seed, number) for seed in seeds for number in range(each)):
            if not (trial := next((one for one in done if (one.seed, one.number) == (seed, number)), None)):
                trial = _trial(settings, models, _mapped(settings, models, seed, folder), seed, number)
                with log.open("a") as file:
                    print(json.dumps(asdict(trial)), file=file)
            yield trial


def table(done: Sequence[Trial]) -> list[str]:
    def row(title: str, cases: Sequence[str], *outcomes: str) -> str:
        some = [one for one in done if one.case in cases]
        errand, drive = (sum(getattr(one, how) in outcomes for one in some) for how in ("errand", "drive"))
        return f"{title}: {errand} of {len(some)} (with no look: {drive})"

    searches = [
        (one.search_m, one.tour_m) for one in done if one.search_m is not None and one.tour_m is not None
    ]
    search_m, tour_m = (sum(pair[n] for pair in searches) / max(len(searches), 1) for n in (0, 1))
    return [
        row(f"Where it was seen, and found from within {NEAR_M:g} m", ["there"], "found"),
        row("Moved to another room, and found", ["moved"], "found"),
        row("Gone or only a lookalike, and not found", ["gone", "lookalike"], "not_found", "refused"),
        row("Found, but it was not the thing", CASES, "wrong"),
        f"From a miss to seeing it, {len(searches)} searches: {search_m:.1f} m (touring: {tour_m:.1f} m)",
    ]


def _mapped(settings: Settings, models: Models, seed: int, folder: Path) -> Path:
    if not (path := folder / f"home{seed}.db").exists():
        with Store(draft := folder / f"mapping{seed}.db", create=True) as store:
            if not store.rows("SELECT 1 FROM sessions"):
                with closing(Simulation(Home(seed))) as house, recording(house, store, settings) as robot:
                    robot.tour()
            backlog(store, models, settings).drain(captions=False)
        draft.rename(path)
    return path


def _trial(settings: Settings, models: Models, memory: Path, seed: int, number: int) -> Trial:
    """On the next day, from the middle of some room. Each begins with the memory of the tour alone."""
    home, case, rng = Home(seed), CASES[number % len(CASES)], random.Random(f"{seed}/{number}")
    name, thing = _changed(home, case, number)
    start, steps = rng.choice(home.tour), list[tuple[Progress, tuple[float, float, float]]]()
    with (
        TemporaryDirectory() as scratch,
        Store(shutil.copy(memory, scratch)) as store,
        closing(Simulation(home, day=1)) as simulation,
    ):
        simulation.true_pose = start.x, start.y, start.yaw
        with recording(simulation, store, settings) as robot:
            recall, question = (
                Recall(store, models, settings),
                Question(f"Go to the {name}.", here=robot.here()),
            )
            answer = recall.ask(question, Ticket.within(settings.recall.timeout_s))
            report = carry_out(
                answer,
                recall.inquiry(question, Effort(Ticket())).operations().finder,
                robot,
                may_search=True,
                max_distance_m=settings.driving.max_distance_m,
                on_progress=lambda progress: steps.append((progress, simulation.true_pose)),
            )
        outcome, search_m, tour_m = report.outcome.value, None, None
        if report.outcome is Outcome.FOUND:
            at = report.goal and report.goal.position
            is_it = thing and at and math.dist((at.x, at.y), (thing.x, thing.y)) <= SAME_M
            outcome = (
                "wrong"
                if not (thing and is_it)
                else "found"
                if _away_m(simulation, thing) <= NEAR_M
                else "far"
            )
        miss = next((step for step in steps if step[0].stage == "ask"), None)
        if case == "moved" and outcome == "found" and thing and miss:
            last_pose = [progress.pose for progress, _ in steps if progress.pose][-1]
            search_m = next(one for one, _ in steps if one.pose == last_pose).driven_m - miss[0].driven_m
            simulation.true_pose = miss[1]
            tour_m = _toured_m(simulation, thing)
    drive = _drive(answer, thing, settings)
    return Trial(seed, number, case, name, outcome, drive, report.message, report.driven_m, search_m, tour_m)


def _changed(home: Home, case: str, number: int) -> tuple[str, Placement | None]:
    """The name to ask for, and that thing as it then stands. A case takes the house's things in turn."""
    rng = random.Random(f"{home.seed}/{case}")
    among = [one for one in home.movable if case != "lookalike" or one.name in LOOKALIKES]
    turn = sum(CASES[n % len(CASES)] == case for n in range(number))
    thing = rng.sample(among, len(among))[turn % len(among)]
    if case in ("there", "moved"):
        return thing.name, home.move(thing, random.Random(number)) if case == "moved" else thing
    home.things.remove(thing)
    if case == "lookalike":
        home.things.append(replace(thing, name=LOOKALIKES[thing.name]))
    return thing.name, None


def _drive(answer: Answer, thing: Placement | None, settings: Settings) -> str:
    if against_answer(answer, settings.driving.min_confidence, is_late=False):
        return "refused"
    goal = answer.goals[0]
    at, end = goal.position or goal.pose, goal.approach or goal.pose
    if not (thing and at and end) or math.dist((at.x, at.y), (thing.x, thing.y)) > (
        SAME_M if goal.position else NEAR_M
    ):
        return "wrong"
    return "found" if math.dist((end.x, end.y), (thing.x, thing.y)) <= NEAR_M else "far"


def _toured_m(simulation: Simulation, thing: Placement) -> float:
    """Until the thing is in view, from the next room on."""
    home, start_m = simulation.home, simulation.driven_m
    room = home.rooms.index(home.room_at(*simulation.true_pose[:2]))
    tour: list[Pose] = (2 * home.tour)[(room + 1) * len(home.tour) // len(home.rooms) :]
    while not (home.shows(simulation.true_pose, thing) and _away_m(simulation, thing) <= TOUR_SIGHT_M):
        if not simulation.goal:
            simulation.head_for(tour.pop(0))
        simulation.step(0.25)
    return simulation.driven_m - start_m


def _away_m(simulation: Simulation, thing: Placement) -> float:
    return math.dist(simulation.true_pose[:2], (thing.x, thing.y))
