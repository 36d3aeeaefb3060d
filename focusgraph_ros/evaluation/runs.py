"""A run: episodes in, and out a folder with its settings, predictions, marks, scores, table and plot."""

from __future__ import annotations

import csv
import json
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation import tables
from focusgraph_ros.evaluation.cluster import spread
from focusgraph_ros.evaluation.episodes import Episode
from focusgraph_ros.evaluation.predicting import METHODS, SETTLED, Run, run_episode
from focusgraph_ros.evaluation.scores import Marked, Scores, summarise
from focusgraph_ros.settings import flatten

FREE_TO_CHANGE = ("memory", "recall.timeout_s", "models.threads")  # when resuming: no answer depends on them
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    scores: Scores  # of the episodes that did not fail
    failed: dict[str, str]  # why, by episode

    def to_dict(self) -> dict[str, Any]:
        """JSON has no infinity, so the error of goals that are missing is null."""
        return asdict(self, dict_factory=lambda items: {k: None if v == math.inf else v for k, v in items})


def evaluate(run: Run, episodes: Sequence[Episode], scheduler: str | None = None) -> Result:
    _check(run, episodes)
    try:
        _save_settings(run, episodes)
        by_episode, failed = {}, {}
        for n, outcome in enumerate(spread(partial(run_episode, run), episodes, scheduler), 1):
            name = outcome.item.name
            by_episode[name] = outcome.result or []
            if outcome.error:
                failed[name] = outcome.error
            log.info("%d of %d: %s %s", n, len(episodes), name, "failed." if outcome.error else "is done.")
        marked = [row for episode in episodes for row in by_episode[episode.name]]
        result = Result(summarise(marked), failed)
        if marked:
            _save_result(run.out, marked, result)
    except OSError as error:
        raise InputError(f"Can't write {error.filename or run.out}: {error.strerror}. Check --out.") from None
    for status, count in Counter(row.status for row in marked if row.status not in SETTLED).items():
        log.warning(
            "Questions that ended as %s: %d. See their messages; a rerun asks them again.", status, count
        )
    return result


def _check(run: Run, episodes: Sequence[Episode]) -> None:
    for method in run.methods:
        if method not in METHODS:
            raise InputError(f"There is no method {method!r}; choose from {', '.join(METHODS)} or all.")
    if "captions" in run.methods and not run.captions and not run.memory_dir and not episodes[0].memory:
        raise InputError("Caption search needs captions: leave out --no-captions, or that --method.")
    for name, count in Counter(episode.name for episode in episodes).items():
        if count > 1:
            raise InputError(
                f"{count} episodes are named {name!r}: give their folders or files different names."
            )


def _save_settings(run: Run, episodes: Sequence[Episode]) -> None:
    """A folder never mixes the predictions of different settings or recordings."""
    path = run.out / "run.json"
    now = {"captions": run.captions, "replies": run.replies} | flatten(run.settings.model_dump())
    now = {name: value for name, value in now.items() if name not in FREE_TO_CHANGE}
    for episode in episodes:
        options = (f"{name}={value}" for name, value in episode.options.items())
        inputs = (*episode.sources, *options, run.memory_of(episode))
        now[f"episode {episode.name}"] = [str(part).removeprefix(f"{run.out}/") for part in inputs]
    try:
        before = dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a run's record: give --out a new folder.") from None
    # Until something has been made, a mistaken setting can still be put right.
    has_begun = (run.out / "memories").exists() or (run.out / "predictions").exists()
    for name, value in now.items():
        if has_begun and before.get(name, value) != value:
            raise InputError(
                f"{run.out} was run with {name} = {before[name]!r}, not {value!r}: give --out a new folder."
            )
    run.out.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(before | now, indent=1) + "\n")
    draft.replace(path)


def _save_result(out: Path, marked: list[Marked], result: Result) -> None:
    rows = [{k: v for k, v in asdict(row).items() if k != "marks"} | row.marks for row in marked]
    with (out / "marks.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    (out / "scores.json").write_text(json.dumps(result.to_dict(), indent=1) + "\n")
    left_out = "".join(f"\nLeft out: `{name}` failed. {why}\n" for name, why in result.failed.items())
    (out / "table.md").write_text(tables.page(result.scores) + left_out, encoding="utf-8")
    tables.plot(result.scores, out / "plot.png")
    tables.plot_confidence(marked, out / "confidence.png")


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
