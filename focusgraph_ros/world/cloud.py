"""One frame's depth as points on the map, and the separate bodies that they make."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.things import Extent, Points

Mask = NDArray[np.bool_]  # of the depth's pixels

MAX_RANGE_M = 5.0  # depth is too coarse beyond it
FLOOR_M = 0.06  # its thickness
FLOOR_SHARE = 0.01  # the least of the picture that shows where the floor is
FEWEST_PIXELS = 8  # of a body
WALL_SHARE, WALL_SIZE_M = 0.05, 1.0  # a wall fills this much of the picture, and is this high and long
MOST_WALLS, WALL_TRIALS, WALL_SAMPLE = 4, 96, 1200
MOST = 0.7  # of a mask's pixels
LEVEL = 0.85  # the least upward part of a shelf's normal
STRAY_SHARE = 0.03  # of a body's points are outside its extent on each side


class Cloud:
    def __init__(self, depth: Depth, base_z: float) -> None:
        self.depth, self._base_z = depth, base_z
        self.range_m = _without_speckle(depth.millimetres) / np.float32(1000)
        self.shape = self.range_m.shape
        rows, columns = np.indices(self.shape)
        fx, fy, cx, cy = depth.intrinsics
        rays = np.dstack([(columns - cx) / fx, (rows - cy) / fy, np.ones(self.shape)])
        in_camera = (rays * self.range_m[..., None]).reshape(-1, 3)
        self.points = depth.frame_from_camera.apply(in_camera).reshape(*self.shape, 3).astype(np.float32)

    @cached_property
    def is_solid(self) -> Mask:
        """Measured, near enough, and not the floor."""
        is_floor = np.abs(self.points[..., 2] - self._floor_z()) < FLOOR_M + 0.005 * self.range_m**2
        return (self.range_m > 0) & (self.range_m < MAX_RANGE_M) & ~is_floor

    @cached_property
    def stands_out(self) -> Mask:
        return self.is_solid & ~self._walls()

    @cached_property
    def bodies(self) -> list[Mask]:
        """What stands clear of the floor and the walls; then the parts that stand on a shelf or a table."""
        found: list[Mask] = []
        for labels in map(self._connected, (self.stands_out, self.stands_out & ~self._is_level)):
            for mask in (labels == label for label in np.unique(labels[labels > 0])):
                if not any((mask & other).sum() > MOST * other.sum() for other in found):
                    found.append(mask)
        return found

    def foreground(self, box: Box) -> Mask:
        """The pixels of the thing in a box: those at about the range of its middle. None if it is far."""
        inside, middle = self.mask_of(box), self.mask_of(box.part(Box(0.2, 0.2, 0.8, 0.8)))
        mask = inside & self.is_solid
        if (self.range_m[middle] > MAX_RANGE_M).sum() > middle.sum() / 2:
            return mask & False  # what is near only frames it
        if (middle & self.stands_out).sum() > (1 - MOST) * (middle & mask).sum():
            mask &= self.stands_out
        if not (mask & middle).any():
            return mask & False
        usual_m = np.quantile(self.range_m[mask & middle], 0.4, method="lower")
        side = max(box.width * self.shape[1], box.height * self.shape[0]) / self.depth.intrinsics[0]
        return mask & (np.abs(self.range_m - usual_m) < usual_m * max(side / 2, 0.03))

    def extent(self, mask: Mask) -> Extent:
        low, high = np.quantile(self.points[mask], [STRAY_SHARE, 1 - STRAY_SHARE], axis=0)
        return Extent.between(low, high)

    def box_of(self, mask: Mask) -> Box:
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        return Box(*(np.array([left, top, left + width, top + height]) / (self.shape[::-1] * 2)).tolist())

    def mask_of(self, box: Box) -> Mask:
        left, top, right, bottom = np.rint(np.array(box) * (self.shape[::-1] * 2)).astype(int)
        mask = np.zeros(self.shape, bool)
        mask[top:bottom, left:right] = True
        return mask

    def _connected(self, mask: Mask) -> NDArray[np.int32]:
        """A level surface is seen at a slant, so the range may step farther from row to row."""
        index, range_m, links = np.arange(mask.size).reshape(self.shape), self.range_m, []
        for here, there, step in ((np.s_[:, :-1], np.s_[:, 1:], 0.035), (np.s_[:-1], np.s_[1:], 0.07)):
            is_near = np.abs(range_m[here] - range_m[there]) < 0.02 + step * range_m[here]
            is_linked = mask[here] & mask[there] & is_near
            links.append((index[here][is_linked], index[there][is_linked]))
        starts, ends = np.concatenate(links, axis=1)
        graph = coo_matrix((np.ones(len(starts), bool), (starts, ends)), (mask.size, mask.size))
        labels = connected_components(graph, directed=False)[1]
        is_large = np.bincount(labels) >= FEWEST_PIXELS
        return (is_large * is_large.cumsum(dtype=np.int32))[labels].reshape(self.shape)

    def _floor_z(self) -> float:
        """A robot's base may be above the floor, and that of a hand-held camera is."""
        heights = self.points[..., 2][self._is_level & (self.range_m > 0)]
        heights = heights[heights < self._base_z + FLOOR_M]
        if len(heights) < FLOOR_SHARE * self.range_m.size:
            return self._base_z
        return float(np.median(heights[heights < np.quantile(heights, 0.1) + 2 * FLOOR_M]))

    @cached_property
    def _is_level(self) -> Mask:
        across, down = (np.gradient(cv2.blur(self.points, (3, 1)), axis=axis) for axis in (1, 0))
        normals = np.cross(across, down)
        is_level = np.abs(normals[..., 2]) > LEVEL * np.linalg.norm(normals, axis=-1)
        # The top edge of anything looks level too, but only for a row or two.
        return cv2.morphologyEx(is_level.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 5), np.uint8)) > 0

    def _walls(self) -> Mask:
        """Upright planes, found as lines on the ground by RANSAC."""
        walls, rng = np.zeros(self.shape, bool), np.random.default_rng(0)
        ground, slack_m = self.points[..., :2], 0.025 + 0.005 * self.range_m**2
        left = self.is_solid.copy()
        for _ in range(MOST_WALLS):
            if left.mean() < WALL_SHARE:
                break
            sample = rng.choice(np.flatnonzero(left), WALL_SAMPLE)
            spots, slack = ground.reshape(-1, 2)[sample], slack_m.ravel()[sample]
            starts, ends = spots[: 2 * WALL_TRIALS].reshape(2, -1, 2)
            normals = (ends - starts)[:, ::-1] * (1, -1)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
            fits = np.abs(normals @ spots.T - (normals * starts).sum(axis=1, keepdims=True)) < slack
            on_line = spots[fits[(fits.sum(axis=1) * normals.any(axis=1)).argmax()]]
            middle = on_line.mean(axis=0)
            along, normal = np.linalg.svd(on_line - middle, full_matrices=False)[2][[0, -1]]
            is_on = self.is_solid & (np.abs((ground - middle) @ normal) < slack_m)
            if (is_on & left).mean() < WALL_SHARE:
                break
            left &= ~is_on
            _, pieces = cv2.connectedComponents(is_on.view(np.uint8), connectivity=4)
            piece = pieces == np.bincount(pieces[is_on]).argmax()  # the plane cuts through other things too
            spans = np.c_[ground[piece] @ along, self.points[piece][:, 2]]
            least_m = np.ptp(np.quantile(spans, [0.02, 0.98], axis=0), axis=0).min()
            if least_m > WALL_SIZE_M * (0.5 if piece[:2].any() else 1):
                walls |= is_on
        return walls


def projected(depth: Depth, points: Points) -> tuple[Points, Points]:
    """Where the points lie in the picture, as shares of its width and height, and their range."""
    x, y, range_m = depth.frame_from_camera.inverse().apply(points).T
    fx, fy, cx, cy = depth.intrinsics
    ahead_m = np.maximum(range_m, 1e-3)
    pixels = np.c_[fx * x / ahead_m + cx, fy * y / ahead_m + cy] + 0.5
    return pixels / depth.millimetres.shape[::-1], range_m


def _without_speckle(millimetres: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Small holes are filled and noise is smoothed, but a thin thing or a thin gap stays."""
    median = cv2.medianBlur(millimetres, 3)
    is_edge = np.abs(median.astype(np.int32) - millimetres) > 0.05 * median
    return np.where((millimetres > 0) & is_edge, millimetres, median)
