"""Parts of a picture."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from focusgraph_ros.core.frames import Picture


class Box(NamedTuple):
    """As shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def enclosing(cls, boxes: Iterable[Box]) -> Box:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, point: tuple[float, float]) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    @property
    def area(self) -> float:
        return self.width * self.height

    def shared(self, other: Box) -> float:
        """The share of this box that lies in the other."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0) / (self.area or 1)

    def grown(self, factor: float, least_side: float = 0.0) -> Box:
        """Around the same middle and at most twice as long as wide, moved to lie in the picture."""
        sides = factor * np.array([self.width, self.height])
        sides = sides.clip(max(least_side, sides.max() / 2)).clip(max=1)
        corner = np.clip(self.middle - sides / 2, 0, 1 - sides)
        return Box(*np.r_[corner, corner + sides].round(3).tolist())

    def part(self, box: Box) -> Box:
        """Where in the picture a box lies that is given in shares of this one."""
        left, right = (self.left + share * self.width for share in (box.left, box.right))
        top, bottom = (self.top + share * self.height for share in (box.top, box.bottom))
        return Box(left, top, right, bottom)

    def cut_from(self, picture: Picture) -> Picture:
        left, top, right, bottom = np.array(self) * np.tile(picture.shape[1::-1], 2)
        rows, columns = slice(int(top), int(np.ceil(bottom))), slice(int(left), int(np.ceil(right)))
        return np.ascontiguousarray(picture[rows, columns])


WHOLE = Box(0.0, 0.0, 1.0, 1.0)


class TextLine(NamedTuple):
    """A line of writing that was read in a picture."""

    text: str
    box: Box
    score: float  # the reader's confidence, from 0 to 1


class Outline(NamedTuple):
    """What the detector found in a picture."""

    box: Box
    name: str  # the likeliest of the few that it knows
    chance: float  # of that name
