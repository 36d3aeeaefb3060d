"""`focusgraph simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded

app = typer.Typer()


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the bag and its questions.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same episode.")] = 0,
    tours: Annotated[int, typer.Option(min=1, max=50, help="Rounds of the house, about 39 s each.")] = 2,
    sessions: Annotated[int, typer.Option(min=1, max=9, help="Bags, each of another house and map.")] = 1,
    fps: Annotated[float, typer.Option(help="The camera's rate, from 2 to 60.")] = 2.0,
) -> None:
    """Record a robot in a simulated house where things move, with questions whose answers are exact."""
    from focusgraph_ros.evaluation.simulator import episode

    if not 2 <= fps <= 60:
        raise InputError(f"--fps can't be {fps}; give a rate from 2 to 60.")
    for bag in episode.simulate(seed, expanded(out), tours=tours, sessions=sessions, fps=fps):
        print(bag)
