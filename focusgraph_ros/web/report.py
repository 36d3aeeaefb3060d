"""The report: the page as one file, with all that it can show inside."""

from __future__ import annotations

import base64
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import DamagedFrameError, InputError, MissingFrameError
from focusgraph_ros.core.paths import private
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.files.questions import question_of, read_questions
from focusgraph_ros.store import browsing
from focusgraph_ros.store.database import Store
from focusgraph_ros.web.contents import CLIP_PICTURES, LARGE_PIXELS, Contents
from focusgraph_ros.web.explanations import Explained, explanation
from focusgraph_ros.web.floor_plan import Entry, Grounds
from focusgraph_ros.web.page import render

TOTAL_PIXELS = 100e6  # about 25 MB: for the clips, and at most as much for the things, and for the answers
MAX_PICTURES = 12_000
SMALL_PIXELS = 480 * 360  # the most for a picture that is no answer's
FAIR_PIXELS = 240 * 180  # below this, a clip gives up pictures rather than their size


def write_report(
    settings: Settings, out: Path, questions_file: Path | None = None, round_id: int = 0
) -> None:
    """With `round_id`, the page holds that round alone."""
    if out.suffix.lower() not in (".html", ".htm"):  # so a slip can't overwrite the memory or the questions
        raise InputError(f"A report is a web page; give --out a name that ends in .html, not {out}.")
    if not os.access(out.parent, os.W_OK):  # said now, and not after minutes of answering
        raise InputError(f"Can't write in {out.parent}; give --out a folder that exists and may be written.")
    questions = list(map(question_of, read_questions(questions_file))) if questions_file else []
    with Store(settings.memory) as store:
        explained = _explain(store, settings, questions) if questions else []
        page = render(snapshot(store, settings, explained, round_id))
    try:
        private(out).write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Can't write {out}: {error.strerror}; give another --out.") from None


def _explain(store: Store, settings: Settings, questions: Sequence[Question]) -> list[Explained]:
    with closing(Models(settings.models)) as models:
        recall = Dialogue(store, models, settings)
        return [
            Explained(question, *recall.explain(question, Ticket.within(settings.recall.timeout_s)))
            for question in tqdm(questions, unit="question", disable=None, leave=False)
        ]


def snapshot(
    store: Store, settings: Settings, explained: Sequence[Explained] = (), round_id: int = 0
) -> Entry:
    """The longer the memory, the fewer and smaller its pictures."""
    contents = Contents(store, settings)
    with store.read():
        clip_ids, grounds, things = browsing.newest_clips(store), Grounds(store), contents.things()
        overview, signs, rounds = contents.overview(), contents.signs((), None)["rows"], contents.rounds()
        if round_id:
            clip_ids, things, signs, rounds = [], [], [], [one for one in rounds if one["id"] == round_id]
            overview |= {"clipCount": 0, "alerts": [], "watches": [], "lessons": []}
        per_clip = min(max(int(TOTAL_PIXELS / FAIR_PIXELS / max(len(clip_ids), 1)), 1), CLIP_PICTURES)
        stride = math.ceil(len(clip_ids) / MAX_PICTURES)
        clips = contents.clip_details(clip_ids, lambda number: 0 if number % stride else per_clip)
        histories = {one["id"]: contents.history(one["id"]) for one in things}
        questions = [explanation(store, one, settings.driving.min_confidence) for one in explained]
        best = [one["shot"] for one in (*things, *signs)]
        return {
            "overview": overview,
            "clips": [one | {"pictures": list(_shot_ids(one["shots"]))} for one in clips],
            "things": things,
            "histories": histories,
            "signs": signs,
            "rounds": rounds,
            "questions": questions,
            "paths": {name: grounds.path(name) for name in grounds.names},
            "walls": {name: grounds.walls(name) for name in grounds.names},
            "pictures": _pictures(contents, _shot_ids(clips), SMALL_PIXELS)
            | _pictures(contents, _shot_ids([overview["alerts"], best, histories]), SMALL_PIXELS)
            | _pictures(contents, _shot_ids([questions, rounds]), LARGE_PIXELS),
        }


def _shot_ids(value: Any) -> Iterator[int]:
    if isinstance(value, dict) and "clip" in value:
        yield value["id"]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _shot_ids(inner)


def _pictures(contents: Contents, frame_ids: Iterable[int], most_pixels: float) -> dict[int, str]:
    """These frames share one total. One that is damaged, or comes after the most pictures, gets none."""
    shown, pictures = list(dict.fromkeys(frame_ids))[:MAX_PICTURES], {}
    for frame_id in tqdm(shown, unit="picture", disable=None, leave=False):
        with suppress(DamagedFrameError, MissingFrameError):
            jpeg = contents.picture(frame_id, min(TOTAL_PIXELS / len(shown), most_pixels))
            pictures[frame_id] = base64.b64encode(jpeg).decode()
    return pictures
