"""Two visits to one house, a day apart, with several things of a kind and some changes in between."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.evaluation.simulator.episode import require_pybullet
from focusgraph_ros.evaluation.simulator.sensor import POSE_NOISE
from focusgraph_ros.evaluation.simulator.things import NARROW, THINGS
from focusgraph_ros.evaluation.simulator.world import SPOTS, Placement, World, paints

FIRST, SECOND, BOTH = range(1), range(1, 2), range(2)
DRIFT_FRAMES = 4  # a pose's error drifts, as a localiser's does


class ChangingHouse(World):
    """Two things go, two move and two come. One of them takes a spot that another has left."""

    def _place_things(self, rng: random.Random) -> list[Placement]:
        group = rng.choice(NARROW)
        fewer, more, going, coming, *moving = rng.sample([name for name in THINGS if name != group], 6)
        script = [(group, BOTH), *[(fewer, BOTH), (more, BOTH)] * 2, (fewer, FIRST), (going, FIRST)]
        script += [(more, SECOND), *((name, visit) for name in moving for visit in (FIRST, SECOND))]
        spots = rng.sample([(n, spot) for n in range(4) for spot in SPOTS], len(script))
        script, spots = [*script, (coming, SECOND)], [*spots, spots[script.index((moving[0], FIRST))]]
        colours = paints(rng)
        return [
            replace(
                self._on_spot(rng, name, *spot, visits),
                colour=colours.get(name),
                count=rng.randint(2, 3) if name == group else 1,
            )
            for (name, visits), spot in zip(script, spots, strict=True)
        ]


class Visit:
    """One round of the house, as a `Source` with noise in its poses and its depth."""

    def __init__(self, house: World, number: int) -> None:
        self._house, self._number = house, number
        self._views = [view for view in house.views if view.tour == number]
        name = f"visit {number + 1} to house {house.seed}"
        self.origin = Origin(name, "wall", name, f"house {house.seed}")
        self.length: int | None = len(self._views)
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        from focusgraph_ros.evaluation.simulator import camera  # late, as PyBullet prints a banner

        rng = np.random.default_rng([abs(self._house.seed), self._number])
        drift = gaussian_filter1d(rng.normal(size=(len(self._views), 3)), DRIFT_FRAMES, axis=0)
        errors = drift / drift.std(axis=0) * POSE_NOISE
        with closing(camera.Camera(self._house)) as lens:
            for index, (view, error) in enumerate(zip(self._views, errors, strict=True)):
                shot, base = lens.shoot(view), Transform.planar(*(view.pose + error).tolist())
                self.frames_read = index + 1
                stamp_ns = view.stamp_ns + self._number * DAY_NS
                yield shot.frame(index, stamp_ns, base, rng)


def visits(house: World) -> list[Visit]:
    require_pybullet()
    return [Visit(house, number) for number in range(house.tours)]
