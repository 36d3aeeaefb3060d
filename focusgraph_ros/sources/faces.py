"""Blurring faces before a picture is stored, with the YuNet detector (Wu, Peng and Yu, 2023)."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.paths import expanded

HUB_FILE = "face_detection_yunet_2023mar.onnx"
SIDE = 640  # of the network's input
LEAST_SCORE = 0.5  # low, since a blurred lamp costs less than a face that is kept
MARGIN = 0.25  # on each side, as a share of the face's size
CELLS = 3  # across a face: all that is kept of it


class FaceBlur:
    """It serves one thread at a time. Whatever goes wrong is a `ModelError`, never a picture left sharp."""

    def __init__(self, detector: str) -> None:
        """`detector` is an ONNX file, or a repository on the hub."""
        try:
            path = expanded(detector) if detector.endswith(".onnx") else _downloaded(detector)
            self._detector = cv2.FaceDetectorYN.create(str(path), "", (SIDE, SIDE), LEAST_SCORE)
            self._detector.detect(np.zeros((SIDE, SIDE, 3), np.uint8))
        except (OSError, ValueError, cv2.error) as error:
            raise ModelError(
                f"The face detector {detector} can't be loaded, so no picture is stored or sent; run "
                "`focusgraph models pull`, or set recording.face_detector to YuNet's ONNX file."
            ) from error

    def blurred(self, picture: Picture) -> Picture:
        result = picture.copy()
        for left, top, right, bottom in self.boxes(picture):
            if (face := result[top:bottom, left:right]).size:
                cells = cv2.resize(face, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
                face[:] = cv2.resize(cells, face.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        return result

    def boxes(self, picture: Picture) -> NDArray[np.int_]:
        """Left, top, right and bottom of each face with its margin, in pixels."""
        scale = SIDE / max(picture.shape[:2])
        size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
        square = np.zeros((SIDE, SIDE, 3), np.uint8)
        square[: size[1], : size[0]] = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        try:
            _, found = self._detector.detect(square)
        except cv2.error as error:
            raise ModelError(f"The face detector failed: {' '.join(str(error).split())}") from error
        corners, sizes = np.hsplit(np.zeros((0, 4)) if found is None else found[:, :4] / scale, 2)
        boxes = np.hstack([corners - MARGIN * sizes, corners + (1 + MARGIN) * sizes])
        return boxes.clip(0).round().astype(int)


def without_faces(question: Question, detector: str) -> Question:
    """The question with its example and its choices blurred."""
    if question.picture is None and all(isinstance(choice, str) for choice in question.choices):
        return question
    blurred = FaceBlur(detector).blurred
    choices = tuple(choice if isinstance(choice, str) else blurred(choice) for choice in question.choices)
    return replace(
        question, choices=choices, picture=None if question.picture is None else blurred(question.picture)
    )


def _downloaded(repository: str) -> Path:
    """A robot that has the file doesn't wait for the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, HUB_FILE)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, HUB_FILE))
