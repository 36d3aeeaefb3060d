"""Finding every thing of a name: mark the frames, check the best marks, follow each thing, and miss it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.search.checks import COUNTED_BUDGET
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.sightings import SEEN, SURE, Sighting, Sightings
from focusgraph_ros.search.things import tracks
from focusgraph_ros.search.things.absence import FARTHER, Prospect, prospect
from focusgraph_ros.search.things.cloud import MAX_RANGE_M, projected
from focusgraph_ros.search.things.judge import Judge
from focusgraph_ros.search.things.marks import DROP, Mark, close_up
from focusgraph_ros.search.things.scenes import Scenes
from focusgraph_ros.search.things.tracks import Track
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import epochs, places, reads, things

MOST_FRAMES = 160  # that one survey marks. The next goes on with the rest.
FAINTEST, FEWEST = -1.0, 4  # beyond the best few, a frame or a mark needs this score
MOST_FAILURES = 2  # of the marks at one place
PASS_S = 20.0  # out of sight for longer than this, a thing is checked anew
MISSED, MISSED_IF_EMPTY = 0.9, 0.7  # the models' probability that it is not there; less if depth agrees
NEWEST, MOST_PROSPECTS = 16, 3  # frames of each square metre around a thing, and those of them to check
POINTS = 200  # of a thing, which are looked for in another frame
DARKER = 0.6  # a frame with less of the light may hide a thing that is there


@dataclass(frozen=True)
class Census:
    things: list[Thing]  # with those that are gone
    is_complete: bool  # whether every frame that may show one has been dealt with
    doubt: float = 0.0  # the probability of the likeliest mark that was not taken for a thing


class Survey:
    """Of one name. What it finds is stored, and the next one begins from that."""

    def __init__(
        self,
        looks: Looks,
        scenes: Scenes,
        settings: Settings,
        effort: Effort,
        name: str,
        found: Sightings,
        until: float,
    ) -> None:
        self._store, self._scenes, self._ticket = looks.store, scenes, effort.ticket
        self._name, self._found, self._probe = name, found, found.trace.probe
        clues = next((one.clues for one in found.all if one.clues), {})
        shared = {clue: value for clue, value in clues.items() if clue == "lookalikes"}
        checks = COUNTED_BUDGET * settings.recall.checks
        self._judge = Judge(looks, scenes, effort, name, self._probe, shared, checks, until)
        self._epochs = epochs.epochs(self._store)
        self._marks: dict[int, list[Mark]] = {}  # by frame
        self._tracks: list[Track] = []
        self._doubt = 0.0

    def run(self) -> Census:
        stored = things.things(self._store, self._name, with_denied=True)
        self._tracks = [track for thing in stored if (track := self._resumed(thing))]
        frames, clip_ids, has_more = self._frames_to_mark()
        self._marks = {frame.id: self._marks_in(frame) for frame in frames}
        self._follow()
        self._check_marks()
        self._join()
        self._tracks = [track for track in self._tracks if track.ids or self._bears_a_second_look(track)]
        is_done = not self._judge.is_spent
        self._judge.renew()
        for track in self._tracks:
            self._check_last_pass(track)
            self._miss(track)
        is_done &= not self._judge.is_spent
        found = [self._saved(track, stored) for track in self._tracks]
        if is_done:
            with suppress(MemoryFileError):
                things.note_surveyed(self._store, self._name, clip_ids - self._found.coverage.unindexed)
        denied = things.denied(self._store, self._name)
        is_complete = is_done and not has_more and self._found.coverage.is_complete
        return Census([thing for thing in found if thing.id not in denied], is_complete, self._doubt)

    def may_be_gone(self, sighting: Sighting, after: StoredFrame) -> bool:
        """With no model: whether a later frame should show what was sighted, and does not seem to."""
        best_first = [sighting.frames[index] for index in np.argsort(-sighting.scores)]
        with_depth = things.with_depth(self._store, [frame.id for frame in best_first])
        marks = [m for f in [f for f in best_first if f.id in with_depth][:FEWEST] for m in self._marks_in(f)]
        return any(
            self._score_at(one) < mark.score - DROP
            for mark in sorted(marks, key=lambda mark: -mark.promise)[:FEWEST]
            for one in self._prospects(
                mark, after=max(after, sighting.frames[-1], key=lambda frame: frame.order)
            )
        )

    def _frames_to_mark(self) -> tuple[list[StoredFrame], set[int], bool]:
        """The frames, the clips that they complete, and whether any are left. The likeliest go first."""
        trace, chances = self._found.trace, self._found.chances
        clip_ids = {frame.clip_id for frame in trace.frames}
        with_depth = things.with_depth(self._store, [frame.id for frame in trace.frames])
        ranked = [n for n in np.argsort(-trace.scores) if chances[n] and trace.frames[n].id in with_depth]
        likely = [
            trace.frames[n]
            for rank, n in enumerate(ranked)
            if rank < FEWEST or trace.scores[n] >= FAINTEST - 1
        ]
        clip_ids -= things.surveyed(self._store, self._name, clip_ids)
        chosen: list[StoredFrame] = []
        left = set()
        for clip_id in dict.fromkeys(frame.clip_id for frame in likely if frame.clip_id in clip_ids):
            if len(chosen) < MOST_FRAMES:
                chosen += [frame for frame in likely if frame.clip_id == clip_id]
            else:
                left.add(clip_id)
        return chosen, clip_ids - left, bool(left)

    def _marks_in(self, frame: StoredFrame) -> list[Mark]:
        self._ticket.check()
        scene = self._scenes.of(frame)
        return scene.marks(self._scenes.heat(scene, self._probe)) if scene else []

    def _check_marks(self) -> None:
        """A thing's neighbours in its frame are checked with it, so that a row is followed as a whole."""
        queue = sorted((m for marks in self._marks.values() for m in marks), key=lambda mark: -mark.promise)
        checked: dict[Mark, float] = {}
        for first in queue:
            if self._check(first, checked):
                for mark in self._marks[first.frame.id]:
                    if mark.is_body:
                        self._check(mark, checked)
                self._follow()
        unexplained = [chance for mark, chance in checked.items() if not self._is_explained(mark)]
        self._doubt = max((chance for chance in unexplained if chance < SEEN), default=0.0)

    def _check(self, mark: Mark, checked: dict[Mark, float]) -> bool:
        """Whether it turned out to be a new thing."""
        is_faint = len(checked) >= FEWEST and mark.score < FAINTEST
        if mark in checked or is_faint or self._judge.is_spent or self._is_explained(mark):
            return False
        failures = sum(chance < SEEN and tracks.is_like(mark, other) for other, chance in checked.items())
        if failures >= MOST_FAILURES or not (scene := self._scenes.of(mark.frame)):
            return False
        narrowed, checked[mark] = self._judge.check(scene, mark)
        if checked[mark] < SEEN or (narrowed is not mark and self._is_explained(narrowed)):
            return False
        ground, id_ = self._ground(mark.frame), mark.frame.id
        view = tracks.view_of(narrowed, ground, checked[mark])
        self._tracks.append(Track(narrowed, ground, {id_: view}, [], {id_: mark}))
        return True

    def _is_explained(self, mark: Mark) -> bool:
        here = self._tracks_on(self._ground(mark.frame))
        if tracks.is_explained(mark, here):
            return True
        bodies = [track.anchor.extent.middle for track in here if track.anchor.is_body]
        if mark.is_body or not (bodies and (scene := self._scenes.of(mark.frame))):
            return False
        around = close_up(mark.box, scene.cloud, 2.0)  # a spot may owe its score to a thing far behind it
        shares, ranges_m = projected(scene.cloud.depth, np.array(bodies))
        return any(range_m > 0 and around.holds(at) for at, range_m in zip(shares, ranges_m, strict=True))

    def _follow(self) -> None:
        for id_, marks in self._marks.items():
            if marks:
                here = self._tracks_on(self._ground(marks[0].frame))
                settled = [track for track in here if id_ in track.views and id_ in track.marks]
                taken = [track.marks[id_] for track in settled]
                free = [track for track in here if track not in settled]
                matched = tracks.match(free, [mark for mark in marks if mark not in taken])
                for track in free:
                    track.marks.pop(id_, None)
                for track, mark in matched.items():
                    track.marks[id_] = mark

    def _join(self) -> None:
        while pair := next((pair for pair in combinations(self._tracks, 2) if tracks.are_one(*pair)), None):
            self._tracks = [*(track for track in self._tracks if track not in pair), tracks.joined(*pair)]

    def _bears_a_second_look(self, track: Track) -> bool:
        """The end of a sofa is a chair, so a body is looked at again where it is widest.

        One that only a single frame shows must be sure.
        """
        if len(track.all_views) == 1:
            return track.all_views[0].confidence >= SURE
        others = [
            m
            for id_, m in track.marks.items()
            if m.is_body and not (m.is_cut or id_ == track.anchor.frame.id)
        ]
        farthest_m, tallest_m = FARTHER * track.anchor.range_m, 1.5 * track.anchor.extent.size_m[2]
        near = [m for m in others if m.range_m <= farthest_m and m.extent.size_m[2] <= tallest_m]
        widest = max([track.anchor, *near], key=lambda mark: mark.box.width * mark.range_m)
        if widest is track.anchor or not track.anchor.is_body:
            return True
        scene = self._scenes.of(widest.frame)
        return not (scene and self._judge.is_something_else(scene, widest))

    def _check_last_pass(self, track: Track) -> None:
        """That a thing is still there is checked too. A pass that fails is dropped."""
        while last := _last_pass([view.frame for view in track.all_views if view.is_seen]):
            if {view.frame.id for view in track.checked}.intersection(frame.id for frame in last):
                return
            marks = [track.marks[frame.id] for frame in last if frame.id in track.marks]
            if not (marks := sorted(marks, key=lambda mark: -mark.promise)):
                return
            for mark in [] if self._judge.is_spent else marks[:MOST_FAILURES]:
                scene = self._scenes.of(mark.frame)
                if scene and (chance := self._judge.check(scene, mark, is_expected=True)[1]) >= SEEN:
                    best = max(view.confidence for view in track.checked)
                    track.views[mark.frame.id] = tracks.view_of(mark, track.ground, min(chance, 0.99 * best))
                    return
            for mark in marks:
                del track.marks[mark.frame.id]
                track.views.pop(mark.frame.id, None)

    def _miss(self, track: Track) -> None:
        """Look at its place after it was last seen, and before it was first."""
        views = track.all_views
        for end, bound in ((views[-1], "after"), (views[0], "before")):
            if end.is_seen:
                found = self._prospects(track.anchor, **{bound: end.frame})
                if miss := self._checked_miss(track, found):
                    track.views[miss.frame.id] = miss

    def _checked_miss(self, track: Track, found: Sequence[Prospect]) -> ThingView | None:
        """Where depth finds something at its place, that may hide the thing, so two frames must agree."""
        last = _last_pass([one.frame for one in found])
        best_first = sorted((one for one in found if one.frame in last), key=lambda one: -one.quality)
        then, agreeing = self._scenes.of(track.anchor.frame), 0
        for one in best_first[:MOST_PROSPECTS]:
            scene = self._scenes.of(one.frame)
            if not (scene and then) or self._judge.is_spent:
                return None
            if not one.is_seen_through and scene.lab[..., 0].mean() < DARKER * then.lab[..., 0].mean():
                continue
            chance = self._judge.absence(scene, one.box, self._score_at(one))
            if chance < (MISSED_IF_EMPTY if one.is_seen_through else MISSED):
                return None
            if one.is_seen_through or (agreeing := agreeing + 1) == 2:
                return ThingView(one.frame, one.box, track.anchor.extent, chance, False, track.ground)
        return None

    def _prospects(
        self, mark: Mark, after: StoredFrame | None = None, before: StoredFrame | None = None
    ) -> list[Prospect]:
        """In the order of time."""
        if not (mark.frame.pose and (scene := self._scenes.of(mark.frame))):
            return []
        points = np.array(spread(list(scene.cloud.points[mark.mask(scene.cloud)]), POINTS), float)
        seen_from = scene.cloud.depth.frame_from_camera.translation
        return [
            one
            for frame in self._frames_near(mark, after, before)
            if (depth := reads.depth(self._store, frame.id))
            and (one := prospect(frame, depth, points, seen_from))
        ]

    def _frames_near(
        self, mark: Mark, after: StoredFrame | None, before: StoredFrame | None
    ) -> Iterator[StoredFrame]:
        """Those of other passes, within which a frame that doesn't show it only means a poor view."""
        assert mark.frame.pose
        place, ground = Pose(mark.frame.pose.frame, *mark.extent.middle[:2], 0), self._ground(mark.frame)
        radius_m = min(2 * mark.range_m + 0.5, MAX_RANGE_M)
        is_dated = before is not None and before.pinned_ns is None
        span = (EARLIEST_NS, before.stamp_ns if before and is_dated else LATEST_NS)
        near = places.frames_near(self._store, place, radius_m, 4 * NEWEST, span)
        for frame in reads.frames_by_id(self._store, list(things.with_depth(self._store, near))):
            is_beyond = frame.order > after.order if after else before and frame.order < before.order
            if is_beyond and self._ground(frame) == ground:
                self._ticket.check()
                yield frame

    def _score_at(self, one: Prospect) -> float:
        scene = self._scenes.of(one.frame)
        assert scene
        inside = self._scenes.heat(scene, self._probe)[scene.cloud.mask_of(one.box)]
        return float(inside.mean()) if inside.size else 0.0

    def _resumed(self, thing: Thing) -> Track | None:
        best = max((view for view in thing.seen if view.ground == thing.ground), key=lambda v: v.confidence)
        anchor = self._scenes.mark_of(best, self._probe)
        views = {view.frame.id: view for view in thing.views}
        return Track(anchor, thing.ground, views, [thing.id]) if anchor else None

    def _saved(self, track: Track, stored: Sequence[Thing]) -> Thing:
        """A question is answered even if the memory can't be written."""
        thing = Thing(min(track.ids, default=0), things.as_name(self._name), tuple(track.all_views))
        if thing in stored and len(track.ids) == 1:
            return thing
        with suppress(MemoryFileError):
            return replace(thing, id=things.save(self._store, self._name, thing.views, track.ids) or 0)
        return thing

    def _tracks_on(self, ground: Hashable) -> list[Track]:
        return [track for track in self._tracks if track.ground == ground]

    def _ground(self, frame: StoredFrame) -> Hashable:
        return things.ground_of(frame, self._epochs)


def _last_pass(frames: Sequence[StoredFrame]) -> list[StoredFrame]:
    """Of frames in the order of time, those since the last long gap."""
    start = len(frames) - 1
    while start > 0 and frames[start].session_id == frames[start - 1].session_id:
        if frames[start].stamp_ns - frames[start - 1].until_ns > PASS_S * 1e9:
            break
        start -= 1
    return list(frames[start:])
