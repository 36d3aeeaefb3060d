"""Jumps in one transform. Unlike those between frames, they show while the camera is down or paused."""

from __future__ import annotations

import math

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import SLACK_M, TOLERANCE_M, reach_m
from focusgraph_ros.sources.ros.transforms import MAX_GAP_NS, Sample, Track

SPEED_GAIN_MPS = 2.5  # from one sample to the next
TURN_SLACK_RAD, MAX_TURN_RADPS = 0.5, 6.0
ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def in_motion(track: Track, stamp_ns: int, sample: Sample, is_odometry: bool) -> float | None:
    """The length of the step to `sample`, if the track's speed so far does not explain it."""
    last, elapsed_ns = track.samples[-1], stamp_ns - track.stamps_ns[-1]
    step_m = _distance_m(last, sample)
    if track.restarts_at(stamp_ns):  # a map outlasts a clock, and odometry doesn't
        return step_m if is_odometry and not _is_near(last, sample) else None
    if is_odometry and elapsed_ns > MAX_GAP_NS and _is_near(sample, ORIGIN) and not _is_near(last, sample):
        return step_m  # a driver that has restarted
    if len(track.samples) < 2:
        return None
    speed_mps = _distance_m(track.samples[-2], last) / (track.stamps_ns[-1] - track.stamps_ns[-2]) * 1e9
    has_spun = _turn_rad(last, sample) > TURN_SLACK_RAD + MAX_TURN_RADPS * abs(elapsed_ns) / 1e9
    return step_m if has_spun or step_m > reach_m(speed_mps + SPEED_GAIN_MPS, elapsed_ns) else None


def between(before: Transform, after: Transform) -> float | None:
    """How far a localiser's correction moves the base, if that is a jump. Driving explains none of it."""
    step_m = math.hypot(after.x - before.x, after.y - before.y)
    has_spun = abs(math.remainder(after.yaw - before.yaw, math.tau)) > TURN_SLACK_RAD
    return step_m if step_m > TOLERANCE_M or has_spun else None


def _is_near(one: Sample, other: Sample) -> bool:
    return _distance_m(one, other) <= SLACK_M and _turn_rad(one, other) <= TURN_SLACK_RAD


def _distance_m(one: Sample, other: Sample) -> float:
    return math.dist(one[:2], other[:2])


def _turn_rad(one: Sample, other: Sample) -> float:
    return 2 * math.acos(min(1.0, abs(sum(a * b for a, b in zip(one[3:], other[3:], strict=True)))))
