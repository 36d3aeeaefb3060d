"""Text tables as spreadsheets save them: any delimiter, a title above the header, empty rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"  # for a single column, whose commas are text
MAX_TITLE_ROWS = 50


class Table(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]  # line number and cells, at least as many as the header's


def read_text(path: Path) -> str:
    try:
        return expanded(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} isn't UTF-8 text: save it as UTF-8.") from None


def column_name(cell: str) -> str:
    """`Asked at` and `Yaw (deg)` become `asked_at` and `yaw_deg`."""
    return "_".join(re.findall(r"[^\W_]+", cell.lower().replace("°", " deg")))


def plain_number(cell: str) -> str:
    """With a decimal point and an ASCII minus."""
    return cell.replace(",", ".").replace("−", "-")


def find_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The rows under the first one that `is_header`, split by the delimiter that gives most columns."""
    top = text.split("\n", 2 * MAX_TITLE_ROWS)[: 2 * MAX_TITLE_ROWS]
    try:
        for above in range(min(len(top), MAX_TITLE_ROWS)):
            splits = {mark: _first_row(top[above:], mark) for mark in DELIMITERS}
            if marks := [mark for mark, (cells, _) in splits.items() if is_header(cells)]:
                mark = max(marks, key=lambda mark: len(splits[mark][0]))
                header, lines = splits[mark]
                _refuse_repeats(path, header)
                mark = mark if header[1:] else NO_DELIMITER
                return Table(header, _rows(path, text, above + lines, mark, header))
    except csv.Error as error:
        raise InputError(
            f"{path} isn't valid CSV ({error}): check its quotes and its longest cell."
        ) from None
    return None


def _first_row(lines: list[str], mark: str) -> tuple[list[str], int]:
    """Its cells, and how many lines it takes: a quoted cell may hold line breaks."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=mark, skipinitialspace=True)
    return _cells(next(reader, [])), reader.line_num


def _refuse_repeats(path: Path, header: list[str]) -> None:
    for name, count in Counter(filter(None, map(column_name, header))).items():
        if count > 1:
            raise InputError(f"{path} has two columns named {name!r}: remove or rename one.")


def _rows(
    path: Path, text: str, header_line: int, mark: str, header: list[str]
) -> list[tuple[int, list[str]]]:
    body = "".join(text.split("\n", header_line)[header_line:])
    reader = csv.reader(io.StringIO(body), delimiter=mark, skipinitialspace=True, strict=True)
    rows = []
    for cells in map(_cells, reader):
        line = header_line + reader.line_num
        if not any(cells) or cells == header or (cells[0].startswith(("# ", "```")) and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: more cells than columns. Quote any that hold a {mark!r}.")
        rows.append((line, cells + [""] * (len(header) - len(cells))))
    return rows


def _cells(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row]
