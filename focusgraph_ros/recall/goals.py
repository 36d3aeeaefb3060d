"""The goals of things, of frames and of taught places."""

from __future__ import annotations

from dataclasses import replace

from focusgraph_ros.core.answers import Goal, Pose, on_the_ground
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.recall.drivability import Refusal
from focusgraph_ros.recall.present import Present
from focusgraph_ros.settings.recall import RecallSettings
from focusgraph_ros.store import maps, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.places import NEWEST, Place
from focusgraph_ros.world.approach import approach


def goal_at(frame: StoredFrame, target: str, confidence: float, present: Present) -> Goal:
    """The base's pose at the frame's stamp, turned the way its camera looked."""
    doubt, where = present.doubt(frame), (frame.id, frame.session_id, frame.source_index, frame.stamp_ns)
    pose, age_s = on_the_ground(frame.facing), present.age_s(frame)
    return Goal(target, *where, pose, not doubt, confidence, age_s, message=doubt, robot=frame.robot)


def goal_of(place: Place, present: Present) -> Goal:
    doubt = present.doubt(place)
    return Goal(place.name, 0, place.session_id or 0, 0, 0, place.pose, not doubt, 1.0, message=doubt)


def goal_for(
    store: Store, thing: Thing, target: str, confidence: float, present: Present, settings: RecallSettings
) -> Goal:
    """Its picture is its clearest whose pose holds, and its age that of the last sighting."""
    view = next((view for view in thing.clearest if not present.doubt(view.frame)), thing.best)
    goal = replace(goal_at(view.frame, target, confidence, present), box=view.box, thing_id=thing.id)
    if thing.is_gone:
        goal = replace(goal, drivable=False, message=Refusal.MISSED.said())
    if not thing.placed:
        return goal
    at, driven, grid = thing.position, [], None
    if goal.drivable:
        near = present.frames_near(store, Pose(at.frame, at.x, at.y, 0), 2 * settings.stand_off_m, NEWEST)
        driven = [
            pose for frame in reads.frames_by_id(store, list(near)) if (pose := on_the_ground(frame.pose))
        ]
        grid = maps.grid(store, present.here.map_id)
    facing = approach(thing, driven, grid, settings.stand_off_m)
    return replace(goal, position=at, approach=facing, age_s=present.age_s(thing.last_seen))
