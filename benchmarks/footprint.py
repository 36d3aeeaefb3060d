"""What the `cpu` profile costs on one thread, in CPU time and peak resident memory, beside another checkout.

Each job runs in a new process, and the two checkouts take turns. The ingest is of a moving camera at 2
frames a second, with every index and the captions, and includes loading the models. It alone uses the default
threads and is timed by the clock. Its time is given as a share of the footage's length, so under 1 keeps up
with the camera. The question is about the same frames.

The last release uses bf16 where the CPU has it. There our embedding is only a little faster, and misses
its target.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from benchmarks.harness import OTHER_CHECKOUT, Row, checkouts, footage

FRAMES, FPS = 240, 2
SETTINGS = ("models.profile=cpu", "recall.timeout_s=3600")  # the machine may be busy
COMMAND = "from focusgraph_ros.cli.main import main; main()"
# It has to run in either checkout, so it takes all from the module that both have.
MODEL_JOBS = """
import json, statistics, sys, time, cv2
from focusgraph_ros.models.hub import Models, ModelSettings, Ticket, Writing

def seconds(job, inputs):
    stamps = [time.process_time(), *((job(each), time.process_time())[1] for each in inputs)]
    return statistics.median(end - start for start, end in zip(stamps, stamps[1:]))

def ask(picture, thing="door"):
    models.choose([picture, f"Is there a {thing} in this image?"], ["Yes", "No"], Ticket())

def caption(pictures):
    request = "Write a short caption that names everything in the picture."
    models.generate_each([[picture, request] for picture in pictures], Writing(36, opening="A"), Ticket())

models, frames = Models(ModelSettings(profile="cpu", threads=1)), [cv2.imread(path) for path in sys.argv[1:]]
models.load()
print(json.dumps([
    seconds(lambda at: models.embedder().views(frames[at : at + 4], Ticket()), range(0, 20, 4)) / 4,
    seconds(caption, [frames[at::16] for at in (0, 5, 10)]),
    seconds(ask, frames[1::16]),
    seconds(lambda thing: ask(frames[1], thing), ["cup", "sofa", "lamp"]),
]))
"""
JOBS = (  # each with how many times as fast it should be
    ("Embedding a frame", 2),
    ("Captioning a clip", 1),
    ("A yes or no about a new picture", 1),
    ("A second question about that picture", 1),
)


class Cost(NamedTuple):
    output: bytes
    cpu_s: float
    clock_s: float
    peak_gb: float


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        frames = Path(folder, "frames")
        frames.mkdir()
        for index, picture in enumerate(pictures := footage(FRAMES)):
            cv2.imwrite(str(frames / f"{index:03}.jpg"), picture)

        def command(*words: object) -> list[Cost]:
            settings = [word for setting in SETTINGS for word in ("--set", setting)]
            return [
                _run(checkout, COMMAND, *words, "--memory", Path(folder, f"{number}.db"), *settings)
                for number, checkout in enumerate(checkouts())
            ]

        jobs = [_run(checkout, MODEL_JOBS, *sorted(frames.iterdir())[:48]) for checkout in checkouts()]
        ingests = command("ingest", frames, "--fps", FPS)
        asks = command("ask", "Where is the chair?", "--set", "models.threads=1")
    length_s, seconds = len(pictures) / FPS, zip(*(json.loads(job.output) for job in jobs), strict=True)
    shares = [ingest.clock_s / length_s for ingest in ingests]
    half_gb = asks[1].peak_gb / 2 if asks[1:] else None
    return [
        *(
            _row(what, each, "s", times_faster=times)
            for (what, times), each in zip(JOBS, seconds, strict=True)
        ),
        _row("Memory during those four jobs", [job.peak_gb for job in jobs], "GB", at_most=2),
        _row(f"`focusgraph ingest` of {length_s:.0f} s", shares, "of its length", at_most=0.7),
        _row("A cold `focusgraph ask`", [ask.cpu_s for ask in asks], "s", times_faster=2),
        _row("Its memory", [ask.peak_gb for ask in asks], "GB", at_most=half_gb),
    ]


def _row(what: str, costs: Sequence[float], unit: str, **targets: Any) -> Row:
    ours, *theirs = costs
    return Row(what, ours, unit, theirs[0] if theirs else None, OTHER_CHECKOUT if theirs else "", **targets)


def _run(checkout: Path, code: str, *arguments: object) -> Cost:
    command = [sys.executable, "-c", code, *map(str, arguments)]
    started = time.monotonic()
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"A job failed in {checkout}: {output.decode()}")
    cpu_s, clock_s = usage.ru_utime + usage.ru_stime, time.monotonic() - started
    cost = Cost(output, cpu_s, clock_s, usage.ru_maxrss * 1024 / 1e9)
    print(checkout, cost, file=sys.stderr)  # the whole takes minutes, and a later job may fail
    return cost
