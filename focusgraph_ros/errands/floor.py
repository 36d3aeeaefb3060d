"""The floor in a search: how likely the thing is at each spot, and the view most worth its way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import binary_dilation, distance_transform_edt, uniform_filter1d

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import WALL, Grid
from focusgraph_ros.core.routes import Routes
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.world.approach import CLEARANCE_M

CELL_M = 0.25
RAYS = 72  # around a spot
NEAREST_M = 0.6  # a camera sees little of the floor at its feet
NOTICED = 0.9  # the probability of noticing a thing that is near and in view
LOOK_M, TURN_M = 1.0, 0.3  # the way that one look, and each radian of a turn, is worth
LEAST_M2 = 0.5  # of floor, which a view has to add
RECENT = 0.2  # the least weight of a spot, however lately it was seen
STANDS_AT_ONCE = 512


@dataclass(frozen=True)
class Sight:
    angle_rad: float  # from the picture's left to its right
    range_m: float  # beyond half of it the thing is less and less likely to be noticed


@dataclass(frozen=True)
class View:
    pose: Pose  # turned the way that the camera looks
    way_m: float
    worth: float  # the probability of finding the thing, for each metre
    is_hunch: bool  # most of that comes from `expect`


class Floor:
    """With no map, it is what lies in sight of where the robot has driven."""

    def __init__(self, grid: Grid | None, driven: Sequence[Pose], sight: Sight, reach_m: float) -> None:
        """`driven` ends with where the robot is, and nothing is kept beyond `reach_m` of that."""
        self._sight, self._frame = sight, driven[-1].frame
        track = np.array([(pose.x, pose.y) for pose in driven])
        walls = grid.points_at(np.argwhere(grid.cells == WALL)) if grid else track[:0]
        known = np.r_[track, walls].clip(track[-1] - reach_m, track[-1] + reach_m)
        low, high = known.min(axis=0) - sight.range_m, known.max(axis=0) + sight.range_m
        shape = tuple(np.ceil((high - low) / CELL_M).astype(int)[::-1])
        self._grid = Grid(np.zeros(shape, np.int8), CELL_M, Transform(*low.tolist()))
        self._points = self._grid.points_at(np.indices(shape).reshape(2, -1).T)
        is_driven, self._is_opaque = self._marked(track), self._marked(walls)
        from_track_m = CELL_M * distance_transform_edt(~is_driven.reshape(shape)).ravel()
        is_floor = grid.is_free(self._points) if grid else from_track_m <= sight.range_m / 2
        is_open = (is_floor if grid else from_track_m <= 3 * CELL_M) & ~self._is_opaque | is_driven
        self._routes, self._open = Routes(is_open.reshape(shape)), np.flatnonzero(is_open)
        is_reached = np.isfinite(self._ways_m(driven[-1]))
        self._is_floor = (is_floor & ~self._is_opaque & (is_reached | (grid is None))).astype(float)
        is_stand = (
            grid.is_free(self._points, CLEARANCE_M) & (np.indices(shape) % 2 == 0).all(axis=0).ravel()
            if grid
            else False
        )
        self._is_stand = (is_stand | is_driven) & is_reached
        self._is_barred = np.zeros_like(self._is_stand)
        self._chances, self._hunches = self._is_floor / max(self._is_floor.sum(), 1), 0 * self._is_floor
        self._unseen = np.ones_like(self._chances)  # the probability that a thing there has gone unnoticed
        self._tried: list[tuple[int, int]] = []  # stands and headings
        self._ranges_m = np.arange(CELL_M, sight.range_m, 0.8 * CELL_M)
        fading = np.interp(self._ranges_m, (0, NEAREST_M, sight.range_m / 2, sight.range_m), (0, 1, 1, 0))
        self._missed = 1 - NOTICED * fading

    @property
    def has_barred_part(self) -> bool:
        """Whether something could only be seen from where the robot failed to go."""
        return bool(self._gains(np.flatnonzero(self._is_barred), self._is_floor).max(initial=0) >= LEAST_M2)

    def weigh(self, views: Sequence[Pose], ages: Sequence[float], chance: float) -> None:
        """Share the chance out by how long each spot has gone unseen. An age of 1 is as good as never."""
        weights = np.ones_like(self._chances)
        for pose, age in zip(views, ages, strict=True):
            cells, missed = self._in_view(pose, RAYS)
            np.minimum.at(weights, cells, np.maximum(missed, min(max(age, RECENT), 1)))
        weights *= self._is_floor
        self._chances = chance * weights / max(weights.sum(), RECENT)

    def expect(self, x: float, y: float, chance: float) -> None:
        """It is so likely to be within about a metre of there."""
        around = self._is_floor * (np.linalg.norm(self._points - (x, y), axis=1) < 1)
        self._hunches += chance * around / max(around.sum(), 1)

    def note_obstacles(self, points: ArrayLike, tall: ArrayLike) -> None:
        """What depth shows and the map may lack. What is `tall`, as a closed door is, blocks the view."""
        is_near = binary_dilation(self._marked(points).reshape(self._grid.cells.shape), np.ones((3, 3)))
        self._is_stand &= ~is_near.ravel()
        self._is_opaque |= self._marked(tall)

    def bar(self, pose: Pose, radius_m: float) -> None:
        """The robot could not get there, so it need not try what is so near with no wall between."""
        cells, is_seen = self._rays(np.array([(pose.x, pose.y)]), _around(4 * RAYS))
        near = np.r_[cells[is_seen & (self._ranges_m <= radius_m)], self._cells((pose.x, pose.y))]
        self._is_barred[near] |= self._is_stand[near]
        self._is_stand[near] = False

    def new_m2(self, pose: Pose) -> float:
        """The floor that a view would add."""
        cells, missed = self._in_view(pose, 4 * RAYS)
        cells, firsts = np.unique(cells, return_index=True)
        return float((self._unseen[cells] - missed[firsts]).clip(0) @ self._is_floor[cells]) * CELL_M**2

    def see(self, pose: Pose) -> None:
        """A second look from no nearer adds nothing."""
        np.minimum.at(self._unseen, *self._in_view(pose, 4 * RAYS))

    def way_m(self, start: Pose, end: Pose) -> float:
        """Where it knows of no way, Nav2 may."""
        way_m = self._ways_m(start)[self._nearest_open(end)]
        return float(way_m) if way_m < math.inf else 2 * math.dist((start.x, start.y), (end.x, end.y))

    def best_view(self, here: Pose, most_m: float = math.inf) -> View | None:
        """None if nothing is left to see within so long a way."""
        ways_m, headings = self._ways_m(here), _around(RAYS)
        stands = np.flatnonzero(self._is_stand & (ways_m <= most_m))
        stands = stands[np.argsort(ways_m[stands], kind="stable")]
        for some in np.split(stands, range(STANDS_AT_ONCE, len(stands), STANDS_AT_ONCE)):
            adds = self._gains(some, self._is_floor) >= LEAST_M2
            for stand, heading in self._tried:
                adds[some == stand] &= np.cos(headings - headings[heading]) < math.cos(
                    self._sight.angle_rad / 4
                )
            self._is_stand[some] = adds.any(axis=1)
            if adds.any():
                gains = adds * self._gains(some, (self._chances + self._hunches) / CELL_M**2)
                dx, dy = (self._points[some] - (here.x, here.y)).T
                arrivals = np.where(ways_m[some] > 0, np.arctan2(dy, dx), here.yaw)[:, None]
                turns = _turn(arrivals - here.yaw) + _turn(headings - arrivals)
                worth = gains / (ways_m[some, None] + TURN_M * turns + LOOK_M)
                row, heading = map(int, np.unravel_index(worth.argmax(), worth.shape))
                hunch = self._gains(some[[row]], self._hunches / CELL_M**2)[0, heading]
                x, y = self._points[some[row]].tolist() if ways_m[some[row]] else (here.x, here.y)
                pose = Pose(self._frame, x, y, math.remainder(headings[heading], math.tau))
                return View(
                    pose, float(ways_m[some[row]]), float(worth.max()), 2 * hunch > gains[row, heading]
                )
        return None

    def cross_off(self, view: View) -> None:
        """Whatever it showed in the end, so that a search always comes to an end."""
        self._tried.append((self._nearest_open(view.pose), round(view.pose.yaw / math.tau * RAYS) % RAYS))

    def _gains(self, stands: NDArray[np.intp], density: Floats) -> Floats:
        """Stands × headings: how much of what is spread so, by the square metre, each view would add."""
        cells, is_seen = self._rays(self._points[stands], _around(RAYS))
        areas_m2 = self._ranges_m * math.tau / RAYS * 0.8 * CELL_M
        along = (is_seen * density[cells] * (self._unseen[cells] - self._missed).clip(0)) @ areas_m2
        width = max(int(self._sight.angle_rad / math.tau * RAYS - 2) // 2 * 2 + 1, 1)
        return width * uniform_filter1d(along, width, axis=1, mode="wrap")

    def _in_view(self, pose: Pose, rays: int) -> tuple[NDArray[np.intp], Floats]:
        """The cells, and the probability of missing a thing in each."""
        angle_rad = self._sight.angle_rad
        headings = pose.yaw + angle_rad * np.linspace(-0.45, 0.45, math.ceil(rays * angle_rad / math.tau))
        cells, is_seen = self._rays(np.array([(pose.x, pose.y)]), headings)
        return cells[is_seen], np.broadcast_to(self._missed, cells.shape)[is_seen]

    def _rays(self, starts: Floats, headings: Floats) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Starts × headings × ranges: each cell, and whether nothing hides it."""
        steps = np.c_[np.cos(headings), np.sin(headings)][:, None] * self._ranges_m[:, None]
        cells = self._cells(starts[:, None, None] + steps)
        is_opaque = self._is_opaque[cells]
        return cells, is_opaque.cumsum(axis=-1, dtype=np.int8) <= is_opaque

    def _cells(self, points: ArrayLike) -> NDArray[np.intp]:
        """What is outside falls on the rim."""
        at = ((np.asarray(points) - self._points[0]) / CELL_M + 0.5).astype(np.intp)
        return np.ravel_multi_index((at[..., 1], at[..., 0]), self._grid.cells.shape, "clip")

    def _marked(self, points: ArrayLike) -> NDArray[np.bool_]:
        return np.bincount(self._cells(points), minlength=len(self._points)) > 0

    def _nearest_open(self, pose: Pose) -> int:
        return int(self._open[np.linalg.norm(self._points[self._open] - (pose.x, pose.y), axis=1).argmin()])

    def _ways_m(self, start: Pose) -> Floats:
        return CELL_M * self._routes.distances(self._nearest_open(start))


def _around(count: int) -> Floats:
    return np.arange(count) * math.tau / count


def _turn(angles: Floats) -> Floats:
    return np.arccos(np.cos(angles))
