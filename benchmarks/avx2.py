"""The `models` benchmark as on a CPU with AVX2 alone, which many robots have.

The process is told that the CPU has no AVX-512, VNNI or AMX, so both sides use their AVX2 code. This needs a
C compiler, and a CPU on which Linux can trap `CPUID`. An older CPU will be slower than these times.
"""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import models
from benchmarks.harness import Row
from focusgraph_ros.models.backends.cpu.graph import pairs_overflow


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "avx2_only.so"), Path(__file__).with_name("avx2_only.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        os.environ["LD_PRELOAD"] = str(library)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(_measure).result()


def _measure() -> list[Row]:
    import torch

    if torch.backends.cpu.get_cpu_capability() != "AVX2" or not pairs_overflow():
        raise RuntimeError("This computer can't hide its newer instructions from a process.")
    return models.measure()
