"""`focusgraph selector`: make data, train, score."""

import json
import os
import random
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, JsonOption, SetOption, settings_from
from focusgraph_ros.core.errors import InputError

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Train and score the Scene-Caption LLM Selector.")
app.add_typer(commands, name="selector")

DataArgument = Annotated[list[Path], typer.Argument(metavar="DATA.jsonl...", show_default=False)]


@commands.command()
def make_data(
    out: Annotated[Path, typer.Option(metavar="DATA.jsonl", help="The file to write.")],
    memory: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A memory. Repeatable.")] = None,
    questions: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Each memory's labelled questions, if you have them."),
    ] = None,
    simulated: Annotated[int, typer.Option(min=0, max=10**4, help="Histories from the simulator.")] = 0,
    tours: Annotated[int, typer.Option(min=0, max=10**5, help="Made-up histories of 200 things.")] = 0,
    clips: Annotated[
        int | None, typer.Option(min=2, max=500, help="The least length of those two kinds, in clips.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other histories and wordings.")] = 0,
) -> None:
    """Write histories of captions, with questions of place, time and order."""
    from focusgraph_ros.evaluation.selection import histories
    from focusgraph_ros.selectors.training.dataset import write_histories
    from focusgraph_ros.store.database import Store

    if not (memory or simulated or tours):
        raise InputError("Say what to make data from: --memory FILE, --simulated N or --tours N.")
    if questions and len(questions) != len(memory or []):
        raise InputError("Give one --questions for each --memory, or none.")
    chance = random.Random(seed)
    made = histories.from_tours(tours, clips, chance) + histories.from_simulator(simulated, clips, chance)
    for number, path in enumerate(memory or []):
        with Store(path) as store:
            made.append(histories.from_memory(store, questions[number] if questions else None, chance))
    write_histories(out, made)
    print(f"{out}: {len(made)} histories, {sum(len(history.questions) for history in made)} questions")


@commands.command()
def train(
    data: DataArgument,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The checkpoint's folder. A run in it is resumed.")
    ],
    config: Annotated[
        str, typer.Option(help="`small`, `paper`, or a YAML file of changes to one.")
    ] = "small",
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Train to this step. Default: one epoch.")
    ] = None,
    validate: Annotated[
        Path | None, typer.Option(metavar="DATA.jsonl", help="Score on these histories at each checkpoint.")
    ] = None,
) -> None:
    """Train a selector. For several GPUs, start it with `accelerate launch --no_python`."""
    from focusgraph_ros.models import profiles
    from focusgraph_ros.selectors.learned.config import read_config
    from focusgraph_ros.selectors.training.dataset import read_histories
    from focusgraph_ros.settings.models import ModelSettings

    recipe, histories = read_config(config), read_histories(data)
    held_out = read_histories([validate]) if validate else []
    cores = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    hardware = profiles.hardware(ModelSettings(threads=min(max(cores, 1), 64)))
    from focusgraph_ros.selectors.training import loop

    loop.train(histories, held_out, recipe, hardware, out, max_steps)


@commands.command()
def score(
    data: DataArgument,
    selector: Annotated[str, typer.Option(help="`retrieval`, `prompted`, or a checkpoint.")],
    config: ConfigOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a selector's recall at 8 clips, beside chance and beside shuffled questions."""
    from focusgraph_ros.evaluation.selection.choices import choices
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.selectors.training import scoring
    from focusgraph_ros.selectors.training.dataset import read_histories

    settings = settings_from(None, config, assignments, flags={"selector.name": selector})
    with closing(Models(settings.models)) as models:
        scores = scoring.score(choices(each, models, settings.selector) for each in read_histories(data))
    print(
        json.dumps({kind: asdict(row) for kind, row in scores.items()}) if as_json else scoring.table(scores)
    )
