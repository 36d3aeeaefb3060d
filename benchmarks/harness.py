"""What a benchmark is written with. Each is a module here whose `measure()` returns a list of rows."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from natsort import natsorted

from focusgraph_ros.core.frames import Picture

FOOTAGE_VARIABLE = "FOCUSGRAPH_FOOTAGE"
RENDERED_FRAMES = 120
CHECKOUT, OTHER_CHECKOUT = Path(__file__).parents[1], "other checkout"
_CALL = """import benchmarks, json, pkgutil, sys
benchmarks.__path__[0], function, arguments = json.loads(sys.argv[1])
print(json.dumps(pkgutil.resolve_name(function)(*arguments)))"""
T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    unit: str
    baseline: float | None = None
    against: str = ""  # what the baseline is
    times_faster: float | None = None  # the target for baseline / ours
    at_most: float | None = None  # targets for ours
    at_least: float | None = None


def cpu_seconds(*functions: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each function's median CPU time. They take turns, so a busy machine slows all of them alike."""

    def timed(function: Callable[[], object]) -> float:
        start = time.process_time()
        function()
        return time.process_time() - start

    return np.median([[timed(function) for function in functions] for _ in range(repeats)], axis=0).tolist()


def checkouts() -> list[Path]:
    """This one, and the one to compare it with if `FOCUSGRAPH_BASELINE` names one."""
    other = os.environ.get("FOCUSGRAPH_BASELINE")
    return [CHECKOUT, Path(other).resolve()] if other else [CHECKOUT]


def run_in(checkout: Path, function: Callable[..., T], *arguments: object) -> T:
    """Call a function of these benchmarks in a new process, with that checkout's package."""
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    call = [str(CHECKOUT / "benchmarks"), f"{function.__module__}:{function.__name__}", arguments]
    command = [sys.executable, "-c", _CALL, json.dumps(call)]
    output = subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": path})
    return json.loads(output.splitlines()[-1])


def footage_folder() -> Path | None:
    """The folder of frames given as `--footage`."""
    return Path(os.environ[FOOTAGE_VARIABLE]) if os.environ.get(FOOTAGE_VARIABLE) else None


def footage(count: int | None = None) -> list[Picture]:
    """The first frames of `--footage`, or without it a rendered pan."""
    folder = footage_folder()
    if folder is None:
        return _rendered(count or RENDERED_FRAMES)
    paths = [path for path in natsorted(folder.iterdir()) if cv2.haveImageReader(str(path))]
    if not paths:
        raise SystemExit(f"{folder} holds no pictures; give --footage a folder of frames.")
    return [cv2.imread(str(path)) for path in paths[:count]]


def _rendered(count: int) -> list[Picture]:
    """A camera that turns, now faster and now slower, in a round room papered with coloured boxes."""
    random = np.random.default_rng(0)
    wall = np.zeros((480, 4000, 3), np.uint8)
    for x, y, width, height, *colour in random.integers(0, (4000, 480, 120, 120, 256, 256, 256), (2000, 7)):
        wall[y : y + height, x : x + width] = colour
    wall = cv2.GaussianBlur(wall, (0, 0), 1)
    offsets_px = np.cumsum(30 + 30 * np.sin(np.arange(count) / 8)).astype(int)
    return [wall.take(np.arange(640) + offset, axis=1, mode="wrap") for offset in offsets_px]
