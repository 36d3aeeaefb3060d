"""From a memory, and perhaps questions, to the report's file."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from tqdm import tqdm

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import private
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.models.hub import Models
from focusgraph_ros.report.contents import contents
from focusgraph_ros.report.explanations import Explained
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.files.questions import question_of, read_questions
from focusgraph_ros.store.database import Store

SCRIPTS = (  # they share one scope, in this order
    *("memory", "search", "address", "drawing", "steering", "pictures"),
    *("timeline", "map", "marks", "clips", "things", "targets", "questions", "header", "list", "page"),
)


def write_report(settings: Settings, out: Path, questions_file: Path | None) -> None:
    if out.suffix.lower() not in (".html", ".htm"):  # so a slip can't overwrite the memory or the questions
        raise InputError(f"A report is a web page; give --out a name that ends in .html, not {out}.")
    if not os.access(out.parent, os.W_OK):  # said now, and not after minutes of answering
        raise InputError(f"Can't write in {out.parent}; give --out a folder that exists and may be written.")
    questions = list(map(question_of, read_questions(questions_file))) if questions_file else []
    with Store(settings.memory) as store:
        page = render(contents(store, settings, _explain(store, settings, questions) if questions else []))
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


def render(contents: Mapping[str, Any]) -> str:
    script = "\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS)
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script=script,
        # The page's policy lets this one script run, and nothing load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, a caption can't close the element that holds it.
        data=json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
