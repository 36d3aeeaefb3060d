"""Questions through Python's `Memory`, in CPU time, with the models loaded. Each figure is a median.

The recording is `FOCUSGRAPH_RECORDING`, which needs poses and depth, or else a tour of the simulated house.
It gets no captions. A new name is asked before any thing is mapped. The mapped names are those that the
inventory is surest of. They are first counted once, which is how 0.1 maps them, and then timed in a `Memory`
that has not been asked about them.
"""

from __future__ import annotations

import os
import statistics
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textblob.en.inflect import pluralize

from benchmarks.harness import OTHER_CHECKOUT, Row, checkouts, cpu_seconds, run_in
from focusgraph_ros import Memory, Status

NEW_NAMES, MAPPED_NAMES = ("chair", "plant", "bin", "lamp", "ladder"), 3
GOAL, COUNT = "Go to the {}.", "How many {} are there?"


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        recording = os.environ.get("FOCUSGRAPH_RECORDING") or _simulated(Path(folder))
        this, *others = checkouts()
        ours = run_in(this, costs, os.path.realpath(recording), [])
        theirs = run_in(others[0], costs, os.path.realpath(recording), ours["names"]) if others else {}

    def row(what: str, key: str, **target: Any) -> Row:
        return Row(what, ours[key], "s", theirs.get(key), OTHER_CHECKOUT if theirs else "", **target)

    return [
        row("A goal for a new name", "new", times_faster=2),
        row(f"A goal on the map ({', '.join(ours['names'])})", "goal", at_most=0.3),
        row("A count on the map", "count", at_most=0.3),
        Row(f"Mapping the {ours['things']} things of {ours['length']:.0f} s", ours["inventory"], "s"),
    ]


def costs(recording: str, names: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.db")
        with Memory(path, {"recording.map_things": False}) as memory:
            memory.ingest(recording, captions=False)
            found: dict[str, Any] = {"new": _median_s(memory, GOAL, NEW_NAMES)}
        with Memory(path) as memory:
            [found["inventory"]] = cpu_seconds(lambda: memory.ingest(recording, captions=False), repeats=1)
            mapped = sorted(memory.things(), key=lambda thing: -thing["confidence"])
            names = names or list(dict.fromkeys(thing["name"] for thing in mapped))[:MAPPED_NAMES]
            found |= {"names": names, "things": len(mapped), "length": memory.info()["recorded_s"]}
            plurals = list(map(pluralize, names))
            for plural in plurals:
                _ask(memory, COUNT.format(plural))
        for key, form, words in (("goal", GOAL, names), ("count", COUNT, plurals)):
            with Memory(path) as memory:
                found[key] = _median_s(memory, form, words)
    return found


def _median_s(memory: Memory, form: str, names: Sequence[str]) -> float:
    _ask(memory, "What colour is the floor?")  # which loads the models
    questions = (partial(_ask, memory, form.format(name)) for name in names)
    return statistics.median(cpu_seconds(*questions, repeats=1))


def _ask(memory: Memory, question: str) -> None:
    answer = memory.ask(question, timeout_s=600)
    if answer.status not in (Status.ANSWERED, Status.NOT_SEEN) or answer.degraded:
        raise RuntimeError(f"{question} {answer.message}")


def _simulated(folder: Path) -> Path:
    from focusgraph_ros.evaluation.simulator.episode import simulate

    return simulate(0, folder, tours=1)[0]
