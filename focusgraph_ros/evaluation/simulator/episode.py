"""An episode on disk: a bag for each session, and the questions."""

from __future__ import annotations

import json
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation.simulator.questions import questions
from focusgraph_ros.evaluation.simulator.world import World


def simulate(seed: int, out: Path, *, tours: int = 2, sessions: int = 1, fps: float = 2.0) -> list[Path]:
    """Write `bag` (then `bag_2`, ...) and `questions.jsonl` into `out`, and return the bags."""
    require_pybullet()
    worlds = [World(seed, tours=tours, fps=fps, session=n) for n in range(1, sessions + 1)]
    names = ["bag", *(f"bag_{world.session}" for world in worlds[1:]), "questions.jsonl"]
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty; give --out a new folder.")
        from focusgraph_ros.evaluation.simulator.bag import write_bag  # late, as PyBullet prints a banner

        # An interrupted run leaves nothing that looks like an episode.
        with tempfile.TemporaryDirectory(dir=out) as draft:
            for world, name in zip(worlds, names, strict=False):
                write_bag(world, Path(draft, name))
            Path(draft, names[-1]).write_text("".join(json.dumps(q) + "\n" for q in questions(worlds)))
            for name in names:
                shutil.move(Path(draft, name), out / name)
    except OSError as error:
        raise InputError(f"Can't write to {out}: {error.strerror}. Give --out another folder.") from None
    return [out / name for name in names[:-1]]


def require_pybullet() -> None:
    if not find_spec("pybullet"):
        raise InputError(
            "The simulator needs PyBullet: pip install pybullet. "
            "On ARM and on Python 3.12 or later, that compiles it, so install g++ first."
        )
