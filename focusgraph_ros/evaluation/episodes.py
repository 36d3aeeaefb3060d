"""An episode is one memory, the recordings that go into it, and the questions asked of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from natsort import natsorted

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Source
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.evaluation.cases import Case, read_cases
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source

QUESTION_FILES = ("questions.jsonl", "questions.csv")
RECORDINGS = (("metadata.yaml",), ("bag", "bag_*"), ("*.mcap", "*.db3", "*.bag"), ("frames",), ("video.*",))


def open_recording(
    path: Path,
    camera: CameraSettings,
    fps: float | None = None,
    topic: str | None = None,
    poses: Path | None = None,
) -> Source:
    """One with no stamps starts at 0, so that its questions can give times as seconds from the start."""
    opening = partial(open_source, path, camera, fps=fps, topic=topic, poses=poses)
    source = opening()
    return opening(start_ns=0) if source.origin.clock == "none" else source


@dataclass(frozen=True)
class Episode:
    name: str
    cases: tuple[Case, ...]
    sources: tuple[Path, ...] = ()  # in the order recorded; none if the memory is made already
    memory: Path | None = None  # else <name>.db in the run's folder of memories
    options: dict[str, Any] = field(default_factory=dict)  # for `open`
    open: Callable[..., Source] = open_recording
    is_benchmark: bool = False  # scored by its official rule, with no frame of slack


def find_episode(
    path: Path,
    *,
    sources: tuple[Path, ...] = (),
    memory: Path | None = None,
    fps: float | None = None,
    topic: str | None = None,
) -> Episode:
    """From a question file or the folder that holds one. Unless they are named, recordings lie beside it."""
    path = expanded(path).resolve()
    files = [path / name for name in QUESTION_FILES if (path / name).is_file()] if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} has no {' or '.join(QUESTION_FILES)}: name the question file itself.")
    cases, folder, poses = read_cases(files[0]), files[0].parent, None
    if not sources and not memory:
        sources = _recordings_in(folder)
        poses = folder / "poses.csv" if (folder / "poses.csv").is_file() else None
    options = {"fps": fps, "topic": topic, "poses": poses}
    return Episode(
        folder.name if files[0].stem == "questions" else files[0].stem,
        cases,
        tuple(expanded(source).resolve() for source in sources),
        memory and expanded(memory).resolve(),
        {name: value for name, value in options.items() if value is not None},
    )


def _recordings_in(folder: Path) -> tuple[Path, ...]:
    """Those of the first kind that is there: a folder often holds both a video and its frames."""
    for patterns in RECORDINGS:
        if found := natsorted(entry for pattern in patterns for entry in folder.glob(pattern)):
            return (folder,) if found[0].name == "metadata.yaml" else tuple(found)
    return ()
