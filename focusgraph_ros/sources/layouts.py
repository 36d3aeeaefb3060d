"""Whether one picture holds two eyes, two fisheyes or a panorama. Few cameras say so, but it shows."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.times import SECOND_NS

SIDE = 256  # pixels, of the grey picture that is examined; a smaller picture is taken as plain
BLACK, FLAT = (
    24,
    8,
)  # grey levels: the brightest black, and the least spread of a picture that shows something
SAME_DETAIL = 0.45  # the correlation by which two parts of a picture must match better than others do


class Layout(NamedTuple):
    halves: str = ""  # side_by_side, top_bottom or two_fisheyes
    sphere: tuple[float, ...] = ()  # a panorama's left, top, right and bottom, in turns from straight ahead


WHOLE_SPHERE = (-0.5, -0.25, 0.5, 0.25)


class Vote:
    """One picture a second has a say, so that a dark start or one odd scene doesn't decide."""

    def __init__(self) -> None:
        self._votes = Counter[Layout]()
        self._second: int | None = None
        self._shape: tuple[int, ...] = ()

    def layout(self, picture: Picture, stamp_ns: int) -> Layout:
        if picture.shape != self._shape:
            self._votes, self._shape = Counter(), picture.shape
        if not self._votes or stamp_ns // SECOND_NS != self._second:
            self._second = stamp_ns // SECOND_NS
            if (layout := layout_of(picture)) is not None:
                self._votes[layout] += 1
        return max([Layout(), *self._votes], key=self._votes.__getitem__)


def halves_of(picture: NDArray[Any], halves: str) -> list[NDArray[Any]]:
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    if halves == "top_bottom":
        return [picture[:height], picture[height : 2 * height]]
    rows = width if halves == "two_fisheyes" else None  # a Theta S has a black strip under its circles
    return [picture[:rows, :width], picture[:rows, width : 2 * width]] if halves else [picture]


def layout_of(picture: Picture) -> Layout | None:
    """None for a blank picture."""
    if max(picture.shape) < SIDE or min(picture.shape[:2]) < SIDE // 8:
        return Layout()
    grey, aspect = _grey(picture), picture.shape[1] / picture.shape[0]
    if grey.std() < FLAT:
        return None
    halves = next((one for one in ("side_by_side", "top_bottom") if show_the_same(*halves_of(grey, one))), "")
    if not halves and 1.75 < aspect < 2.05 and _has_two_circles(grey, aspect):
        return Layout("two_fisheyes")
    eye = halves_of(picture, halves)[0]
    aspect, half_turn = eye.shape[1] / eye.shape[0], min(0.25, eye.shape[0] / eye.shape[1] / 2)
    is_round = aspect > 1.96 and (_wraps(eye) or (aspect < 2.04 and _has_poles(eye)))
    return Layout(halves, (-0.5, -half_turn, 0.5, half_turn) if is_round else ())


def show_the_same(one: NDArray[Any], other: NDArray[Any]) -> bool:
    """Whether they are two eyes' pictures: in most parts the same corners, only shifted sideways."""
    left, right = (cv2.Sobel(_grey(eye, SIDE // 2), cv2.CV_32F, 1, 1, ksize=5) for eye in (one, other))
    scores = []
    for candidate in (right, *(np.roll(right, SIDE // 8, axis) for axis in (0, 1))):  # tiles match anywhere
        parts = [
            cv2.matchTemplate(
                candidate[top - 2 : top + 26, side - 14 : side + 38],
                left[top : top + 24, side : side + 24],
                cv2.TM_CCORR_NORMED,
            ).max()
            for top in range(16, 112, 24)
            for side in range(16, 112, 24)
        ]
        scores.append(np.median(parts))
    return bool(scores[0] - max(scores[1:]) > SAME_DETAIL)


def _grey(picture: NDArray[Any], side: int = SIDE) -> NDArray[np.float32]:
    stride = max(1, min(picture.shape[:2]) // (2 * side))
    small = cv2.resize(picture[::stride, ::stride], (side, side), interpolation=cv2.INTER_AREA)
    return np.atleast_3d(small).mean(axis=2, dtype=np.float32)


def _has_two_circles(grey: NDArray[Any], aspect: float) -> bool:
    across, down = np.linspace(0, 4, SIDE) % 2 - 1, np.linspace(0, 4 / aspect, SIDE) - 1
    radii = np.hypot(across, down[:, None])
    return bool(np.percentile(grey[radii > 1.1], 95) < BLACK < np.median(grey[abs(radii - 0.8) < 0.1]))


def _wraps(picture: Picture) -> bool:
    """Whether the right edge goes on at the left one: they share details that the other columns lack."""
    columns = picture[:, np.linspace(0, picture.shape[1] - 1, 16).astype(int)].mean(axis=2, dtype=np.float32)
    detail = np.diff(cv2.resize(columns, (16, SIDE // 2), interpolation=cv2.INTER_AREA), axis=0)
    detail = np.tanh((detail - np.median(detail, axis=1, keepdims=True)) / FLAT)
    mirrored = (detail * detail[:, ::-1]).mean(axis=0) / (
        0.01 + (detail**2 + detail[:, ::-1] ** 2).mean(0) / 2
    )
    return bool(
        mirrored[0] - max(0, *mirrored[1:3]) > SAME_DETAIL
    )  # a symmetrical scene has them further in too


def _has_poles(picture: Picture) -> bool:
    """A pole is one point, stretched over a whole row. Black bars and a plain backdrop are no poles."""
    rows, sides = picture[[0, -1]].mean(axis=2), picture[len(picture) // 3 : -len(picture) // 3, [0, -1]]
    spread = sides.mean(axis=2).std(axis=0).min()
    return bool(rows.std(axis=1).max() < min(FLAT / 2, spread / FLAT) and rows.mean() > BLACK)
