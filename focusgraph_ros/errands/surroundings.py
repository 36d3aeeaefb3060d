"""What the memory tells an errand of the robot's camera and of the floor around it."""

from __future__ import annotations

import math

import numpy as np

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Points, Thing, ThingView
from focusgraph_ros.errands.floor import Floor, Sight
from focusgraph_ros.errands.robot import Halt, Outcome
from focusgraph_ros.recall.drivability import against_epoch
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.store import maps, reads, trips
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.cloud import MAX_RANGE_M, Cloud, projected
from focusgraph_ros.world.missing import USUAL_ANGLE_RAD, towards

ELSEWHERE = 0.5  # the assumed probability that a thing is in some place of which nothing speaks
RANGE_M, SIZES_AWAY = (3.0, 5.0), 10  # a thing is noticed from up to so many times its size, within these
SURE_RANGE_M = 3.0  # of the depth that shows obstacles
HEADROOM_M = 0.3  # above the camera, of what is in the robot's way
RIM = 0.15  # of the picture's height, in which a thing's middle should not be
FOR_ALL = 1.6  # times the usual distance, at most, to have all of a thing in the picture


def camera_pose(frame: StoredFrame) -> Pose | None:
    return towards(ThingView(frame))


def floor_around(finder: Finder, now: StoredFrame, thing: Thing | None, reach_m: float) -> Floor:
    """`thing` is as it was last seen. It is less likely where the robot has looked since."""
    store, present = finder.looks.store, finder.present
    if doubt := present.doubt(now):
        raise Halt(Outcome.REFUSED, doubt)
    sound = [id_ for id_, epoch in present.epochs.items() if not against_epoch(epoch, present.here)]
    past = reads.frames_by_id(store, trips.newest_views(store, sound))
    frames = [
        one for one in (*past, now) if not present.doubt(one) and present.ground(one) == present.ground(now)
    ]
    views = list(filter(None, map(camera_pose, frames)))
    grid = None if now.pose and now.pose.is_odometry else maps.grid(store, present.here.map_id)
    floor = Floor(grid, views, _sight(finder, now, thing), reach_m)
    since_ns = (thing.last_seen if thing else frames[0]).moment_ns
    ages = [(now.moment_ns - one.moment_ns) / max(now.moment_ns - since_ns, 1) for one in frames]
    floor.weigh(views[:-1], ages[:-1], ELSEWHERE)
    return floor


def obstacles(store: Store, frame: StoredFrame) -> tuple[Points, Points]:
    """The x and y of what stands in the robot's way, and of what is too tall to see over."""
    if not (frame.pose and (depth := reads.depth(store, frame.id))):
        return np.zeros((0, 2)), np.zeros((0, 2))
    cloud = Cloud(depth, frame.pose.frame_from_base.z)
    points = cloud.points[cloud.is_solid & (cloud.range_m < SURE_RANGE_M)].astype(float)
    above_m = points[:, 2] - depth.frame_from_camera.z
    return points[above_m < HEADROOM_M, :2], points[(above_m > HEADROOM_M / 2) & (above_m < HEADROOM_M), :2]


def beyond_depth(store: Store, view: ThingView) -> tuple[float, float] | None:
    """The way that a box points, as far as depth reaches. None for a frame with no depth."""
    if not (depth := reads.depth(store, view.frame.id)):
        return None
    fx, _, cx, _ = depth.intrinsics
    aside = (view.box.middle[0] * depth.millimetres.shape[1] - cx) / fx
    x, y, _ = depth.frame_from_camera.apply(np.array([aside, 0, 1]) * MAX_RANGE_M).tolist()
    return x, y


def stand_off_m(store: Store, now: StoredFrame, thing: Thing, least_m: float) -> float:
    """Farther than usual, so that the picture holds the thing's middle and, within reason, all of it."""
    if not (thing.placed and (depth := reads.depth(store, now.id)) and (pose := camera_pose(now))):
        return least_m
    ranges_m = least_m * np.linspace(1, 3, 21)
    xs, ys = pose.x + ranges_m * math.cos(pose.yaw), pose.y + ranges_m * math.sin(pose.yaw)
    low, middle, high = (
        abs(projected(depth, np.c_[xs, ys, np.full_like(xs, z)])[0][:, 1] - 0.5)
        for z in (thing.extent.low[2], thing.position.z, thing.extent.high[2])
    )
    for_all_m = ranges_m[np.max([low, high], axis=0).clip(0.5 - RIM / 3).argmin()]
    return float(max(ranges_m[middle.clip(0.5 - RIM).argmin()], min(for_all_m, FOR_ALL * least_m)))


def _sight(finder: Finder, now: StoredFrame, thing: Thing | None) -> Sight:
    angle_rad = math.radians(finder.settings.recall.field_of_view_deg) or USUAL_ANGLE_RAD
    if depth := reads.depth(finder.looks.store, now.id):
        angle_rad = 2 * math.atan(depth.millimetres.shape[1] / 2 / depth.intrinsics[0])
    range_m = SIZES_AWAY * max(thing.extent.size_m) if thing and thing.placed else np.mean(RANGE_M)
    return Sight(angle_rad, float(np.clip(range_m, *RANGE_M)))
