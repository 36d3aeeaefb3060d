"""Questions about things: one method for each intent. Where the map can't tell, the sightings answer."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from focusgraph_ros.core.answers import Answer, Goal, Point, Pose, Question, Status
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.language import wording
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.things import relations
from focusgraph_ros.recall.things.atlas import Atlas
from focusgraph_ros.recall.things.changes import Change, changes_in
from focusgraph_ros.recall.things.choice import distance_from
from focusgraph_ros.recall.things.goals import evidence_of, goal_for, said_gone
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SEEN
from focusgraph_ros.search.things.survey import Census
from focusgraph_ros.settings.recall import RecallSettings

NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
SUREST_COUNT = 0.75  # sure things still merge or split, and about one count in four is wrong
UNCHECKED_COUNT = 0.4  # the most confidence in a number that only the MLLM said
NO_DEPTH = "I can't tell that, since I could not place it on the map. That takes poses and depth."
UNFINISHED = "I have not looked at everything yet; ask again for more."


@dataclass(frozen=True)
class Asked:
    plan: Plan
    scope: Scope
    question: Question
    present: Present
    settings: RecallSettings
    effort: Effort
    atlas: Atlas
    by_sightings: Callable[[Plan], Answer]  # the answer to another plan, in the same scope

    def instead(self, intent: str, targets: Sequence[Target] | None = None) -> Answer:
        changed = {"intent": intent, "targets": list(self.plan.targets if targets is None else targets)}
        return self.by_sightings(self.plan.model_copy(update=changed))

    def named(self, label: str) -> str:
        return wording.named(label, self.question.text)

    def unplaced(self, targets: Sequence[Target] | None = None) -> Answer:
        """Either it was not seen, or all that can be said is where it was."""
        if (seen := self.instead("goal", targets)).status is not Status.ANSWERED:
            return seen
        text = f"{NO_DEPTH} {seen.answer}"
        return replace(
            seen, status=Status.UNSUPPORTED, answer=text, message=NO_DEPTH, confidence=0.0, goals=()
        )


class AboutThings(Asked):
    def count(self) -> Answer:
        [target, *_] = self.plan.targets
        if not (census := self._census(target)).things:
            return self._counted_in_one_picture()
        there = self._there(census)
        text = (
            f"{'I count' if census.is_complete else 'At least'} {len(there)}." if there else "None are left."
        )
        confidence = math.prod(thing.confidence for thing in there or census.things) * (1 - census.doubt)
        gone = len(census.things) - len(there)
        message = f"{gone} more {'has' if gone == 1 else 'have'} gone or moved." if gone and there else ""
        answer = self._about(text, there or census.things, target, confidence)
        return replace(answer, message=message, confidence=min(answer.confidence, SUREST_COUNT))

    def list(self) -> Answer:
        [target, *_] = self.plan.targets
        if not self._census(target).things:
            return self.instead("goal")
        counted = self.count()
        places = "; ".join(wording.place("at", goal.position).strip() for goal in counted.goals)
        return replace(counted, answer=f"{counted.answer[:-1]}: {places}.") if places else counted

    def relation(self) -> Answer:
        relation, [first, second, *_] = self.plan.relation or "near", self.plan.targets
        if relation in relations.RELATIONS and (these := self._there(self._census(first))):
            those = self._there(self._census(second))
            pairs = [(a, b) for a, b in product(these, those) if a.ground == b.ground]
            if true := [pair for pair in pairs if relations.holds(relation, *pair)]:
                return self._about("Yes.", true[0], first, min(one.confidence for one in true[0]), 1)
            if pairs:
                a, b = min(pairs, key=lambda pair: relations.distance_m(*pair))
                text = f"No. They are {relations.distance_m(a, b):.1f} m apart."
                doubt = max(self._census(target).doubt for target in (first, second))
                return self._about(text, [a, b], first, min(a.confidence, b.confidence, 1 - doubt), 1)
        return self.instead("check", [first.model_copy(update={"setting": ""})])

    def around(self) -> Answer:
        relation, [target, *_] = self.plan.relation or "near", self.plan.targets
        landmarks = self._there(self._census(target)) if relation in relations.RELATIONS else []
        clip_ids = {view.frame.clip_id for landmark in landmarks for view in landmark.seen}
        others = self.atlas.everything(self.scope, clip_ids).things if landmarks else []
        found = [
            a for a in others if not a.is_gone and any(relations.holds(relation, a, b) for b in landmarks)
        ]
        if not found:
            return self.instead("describe")
        names = ", ".join(dict.fromkeys(thing.name for thing in found))
        text = f"{relation.capitalize()} {self.named(target.label)} I know of: {names}."
        return self._about(text, found, None, min(thing.confidence for thing in [*found, *landmarks]))

    def distance(self) -> Answer:
        """Between the nearest two, where there are several of a name."""
        targets = self.plan.targets[:2]
        placed = [self._there(self._census(target)) for target in targets]
        if not all(placed):
            return self._distance_by_goals(targets)
        if len(targets) == 1:
            nearest = min(placed[0], key=lambda thing: distance_from(self.present, thing))
            pair, distance_m = [nearest], distance_from(self.present, nearest)
        else:
            pairs = [[a, b] for a, b in product(*placed) if a.id != b.id] or [[one[0] for one in placed]]
            pair = min(pairs, key=lambda two: relations.distance_m(*two))
            distance_m = relations.distance_m(*pair)
        if distance_m == math.inf:
            return declined("I can't tell, since I don't know that they are on one map.")
        return self._about(
            f"{distance_m:.1f} m in a straight line.", pair, None, min(t.confidence for t in pair)
        )

    def still(self) -> Answer:
        [target, *_] = self.plan.targets
        if not (self.atlas.can_miss and (found := self._census(target).things)):
            return self.unplaced()
        changes = self._changes(target)
        arrived = {
            one.new.id for one in changes if one.old and one.new and one.old.id in [t.id for t in found]
        }
        found = [thing for thing in found if thing.id not in arrived] or found
        gone, there = [t for t in found if t.is_gone], [t for t in found if not t.is_gone]
        told = [self._told(one) for one in changes if one.old and one.old.id in [t.id for t in gone]]
        if gone and there:
            told.insert(0, f"{len(there)} of {len(found)} {'is' if len(there) == 1 else 'are'} still there.")
        else:
            told.insert(0, "Yes." if bool(gone) == self.plan.asks_if_gone else "No.")
        if not gone:
            when = wording.ago(self.present.age_s(min((t.last_seen for t in there), key=lambda f: f.order)))
            subject = "It was" if len(there) == 1 else "They were"
            told.append(f"{subject} there when I last looked{when and ','}{when}.")
        confidence = min(Change(thing, None).confidence for thing in found)
        return self._about(" ".join(told), found, target, confidence)

    def moved(self) -> Answer:
        [target, *_] = self.plan.targets
        if not (self.atlas.can_miss and (found := self._census(target, self.atlas.ever).things)):
            return self.unplaced()
        ids = {thing.id for thing in found}
        changes = [
            one for one in self._changes(target) if one.old and ids & {thing.id for thing in one.things}
        ]
        if changes := [one for one in changes if one.noticed.until_ns >= self.scope.since_ns]:
            return self._changed("Yes. ", changes)
        there = [thing for thing in found if not thing.is_gone] or found
        when = wording.ago(
            self.present.age_s(min((thing.first_seen for thing in there), key=lambda f: f.order))
        )
        text = f"No, not that I have seen since I first saw it{when}."
        return self._about(text, there, target, min(thing.confidence for thing in there))

    def changes(self) -> Answer:
        """With no time given, those that the newest session noticed."""
        if not self.atlas.can_miss:
            return declined("I can't tell what changed. That takes poses and depth.")
        census, place = self.atlas.everything(self.atlas.ever), next(iter(self.plan.targets), None)
        if not (names := list(dict.fromkeys(thing.name for thing in census.things))):
            return declined("I have placed no things yet, so I can't compare. Ask about one by its name.")
        is_timed = self.scope.since_ns > EARLIEST_NS
        changes = [
            change
            for name in names
            for change in changes_in(
                [one for one in census.things if one.name == name], self.atlas.look_alike
            )
            if self.scope.admits(change.noticed)
            and (is_timed or change.noticed.session_id == self.present.session.id)
            and (not place or any(self.atlas.is_at(thing, place) for thing in change.things))
        ]
        message = f"I compared: {', '.join(names)}. {'' if census.is_complete else UNFINISHED}".strip()
        if changes:
            return replace(self._changed("", changes), message=message)
        return Answer(Status.ANSWERED, "I saw no change in the things that I know.", message, SEEN)

    def _census(self, target: Target, scope: Scope | None = None) -> Census:
        if not self.atlas.can_tell(target):
            return Census([], False)
        return self.atlas.matching(target, scope or self.scope)

    def _there(self, census: Census) -> Sequence[Thing]:
        """At the end of the time that is asked about."""
        then = (thing.as_of(self.scope.until_ns) for thing in census.things)
        return [thing for thing, was in zip(census.things, then, strict=True) if was and not was.is_gone]

    def _changes(self, target: Target) -> Sequence[Change]:
        found = self._census(Target(name=target.name), self.atlas.ever).things
        return changes_in(found, self.atlas.look_alike)

    def _changed(self, opening: str, changes: Sequence[Change]) -> Answer:
        things = [thing for change in changes for thing in change.things]
        text = opening + " ".join(map(self._told, changes))
        return self._about(text, things, None, min(change.confidence for change in changes))

    def _told(self, change: Change) -> str:
        old, new = change.old, change.new
        if old and new:
            start = f" from ({old.position.x:.1f}, {old.position.y:.1f})"
            return f"The {old.name} has moved{start}{wording.place('to', new.position)}."
        if old:
            return said_gone(old, f"the {old.name}", self.present)
        assert new
        return f"The {new.name}{wording.place('at', new.position)} is new."

    def _about(
        self,
        text: str,
        things: Sequence[Thing],
        target: Target | None,
        confidence: float,
        most: int | None = None,
    ) -> Answer:
        """With a goal for each of the first `most` things, unless it is gone."""
        label = target.label if target else ""
        goals = [
            goal_for(one, self.present, self.settings, label) for one in things[:most] if not one.is_gone
        ]
        return Answer(Status.ANSWERED, text, "", confidence, tuple(goals), evidence_of(things))

    def _counted_in_one_picture(self) -> Answer:
        """Sightings with no position can't be told apart, so they show only that there are no fewer."""
        if (seen := self.instead("goal")).status is not Status.ANSWERED:
            return seen
        described = self.instead("describe")
        word = re.search(rf"\b(?:\d{{1,3}}|{'|'.join(NUMBERS)})\b", described.answer.lower())
        count = 1 if not word else int(word[0]) if word[0].isdigit() else NUMBERS.index(word[0])
        confidence = (
            min(seen.confidence, described.confidence, UNCHECKED_COUNT) if count > 1 else seen.confidence
        )
        message = "That is from one picture, since I could not place them on the map."
        return replace(seen, answer=f"At least {max(count, 1)}.", message=message, confidence=confidence)

    def _distance_by_goals(self, targets: Sequence[Target]) -> Answer:
        """A taught place has its pose. A thing with no position has only that from which it was seen."""
        if (seen := self.instead("goal", targets)).status is not Status.ANSWERED:
            return seen
        ends = [*([self.present.here.pose] if len(targets) == 1 else []), *map(_end_of, seen.goals)]
        first, second = ends[:2]
        if not (
            first and second and first.frame == second.frame and all(goal.drivable for goal in seen.goals)
        ):
            return declined(f"I can't tell the distance. {seen.message}".strip())
        text = f"{math.hypot(first.x - second.x, first.y - second.y):.1f} m in a straight line"
        if any(goal.image_id and not goal.position for goal in seen.goals):
            text = f"About {text}, going by where I stood to see it."
            return replace(seen, answer=text, confidence=min(seen.confidence, SEEN))
        return replace(seen, answer=f"{text}.")


def declined(sentence: str) -> Answer:
    return Answer(Status.UNSUPPORTED, sentence, sentence)


def _end_of(goal: Goal) -> Point | Pose | None:
    return goal.position or goal.pose
