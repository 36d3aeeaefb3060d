"""Equations 5 to 7: how often a program's keyframes include every goal, less a little for its time."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from focusgraph_ros.evaluation.evolution.signals import SIGNALS_FILE, TRUTH_FILE
from focusgraph_ros.evaluation.metrics import inclusion
from focusgraph_ros.psfr.programs import valid_frames

KEYFRAMES = 16  # K
LIMIT_S = 15.0  # T_max
WORST_PENALTY = 0.95  # α; γ is 1
START_UP_S = 30.0


@dataclass(frozen=True)
class Fitness:
    objective: float  # J
    inclusion: float
    seconds: float  # the mean of the instances that gave a valid result
    error: str  # the first, if any


def time_penalty(seconds: float, limit_s: float = LIMIT_S) -> float:
    return WORST_PENALTY ** min(max(seconds / limit_s, 0), 1)


def fitness(program: Path, folder: Path, limit_s: float = LIMIT_S) -> Fitness:
    """An instance scores 0 if its result is invalid. A crash or an overrun zeroes the later ones too."""
    instances = json.loads((folder / TRUTH_FILE).read_text())
    lines, last_words = _run(program, folder / SIGNALS_FILE, limit_s, len(instances))
    included, times_s, errors = [], [], []
    for instance, line in zip(instances, lines, strict=False):
        try:
            frames, seconds = _result(line, instance["frames"])
        except ValueError as error:
            errors.append(str(error))
            continue
        included.append(inclusion(frames, [set(goal) for goal in instance["goals"]]))
        times_s.append(seconds)
    if len(lines) < len(instances):
        errors.append(last_words)
    objective = sum(
        hit * time_penalty(seconds, limit_s) for hit, seconds in zip(included, times_s, strict=True)
    )
    mean_s = sum(times_s) / max(len(times_s), 1)
    return Fitness(
        objective / len(instances), sum(included) / len(instances), mean_s, next(iter(errors), "")[:500]
    )


def evaluate(program_path: str, folder: str) -> Any:
    """What OpenEvolve calls. Without `combined_score` it would average all the metrics."""
    from openevolve.evaluation_result import EvaluationResult

    fit = fitness(Path(program_path), Path(folder))
    metrics = {"combined_score": fit.objective, "inclusion": fit.inclusion, "seconds": fit.seconds}
    return EvaluationResult(metrics, {"error": fit.error} if fit.error else {})


def _result(line: str, candidates: int) -> tuple[list[int], float]:
    result = json.loads(line)
    if "error" in result:
        raise ValueError(result["error"])
    return valid_frames(result["frames"], range(candidates), KEYFRAMES), result["seconds"]


def _run(program: Path, signals: Path, limit_s: float, instances: int) -> tuple[list[str], str]:
    """The child's results, and why it may have ended early. It gets none of this process's environment."""
    child = Path(__file__).with_name("child.py")
    arguments = map(str, (child, program.resolve(), signals.resolve(), KEYFRAMES, limit_s))
    environment = {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    with tempfile.TemporaryDirectory() as scratch:
        results, complaints = Path(scratch, "results"), Path(scratch, "stderr")
        results.touch()
        with complaints.open("w") as stderr:
            process = subprocess.Popen(
                [sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd=scratch,
                env=environment,
                start_new_session=True,
            )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(START_UP_S + limit_s * instances)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        is_slow = process.wait() in (-signal.SIGALRM, -signal.SIGKILL)
        last_line = complaints.read_text(errors="replace").strip().rpartition("\n")[2]
        why = f"it took over {limit_s:g} s" if is_slow else last_line or "it ended early"
        return results.read_text(errors="replace").splitlines(), why
