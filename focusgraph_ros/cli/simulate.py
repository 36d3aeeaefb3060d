"""`focusgraph simulate`, `simulate-robot`, `eval-things` and `eval-errands`."""

from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.nodes import environment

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


@app.command("simulate-robot")
def simulate_robot(
    seed: Annotated[int, typer.Option(help="The same seed gives the same house.")] = 0,
    tour: Annotated[bool, typer.Option("--tour", help="First tour the house, once someone records.")] = False,
    namespace: Annotated[str, typer.Option(help="The robot's namespace.")] = "",
) -> None:
    """Until Ctrl-C, be a robot that serves navigate_to_pose and publishes image, depth, tf and map."""
    from focusgraph_ros.evaluation.simulator.driving import Simulation
    from focusgraph_ros.evaluation.simulator.home import Home
    from focusgraph_ros.nodes.process import stop_on_signals

    environment.require_ros()
    environment.stay_on_localhost()
    from focusgraph_ros.nodes.simulator import simulating

    home, stopping = Home(seed), stop_on_signals()
    with simulating(Simulation(home), namespace) as robot:
        robot.route.extend(home.tour if tour else ())
        print("\n".join(f"{one.name}: x {one.x:.1f}  y {one.y:.1f}" for one in home.movable), flush=True)
        stopping.wait()


@app.command("eval-errands")
def evaluate_errands(
    seed: Annotated[list[int], typer.Option(help="A simulated house. Repeatable.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For memories and results. A run goes on from them.")
    ],
    each: Annotated[int, typer.Option(min=1, help="Errands in each house.")] = 12,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Score errands for things that have stayed, moved, gone, or been swapped for a lookalike."""
    from focusgraph_ros.evaluation import errands

    (folder := expanded(out)).mkdir(parents=True, exist_ok=True)
    done = []
    for one in errands.trials(settings_from(None, config, assignments), seed, each, folder):
        done.append(one)
        print(printable(f"House {one.seed}, {one.name}, {one.case}: {one.errand}. {one.message}"), flush=True)
    print("\n".join(errands.table(done)))


@app.command("eval-things")
def evaluate_things(
    seed: Annotated[
        list[int] | None, typer.Option(help="A simulated house, visited twice. Repeatable.")
    ] = None,
    memory_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the houses' memories, to use them again.")
    ] = None,
    memory: Annotated[Path | None, typer.Option(metavar="FILE", help="A memory of a real scene.")] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The names and positions of that scene's things.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Score counts, positions and changes against the truth."""
    from focusgraph_ros.evaluation import things

    if bool(memory) != bool(labels) or not (seed or memory):
        raise InputError("Give --seed, or --memory with --labels.")
    scenes = [(expanded(memory), things.read_labels(expanded(labels)))] if memory and labels else []
    settings = settings_from(None, config, assignments)
    tally = things.evaluate(settings, seed or [], memory_dir and expanded(memory_dir), scenes)
    print(printable("\n".join(tally.lines())))
