"""Training data: a JSON Lines file of histories, each with its questions."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError, model_validator

from focusgraph_ros.core.answers import MAX_QUESTION_CHARACTERS
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.selectors.captions import Caption

_FIRST_KEY = b'{"source":'


class Example(BaseModel):
    text: str = Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    kind: str = "plain"
    relevance: dict[int, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field(min_length=1)
    """The grade of each clip that helps, by its 0-based place in the history. Higher is better."""


class History(BaseModel):
    source: str = ""
    labels: str = ""
    """Who made the captions and the questions: `model-labelled`, `scripted`, or a credit."""
    clip_ids: list[int] = []
    """The clips' ids, where `source` is a memory."""
    clips: list[Caption] = Field(min_length=1)
    questions: list[Example] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_its_own_clips(self) -> History:
        if any(not 0 <= clip < len(self.clips) for q in self.questions for clip in q.relevance):
            raise ValueError(f"relevance must name clips from 0 to {len(self.clips) - 1}")
        return self


def read_histories(paths: Iterable[Path]) -> list[History]:
    histories = []
    for path in paths:
        try:
            lines = path.read_text("utf-8-sig").split("\n")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Can't read {path}: {error}.") from None
        histories += [_parse(line, f"{path}, line {n}") for n, line in enumerate(lines, 1) if line.strip()]
    if not histories:
        raise InputError("The data holds no history; make some with `focusgraph selector make-data`.")
    return histories


def write_histories(path: Path, histories: Iterable[History]) -> None:
    """Earlier training data is replaced, but no other file."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                if not _FIRST_KEY.startswith(file.read(len(_FIRST_KEY))):
                    raise InputError(
                        f"This would overwrite {path}, which is no training data; name another file."
                    )
        path.write_text("".join(f"{history.model_dump_json()}\n" for history in histories), "utf-8")
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from None


def _parse(line: str, place: str) -> History:
    try:
        return History.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the history"
        raise InputError(f"{place}, {field}: {first['msg']}; see docs/papers.md for the format.") from None
