"""`focusgraph eval` and `focusgraph calibrate`."""

import json
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import (
    PAPERS,
    ConfigOption,
    JsonOption,
    PresetOption,
    SelectorOption,
    SetOption,
    settings_from,
)
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded

app = typer.Typer()
Episodes = Annotated[
    list[Path],
    typer.Argument(metavar="EPISODE...", help="Question files, or folders with one and a recording."),
]


class Dataset(str, Enum):
    FINDINGDORY = "findingdory"
    FINDINGDORY_DEV = "findingdory-dev"
    HOURVIDEO = "hourvideo"


@app.command("eval")
def evaluate(
    paths: Episodes,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the run is saved, and resumed from.")],
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="focusgraph (the default), uniform, top-k, captions, psfr, forte, dimos, dynamem, windows "
            "or all. Repeatable.",
        ),
    ] = None,
    dataset: Annotated[
        Dataset | None, typer.Option(help="Read EPISODE as this benchmark's folder.", rich_help_panel=PAPERS)
    ] = None,
    source: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="One episode's recording. Repeatable.")
    ] = None,
    memory: Annotated[Path | None, typer.Option(metavar="FILE", help="One episode's memory.")] = None,
    memory_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep memories as DIR/EPISODE.db, to use them again.")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="The rate of recordings that have no stamps.")] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="A camera, in bags that have several. Repeatable.")
    ] = None,
    no_captions: Annotated[bool, typer.Option("--no-captions", help="Only embed when ingesting.")] = False,
    no_answers: Annotated[
        bool, typer.Option("--no-answers", help="Score the baselines' frames alone, with no MLLM call.")
    ] = False,
    selector: SelectorOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread episodes over this Dask cluster.")
    ] = None,
    preset: PresetOption = "default",
    config: ConfigOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score answers against the truth, and compare methods."""
    from focusgraph_ros.evaluation import findingdory, hourvideo, tables
    from focusgraph_ros.evaluation.episodes import find_episode
    from focusgraph_ros.evaluation.predicting import METHODS, OURS, Run
    from focusgraph_ros.evaluation.runs import evaluate

    settings = settings_from(None, config, assignments, preset, {"selector.name": selector})
    if dataset and (len(paths) > 1 or source or memory or fps or topic):
        raise InputError("--dataset takes one folder, and no --source, --memory, --fps or --topic.")
    if len(paths) > 1 and (source or memory):
        raise InputError("--source and --memory belong to one episode; for several, use --memory-dir.")
    if dataset is Dataset.HOURVIDEO:
        episodes = hourvideo.episodes(paths[0])
    elif dataset:
        episodes = findingdory.episodes(paths[0], development=dataset is Dataset.FINDINGDORY_DEV)
    else:
        sources, cameras = tuple(source or ()), ",".join(topic or []) or None
        episodes = [find_episode(p, sources=sources, memory=memory, fps=fps, topic=cameras) for p in paths]
    names = (name.lower() for name in method or [OURS])
    methods = tuple(dict.fromkeys(each for name in names for each in (METHODS if name == "all" else [name])))
    memories = memory_dir and expanded(memory_dir).resolve()
    run = Run(expanded(out).resolve(), settings, methods, memories, not no_captions, not no_answers)
    result = evaluate(run, episodes, scheduler)
    if result.scores:
        print(json.dumps(result.to_dict()) if as_json else printable(tables.headline(result.scores)))
    for name, why in result.failed.items():
        print(printable(f"focusgraph: {name} failed: {why}"), file=sys.stderr)
    if result.failed:
        raise typer.Exit(1 if result.scores else 2)


@app.command()
def calibrate(
    paths: Episodes,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to name in `models.calibration`.")],
    memory_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="Where each episode's memory is, or is made, as EPISODE.db.")
    ],
    fps: Annotated[float | None, typer.Option(help="The rate of recordings that have no stamps.")] = None,
    no_captions: Annotated[bool, typer.Option("--no-captions", help="Only embed when ingesting.")] = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Fit the confidence to your own models or places, from questions with known answers."""
    from focusgraph_ros.evaluation import calibrating
    from focusgraph_ros.evaluation.episodes import find_episode
    from focusgraph_ros.evaluation.predicting import Run

    out, memories = expanded(out), expanded(memory_dir).resolve()
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Can't write {out}: give --out a file in a folder that exists.")
    run = Run(
        memories, settings_from(None, config, assignments), memory_dir=memories, captions=not no_captions
    )
    calibration, examples = calibrating.calibrate(run, [find_episode(path, fps=fps) for path in paths])
    calibration.write(out)
    right = sum(example.is_right for example in examples)
    print(
        printable(
            f"Fitted to {len(examples)} candidates, {right} of them right. Set models.calibration={out}"
        )
    )
