"""`focusgraph evolve`."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from
from focusgraph_ros.core.errors import InputError

app = typer.Typer()


@app.command()
def evolve(
    memory: Annotated[list[Path], typer.Option(metavar="FILE", help="A memory. Repeatable.")],
    questions: Annotated[list[Path], typer.Option(metavar="FILE", help="Each memory's labelled questions.")],
    url: Annotated[str, typer.Option(help="The OpenAI-compatible server that writes the programs.")],
    model: Annotated[str, typer.Option(help="The model's name on that server.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the search and its winner.")],
    iterations: Annotated[int, typer.Option(min=1, help="Programs to ask for.")] = 100,
    selector: Annotated[
        str | None, typer.Option(help="Take candidates from this selector's clips, and not from all frames.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Search for a better second stage of PSFR. This runs model-written code with your rights."""
    from focusgraph_ros.core.ticket import Ticket
    from focusgraph_ros.evaluation.cases import read_cases
    from focusgraph_ros.evaluation.evolution import objective, search, signals
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.psfr.programs import BUILT_IN
    from focusgraph_ros.selectors.choice import make_selector
    from focusgraph_ros.selectors.learned.config import MAX_IDS
    from focusgraph_ros.store.database import Store

    search.check_ready(url)
    if len(memory) != len(questions):
        raise InputError("Give one --questions for each --memory.")
    settings = settings_from(None, config, assignments, flags={"selector.name": selector})
    with ExitStack() as stack:
        models = stack.enter_context(closing(Models(settings.models)))
        labelled = []
        for path, labels in zip(memory, questions, strict=True):
            store = stack.enter_context(Store(path))
            select = partial(make_selector(store, models, settings).select, limit=MAX_IDS, ticket=Ticket())
            labelled.append(signals.Labelled(store, read_cases(labels), select if selector else None))
        _make_folder(out)
        instances = signals.cache_signals(labelled, out)

    def report(name: str, program: Path) -> None:
        fit = objective.fitness(program, out)
        print(
            f"{name:<8} J {fit.objective:.3f}  inclusion {fit.inclusion:.3f}  {fit.seconds * 1e3:.1f} ms",
            flush=True,
        )

    for name in ("uniform", "psfr"):
        report(name, Path(str(BUILT_IN[name].__file__)))
    winner = search.evolve(out, url, model, iterations, instances)
    report("winner", winner)
    print(f"Read it, and then use it with --preset paper --set selector.keyframes={winner}")


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty; give --out a new folder.")
    except OSError as error:
        raise InputError(f"Can't make {out}: {error.strerror}.") from None
