"""Writing results into the docs, one section for each benchmark."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from benchmarks.harness import Row

# Those that decide how fast models and OpenCV run, on x86-64 and on ARM.
FEATURES = ("avx2", "avx512_vnni", "amx_bf16", "asimddp")


def machine() -> str:
    """The CPU, the cores that may be used and their features."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    present = (facts.get("flags") or facts.get("Features", "")).split()
    features = ", ".join(feature for feature in FEATURES if feature in present)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {facts.get('model name', platform.machine())} ({features})"
    )


def section(name: str, description: str, rows: list[Row], footage: Path | None) -> str:
    table = "\n".join(["| What | Baseline | Ours | Target |", "|---|---|---|---|", *map(_line, rows)])
    command = f"python -m benchmarks {name}"
    if footage:
        command += f" --footage {Path(*footage.parts[-2:])}"
    method = f"`{command}`, on {machine()}, with a load average of {os.getloadavg()[0]:.0f}."
    summary = description.strip().partition("\n\n")[0]
    return f"## {name}\n\n{summary} [Method](../benchmarks/{name}.py).\n\n{table}\n\n{method}\n"


def with_section(page: str, new: str) -> str:
    """The page with this section in place of the one under the same heading, or else at its end."""
    sections = {part.partition("\n")[0]: part for part in [*re.split(r"(?m)^(?=## )", page), new] if part}
    return "\n\n".join(part.strip() for part in sections.values()) + "\n"


def _line(row: Row) -> str:
    ours = _amount(row.ours, row.unit)
    baseline = _amount(row.baseline, row.unit) if row.baseline is not None else ""
    targets = {}
    if row.times_faster is not None and row.baseline is not None:
        ours += f", {row.baseline / row.ours:.1f}× as fast"
        targets[f"{row.times_faster:.3g}× as fast"] = row.baseline / row.ours >= row.times_faster
    if row.at_most is not None:
        targets[f"at most {_amount(row.at_most, row.unit)}"] = row.ours <= row.at_most
    if row.at_least is not None:
        targets[f"at least {_amount(row.at_least, row.unit)}"] = row.ours >= row.at_least
    verdict = "; ".join(f"{target}: {'met' if met else '**missed**'}" for target, met in targets.items())
    return f"| {row.what} | {': '.join(filter(None, [row.against, baseline]))} | {ours} | {verdict} |"


def _amount(value: float, unit: str) -> str:
    return f"{f'{value:,.0f}' if abs(value) >= 100 else f'{value:.3g}'} {unit}".strip()
