"""Runs one candidate program within limits. It is a script, and imports nothing of this package."""

import json
import operator
import resource
import runpy
import signal
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

MEMORY_BYTES = 2 * 2**30
FILE_BYTES = 16 * 2**20


def main(program: str, signals: str, count: int, limit_s: float) -> None:
    """Write a line to `results` for each instance. At the time limit, SIGALRM ends the process."""
    arrays = np.load(signals)
    limits = {resource.RLIMIT_AS: MEMORY_BYTES, resource.RLIMIT_FSIZE: FILE_BYTES, resource.RLIMIT_CORE: 0}
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))
    signal.setitimer(signal.ITIMER_REAL, limit_s)
    select = runpy.run_path(program)["select"]
    with Path("results").open("w", buffering=1) as results:
        for video in arrays["videos"]:
            S, H = arrays[f"S{video}"], arrays[f"H{video}"]
            signal.setitimer(signal.ITIMER_REAL, limit_s)
            start = time.perf_counter()
            result: dict[str, Any]
            try:
                result = {
                    "frames": [operator.index(frame) for frame in select(S, H, list(range(len(S))), count)]
                }
            except Exception as error:
                result = {"error": repr(error)}
            print(json.dumps(result | {"seconds": time.perf_counter() - start}), file=results)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
