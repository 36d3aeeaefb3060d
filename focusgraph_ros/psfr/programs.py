"""The second stage as the setting `selector.keyframes` names it: ours, the uniform one, or a user's file."""

from __future__ import annotations

import operator
import runpy
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.psfr import keyframes, uniform
from focusgraph_ros.psfr.cues import scale

Select = Callable[[Any, Any, Sequence[int], int], list[int]]
BUILT_IN = {"psfr": keyframes, "uniform": uniform}


def load_select(name: str) -> Select:
    """A file is run in this process, and whatever goes wrong in it becomes an `InputError`."""
    if name in BUILT_IN:
        return BUILT_IN[name].select
    try:
        program = runpy.run_path(str(Path(name).expanduser()))["select"]
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Can't load `select` from {name!r} ({error!r}); set selector.keyframes to psfr, uniform or a "
            "Python file that defines select(S, H, A, K)."
        ) from None

    def select(S: Any, H: Any, A: Sequence[int], K: int) -> list[int]:
        try:
            return valid_frames(program(S, H, list(A), K), A, K)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"`select` in {name} failed ({error!r}); mend it or unset selector.keyframes."
            ) from None

    return select


def valid_frames(result: Iterable[Any], candidates: Sequence[int], count: int) -> list[int]:
    """A program's result in ascending order, or a `ValueError` if it breaks the rules of section 3.5."""
    frames = [operator.index(frame) for frame in result]
    if not 1 <= len(frames) <= count or not set(frames) <= set(candidates):
        raise ValueError("the result must be from 1 to K indices, all of them in A")
    return sorted(set(frames))


def keyframes_of(
    signals: tuple[list[int], Any, Any], count: int, select: Select = keyframes.select
) -> list[int]:
    """The ids of `count` frames, from their ids, raw cues and histograms."""
    ids, raw, histograms = signals
    return [ids[index] for index in select(scale(raw), histograms, range(len(ids)), count)]
