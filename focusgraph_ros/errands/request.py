"""From the answer to a request, to an errand for each of its targets and one report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from focusgraph_ros.core.answers import Answer, Goal, Pose, Status
from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.errors import CancelledError, DeadlineError, FocusGraphError, InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.errands.errand import Errand, OutOfReach
from focusgraph_ros.errands.eyes import HIDING_M, Eyes
from focusgraph_ros.errands.robot import CANCELLED, Halt, Outcome, Robot
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall import goals, wording
from focusgraph_ros.recall.drivability import Refusal, against_answer
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.store import places, reads, things


@dataclass(frozen=True)
class Progress:
    stage: str  # ask, drive or look
    message: str
    pose: Pose | None = None
    remaining_m: float = 0.0
    driven_m: float = 0.0


@dataclass
class Report:
    outcome: Outcome
    message: str
    goal: Goal | None = None  # with the fresh picture
    looked: list[Goal] = field(default_factory=list)
    looked_everywhere: bool = False
    targets_found: int = 0
    driven_m: float = 0.0


def chosen(finder: Finder, answer: Answer | None, thing_id: int, image_id: int) -> Answer:
    """With the goal that the caller has picked, whose word makes it sure. A thing needs no answer."""
    store = finder.looks.store
    if answer and not (answer.plan.get("may_drive") and len(answer.plan.get("targets", ())) == 1):
        return answer
    thing, target = things.thing(store, thing_id), answer and Target(**answer.plan["targets"][0])
    if target and not thing_id and (frames := reads.frames_by_id(store, [image_id])):
        eyes = Eyes(finder, target)
        thing = next(iter(eyes.glimpsed(frames)), None) or Thing.certain(target.name, frames[0])
    if not thing:
        raise InputError("There is no such thing or picture; use an id from an answer or from list_things.")
    target = (target or Target(name=thing.name)).model_copy(update={"is_referent": True})
    goal = goals.goal_for(store, thing, target.label, 1.0, finder.present, finder.settings.recall)
    plan = Plan(intent="goal", targets=[target], may_drive=True)
    return Answer(Status.ANSWERED, confidence=1.0, goals=(goal,), plan=plan.shown())


def refusal(answer: Answer, min_confidence: float, may_search: bool) -> str:
    """A search needs no goal, and no sure one. It needs only to be asked for."""
    if not (
        may_search and answer.status in (Status.ANSWERED, Status.NOT_SEEN) and answer.plan.get("targets")
    ):
        reason = against_answer(answer, min_confidence, is_late=False)
        return f"{reason} {answer.answer or answer.message}" if reason and answer.act != "go" else reason
    if answer.plan.get("may_drive") is not True:
        return f"{Refusal.NOT_ASKED.said()} {answer.answer}"
    if (confidence := answer.plan.get("confidence", 1.0)) < min_confidence:
        return Refusal.DOUBTFUL.said(confidence)
    return Refusal.DEGRADED.said() if answer.degraded else ""


def carry_out(
    answer: Answer,
    finder: Finder,
    robot: Robot,
    *,
    may_search: bool,
    max_distance_m: float,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Report:
    """The finder's ticket bounds the time. It ends at the first target that is not found."""
    report, start_m = Report(Outcome.REFUSED, ""), robot.driven_m

    def tell(stage: str, message: str, pose: Pose | None, remaining_m: float) -> None:
        on_progress(Progress(stage, message, pose, remaining_m, robot.driven_m - start_m))

    try:
        if reason := refusal(answer, finder.settings.driving.min_confidence, may_search):
            raise Halt(Outcome.REFUSED, reason)
        targets = [Target(**one) for one in answer.plan.get("targets", ())]
        for target, goal in zip_longest(targets, answer.goals):
            errand = Errand(finder, robot, target or Target(), may_search, start_m + max_distance_m, tell)
            try:
                _run(errand, goal, report)
            finally:
                report.looked += [_goal_at(frame, errand) for frame in errand.looked]
            if report.outcome is not Outcome.FOUND:
                break
            report.targets_found += 1
    except Halt as halt:
        report.outcome, report.message = halt.outcome, str(halt)
    except CancelledError:
        report.outcome, report.message = Outcome.CANCELLED, CANCELLED
    except (DeadlineError, OutOfReach):
        report.outcome, report.message = Outcome.FAILED, "I could not get there in the time and way allowed."
    except FocusGraphError as error:
        report.outcome, report.message = Outcome.FAILED, str(error)
    goal = report.goal if report.outcome is Outcome.FOUND else None
    return replace(report, goal=goal, driven_m=robot.driven_m - start_m)


def _run(errand: Errand, goal: Goal | None, report: Report) -> None:
    target, present = errand.target, errand.finder.present
    if not goal and (place := places.place(errand.finder.looks.store, target.name)):
        goal = goals.goal_of(place, present)
    if not (target.label or target.text) or (goal and not goal.image_id):
        if not (goal and goal.drivable):
            raise Halt(Outcome.REFUSED, goal.message if goal else Refusal.NO_GOAL.said())
        report.goal = _goal_at(errand.visit(goal), errand)
        report.outcome, report.message = Outcome.FOUND, "I am there."
        return
    found = errand.run(_thing_of(goal, errand) if goal and goal.drivable else None)
    name = wording.named(target.label or f'sign that says "{target.text}"', "")
    if found:
        report.goal = replace(errand.goal_of(found), box=found.best.box)
        report.outcome, report.message = Outcome.FOUND, f"I found {name}."
        if errand.has_missed_first:
            report.message += " It was not where I had seen it."
    elif errand.has_unseen_lead or not errand.looked:
        report.outcome, report.message = Outcome.FAILED, errand.shortfall
    else:
        doubt = (
            f"Image {errand.in_doubt.best.frame.id} may show it, but I am not sure."
            if errand.in_doubt
            else ""
        )
        told = [f"I did not find {name}.", doubt, errand.shortfall]
        report.outcome, report.message = Outcome.NOT_FOUND, " ".join(filter(None, told))
        report.looked_everywhere = not errand.shortfall


def _thing_of(goal: Goal, errand: Errand) -> Thing:
    store = errand.finder.looks.store
    if thing := things.thing(store, goal.thing_id):
        return thing.rated(goal.confidence)
    if not (frames := reads.frames_by_id(store, [goal.image_id])):
        raise Halt(Outcome.REFUSED, Refusal.GONE.said())
    eyes = Eyes(errand.finder, errand.target)
    view = ThingView(frames[0], Box(*goal.box or WHOLE), confidence=goal.confidence)
    if at := goal.position:
        size_m = (
            placed.extent.size_m
            if (placed := eyes.marker.placed(view)) and placed.extent
            else (HIDING_M,) * 3
        )
        view = replace(view, extent=Extent((at.x, at.y, at.z), size_m), ground=eyes.marker.ground(view.frame))
    return Thing(0, errand.target.name or goal.target, (view,))


def _goal_at(frame: StoredFrame, errand: Errand) -> Goal:
    return goals.goal_at(frame, errand.target.label, 1.0, errand.finder.present)
