"""Marks: the parts of one frame that may each be one thing of a name."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Extent
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search.things.cloud import FEWEST_PIXELS, MAX_RANGE_M, Cloud, Mask

DROP = 4.0  # a mark scores within this of the frame's best
MOST_BODIES, MOST_SPOTS = 10, 2  # in one frame
OUTLINED = 2.0  # a body that scores within this of a spot beside it is what the spot shows
SPOT_DROP = 1.0  # a spot is the pixels that score within this of its best
SPOT_DEPTH = 0.12  # and that lie within this share of their usual range
CUT_COST, SPOT_COST, RANGE_COST = 2.5, 2.0, 0.5  # in score; the last for each metre
MARGIN, LEAST_SIDE, GRID = 1.3, 0.16, 40  # of a close-up: around the mark, and as shares of the picture


@dataclass(frozen=True, eq=False)
class Mark:
    frame: StoredFrame
    box: Box
    extent: Extent
    score: float
    range_m: float
    colour: Floats  # the a and b of CIELAB, which light and shade change least
    packed: bytes  # its pixels
    is_body: bool  # depth outlines it; else it is only a spot that scores well

    @property
    def is_cut(self) -> bool:
        """By the side of the picture. A low camera cuts most things at the top or the bottom."""
        return self.box.left == 0 or self.box.right == 1

    @cached_property
    def promise(self) -> float:
        costs = CUT_COST * self.is_cut + SPOT_COST * (not self.is_body) + RANGE_COST * self.range_m
        return self.score - costs + np.log(self.box.width * self.box.height)

    def mask(self, cloud: Cloud) -> Mask:
        bits = np.unpackbits(np.frombuffer(self.packed, np.uint8), count=cloud.range_m.size)
        return bits.reshape(cloud.shape).view(bool)


class Scene:
    """A frame with its depth."""

    def __init__(self, frame: StoredFrame, cloud: Cloud, picture: Picture) -> None:
        self.frame, self.cloud = frame, cloud
        self.lab = cv2.cvtColor(cv2.resize(picture, cloud.shape[::-1]), cv2.COLOR_BGR2LAB)

    def heat(self, boxes: list[Box], scores: Vectors) -> Floats:
        """Each pixel's score, from those of the windows that cover it."""
        covers = np.array([self.cloud.mask_of(box) for box in boxes])
        highest = np.where(covers, scores[:, None, None], -np.inf).max(axis=0)
        return (highest + np.tensordot(scores, covers, 1) / np.maximum(covers.sum(axis=0), 1)) / 2

    def marks(self, heat: Floats) -> list[Mark]:
        least = heat.max() - DROP
        bodies: list[tuple[float, Mask]] = []
        for labels in self.cloud.bodies:
            counts = np.bincount(labels.ravel())
            scores = np.bincount(labels.ravel(), heat.ravel()) / np.maximum(counts, 1)
            for label in np.flatnonzero(scores[1:] >= least) + 1:
                mask = labels == label
                if not any((mask & other).sum() > 0.7 * other.sum() for _, other in bodies):
                    bodies.append((scores[label] + np.log10(counts[label]), mask))
        bodies.sort(key=lambda body: -body[0])
        marks = [self.mark(mask, float(heat[mask].mean()), True) for _, mask in bodies[:MOST_BODIES]]
        for _ in range(MOST_SPOTS):
            if (spot := self.spot(heat)) is None or spot.score < least:
                break
            is_outlined = (
                m.is_body and m.score > spot.score - OUTLINED and adjoin(m.box, spot.box) for m in marks
            )
            marks += [] if any(is_outlined) else [spot]
            heat = np.where(self.cloud.mask_of(close_up(spot.box, self.cloud, 2.0)), -np.inf, heat)
        return marks

    def spot(self, heat: Floats) -> Mark | None:
        """For a thing that is flat, or that touches others."""
        cloud = self.cloud
        if not np.isfinite(top := float(heat.max())):
            return None
        _, pieces = cv2.connectedComponents((heat >= top - SPOT_DROP).view(np.uint8))
        mask = pieces == np.bincount(pieces[heat == top]).argmax()
        if np.mean(cloud.range_m[mask] > MAX_RANGE_M) > 0.2 or not (mask := mask & cloud.is_solid).any():
            return None  # it may be far off, and what is near only frames it
        if (mask & cloud.stands_out).sum() > 0.2 * mask.sum():
            mask &= cloud.stands_out
        usual_m = np.quantile(cloud.range_m[mask], 0.4, method="lower")
        mask &= np.abs(cloud.range_m - usual_m) < SPOT_DEPTH * usual_m
        return self.mark(mask, top, False) if mask.sum() >= FEWEST_PIXELS else None

    def mark(self, mask: Mask, score: float, is_body: bool) -> Mark:
        cloud, colour = self.cloud, self.lab[mask][:, 1:].mean(axis=0)
        range_m, packed = float(cloud.range_m[mask].mean()), np.packbits(mask).tobytes()
        return Mark(
            self.frame, cloud.box_of(mask), cloud.extent(mask), score, range_m, colour, packed, is_body
        )


def close_up(box: Box, cloud: Cloud, margin: float = MARGIN) -> Box:
    """A square around the box, on a grid so that two names often share its embedding."""
    aspect = cloud.shape[1] / cloud.shape[0]
    width = max(margin * box.width, margin * box.height / aspect, LEAST_SIDE)
    size = np.minimum((width, width * aspect), 1)
    corner = np.clip(box.middle - size / 2, 0, 1 - size)
    return Box(*(np.rint(np.r_[corner, corner + size] * GRID) / GRID).tolist())


def adjoin(first: Box, second: Box) -> bool:
    return shared(first, second.with_side(max(second.width, second.height) + 0.15)) > 0


def shared(first: Box, second: Box) -> float:
    """The share of the first box that lies in the second."""
    width = min(first.right, second.right) - max(first.left, second.left)
    height = min(first.bottom, second.bottom) - max(first.top, second.top)
    return max(width, 0) * max(height, 0) / (first.width * first.height)
