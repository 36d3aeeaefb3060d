"""From a memory, and perhaps questions, to the report's file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from focusgraph_ros.answers import Question
from focusgraph_ros.errors import InputError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.recall.pipeline import Recall
from focusgraph_ros.report.contents import Explained, contents
from focusgraph_ros.report.page import render
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.questions import question_of, read_questions
from focusgraph_ros.store.database import Store


def write_report(settings: Settings, out: Path, questions_file: Path | None) -> None:
    if out.suffix.lower() not in (".html", ".htm"):  # so a slip can't overwrite the memory or the questions
        raise InputError(f"A report is a web page; give --out a name that ends in .html, not {out}.")
    if not os.access(out.parent, os.W_OK):  # said now, and not after minutes of answering
        raise InputError(f"Can't write in {out.parent}; give --out a folder that exists and may be written.")
    questions = list(map(question_of, read_questions(questions_file))) if questions_file else []
    with Store(settings.memory) as store:
        page = render(contents(store, _explain(store, settings, questions) if questions else []))
    try:
        out.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Can't write {out}: {error.strerror}; give another --out.") from None


def _explain(store: Store, settings: Settings, questions: Sequence[Question]) -> list[Explained]:
    with closing(Models(settings.models)) as models:
        recall = Recall(store, models, settings)
        return [
            Explained(question.text, *recall.explain(question, Ticket.within(settings.recall.timeout_s)))
            for question in tqdm(questions, unit="question", disable=None, leave=False)
        ]
