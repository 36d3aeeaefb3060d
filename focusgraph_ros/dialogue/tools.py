"""The operations as tools, for a capable model and for MCP. A tool's docstring is what the model reads.

None of them writes to the memory or moves the robot.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from focusgraph_ros.core.answers import on_the_ground
from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.times import parse_time
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.dialogue import pictures
from focusgraph_ros.language.plan import Target
from focusgraph_ros.models.interfaces import LONGEST_SIDE
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.finding import MOST_CLIPS
from focusgraph_ros.recall.operations import End, Operations
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.recall.results import Found, Result
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.coverage import Coverage
from focusgraph_ros.search.probes import Query, probe_for
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import maps, places, reads, vectors, words
from focusgraph_ros.world.cloud import Cloud

NAMES = ("find", "things", "sheet", "look", "read", "measure", "ruler", "changes", "trip", "map")
ROWS = 40  # of a list that a tool gives
TILES = pictures.COLUMNS * pictures.ROWS
READ_CLIPS = 4096  # the newest, whose writing is listed
Words = Annotated[str, Field(max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[list[Share], Field(min_length=2, max_length=2)]
Id = Annotated[int, Field(ge=-reads.LARGEST_ID, le=reads.LARGEST_ID)]
Facts = dict[str, Any]


class Shown(NamedTuple):
    facts: Facts
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Tools:
    """For one question. A time is in ISO 8601, and an empty one is no limit."""

    asked: Asked
    any_picture: bool = False  # else only those that a tool has given
    given_things: dict[int, Found] = field(default_factory=dict)
    given_views: dict[int, ThingView] = field(default_factory=dict)

    def find(self, what: Words, every: bool = False, since: Words = "", until: Words = "") -> Shown:
        """Search for a thing by a few English words, such as "red mug", and check each match. It is slow.

        Gives the last one seen, or with `every` all of them, with a sheet of their pictures.
        """
        found = self._find(what, self._scope(since, until), every)
        fits = [*found.value, *found.gone][: 2 * TILES]
        doubtful = [] if fits else sorted(found.candidates, key=lambda one: -one.confidence)[: TILES // 3]
        facts = {
            "found": [self.told(one, found.label) | {"where": self.asked.whereabouts(one)} for one in fits],
            "taught_place": found.place and _rounded([found.place.pose.x, found.place.pose.y]),
            "rejected": [self._frame(one.best) for one in doubtful],
        }
        return Shown(facts | _covered(found.coverage), self._sheets([one.best for one in (*fits, *doubtful)]))

    def things(self, since: Words = "", until: Words = "") -> Shown:
        """What the robot has put on its map by itself, the nearest first. That is never all that is there."""
        found = self._aside.things(self._scope(since, until)).value
        nearest = sorted(found, key=self.asked.ops.finder.distance_m)[:ROWS]
        kept = ("id", "name", "image_id", "xyz_m", "size_m", "is_gone")
        rows = [{k: v for k, v in self.told(one, one.name).items() if k in kept} for one in nearest]
        return Shown({"count": len(found), "things": rows})

    def sheet(
        self,
        what: Words = "",
        count: Annotated[int, Field(ge=1, le=36)] = 12,
        since: Words = "",
        until: Words = "",
    ) -> Shown:
        """Contact sheets, six small pictures to each, labelled by image_id. It is quick, and checks nothing.

        With `what`, they are the different moments that look most like those words. With none, they are
        spread evenly over the time.
        """
        scope, finder = self._scope(since, until), self.asked.ops.finder
        if what.strip():
            query, ticket = Query(what.strip(), scope=scope), finder.effort.ticket
            search = Search(finder.looks, finder.settings, finder.index, ticket)
            proposal = search.propose(query, probe_for(query, finder.looks.embedder, ticket))
            best = sorted((one.best for one in proposal.candidates), key=lambda view: -view.score)
            frames, waiting = [view.frame for view in best[:count]], proposal.waiting
        else:
            frames, waiting = spread(self._frames(scope, count), count), {}
        coverage = replace(finder.coverage(scope, waiting), is_checked=False)
        self.asked.ops.results.append(Result(frames, coverage=coverage))
        views = [ThingView(frame) for frame in frames]
        return Shown({"pictures": list(map(self._frame, views))}, self._sheets(views))

    def look(
        self,
        image_ids: Annotated[list[Id], Field(min_length=1, max_length=4)],
        zoom: Annotated[list[Share], Field(max_length=4)] = [],  # noqa: B006
    ) -> Shown:
        """Pictures at full size. `zoom` is empty, or the left, top, right and bottom of a part."""
        box = Box(*zoom) if len(zoom) == 4 else WHOLE
        if len(zoom) not in (0, 4) or min(box.width, box.height) <= 0:
            raise InputError("`zoom` must be left, top, right and bottom, as shares of the picture.")
        views = [ThingView(self._given(id_)) for id_ in image_ids]
        parts = [self.asked.ops.finder.looks.part(view.frame, box) for view in views]
        scales = [LONGEST_SIDE / max(part.shape[:2]) if zoom else 1.0 for part in parts]
        parts = [cv2.resize(part, None, fx=by, fy=by) for part, by in zip(parts, scales, strict=True)]
        return Shown({"pictures": list(map(self._frame, views))}, parts)

    def read(self, since: Words = "", until: Words = "") -> Shown:
        """The writing that the robot's reader found, with sheets. It misspells, and misses small print."""
        scope, store, finder = self._scope(since, until), self.asked.ops.store, self.asked.ops.finder
        clip_ids = finder.index.clips(scope)["id"].tolist()
        texts = words.texts_in(store, clip_ids[-READ_CLIPS:])
        frames = sorted(
            filter(scope.admits, reads.frames_by_id(store, list(texts))), key=lambda f: -len(texts[f.id])
        )
        kept: list[StoredFrame] = []
        for frame in frames:
            if len(kept) <= ROWS and not any(
                texts[frame.id].lower() in texts[one.id].lower() for one in kept
            ):
                kept.append(frame)
        coverage = finder.coverage(
            scope, dict.fromkeys(words.unread_in(store, clip_ids[-READ_CLIPS:]).values(), 1.0)
        )
        coverage = replace(coverage, is_checked=len(clip_ids) <= READ_CLIPS and len(kept) <= ROWS)
        self.asked.ops.results.append(Result(texts, coverage=coverage))
        rows = [self._frame(ThingView(one)) | {"text": texts[one.id][:200]} for one in kept[:ROWS]]
        fullest = {frame.clip_id: ThingView(frame) for frame in kept[:ROWS][::-1]}
        return Shown(
            {"writing": rows} | _covered(coverage), self._sheets([*fullest.values()][::-1][: 2 * TILES])
        )

    def measure(self, start: Id | Words, end: Id | Words) -> Shown:
        """The straight line between two things, each an id or words to find. "" is the robot."""
        if not (measure := self._aside.measure(self._end(start), self._end(end)).value):
            raise InputError("They are not known to be on one map.")
        facts = {
            "distance_m": round(measure.distance_m, 1),
            "direction": measure.bearing_rad is not None
            and wording.way(measure.distance_m, measure.bearing_rad),
            "start_is": measure.relations,
            "is_only_from_where_the_robot_stood": measure.is_rough,
        }
        return Shown({name: value for name, value in facts.items() if value or name == "distance_m"})

    def ruler(self, image_id: Id, start: Point, end: Point) -> Shown:
        """The metres between two points of a picture that has depth, such as across a passage.

        A point is x and y, as shares of the whole picture from its top left. Put it well on a surface.
        """
        store, frame = self.asked.ops.store, self._given(image_id)
        if not (frame.pose and (depth := reads.depth(store, frame.id))):
            clip = [one for one in reads.frames_of(store, [frame.clip_id]) if self.asked.scope.admits(one)]
            deep = vectors.with_depth(store, [one.id for one in clip if one.pose])
            near = sorted((one for one in clip if one.id in deep), key=lambda one: abs(one.id - frame.id))
            others = [self._frame(ThingView(one))["image_id"] for one in near[:2]]
            raise InputError(f"That picture has no depth. Of those near it, these have: {others}.")
        cloud, ends = Cloud(depth, frame.pose.frame_from_base.z), []
        for x, y in (start, end):
            mask = cloud.mask_of(Box(x, y, x, y).grown(1, 0.03)) & (cloud.range_m > 0)
            if not mask.any():
                raise InputError(f"The depth has a hole at {[x, y]}; try a point beside it.")
            ends.append(np.median(cloud.points[mask], axis=0))
        facts = {"distance_m": math.dist(*ends), "level_distance_m": math.dist(ends[0][:2], ends[1][:2])}
        return Shown({name: round(value, 2) for name, value in facts.items()} | {"xyz_m": _rounded(ends)})

    def changes(self, since: Words = "", until: Words = "") -> Shown:
        """The mapped things that have gone, moved or come. With no time, in the last session."""
        if not self.asked.ops.finder.can_place:
            raise InputError("Telling what changed takes poses and depth, which this memory lacks.")
        found = self._aside.changes(self._scope(since, until)).value
        rows = [
            {"kind": one.kind, "noticed": self._frame(ThingView(one.noticed))}
            | {"things": [self.told(thing, thing.name) for thing in one.things]}
            for one in found[: ROWS // 4]
        ]
        return Shown({"count": len(found), "changes": rows})

    def trip(self, since: Words = "", until: Words = "") -> Shown:
        """When the robot recorded, how far it drove, the likely rooms, and captions, which may be wrong."""
        scope, ops = self._scope(since, until), self._aside
        clip_ids, driven = ops.finder.index.clips(scope)["id"].tolist(), ops.driven_m(scope)
        frames = sorted(scope.frames_of(ops.store, [*{*clip_ids[:1], *clip_ids[-1:]}]), key=lambda f: f.order)
        facts = {
            "first_and_last": [self._frame(ThingView(one)) for one in (*frames[:1], *frames[-1:])],
            "driven_m": driven.value and round(driven.value),
            "rooms": [
                {"name": one.room.name, "is_a_guess": not one.room.is_taught, "seconds": round(one.length_s)}
                | self._frame(ThingView(one.frames[len(one.frames) // 2]))
                for one in sorted(ops.trip(scope).value, key=lambda stay: -stay.length_s)[: ROWS // 4]
            ],
            "captions": [
                [self.time(at_ns), graph.description[:200]]
                for at_ns, graph in spread(ops.captions(scope).value, ROWS // 2)
            ],
        }
        return Shown(facts | _covered(driven.coverage))

    def map(self) -> Shown:
        """The map from above: walls black, the way driven blue, things red, the robot a green arrow."""
        ops, present = self._aside, self.asked.ops.present
        frames = (one for one in self._frames(self.asked.scope, MOST_CLIPS) if not present.doubt(one))
        if not (path := [pose for frame in frames if (pose := on_the_ground(frame.pose))]):
            raise InputError("No poses were recorded on the map that the robot is on.")
        there = [
            t for t in ops.things(self.asked.scope).value if not (t.is_gone or present.doubt(t.best.frame))
        ]
        nearest = sorted(there, key=ops.finder.distance_m)[:ROWS]
        spots = [(f"{self.told(t, t.name)['id']} {t.name}", t.position.x, t.position.y) for t in nearest]
        spots += [(p.name, p.pose.x, p.pose.y) for p in places.places(ops.store) if not present.doubt(p)]
        grid = maps.grid(ops.store, present.here.map_id)
        plan, spans = pictures.floor_plan(grid, path, spots, present.here.pose)
        return Shown({**spans, "has_walls": grid is not None}, [plan])

    def told(self, thing: Thing, label: str) -> Facts:
        """A thing that is not on the map has a negative id."""
        id_ = thing.id or -thing.best.frame.id
        while id_ < 0 and id_ in self.given_things and self.given_things[id_].value[0].best != thing.best:
            id_ -= 1
        self.given_things[id_] = Found([thing], thing.confidence, label=label)
        facts = {"id": id_, "name": label, "probability": round(thing.confidence, 2)} | self._frame(
            thing.best
        )
        facts["last_seen"] = self.time(thing.last_seen.until_ns, thing.last_seen.session_id)
        if thing.placed:
            facts |= {"xyz_m": _rounded(thing.extent.middle), "size_m": _rounded(thing.extent.size_m)}
        return facts | ({"is_gone": True} if thing.is_gone else {})

    def time(self, stamp_ns: int, session_id: int | None = None) -> str:
        return self.asked.ops.present.local(stamp_ns, session_id).isoformat(timespec="seconds")

    @property
    def _aside(self) -> Operations:
        """For what tells of no search, and so sets no bound on the answer's confidence."""
        return Operations(self.asked.ops.finder)

    def _scope(self, since: str, until: str) -> Scope:
        """Never wider than the question's. The times that tools give are whole seconds."""
        scope = self.asked.scope
        since_ns = max(parse_time(since), scope.since_ns) if since else scope.since_ns
        until_ns = min(parse_time(until) + 10**9 - 1, scope.until_ns) if until else scope.until_ns
        return replace(scope, since_ns=since_ns, until_ns=until_ns)

    def _find(self, what: str, scope: Scope, every: bool = False) -> Found:
        if not any(character.isalnum() for character in what):
            raise InputError("Name the thing in a few words.")
        return self.asked.ops.find(Target(name=" ".join(what.casefold().split())), scope, wants_all=every)

    def _end(self, said: int | str) -> End:
        if isinstance(said, int):
            known = [one.value[0] for id_, one in self.given_things.items() if id_ == said]
            if not (
                known := known or [t for t in self._aside.things(self.asked.scope).value if t.id == said]
            ):
                raise InputError(f"No thing has the id {said}; give words to find.")
            return known[0]
        if said and not (found := self._find(said, self.asked.scope)).is_found:
            raise InputError(f"I have not seen {said!r}.")
        return (found.thing or found.place) if said else None

    def _frames(self, scope: Scope, most_clips: int) -> list[StoredFrame]:
        clip_ids = spread(self.asked.ops.finder.index.clips(scope)["id"].tolist(), most_clips)
        return sorted(scope.frames_of(self.asked.ops.store, clip_ids), key=lambda frame: frame.order)

    def _frame(self, view: ThingView) -> Facts:
        frame, pose = view.frame, on_the_ground(view.frame.pose)
        if view.box != WHOLE or frame.id not in self.given_views:
            self.given_views[frame.id] = view
        facts = {"image_id": frame.id, "time": self.time(frame.stamp_ns, frame.session_id)}
        return facts | ({"robot_xy_yaw": _rounded([pose.x, pose.y, pose.yaw])} if pose else {})

    def _given(self, image_id: int) -> StoredFrame:
        if view := self.given_views.get(image_id):
            return view.frame
        if self.any_picture and (frames := reads.frames_by_id(self.asked.ops.store, [image_id])):
            return frames[0]
        raise InputError(f"No tool has given the image_id {image_id}.")

    def _sheets(self, views: Sequence[ThingView]) -> list[Picture]:
        return pictures.sheets(self.asked.ops.store, views)


def _covered(coverage: Coverage) -> Facts:
    shares = {"share_recorded": coverage.recorded, "share_searched": coverage.indexed}
    facts: Facts = {name: round(share, 2) for name, share in shares.items() if round(share, 2) < 1}
    return facts | ({} if coverage.is_checked else {"is_complete": False})


def _rounded(values: Any) -> list[Any]:
    return np.array(values, float).round(2).tolist()
