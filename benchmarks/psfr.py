"""PSFR stage 1 on 640×480 frames, on one thread, in CPU time.

Where `questions.jsonl` lies beside the footage, stage 2 then picks keyframes from each tracker's cues,
without seeing a question. Inclusion is the share of questions that have a keyframe within one frame of each
goal. It is averaged over budgets of 4 to 32 keyframes, since a single budget is mostly luck.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from benchmarks.harness import Row, cpu_seconds, footage, footage_folder
from focusgraph_ros.psfr import keyframes
from focusgraph_ros.psfr.corners import CENTRAL_WINDOW, PATCHES, Pixels, Points, inside, to_working_size
from focusgraph_ros.psfr.cues import appearance, scale
from focusgraph_ros.psfr.tracker import NO_POINTS, Tracker
from focusgraph_ros.settings import Settings

AGAINST = "OpenCV calls for each patch"
BUDGETS = range(4, 33)
INCLUSION_MARGIN = 0.02
Counts = Iterator[tuple[int, int, int]]  # each frame's corners, central corners and lost patches
Goals = list[list[list[int]]]  # each goal's inclusive ranges of frames


def measure() -> list[Row]:
    cv2.setNumThreads(1)
    pictures = [cv2.resize(picture, (640, 480)) for picture in footage()]
    seconds = cpu_seconds(
        lambda: list(ours(pictures)),
        lambda: list(plain(pictures)),
        lambda: list(plain(pictures, shrunk=True)),
    )
    ours_ms, plain_ms, shrunk_ms = (1e3 * total / len(pictures) for total in seconds)
    rows = [
        Row("Tracking a frame", ours_ms, "ms", shrunk_ms, f"{AGAINST}, at our 320×240", times_faster=3),
        Row("The same", ours_ms, "ms", plain_ms, f"{AGAINST}, at full size", times_faster=3),
    ]
    folder = footage_folder()
    if folder and (path := folder.parent / "questions.jsonl").exists():
        questions = [goals for line in path.read_text().splitlines() if (goals := json.loads(line)["goals"])]
        baseline, share = (inclusion(tracker, pictures, questions) for tracker in (plain, ours))
        what = f"Inclusion, {len(questions)} model-labelled questions"
        against = f"{AGAINST}, at full size"
        rows.append(Row(what, share, "", baseline, against, at_least=baseline - INCLUSION_MARGIN))
    return rows


def inclusion(
    tracker: Callable[[list[Pixels]], Counts], pictures: list[Pixels], questions: list[Goals]
) -> float:
    looks, counts = [appearance(picture) for picture in pictures], np.array(list(tracker(pictures)))
    cues = scale(np.c_[counts[:, :2], [(look.edge_density, look.entropy) for look in looks], counts[:, 2]])
    histograms = np.array([look.histogram for look in looks])
    marks = []
    for budget in BUDGETS:
        chosen = keyframes.select(cues, histograms, range(len(pictures)), budget)
        marks += [
            all(
                any(first - 1 <= frame <= last + 1 for frame in chosen for first, last in goal)
                for goal in goals
            )
            for goals in questions
        ]
    return float(np.mean(marks))


def ours(pictures: list[Pixels]) -> Counts:
    for retention in map(Tracker(Settings().psfr).track, pictures):
        yield retention.corners, retention.central_corners, retention.lost_patches


def plain(pictures: list[Pixels], shrunk: bool = False) -> Counts:
    """Section 3.4 as one would first write it."""
    previous, points, seeded = None, NO_POINTS, np.zeros(len(PATCHES))
    for picture in pictures:
        gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        gray = to_working_size(gray) if shrunk else gray
        if len(points):
            moved, found, error = cv2.calcOpticalFlowPyrLK(previous, gray, points, None, winSize=(21, 21))
            points = moved[(found[:, 0] == 1) & (error[:, 0] <= 15)]
        lost = int((inside(PATCHES, points, gray.shape).sum(axis=1) < 0.5 * seeded).sum())
        previous, points = gray, _top_up(points, gray)
        if lost >= 3 or not seeded.any():
            seeded = inside(PATCHES, points, gray.shape).sum(axis=1)
        yield len(points), int(inside(CENTRAL_WINDOW, points, gray.shape).sum()), lost


def _top_up(points: Points, gray: Pixels) -> Points:
    found: list[tuple[float, Points]] = []
    for left, top, right, bottom in (PATCHES * np.tile(gray.shape[::-1], 2)).astype(int):
        corners, responses = cv2.goodFeaturesToTrackWithQuality(
            gray[top:bottom, left:right], 12, 0.25, 12, None
        )
        if corners is not None:
            found += zip(responses.ravel(), corners[:, 0] + np.array([left, top], np.float32), strict=True)
    for _, corner in sorted(found, key=lambda pair: -pair[0]):
        if len(points) < 80 and np.hypot(*(points - corner).T).min(initial=np.inf) >= 8:
            points = np.vstack([points, corner])
    return points
