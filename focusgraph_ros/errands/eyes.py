"""Whether fresh frames show a target. The judge, the signs and the lessons are those of a question."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.index.embedding import frame_views
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.scopes import only
from focusgraph_ros.search import signs
from focusgraph_ros.search.candidates import AS_AMONG_SCENES, Search
from focusgraph_ros.search.judge import Judge, close_up
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import ALL
from focusgraph_ros.search.taught import Taught
from focusgraph_ros.search.trace import small_spot
from focusgraph_ros.world.cloud import projected
from focusgraph_ros.world.marks import Marker
from focusgraph_ros.world.missing import SAME_PLACE_M, Missing

WORTH_ENLARGING, WORTH_ASKING = 0.03, 0.05
MOST_ENLARGED = 3  # parts of one frame
OUTLINED = 0.1  # a spot has to be so much likelier, since its position may be that of the wall behind
HIDING_M = 0.3  # what is so much nearer than a place hides it


class Eyes:
    def __init__(self, finder: Finder, target: Target) -> None:
        self._finder, self._looks, self._ticket = finder, finder.looks, finder.effort.ticket
        alternatives = tuple(target.alternatives or filter(None, [target.purpose]))
        query = Query(target.name, target.setting, alternatives=alternatives, text=target.text)
        self.judge = Judge.of(self._looks, query, self._ticket)
        self.marker = Marker(self._looks, finder.present.ground, self._ticket)
        self.missing = Missing(self.judge, finder.present.ground, self._ticket)

    def glimpsed(
        self,
        frames: Sequence[StoredFrame],
        near: Extent | None = None,
        is_new: Callable[[Thing], bool] = bool,
    ) -> list[Thing]:
        """What may be it, the likeliest first, by all but the MLLM. Depth places each.

        `near` keeps only what is at that place, where a chance likeness is less of a risk.
        Only what `is_new` is enlarged.
        """
        judge, ticket, finder = self.judge, self._ticket, self._finder
        frame_views(self._looks.store, self._looks.models, [frame.id for frame in frames], ticket)
        query = replace(judge.query, scope=only(frames, ALL))
        search, taught = (
            Search(self._looks, finder.settings, finder.index, ticket),
            Taught(replace(judge, query=query), ticket),
        )
        proposal = search.propose(query, judge.probe, scenes=AS_AMONG_SCENES)
        told = taught.shown(lambda probe: search.propose(query, probe, scenes=AS_AMONG_SCENES))
        if query.text:
            clip_ids = sorted({frame.clip_id for frame in frames})
            told += signs.signs(self._looks, query, proposal, clip_ids, ticket, math.inf)[0]
        found = [one for one in map(self.placed, told) if _is_near(one, near)]
        for frame in [] if query.text or taught.is_unique else frames:
            parts = taught.undenied(self._parts(frame, near))
            for rank, one in enumerate(sorted(parts, key=judge.chance, reverse=True)[:MOST_ENLARGED]):
                is_worth = judge.chance(one) >= WORTH_ENLARGING or (near and not rank)
                if not (is_worth and is_new(one)):
                    found.append(one)
                elif not (far := self._beyond_depth(checked := judge.checked(one, ticket), near)):
                    found.append(checked)
                elif not near:
                    found.append(replace(checked, views=(far,)))
        return sorted(found, key=lambda one: -judge.chance(one) - OUTLINED * one.best.is_outlined)

    def judged(self, frames: Sequence[StoredFrame], near: Extent | None = None) -> Thing | None:
        """The likeliest, after all the checks that it is worth."""
        for one in self.glimpsed(frames, near)[:1]:
            return self.judge.settled(one, self._ticket, WORTH_ASKING)
        return None

    def box_of(self, frame: StoredFrame, place: Extent) -> Box | None:
        """Where the frame shows that place. None with no depth, and if it is out of view or hidden."""
        if not (cloud := self.marker.cloud(frame)):
            return None
        [at], [range_m] = projected(cloud.depth, np.array([place.middle]))
        if range_m <= 0 or at.min() < 0 or at.max() >= 1:
            return None
        width_m, height_m = max(*place.size_m[:2], HIDING_M), max(place.size_m[2], HIDING_M)
        half = np.array([width_m, height_m]) * cloud.depth.intrinsics[:2] / cloud.shape[::-1] / range_m / 2
        box = Box(*np.r_[at - half, at + half].clip(0, 1).tolist())
        measured_m = cloud.range_m[cloud.mask_of(box) & cloud.is_solid]
        nearer = np.count_nonzero(measured_m < range_m - width_m / 2 - HIDING_M)
        return None if nearer > cloud.mask_of(box).sum() / 2 else box

    def placed(self, thing: Thing) -> Thing:
        """By its best view, if depth allows and it has no position yet."""
        best = None if thing.placed or thing.best.box == WHOLE else self.marker.placed(thing.best)
        return replace(thing, views=tuple(best if best and one is thing.best else one for one in thing.views))

    def _beyond_depth(self, thing: Thing, near: Extent | None) -> ThingView | None:
        """Where a spot's close-up shows the thing, if that is far. The spot's depth is then a doorway's."""
        view, part = thing.best, close_up(thing.best.box)
        if view.is_outlined or view.extent in (None, near):
            return None
        scores = self.judge.probe.scores(self._looks.views(view.frame, part, self._ticket))
        box = part.part(small_spot(self._looks.embedder.windows, scores))
        return None if self.marker.placed(view := replace(view, box=box, extent=None)) else view

    def _parts(self, frame: StoredFrame, near: Extent | None) -> list[Thing]:
        judge, ticket, lookalikes = self.judge, self._ticket, 0.0 if near else math.log(AS_AMONG_SCENES)
        whole = judge.candidate(ThingView(frame), ticket, lookalikes)
        if not (near or judge.chance(whole) >= WORTH_ENLARGING):
            return [whole]
        views = self.marker.marks(frame, judge, detects=bool(near) and judge.can_detect)
        if near and (box := self.box_of(frame, near)):  # a mark may be a mere piece, such as a handle
            views.append(ThingView(frame, box, near, ground=self.marker.ground(frame)))
        parts = [one for view in views if _is_near(one := judge.candidate(view, ticket, lookalikes), near)]
        return parts if parts or (near and self.marker.cloud(frame)) else [whole]


def _is_near(thing: Thing, place: Extent | None) -> bool:
    return not (place and thing.placed) or thing.extent.gap_m(place) <= SAME_PLACE_M / 2
