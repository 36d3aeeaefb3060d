"""HourVideo's development set, as its release lays it out. It must never be trained on."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.episodes import Episode
from focusgraph_ros.sources.files.tables import read_text

ANNOTATIONS = "dev_v1.0_annotations.json"
PICTURE_TASKS = (
    "navigation/room_to_room_image",
    "navigation/object_retrieval_image",
    "reasoning/spatial/layout",
)
PREDICTIVE = "reasoning/predictive"


class _Entry(BaseModel, coerce_numbers_to_str=True):
    qid: str
    task: str
    question: str
    answer_1: str
    answer_2: str
    answer_3: str
    answer_4: str
    answer_5: str
    correct_answer_label: Literal["A", "B", "C", "D", "E"]
    relevant_timestamps: object = None


class _Video(BaseModel):
    benchmark_dataset: list[_Entry]


def episodes(folder: Path) -> list[Episode]:
    folder = expanded(folder).resolve()
    try:
        annotations = TypeAdapter(dict[str, _Video]).validate_json(read_text(folder / ANNOTATIONS))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{folder / ANNOTATIONS} isn't HourVideo's annotations: {place} {first['msg']}."
        ) from None
    if not annotations:
        raise InputError(f"{folder / ANNOTATIONS} lists no videos: check the download.")
    return [
        Episode(
            Path(uid).name,
            tuple(_case(entry, folder) for entry in video.benchmark_dataset),
            (folder / "videos" / f"{uid}.mp4",),
            is_benchmark=True,
        )
        for uid, video in annotations.items()
    ]


def _case(entry: _Entry, folder: Path) -> Case:
    options = (entry.answer_1, entry.answer_2, entry.answer_3, entry.answer_4, entry.answer_5)
    group, label, cut_ns = entry.task.split("/")[0], entry.correct_answer_label, _cut_ns(entry)
    if entry.task.startswith(PICTURE_TASKS):
        pictures = tuple(folder / option for option in options)
        return Case(entry.qid, group, Question(entry.question), answers=(label,), choice_pictures=pictures)
    question = Question(entry.question, options, asked_at_ns=cut_ns)
    return Case(entry.qid, group, question, answers=(options["ABCDE".index(label)],))


def _cut_ns(entry: _Entry) -> int | None:
    """A prediction is asked before it comes true. Any other use of the timestamps would leak the answer."""
    if not entry.task.startswith(PREDICTIVE):
        return None
    start = re.fullmatch(r"(\d+):(\d+):(\d+)", str(entry.relevant_timestamps).split("-")[0].strip())
    if not start:
        raise InputError(f"Question {entry.qid} needs `relevant_timestamps` that start with H:M:S.")
    hours, minutes, seconds = map(int, start.groups())
    return (3600 * hours + 60 * minutes + seconds) * SECOND_NS
