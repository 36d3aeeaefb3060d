"""`focusgraph demo` and `focusgraph go`."""

from __future__ import annotations

import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.nodes import environment, names
from focusgraph_ros.nodes.commands.errand import send_errand
from focusgraph_ros.nodes.process import stop_on_signals
from focusgraph_ros.settings import Settings

if TYPE_CHECKING:
    from focusgraph_ros.nodes.simulator import Simulator

app = typer.Typer()

SEED, THING = 0, "teddy bear"
STALL_S = 120.0
TIMEOUT_S = 600.0  # the first question may wait for a download
FLAGS = {
    "camera.image_topic": names.PLAYED_IMAGE,
    "camera.depth_topic": names.PLAYED_DEPTH,
    "driving.enabled": True,
    "recall.timeout_s": TIMEOUT_S,
}


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the memory in this new folder.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """A simulated robot tours a house and finds a moved thing. In a terminal it then waits for you."""
    _say("Starting a simulated robot, and the nodes that remember what it sees.")
    from focusgraph_ros.cli.tools import live_page
    from focusgraph_ros.evaluation.simulator.driving import Simulation
    from focusgraph_ros.evaluation.simulator.home import Home
    from focusgraph_ros.nodes.commands.supervisor import running_apart
    from focusgraph_ros.web.report import write_report

    environment.require_ros()
    from focusgraph_ros.nodes.simulator import simulating

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        folder = expanded(out or stack.enter_context(tempfile.TemporaryDirectory()))
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; give --out a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        settings, simulation = (
            settings_from(folder / "memory.db", config, assignments, flags=FLAGS),
            Simulation(Home(SEED)),
        )
        namespace, given_up = stack.enter_context(running_apart(settings))
        robot = stack.enter_context(simulating(simulation, namespace))
        if link := sys.stdin.isatty() and sys.stdout.isatty() and stack.enter_context(live_page(namespace)):
            _say(f"Watch it at {link}")
        _tour(robot, settings, given_up)
        _errand(robot, namespace, given_up)
        if out:
            write_report(settings, folder / "report.html")
            _say(f"\nIts floor plan and pictures are in {(folder / 'report.html').absolute()}")
        if link:
            things = ", ".join(one.name for one in simulation.home.movable)
            _say(f"\nThe robot is yours until Ctrl-C. Its house has: {things}.")
            _say(f"Ask it, and send it somewhere: {link}")
            given_up.wait()


@app.command()
def go(
    request: Annotated[str, typer.Argument(help='Such as "Go to the red mug".')],
    search: Annotated[bool, typer.Option("--search", help="After a miss, look wherever it may be.")] = False,
    max_time: Annotated[float, typer.Option(metavar="SECONDS", help="0: driving.max_time_s.")] = 0.0,
    max_distance: Annotated[float, typer.Option(metavar="METRES", help="0: driving.max_distance_m.")] = 0.0,
    namespace: Annotated[str, typer.Option(help="The robot's namespace.")] = "",
) -> None:
    """Send the running robot to a thing, and have it look. Ctrl-C stops it. It exits 1 unless it is found."""
    limits = {"search": search, "max_time_s": max_time, "max_distance_m": max_distance}
    result = _reported(namespace, stop_on_signals(), request=request, **limits)
    raise typer.Exit(result.outcome != result.FOUND)


def _tour(robot: Simulator, settings: Settings, given_up: threading.Event) -> None:
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.store.vectors import count_unembedded

    robot.route.extend(robot.simulation.home.tour)
    _count_down("Touring the house", "turn", lambda: len(robot.route) + bool(robot.simulation.goal), given_up)
    with Store(settings.memory) as store:
        _count_down("Indexing its pictures", "frame", lambda: count_unembedded(store), given_up)


def _count_down(title: str, unit: str, left: Callable[[], int], given_up: threading.Event) -> None:
    """If it stalls, the first question says why."""
    from tqdm import tqdm

    _say(f"{title}.")
    with tqdm(total=(last := left()), unit=unit, disable=None, leave=False) as bar:
        progress_at = time.monotonic()
        while last and time.monotonic() - progress_at < STALL_S:
            if given_up.wait(0.5):
                raise InputError("The nodes have stopped; their message is above.")
            if (now := left()) < last:
                bar.update(last - now)
                last, progress_at = now, time.monotonic()


def _errand(robot: Simulator, namespace: str, given_up: threading.Event) -> None:
    from focusgraph_ros.core.answers import Question
    from focusgraph_ros.nodes.commands.client import ask_live

    _say(f"\n> Where is the {THING}?")
    answer = ask_live(Question(f"Where is the {THING}?"), TIMEOUT_S, namespace)
    if not answer.answer:
        raise ModelError(answer.message)
    _say(answer.answer)
    home = robot.simulation.home
    moved = home.move(next(one for one in home.movable if one.name == THING), random.Random(SEED))
    _say(
        f"\nUnseen by the robot, someone takes the {THING} to the {moved.room.name}.\n\n> Go to the {THING}."
    )
    _reported(namespace, given_up, request=f"Go to the {THING}.", search=True, max_time_s=2 * TIMEOUT_S)


def _reported(namespace: str, stopping: threading.Event, **goal: Any) -> Any:
    result = send_errand(namespace, lambda line: _say(f"  {line}"), stopping, **goal)
    _say(result.message)
    if result.goal.has_position:
        at = result.goal.position.point
        _say(f"  It is at x {at.x:.2f}  y {at.y:.2f}, in image {result.goal.image_id}.")
    _say(f"  The robot drove {result.driven_m:.1f} m, and looked at {len(result.looked)} pictures.")
    return result


def _say(text: str) -> None:
    print(printable(text), flush=True)
