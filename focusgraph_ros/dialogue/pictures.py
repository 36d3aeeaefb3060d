"""Pictures that let a model see much at once: contact sheets, and the map."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.grid import FREE, WALL, Grid
from focusgraph_ros.core.things import ThingView
from focusgraph_ros.models.interfaces import LONGEST_SIDE
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

COLUMNS, ROWS = 2, 3
BORDER_M = 1.0  # around all that the map shows
BLACK, WHITE, GREY, RED, BLUE, GREEN = (
    (0,) * 3,
    (255,) * 3,
    (215,) * 3,
    (0, 0, 230),
    (220, 120, 0),
    (0, 150, 0),
)
Spot = tuple[str, float, float]  # a label, and its x and y


def sheets(store: Store, views: Sequence[ThingView]) -> list[Picture]:
    """Each tile has its image_id, and its box in red. A sheet is as large as a model is given any picture."""
    width, height, count = LONGEST_SIDE // COLUMNS, LONGEST_SIDE // ROWS, COLUMNS * ROWS
    made = []
    for start in range(0, len(views), count):
        some = views[start : start + count]
        sheet = np.zeros((height * -(-len(some) // COLUMNS), width * min(len(some), COLUMNS), 3), np.uint8)
        for number, view in enumerate(some):
            picture = reads.picture(store, view.frame.id)
            scale = min((width - 2) / picture.shape[1], (height - 2) / picture.shape[0])
            size = [max(round(scale * side), 1) for side in picture.shape[1::-1]]
            tile = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            if view.box != WHOLE:
                left, top, right, bottom = (np.array(view.box) * (size * 2)).astype(int).tolist()
                cv2.rectangle(tile, (left, top), (right, bottom), RED)
            _write(tile, str(view.frame.id), (3, 15), 0.55)
            top, left = height * (number // COLUMNS), width * (number % COLUMNS)
            sheet[top : top + size[1], left : left + size[0]] = tile
        made.append(sheet)
    return made


def floor_plan(
    grid: Grid | None, path: Sequence[Pose], spots: Sequence[Spot], robot: Pose | None
) -> tuple[Picture, dict[str, list[float]]]:
    """From above, with x to the right and y up; and the metres that it spans."""
    points = np.array([*((one.x, one.y) for one in (*path, robot) if one), *(one[1:] for one in spots)])
    side_m = np.ptp(points, axis=0).max() + 2 * BORDER_M
    low, scale = (points.min(axis=0) + points.max(axis=0) - side_m) / 2, LONGEST_SIDE / side_m

    def pixel(point: ArrayLike) -> tuple[int, int]:
        x, y = (np.subtract(point, low) * scale).astype(int).tolist()
        return x, LONGEST_SIDE - 1 - y

    plan = np.full((LONGEST_SIDE, LONGEST_SIDE, 3), GREY if grid else WHITE, np.uint8)
    if grid:
        rows, columns = np.indices(plan.shape[:2])
        cells = grid.cells_at(np.dstack([columns, LONGEST_SIDE - 1 - rows]) / scale + low)
        inside = cells.clip(0, np.subtract(grid.cells.shape, 1))
        at, is_known = (inside[..., 0], inside[..., 1]), (cells == inside).all(axis=-1)
        plan[is_known & (grid.cells[at] == FREE)] = WHITE
        plan[is_known & ((grid.cells[at] == WALL) | (grid.wall_distances_m[at] < 0.5 / scale))] = BLACK
    for pose in path:
        cv2.circle(plan, pixel((pose.x, pose.y)), 2, BLUE, cv2.FILLED)
    for label, *point in spots:
        x, y = pixel(point)
        cv2.circle(plan, (x, y), 4, RED, cv2.FILLED)
        _write(plan, label, (x + 6, y + 4), 0.4)
    if robot:
        ahead = np.array([np.cos(robot.yaw), np.sin(robot.yaw)]) * 25 / scale
        start = np.array([robot.x, robot.y])
        cv2.arrowedLine(plan, pixel(start), pixel(start + ahead), GREEN, 3, tipLength=0.4)
    spans = np.c_[low, low + side_m].round(1).tolist()
    return plan, {"x_left_to_right_m": spans[0], "y_bottom_to_top_m": spans[1]}


def _write(picture: Picture, text: str, at: tuple[int, int], size: float) -> None:
    text = text.encode("ascii", "replace").decode()
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    cv2.rectangle(
        picture, (at[0] - 1, at[1] - height - 2), (at[0] + width, at[1] + below - 2), WHITE, cv2.FILLED
    )
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, BLACK, 1, cv2.LINE_AA)
