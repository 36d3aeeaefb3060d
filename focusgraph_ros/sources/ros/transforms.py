"""A tf tree with a bounded history, in place of tf2_ros, which a bag's reader can't count on."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import JUMP_NS, SECOND_NS

HISTORY_NS = 30 * SECOND_NS
MAX_SAMPLES = 10_000  # of one transform
MAX_MOVING, MAX_STATIC = 1000, 50_000  # frames, beside those that place the robot and its camera
MAX_GAP_NS = 2 * SECOND_NS  # no pose is interpolated across a longer silence
NEAR_NS = SECOND_NS // 4  # how far a lone sample may be from the time it stands for

Sample = tuple[float, ...]  # x, y, z, qx, qy, qz, qw


def sample_of(values: Sequence[float]) -> Sample | None:
    """The values with a unit quaternion, or None if they aren't a pose."""
    norm = math.hypot(*values[3:])
    if not math.isfinite(sum(values)) or not 0.5 < norm < 1.5:
        return None
    return (*values[:3], *(value / norm for value in values[3:]))


def frame_name(frame_id: str) -> str:
    return frame_id.strip().lstrip("/")


@dataclass
class Track:
    """One transform over time."""

    parent: str
    is_static: bool = False
    is_correction: bool = False  # localisation's map → odom, which moves in steps and may be rare
    max_gap_ns: int = MAX_GAP_NS
    stamps_ns: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def restarts_at(self, stamp_ns: int) -> bool:
        return bool(self.stamps_ns) and self.stamps_ns[-1] - stamp_ns > JUMP_NS

    def add(self, stamp_ns: int, sample: Sample) -> None:
        if self.restarts_at(stamp_ns):
            self.stamps_ns, self.samples = [], []
        place = bisect_left(self.stamps_ns, stamp_ns)
        end = place + (self.stamps_ns[place : place + 1] == [stamp_ns])
        self.stamps_ns[place:end], self.samples[place:end] = [stamp_ns], [sample]
        oldest_kept = bisect_left(self.stamps_ns, self.stamps_ns[-1] - HISTORY_NS) - 1
        surplus = max(0, oldest_kept, len(self.samples) - MAX_SAMPLES)
        del self.stamps_ns[:surplus], self.samples[:surplus]

    def at(self, stamp_ns: int | None, patient: bool = False) -> Transform | None:
        """The transform at a time, or the newest. If `patient`, None until the samples reach that time."""
        if self.is_static or stamp_ns is None:
            return Transform(*self.samples[-1])
        after = bisect_left(self.stamps_ns, stamp_ns)
        if after == len(self.samples):
            return None if patient else self._near(after - 1, stamp_ns)
        if after == 0 or self.stamps_ns[after] == stamp_ns:
            return self._near(after, stamp_ns)
        start_ns, end_ns = self.stamps_ns[after - 1 : after + 1]
        if self.is_correction or end_ns - start_ns > self.max_gap_ns:
            return self._near(after - 1, stamp_ns) or self._near(after, stamp_ns)
        share = (stamp_ns - start_ns) / (end_ns - start_ns)
        return _between(self.samples[after - 1], self.samples[after], share)

    def _near(self, place: int, stamp_ns: int) -> Transform | None:
        # AMCL dates its corrections a second ahead, and each holds until the next.
        early_ns, late_ns = (MAX_GAP_NS, HISTORY_NS) if self.is_correction else (NEAR_NS, NEAR_NS)
        is_near = -early_ns <= stamp_ns - self.stamps_ns[place] <= late_ns
        return Transform(*self.samples[place]) if is_near else None


class TransformTree:
    def __init__(self, is_needed: Callable[[str], bool]) -> None:
        """A frame that `is_needed` is never dropped for room, nor is any above it."""
        self.tracks: dict[str, Track] = {}  # by child frame
        self.version = 0  # rises when a frame comes, goes, or gets another parent
        self._is_needed = is_needed

    def add(self, parent: str, child: str, stamp_ns: int, sample: Sample, static: bool) -> Track:
        track = self.tracks.get(child)
        is_new = track is None or track.parent != parent
        if track is None or is_new or static or track.is_static:
            track = self.tracks[child] = Track(parent, static)
        track.add(stamp_ns, sample)
        self.version += is_new
        if is_new and self.version % MAX_MOVING == 0:
            self._make_room()
        return track

    def forget_after(self, stamp_ns: int) -> None:
        """Drop the moving transforms that reach past a time."""
        self.version += 1
        self.tracks = {
            child: track
            for child, track in self.tracks.items()
            if track.is_static or track.stamps_ns[-1] <= stamp_ns
        }

    def frames(self) -> set[str]:
        return {*self.tracks, *(track.parent for track in self.tracks.values())}

    def ancestry(self, frame: str) -> Iterator[str]:
        """The frame, its parent, and so on to the root."""
        seen = set()
        while frame not in seen:
            yield frame
            seen.add(frame)
            frame = self.tracks[frame].parent if frame in self.tracks else frame

    def lookup(self, target: str, source: str, stamp_ns: int | None, patient: bool) -> Transform | None:
        """`target_from_source`, or None where a link is missing at that time."""
        above_target, above_source = list(self.ancestry(target)), list(self.ancestry(source))
        common = next((frame for frame in above_source if frame in above_target), None)
        if common is None:
            return None
        from_source = self._chain(above_source[: above_source.index(common)], stamp_ns, patient)
        if from_source is None or common == target:
            return from_source
        from_target = self._chain(above_target[: above_target.index(common)], stamp_ns, patient)
        return from_target and from_target.inverse() @ from_source

    def _chain(self, children: list[str], stamp_ns: int | None, patient: bool) -> Transform | None:
        links = [self.tracks[child].at(stamp_ns, patient) for child in children]
        known = [link for link in links if link]
        if len(known) < len(links):
            return None
        product = known.pop() if known else Transform()
        while known:
            product = product @ known.pop()
        return product

    def _make_room(self) -> None:
        """A detector may name a frame for each thing it sees. The oldest of those go."""
        needed = {above for frame in filter(self._is_needed, self.tracks) for above in self.ancestry(frame)}
        spare = sorted(
            self.tracks.keys() - needed, key=lambda child: (self.tracks[child].stamps_ns[-1], child)
        )
        moving = [child for child in spare if not self.tracks[child].is_static]
        static = [child for child in self.tracks if self.tracks[child].is_static and child not in needed]
        for child in moving[:-MAX_MOVING] + static[MAX_STATIC:]:
            del self.tracks[child]


def _between(start: Sample, end: Sample, share: float) -> Transform:
    """Along a line, and along the shorter arc."""
    cosine = sum(a * b for a, b in zip(start[3:], end[3:], strict=True))
    angle = math.acos(min(1.0, abs(cosine)))
    weights = [w if angle < 1e-6 else math.sin(w * angle) / math.sin(angle) for w in (1 - share, share)]
    weights[1] *= math.copysign(1, cosine)
    return Transform(
        *(a + share * (b - a) for a, b in zip(start[:3], end[:3], strict=True)),
        *(weights[0] * a + weights[1] * b for a, b in zip(start[3:], end[3:], strict=True)),
    )
