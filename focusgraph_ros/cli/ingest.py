"""`focusgraph ingest`."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, PresetOption, SetOption, settings_from
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.settings import Settings

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def ingest(
    sources: Annotated[list[Path], typer.Argument(help="Bags, videos or folders of images.")],
    memory: MemoryOption = None,
    fps: Annotated[float | None, typer.Option(help="The rate of a source that has no stamps.")] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="A camera, in a bag that has several. Repeatable.")
    ] = None,
    poses: Annotated[Path | None, typer.Option(metavar="FILE", help="Poses, as CSV or TUM.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When a source without stamps began. Default: now.")
    ] = None,
    map_id: Annotated[str | None, typer.Option(help="A name for the map that the poses are on.")] = None,
    no_captions: Annotated[bool, typer.Option("--no-captions", help="Embed, but don't caption.")] = False,
    no_models: Annotated[bool, typer.Option("--no-models", help="Only store frames.")] = False,
    memory_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Make one memory for each source, in this folder.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --memory-dir, a Dask cluster to work on.")
    ] = None,
    preset: PresetOption = "default",
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Add recordings to a memory. Run again, it goes on where it stopped and adds nothing twice."""
    from focusgraph_ros.core.times import parse_time
    from focusgraph_ros.sources.opening import located

    if memory and memory_dir:
        raise InputError("Give --memory for one memory or --memory-dir for one a source, not both.")
    if scheduler and not memory_dir:
        raise InputError("--scheduler needs --memory-dir, since a memory has only one recorder at a time.")
    if len(sources) > 1 and (poses or start):
        raise InputError("--poses and --start describe one source; ingest the sources one by one.")
    settings = settings_from(memory, config, assignments, preset, {"camera.map_id": map_id})
    start_ns = None if start is None else parse_time(start)
    poses = poses and expanded(poses).absolute()
    job = Job(settings, fps, ",".join(topic or []) or None, poses, start_ns, not no_models, not no_captions)
    if memory_dir:
        _ingest_apart(job, sources, expanded(memory_dir), scheduler)
    else:
        for source in list(map(located, sources)):  # a slip in the last is told before hours of the first
            print(job((source, Path(settings.memory))))


@dataclass(frozen=True)
class Job:
    """What to do with each source, here or on a worker."""

    settings: Settings
    fps: float | None
    topic: str | None
    poses: Path | None
    start_ns: int | None
    uses_models: bool
    captions: bool

    def __call__(self, source_and_memory: tuple[Path, Path]) -> str:
        from focusgraph_ros import ingest as offline
        from focusgraph_ros.evaluation.cluster import worker_models
        from focusgraph_ros.recall.watcher import catch_up
        from focusgraph_ros.sources.opening import open_source
        from focusgraph_ros.store.database import Store
        from focusgraph_ros.store.summary import summarise

        path, memory = source_and_memory
        source = open_source(
            path,
            self.settings.camera,
            fps=self.fps,
            topic=self.topic,
            poses=self.poses,
            start_ns=self.start_ns,
            misses_poses=True,
        )
        models = worker_models(self.settings.models) if self.uses_models else None
        with Store(memory, create=True) as store:
            offline.ingest(source, store, self.settings, models, captions=self.captions)
            if models:
                catch_up(store, models, self.settings)
            return "{memory}: frames {frames}, clips {clips}, captioned {captioned_clips}".format(
                **summarise(store)
            )


def _ingest_apart(job: Job, sources: list[Path], folder: Path, scheduler: str | None) -> None:
    from focusgraph_ros.evaluation.cluster import spread

    failures = 0
    for outcome in spread(job, _with_memories(sources, folder), scheduler):
        if outcome.error is None:
            print(outcome.result)
        else:
            failures += 1
            log.error("%s: %s", outcome.item[0], outcome.error)
    if failures:
        raise InputError(f"{failures} of {len(sources)} sources failed; mend those and run this again.")


def _with_memories(sources: list[Path], folder: Path) -> list[tuple[Path, Path]]:
    """Each is named by what tells its source from the others: `day1/bag` gets `day1_bag.db`."""
    paths = list(dict.fromkeys(expanded(source).resolve() for source in sources))
    common = os.path.commonpath([path.parent for path in paths])
    memories = [folder.absolute() / f"{'_'.join(path.relative_to(common).parts)}.db" for path in paths]
    if len(set(memories)) < len(paths):
        raise InputError("Two of the sources would get the same memory file; rename one of them.")
    return list(zip(paths, memories, strict=True))
