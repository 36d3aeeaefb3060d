"""FindingDory's validation set, as its release lays it out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from natsort import natsorted
from pydantic import BaseModel, Json, ValidationError

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.times import DAY_NS, SECOND_NS
from focusgraph_ros.evaluation.cases import Case, TrueGoal
from focusgraph_ros.evaluation.episodes import Episode, open_recording
from focusgraph_ros.settings.camera import CameraSettings

TABLE = "data/validation-00000-of-00001.parquet"
DEVELOPMENT = ("ep_2", "ep_5", "ep_6", "ep_9")  # the paper's development split
OVERLAY_ROWS = 80  # a burned-in frame number and time of day
FRAME_NS = 14_400_000_000  # the benchmark's clock goes 0.24 minutes a frame
DAWN_NS = int(datetime(2025, 1, 15, 6).timestamp()) * SECOND_NS  # it starts at 06:00; the day is arbitrary
SUBSAMPLED_FRAMES = 96


class _Row(BaseModel, coerce_numbers_to_str=True):
    ep_id: str
    video: str
    question: str
    answer: Json[list[list[int]]]
    task_id: str
    high_level_category: str


class Video:
    """A source with the overlay masked, whose stamps tell the time of day that the overlay showed."""

    def __init__(self, path: Path, camera: CameraSettings) -> None:
        self._video = open_recording(path, camera)
        self.length, self.frames_read, self.frames_rejected = self._video.length, 0, 0
        # The subsampled set doesn't say which frames it kept, so its times of day are lost.
        is_subsampled = self.length is not None and self.length <= SUBSAMPLED_FRAMES
        self.origin = replace(self._video.origin, clock="none" if is_subsampled else "wall")

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._video:
            self.frames_read, self.frames_rejected = self._video.frames_read, self._video.frames_rejected
            picture = frame.picture.copy()
            picture[:OVERLAY_ROWS] = 0
            yield Frame(frame.index, DAWN_NS + frame.index * FRAME_NS, picture)


def episodes(folder: Path, *, development: bool = False) -> list[Episode]:
    folder = expanded(folder).resolve()
    by_video: dict[str, list[_Row]] = {}
    for number, record in enumerate(_read(folder / TABLE), 1):
        try:
            row = _Row.model_validate(record)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{folder / TABLE}, row {number}: `{first['loc'][0]}`: {first['msg']}."
            ) from None
        if not development or Path(row.video).stem in DEVELOPMENT:
            by_video.setdefault(row.video, []).append(row)
    if not by_video:
        raise InputError(f"{folder / TABLE} has no questions of that split: check the download.")
    return [
        Episode(Path(video).stem, _cases(by_video[video]), (folder / video,), open=Video, is_benchmark=True)
        for video in natsorted(by_video)
    ]


def _cases(rows: list[_Row]) -> tuple[Case, ...]:
    """The tasks speak of the video as "yesterday", so they are asked the next morning."""
    return tuple(
        Case(
            f"{number}:{row.task_id}",
            row.high_level_category,
            Question(row.question, asked_at_ns=DAWN_NS + DAY_NS),
            tuple(TrueGoal(frames=tuple((index, index) for index in goal)) for goal in row.answer),
        )
        for number, row in enumerate(rows, 1)
    )


def _read(path: Path) -> list[dict[str, Any]]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError("FindingDory needs pyarrow: pip install pyarrow.") from None
    try:
        return parquet.ParquetFile(path).read().to_pylist()
    except (OSError, ArrowException):
        raise InputError(f"Can't read {path}: give the folder that holds `data` and `videos`.") from None
