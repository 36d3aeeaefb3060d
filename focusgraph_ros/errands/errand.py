"""The errand for one target: go to where it is likeliest, look, learn from a miss, and try the next place."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from focusgraph_ros.core.answers import Goal, Pose, Question, on_the_ground
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.errors import DeadlineError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN, SURE, Thing, ThingView
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.errands import surroundings
from focusgraph_ros.errands.eyes import Eyes
from focusgraph_ros.errands.floor import LEAST_M2, LOOK_M, Floor, View
from focusgraph_ros.errands.robot import Halt, Outcome, Robot, Unreachable
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall import goals
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.judge import DOUBTFUL
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import misses, reads, things
from focusgraph_ros.world.missing import SAME_PLACE_M, is_same_view, towards

WORTH_A_LOOK = 0.25  # the least probability of a candidate that is gone to
FAINT = 0.1  # the same for a glimpse, which then waits until nothing better is left
HUNCH = 0.15  # the assumed probability that it is near a place where such a thing has been
IN_PASSING_M2 = 4 * LEAST_M2  # of new floor, for which a frame on the way is judged
MOST_FAILURES = 4  # of legs in a row
DARK = 10  # the mean of a picture in which nothing can be seen, of 255
TOO_DARK = "The pictures are too dark to tell what is there."


@dataclass(eq=False)
class Lead:
    """A place that is worth a close look."""

    thing: Thing
    chance: float
    why: str
    is_fresh: bool = False  # it was glimpsed on this errand

    @property
    def is_known(self) -> bool:
        """Whether the memory holds that the thing was there, so that only its presence is in question."""
        return not self.is_fresh and self.thing.confidence >= SURE

    @property
    def view(self) -> ThingView:
        thing = self.thing
        return replace(thing.best, extent=thing.extent, ground=thing.ground) if thing.placed else thing.best


class OutOfReach(Exception):
    """The next leg would be longer than the caller allows."""


@dataclass
class Errand:
    finder: Finder
    robot: Robot
    target: Target
    may_search: bool
    until_m: float  # of the robot's `driven_m`
    tell: Callable[[str, str, Pose | None, float], None]  # the stage, why, where to, and the metres left

    looked: list[StoredFrame] = field(default_factory=list)
    has_missed_first: bool = False
    shortfall: str = ""  # why it could not look everywhere
    has_unseen_lead: bool = False  # the thing may well be at a place that could not be seen
    in_doubt: Thing | None = None  # the likeliest of what was neither found nor missed

    def __post_init__(self) -> None:
        self._store, self._ticket = self.finder.looks.store, self.finder.effort.ticket
        self._leads: list[Lead] = []
        self._tried: list[ThingView] = []
        self._floor: Floor | None = None
        self._failures, self._last_failure = 0, ""
        self._watched_ns = 0  # the frames up to this time have been seen or passed over

    def run(self, first: Thing | None) -> Thing | None:
        """The thing as it is seen now, if it is found. `first` is where the memory's answer has it."""
        self._start = self._look()[0]
        try:
            if self.may_search:
                self._floor = surroundings.floor_around(self.finder, self._start, first, self._left_m)
            if first:
                self._leads.append(lead := Lead(first, first.confidence, "where I saw it"))
                self._survey(self._newest)
                while lead in self._leads:
                    if found := self._follow(lead if self._is_particular else self._best_lead()[1] or lead):
                        return found
                self.has_missed_first = not self.shortfall
            self._recollect()
            self._survey(self._look())
            return self._search()
        except DeadlineError:
            self.shortfall = "The time that was allowed has run out."
        except OutOfReach:
            self.shortfall = "The rest is farther than I may drive."
        self.has_unseen_lead |= bool(first and not self._tried)
        self._look()  # a camera that died on the way has shown nothing
        return None

    def visit(self, goal: Goal) -> StoredFrame:
        """A place, at which there is nothing to look for. It gives the picture from there."""
        pose = goal.approach or goal.pose
        assert pose
        self._look()
        self.robot.go(goal, partial(self._on_the_way, f"Going to {goal.target or 'the place'}.", pose, None))
        return self._look()[0]

    def goal_of(self, thing: Thing) -> Goal:
        settings = self.finder.settings.recall
        stand_off_m = surroundings.stand_off_m(self._store, self._newest[0], thing, settings.stand_off_m)
        settings = settings.model_copy(update={"stand_off_m": stand_off_m})
        label = self.target.label or self.target.text
        return goals.goal_for(self._store, thing, label, thing.confidence, self.finder.present, settings)

    def _search(self) -> Thing | None:
        """Each time, the close look or the wider view that is worth most for its way."""
        while True:
            worth, lead = self._best_lead()
            view = self._floor and self._floor.best_view(self._here, self._left_m)
            if view and view.worth > worth:
                self._explore(view)
            elif not lead:
                break
            elif found := self._follow(lead):
                return found
            elif lead.is_known and lead not in self._leads:
                self._recollect()
        if self._floor and self._floor.best_view(self._here):
            raise OutOfReach
        if self._floor and self._floor.has_barred_part:
            self.shortfall = f"I could not get everywhere. {self._last_failure}"
        return None

    def _best_lead(self) -> tuple[float, Lead | None]:
        """A surer one is not left for a doubtful one that is merely nearer."""
        scored = [(one.chance**2 / (self._way_m(one) + LOOK_M), one) for one in self._leads]
        return max(scored, key=lambda pair: pair[0], default=(0.0, None))

    def _recollect(self) -> None:
        """The memory's other candidates, and where such things have been. It knows of the misses by now."""
        self.tell("ask", "Thinking where else it may be.", None, 0.0)
        deadline = min(self._ticket.deadline, time.monotonic() + self.finder.settings.recall.timeout_s)
        finder = replace(self.finder, effort=Effort(replace(self._ticket, deadline=deadline)))
        try:
            found = finder.find(self._words, Scope(before=self._start))
        except DeadlineError:
            self._ticket.check()
            found = None
        if not (self.may_search or (found and not finder.effort.fault)):
            self.shortfall = "I could not check all that I remember."
        if not found:
            return
        least = WORTH_A_LOOK if self.may_search else self.finder.settings.driving.min_confidence
        eyes = self._eyes()
        for one in (one for one in found.candidates if one.confidence >= least and not one.is_gone):
            if not (one := eyes.missing.applied(eyes.placed(one))).is_gone and one.confidence >= least:
                why = "where I saw another" if one.confidence >= SURE else "where I may have seen it"
                self._add(Lead(one, one.confidence, why), eyes)
        kind = vocabulary.usual(vocabulary.qualities(self.target.name)[1])
        for one in [*found.gone, *things.things(self._store, kind)] if self._floor else ():
            if (
                self._floor
                and one.placed
                and self._is_new(one, eyes)
                and not self.finder.present.doubt(one.best.frame)
            ):
                self._floor.expect(one.position.x, one.position.y, HUNCH)

    def _follow(self, lead: Lead) -> Thing | None:
        """From close by, or else from where it was seen. It stays a lead if a better one comes up."""
        goal, thing = self.goal_of(lead.thing), lead.thing
        place = thing.extent if thing.placed and reads.depth(self._store, thing.placed[-1].frame.id) else None
        seen_in = next(view for view in thing.seen if view.frame.id == goal.image_id)
        why, obstacle = f"Going to {lead.why}.", "Something hides the place."
        for pose in filter(None, (goal.approach, towards(seen_in))):
            try:
                if not self._go(replace(goal, approach=pose, thing_id=0), why, lead):
                    return None
            except Unreachable as failure:
                obstacle = str(failure)
                continue
            self.tell("look", f"Looking for the {goal.target}.", None, 0.0)
            frames, eyes = self._look_closely(), self._eyes(lead.is_known)
            seen = eyes.judged(frames, place)
            self._note_seen(frames)
            if seen and self._is_it(seen, lead):
                misses.remove(self._store, eyes.missing.misses_of(seen))
                return seen
            if miss := self._view_of_place(frames, thing, bool(place), eyes):
                self._learn(lead, miss, seen, eyes)
                self._survey(frames)
                return None
        self._leads.remove(lead)
        self._tried.append(lead.view)
        self.shortfall = f"I could not see the place {lead.why}. {obstacle}"
        self.has_unseen_lead |= lead.chance >= SEEN
        return None

    def _is_it(self, seen: Thing, lead: Lead) -> bool:
        """What only looks like a user's picture is never sure, and has no clues."""
        is_sure = seen.confidence >= SURE or (seen.holds and not seen.verdict.clues)
        return is_sure and (lead.is_known or self.finder.is_within(seen, self.target))

    def _view_of_place(
        self, frames: Sequence[StoredFrame], thing: Thing, has_depth: bool, eyes: Eyes
    ) -> ThingView | None:
        for frame in frames:
            if has_depth and (box := eyes.box_of(frame, thing.extent)):
                return ThingView(frame, box, thing.extent, is_seen=False, ground=thing.ground)
            is_blind = not (has_depth and eyes.marker.cloud(frame))
            if is_blind and any(is_same_view(ThingView(frame), view) for view in thing.seen):
                return ThingView(frame, WHOLE, is_seen=False)
        return None

    def _learn(self, lead: Lead, miss: ThingView, seen: Thing | None, eyes: Eyes) -> None:
        self._leads.remove(lead)
        self._tried.append(miss)
        if seen and seen.confidence >= DOUBTFUL[0]:
            self.in_doubt = max(seen, self.in_doubt or seen, key=lambda one: one.confidence)
            return
        name = eyes.judge.query.label_of(seen.name if seen else lead.thing.name)
        misses.add(self._store, name, replace(miss, confidence=1 - seen.confidence if seen else SURE))

    def _explore(self, view: View) -> None:
        assert self._floor
        where = "near where such a thing has been" if view.is_hunch else "where I have not looked for longest"
        here = goals.goal_at(self._newest[0], self.target.label, 1.0, self.finder.present)
        if not here.drivable:
            raise Halt(Outcome.REFUSED, here.message)
        try:
            if self._go(replace(here, approach=view.pose), f"Searching {where}."):
                self._floor.cross_off(view)
                self._survey(self._look_closely())
        except Unreachable:
            self._floor.bar(view.pose, SAME_PLACE_M * 3 ** (self._failures - 1))  # the third bars a room

    def _go(self, goal: Goal, why: str, lead: Lead | None = None) -> bool:
        """So that the camera looks the way that the goal's approach does."""
        assert goal.approach
        pose = replace(goal.approach, yaw=goal.approach.yaw - (self._newest[0].camera_yaw or 0.0))
        if math.dist((self._here.x, self._here.y), (pose.x, pose.y)) > self._left_m:
            raise OutOfReach
        try:
            has_arrived = self.robot.go(
                replace(goal, approach=pose), partial(self._on_the_way, why, pose, lead)
            )
        except Unreachable as failure:
            self._failures, self._last_failure = self._failures + 1, str(failure)
            if self._failures == MOST_FAILURES:
                raise Halt(Outcome.FAILED, f"{MOST_FAILURES} goals in a row failed. {failure}") from None
            raise
        self._failures = 0
        return has_arrived

    def _on_the_way(self, why: str, pose: Pose, lead: Lead | None, remaining_m: float) -> bool:
        """Whether something has come into sight that is worth more than this leg."""
        self.tell("drive", why, pose, remaining_m)
        if self._ticket.remaining_s <= 0:
            raise DeadlineError
        if remaining_m > self._left_m:
            raise OutOfReach
        since_ns, before = self._watched_ns, list(self._leads)
        if not (
            self._floor and (frames := reads.frames_since(self._store, self._start.session_id, since_ns))
        ):
            return False
        self._watched_ns = max(frame.until_ns for frame in frames)
        self._refresh()
        frame = max(frames, key=self._new_m2)  # a slow machine passes over the others
        if self._new_m2(frame) >= IN_PASSING_M2:
            self._survey([frame])
        new = [one for one in self._leads if one not in before and one.chance >= WORTH_A_LOOK]
        if not lead:
            return bool(new)
        return not (self._is_particular and not self._tried) and self._best_lead()[1] in new

    def _survey(self, frames: Sequence[StoredFrame]) -> None:
        """In a search, each glimpse becomes a lead. A known lookalike is looked at last of all."""
        if not (self._floor and (frames := [frame for frame in frames if not self._is_dark(frame)])):
            return
        eyes = self._eyes()
        glimpses = eyes.glimpsed(frames, is_new=partial(self._is_new, eyes=eyes))
        glimpses = [one for one in glimpses if eyes.judge.chance(one) >= FAINT]
        for lead in (one for one in self._leads if one.is_fresh and one.thing.placed):
            is_in_view = any(eyes.box_of(frame, lead.thing.extent) for frame in frames)
            if is_in_view and not any(eyes.missing.is_at(one, lead.view) for one in glimpses):
                lead.chance /= 2
        for one in glimpses:
            if not one.placed and (far := surroundings.beyond_depth(self._store, one.best)):
                self._floor.expect(*far, eyes.judge.chance(one))
            else:
                chance = eyes.judge.chance(one) if eyes.missing.applied(one) is one else 0.0
                self._add(Lead(one, chance, "what I have just glimpsed", is_fresh=True), eyes)
        self._note_seen(frames)

    def _note_seen(self, frames: Sequence[StoredFrame]) -> None:
        self.looked += [frame for frame in frames if frame.id not in {one.id for one in self.looked}]
        for frame in frames:
            if self._floor and (pose := surroundings.camera_pose(frame)):
                self._floor.note_obstacles(*surroundings.obstacles(self._store, frame))
                self._floor.see(pose)

    def _add(self, lead: Lead, eyes: Eyes) -> None:
        if self._is_new(lead.thing, eyes) and self.goal_of(lead.thing).drivable:
            self._leads.append(lead)

    def _is_new(self, thing: Thing, eyes: Eyes) -> bool:
        known = (*self._tried, *(one.view for one in self._leads))
        return not any(eyes.missing.is_at(thing, view) for view in known)

    def _look(self) -> list[StoredFrame]:
        """The camera that looks most nearly ahead comes first."""
        frames = self.robot.look()
        self._newest = sorted(frames, key=lambda frame: abs(frame.camera_yaw or 0.0))
        self._watched_ns = max(frame.until_ns for frame in frames)
        self._refresh()
        return self._newest

    def _look_closely(self) -> list[StoredFrame]:
        if not (frames := [frame for frame in self._look() if not self._is_dark(frame)]):
            raise Halt(Outcome.FAILED, TOO_DARK)
        return frames

    def _refresh(self) -> None:
        self.finder = replace(
            self.finder, present=Present.of(self._store, Question("", here=self.robot.here()))
        )

    def _eyes(self, is_known: bool = False) -> Eyes:
        """From close by, what a known thing stands on or beside may be out of view."""
        return Eyes(self.finder, self.target.model_copy(update={"setting": ""}) if is_known else self.target)

    def _way_m(self, lead: Lead) -> float:
        here, at = self._here, lead.thing.position if lead.thing.placed else None
        there = Pose(at.frame, at.x, at.y, 0.0) if at else on_the_ground(lead.thing.best.frame.pose) or here
        return (
            self._floor.way_m(here, there) if self._floor else math.dist((here.x, here.y), (there.x, there.y))
        )

    def _new_m2(self, frame: StoredFrame) -> float:
        pose = surroundings.camera_pose(frame)
        return self._floor.new_m2(pose) if self._floor and pose else 0.0

    def _is_dark(self, frame: StoredFrame) -> bool:
        return bool(np.mean(reads.picture(self._store, frame.id)) < DARK)

    @property
    def _here(self) -> Pose:
        if not (pose := self.robot.here().pose):
            raise Halt(Outcome.FAILED, "The robot's pose is unknown or unsure; check localisation.")
        return pose

    @property
    def _left_m(self) -> float:
        return self.until_m - self.robot.driven_m

    @property
    def _words(self) -> Target:
        """Without what picks one of several."""
        return self.target.model_copy(update={"occurrence": 0, "anchors": [], "is_referent": False})

    @property
    def _is_particular(self) -> bool:
        """Whether one of several is meant, so that another will do only once that one is missed."""
        return self._words != self.target or self.target.nearest or bool(self.target.nearest_to)
