"""Scores as Markdown tables and as a plot."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from focusgraph_ros.core.answers import STAGES
from focusgraph_ros.evaluation.scores import ALL, Marked, Score, Scores, score

Rows = dict[str, dict[str, Score]]  # by label and metric

QUALITY = (
    *("inclusion", "intersection", "f_sqrt2", "goal", "relaxed", "relaxed_strict", "goal_error_m"),
    *("absent", "false_goal", "sure_right", "sure_found", "answer", "choice"),
)
BANDS = (0.65, 0.8, 0.9, 0.97)  # of confidence
SECONDS = tuple(f"{stage}_s" for stage in (*STAGES, "total"))
TOKENS = tuple(f"{stage}_tokens" for stage in (*STAGES, "total"))


def headline(scores: Scores) -> str:
    """The methods side by side, or one method's kinds of question."""
    return _tables(*_headline_rows(scores))


def page(scores: Scores) -> str:
    parts = ["# Scores\n\nEach has its 95% interval. Metres and seconds are medians.", headline(scores)]
    if len(scores) > 1:
        parts += [f"## {method}\n\n{_tables('kind', kinds)}" for method, kinds in scores.items()]
    return "\n\n".join(parts) + "\n"


def plot(scores: Scores, path: Path) -> None:
    from matplotlib.figure import Figure

    _, rows = _headline_rows(scores)
    metrics = [*_present(rows, QUALITY), "total_s"]
    columns = min(len(metrics), 4)
    lines = math.ceil(len(metrics) / columns)
    figure = Figure(figsize=(1 + 3 * columns, lines * (1 + 0.28 * len(rows))), layout="constrained")
    for n, metric in enumerate(metrics):
        axes = figure.add_subplot(lines, columns, n + 1, title=metric, ylim=(len(rows) - 0.5, -0.5))
        for height, row in enumerate(rows.values()):
            if metric in row and math.isfinite(row[metric].value):
                axes.barh(height, row[metric].value, color="tab:blue", alpha=0.6)
                axes.hlines(height, row[metric].low, min(row[metric].high, 1e9), color="black")
        finite = [v for row in rows.values() if metric in row for v in (row[metric].value, row[metric].high)]
        reach = max((v for v in finite if math.isfinite(v)), default=0) * 1.05
        axes.set_xlim(0, (reach or 1) if metric.endswith(("_m", "_s")) else 1)
        axes.set_yticks(
            range(len(rows)), list(rows) if n % columns == 0 else [""] * len(rows), parse_math=False
        )
    figure.savefig(path, dpi=110)


def plot_confidence(marked: Sequence[Marked], path: Path) -> None:
    """The share of goals that are right, in each band of confidence. On the diagonal, the two agree."""
    from matplotlib.figure import Figure

    bands: dict[str, dict[int, list[Marked]]] = {}
    for row in (row for row in marked if "confidence" in row.marks):
        bands.setdefault(row.method, {}).setdefault(bisect(BANDS, row.marks["confidence"]), []).append(row)
    figure = Figure(figsize=(4.6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share of goals that are right", ylim=(0, 1.02))
    axes.plot([0.4, 1], [0.4, 1], ":", color="grey", label="honest")
    for method, by_band in bands.items():
        groups = [by_band[band] for band in sorted(by_band)]
        said = [fmean(row.marks["confidence"] for row in group) for group in groups]
        right = [score("goal", [row.marks.get("goal", 0.0) for row in group]) for group in groups]
        errors = [[abs(one.value - getattr(one, end)) for one in right] for end in ("low", "high")]
        axes.errorbar(said, [one.value for one in right], errors, marker="o", capsize=3, label=method)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def _headline_rows(scores: Scores) -> tuple[str, Rows]:
    if len(scores) == 1:
        return "kind", next(iter(scores.values()))
    return "method", {method: kinds[ALL] for method, kinds in scores.items()}


def _tables(label: str, rows: Rows) -> str:
    return "\n\n".join(_table(label, rows, _present(rows, metrics)) for metrics in (QUALITY, SECONDS, TOKENS))


def _present(rows: Rows, metrics: tuple[str, ...]) -> list[str]:
    return [metric for metric in metrics if any(metric in row for row in rows.values())]


def _table(label: str, rows: Rows, metrics: list[str]) -> str:
    lines = [[label, "questions", *metrics]]
    for name, row in rows.items():
        text = " ".join(name.split()).replace("|", "\\|").replace("<", "&lt;")
        cells = [_cell(metric, row[metric]) if metric in row else "" for metric in metrics]
        lines.append([text, str(max(one.questions for one in row.values())), *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cell(metric: str, score: Score) -> str:
    digits = 0 if metric in TOKENS else 3 if metric in SECONDS else 2
    return f"{score.value:.{digits}f} ({score.low:.{digits}f}–{score.high:.{digits}f})"
