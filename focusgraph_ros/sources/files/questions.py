"""Question files: JSON Lines, a JSON list, or CSV."""

from __future__ import annotations

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.times import may_count_days, parse_time
from focusgraph_ros.sources.files.tables import column_name, find_table, read_text

LISTS = ("choices", "answers")
TIMES = ("asked_at", "since", "until")
_ONE_CHOICE = re.compile(r"(choice|option)_?(\d+|[a-z])(?<!choices)(?<!options)")
_NO_BREAK = re.compile("[\u00a0\u202f]")  # spaces that come with text from a web page
_SPACE = re.compile(r"\s*")


def read_questions(path: Path) -> list[dict[str, Any]]:
    """Each has an `id` (else its position from 1) and the text `question`. Empty values are left out.

    `choices` and `answers` are lists of text. Times are checked, and left as written for `parse_time`.
    """
    text = read_text(path)
    entries = _json_entries(path, text) if text.lstrip().startswith(("{", "[")) else _csv_entries(path, text)
    questions: dict[str, dict[str, Any]] = {}
    for position, (line, entry) in enumerate(entries, 1):
        try:
            question = {"id": str(position)} | _checked(entry)
            if str(question["id"]) in questions:
                raise InputError(f"The id {question['id']!r} is used twice: give each question its own.")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        questions[str(question["id"])] = question
    if not questions:
        raise InputError(f"{path} holds no questions: write one a line.")
    return list(questions.values())


def question_of(record: dict[str, Any]) -> Question:
    """What a record of `read_questions` asks."""
    asked_at_ns, since_ns, until_ns = (parse_time(record[key]) if key in record else None for key in TIMES)
    choices = tuple(record.get("choices", ()))
    return Question(
        record["question"], choices, since_ns=since_ns, until_ns=until_ns, asked_at_ns=asked_at_ns
    )


def _json_entries(path: Path, text: str) -> list[tuple[int, Any]]:
    entries: list[tuple[int, Any]] = []
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line, reason = getattr(error, "lineno", line), getattr(error, "msg", "too deep or too long")
            raise InputError(f"{path}, line {line}: not JSON ({reason}). Write one object a line.") from None
        entries += [(line, entry) for entry in (value if isinstance(value, list) else [value])]
    return entries


def _csv_entries(path: Path, text: str) -> list[tuple[int, Any]]:
    table = find_table(path, text, lambda cells: "question" in map(column_name, cells))
    if table is None:
        raise InputError(
            f'{path} has no questions: give a `question` column, or lines of {{"question": ...}}.'
        )
    names = [column_name(cell) for cell in table.header]
    rows = [(line, dict(zip(names, cells, strict=False))) for line, cells in table.rows]
    for line, cells in rows:
        if days := next((cells[key] for key in TIMES if may_count_days(cells.get(key, ""))), None):
            raise InputError(f"{path}, line {line}: is {days} a date? Format it as one, or write `{days} s`.")
    return [(line, _from_cells(cells)) for line, cells in rows]


def _from_cells(cells: dict[str, str]) -> dict[str, Any]:
    entry = {
        name: cell if name in ("id", "question") else _nested(cell) for name, cell in cells.items() if name
    }
    choices = [cells[name] for name in cells if _ONE_CHOICE.fullmatch(name) and entry.pop(name)]
    return entry | ({"choices": choices} if choices else {})


def _nested(cell: str) -> Any:
    """A cell may hold a JSON list or object."""
    try:
        return json.loads(cell) if cell.startswith(("[", "{")) else cell
    except (ValueError, RecursionError):
        return cell


def _checked(entry: Any) -> dict[str, Any]:
    fields = {column_name(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    if not isinstance(fields.get("question"), str):
        raise InputError('There is no text for "question".')
    question = {key: value for key, value in fields.items() if key == "question" or value not in (None, "")}
    question["question"] = unicodedata.normalize("NFC", _NO_BREAK.sub(" ", fields["question"])).strip()
    for key in question.keys() & LISTS:
        question[key] = _texts(key, question[key])
    for key in question.keys() & TIMES:
        parse_time(question[key])
    return question


def _texts(key: str, value: Any) -> list[str]:
    if isinstance(value, str) and not value.startswith("["):
        mark = next((mark for mark in "|\n;" if mark in value), "," if key == "choices" else "|")
        return [part.strip() for part in value.split(mark) if part.strip()]
    if not isinstance(value, list) or not all(isinstance(part, str | int | float) for part in value):
        raise InputError(f'`{key}` must be a list of texts: write ["a", "b"] or a|b.')
    return [str(part) for part in value]
