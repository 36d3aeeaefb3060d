"""What the `cpu` profile costs, in CPU time and peak resident memory, each job in a new process. The baseline
is another checkout, named by `FOCUSGRAPH_BASELINE`. The question is asked of the 48 ingested frames.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

from benchmarks.harness import Row, footage

FRAMES = 48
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

models, frames = Models(ModelSettings(profile="cpu")), [cv2.imread(path) for path in sys.argv[1:]]
models.load()
print(json.dumps([
    seconds(lambda at: models.embedder().views(frames[at : at + 4], Ticket()), range(0, 20, 4)) / 4,
    seconds(caption, [frames[at::16] for at in (0, 5, 10)]),
    seconds(ask, frames[1::16]),
    seconds(lambda thing: ask(frames[1], thing), ["cup", "sofa", "lamp"]),
]))
"""
ROWS = (  # each with its unit, and how many times as fast it should be
    ("Embedding a frame", "s", 2),
    ("Captioning a clip", "s", 1),
    ("A yes or no about a new picture", "s", 1),
    ("Another about the same picture", "s", 1),
    ("Memory, with every model at work", "GB", None),
    ("`focusgraph ingest`, with captions", "s", 1),
    ("A cold `focusgraph ask`", "s", 2),
    ("Its memory", "GB", None),
)


def measure() -> list[Row]:
    ours = _costs(Path(__file__).parents[1])
    other = os.environ.get("FOCUSGRAPH_BASELINE")
    theirs = _costs(Path(other)) if other else [None] * len(ours)
    return [
        Row(what, cost, unit, baseline, "", faster, baseline / 2 if baseline and not faster else None)
        for (what, unit, faster), cost, baseline in zip(ROWS, ours, theirs, strict=True)
    ]


def _costs(checkout: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        frames = Path(folder, "frames")
        frames.mkdir()
        for index, picture in enumerate(footage(FRAMES)):
            cv2.imwrite(str(frames / f"{index:02}.jpg"), picture)
        options = ["--memory", Path(folder, "memory.db"), "--set", "models.profile=cpu"]
        output, _, models_gb = _run(checkout, MODEL_JOBS, *sorted(frames.iterdir()))
        _, ingest_s, _ = _run(checkout, COMMAND, "ingest", frames, "--fps", "2", *options)
        _, ask_s, ask_gb = _run(checkout, COMMAND, "ask", "Where is the chair?", *options)
    return [*json.loads(output), models_gb, ingest_s, ask_s, ask_gb]


def _run(checkout: Path, code: str, *arguments: object) -> tuple[bytes, float, float]:
    """What it printed, its CPU seconds and its peak GB."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"A job failed in {checkout}: {output.decode()}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
