"""Run benchmarks, and rewrite their sections of docs/speed.md."""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import page
from benchmarks.harness import FOOTAGE_VARIABLE, footage_folder

FOLDER = Path(__file__).parent
NAMES = sorted(path.stem for path in FOLDER.glob("[!_]*.py") if "\ndef measure(" in path.read_text())


def run(name: str, path: Path) -> None:
    module = importlib.import_module(f"benchmarks.{name}")
    # A process of its own, so that no benchmark inherits another's threads, caches or memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        rows = process.submit(module.measure).result()
    section = page.section(name, module.__doc__ or "", rows, footage_folder())
    print(section, flush=True)
    path.write_text(page.with_section(path.read_text() if path.exists() else "", section))


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--footage", type=Path, metavar="DIR", help="frames to use in place of rendered ones")
    parser.add_argument("--page", type=Path, default=FOLDER.parent / "docs/speed.md", metavar="FILE")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(NAMES)}")
    if arguments.footage and not arguments.footage.is_dir():
        parser.error(f"{arguments.footage} is not a folder of frames")
    os.environ[FOOTAGE_VARIABLE] = str(arguments.footage.resolve()) if arguments.footage else ""

    failures = 0
    for name in arguments.names or NAMES:
        try:
            run(name, arguments.page)
        except Exception:  # the others take minutes, and are still worth having
            traceback.print_exc()
            failures += 1
    return failures


if __name__ == "__main__":
    sys.exit(main())
