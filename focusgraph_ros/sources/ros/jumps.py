"""Jumps in one transform. Unlike those between frames, they show while the camera is down or paused."""

from __future__ import annotations

import math

from focusgraph_ros.core.jumps import SLACK_M, reach_m
from focusgraph_ros.sources.ros.transforms import MAX_GAP_NS, Sample, Track

SPEED_GAIN_MPS = 2.5  # from one sample to the next
TURN_SLACK_RAD, MAX_TURN_RADPS = 0.5, 6.0
ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def in_motion(track: Track, stamp_ns: int, sample: Sample, is_odometry: bool) -> bool:
    """Whether the step to `sample` is more than the track's speed so far explains."""
    last, elapsed_ns = track.samples[-1], stamp_ns - track.stamps_ns[-1]
    if track.restarts_at(stamp_ns):  # a map outlasts a clock, and odometry doesn't
        return is_odometry and not _is_near(last, sample)
    if is_odometry and elapsed_ns > MAX_GAP_NS and _is_near(sample, ORIGIN) and not _is_near(last, sample):
        return True  # a driver that has restarted
    if len(track.samples) < 2:
        return False
    speed_mps = _distance_m(track.samples[-2], last) / (track.stamps_ns[-1] - track.stamps_ns[-2]) * 1e9
    has_spun = _turn_rad(last, sample) > TURN_SLACK_RAD + MAX_TURN_RADPS * abs(elapsed_ns) / 1e9
    return has_spun or _distance_m(last, sample) > reach_m(speed_mps + SPEED_GAIN_MPS, elapsed_ns)


def _is_near(one: Sample, other: Sample) -> bool:
    return _distance_m(one, other) <= SLACK_M and _turn_rad(one, other) <= TURN_SLACK_RAD


def _distance_m(one: Sample, other: Sample) -> float:
    return math.dist(one[:2], other[:2])


def _turn_rad(one: Sample, other: Sample) -> float:
    return 2 * math.acos(min(1.0, abs(sum(a * b for a, b in zip(one[3:], other[3:], strict=True)))))
