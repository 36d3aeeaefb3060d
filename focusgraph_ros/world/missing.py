"""What errands' misses say of a thing. Unlike `absence.py`, this needs no depth."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from focusgraph_ros.core.answers import Pose, on_the_ground
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.store import misses

SAME_PLACE_M = 0.6
USUAL_ANGLE_RAD = math.radians(65)  # from a picture's left to its right
BETTER = 3.0  # a later view that scores so much higher than the miss shows that the thing has come


@dataclass(frozen=True)
class Missing:
    judge: Judge
    ground: Callable[[StoredFrame], Hashable]
    ticket: Ticket

    def misses_of(self, thing: Thing) -> list[tuple[str, ThingView]]:
        """Where there is no sofa there is no red sofa, and no couch."""
        query = self.judge.query
        names = (thing.name, query.label_of(thing.name))

        def is_wanted(missed: str) -> bool:
            return any(one == missed or vocabulary.is_kind_of(one, missed) for one in names)

        stored = misses.misses(self.judge.looks.store, is_wanted)
        return [
            (n, v) for n, v in stored if v.frame.stamp_ns <= query.scope.until_ns and self.is_at(thing, v)
        ]

    def applied(self, thing: Thing) -> Thing:
        """A miss ends what was seen there before it, and explains what matches no better than it does.

        So a lookalike is not believed again, but a thing that comes back is, and so is a user's word.
        """
        if not (found := self.misses_of(thing)):
            return thing
        miss = found[-1][1]
        later = [view for view in thing.clearest if view.frame.order >= miss.frame.order]
        if later and (later[0].confidence == 1 or self._score(later[0]) > self._score(miss) + BETTER):
            return thing
        earlier = tuple(view for view in thing.views if view.frame.order < miss.frame.order)
        rest = replace(thing, views=(*earlier, miss))
        if not (rest.placed if thing.placed else rest.seen):
            return thing.rated(thing.confidence * (1 - miss.confidence), is_settled=True)
        return rest.rated(thing.confidence)

    def is_at(self, thing: Thing, look: ThingView) -> bool:
        """Whether that was a look at its place, or with no position, from where the thing was seen."""
        if look.extent:
            is_comparable = bool(thing.placed) and thing.ground == look.ground
            return is_comparable and math.dist(thing.extent.middle, look.extent.middle) <= SAME_PLACE_M
        views = (view for view in thing.seen if self.ground(view.frame) == self.ground(look.frame))
        return any(is_same_view(view, look) for view in views)

    def _score(self, view: ThingView) -> float:
        return self.judge.candidate(replace(view, is_seen=True), self.ticket).best.score


def towards(view: ThingView) -> Pose | None:
    """Where it was seen from, turned the way that its box lies. The camera's angle need not be exact."""
    aside = math.atan((1 - 2 * view.box.middle[0]) * math.tan(USUAL_ANGLE_RAD / 2))
    pose = on_the_ground(view.frame.pose)
    return pose and replace(pose, yaw=pose.yaw + (view.frame.camera_yaw or 0.0) + aside)


def is_same_view(one: ThingView, other: ThingView) -> bool:
    if not ((first := towards(one)) and (second := towards(other))):
        return False
    is_near = math.dist((first.x, first.y), (second.x, second.y)) <= SAME_PLACE_M
    return is_near and abs(math.remainder(first.yaw - second.yaw, math.tau)) <= USUAL_ANGLE_RAD / 3
