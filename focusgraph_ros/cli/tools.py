"""A memory for people and for agents: `focusgraph serve`, `report` and `mcp`."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, PresetOption, SetOption, settings_from
from focusgraph_ros.cli.robot import TAKES_ROS_ARGUMENTS, ros_arguments_of
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.settings import Settings

app = typer.Typer()
log = logging.getLogger(__name__)
NICENESS = 10


@app.command(context_settings=TAKES_ROS_ARGUMENTS)
def serve(
    context: typer.Context,
    memory: MemoryOption = None,
    live: Annotated[bool, typer.Option("--live", help="Wait for the running nodes, and use them.")] = False,
    namespace: Annotated[str, typer.Option(help="The robot's namespace.")] = "",
    host: Annotated[str | None, typer.Option(help="The address to listen on: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="The port: 8470.")] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Serve the live page until Ctrl-C: of the running nodes, or with --memory of a file."""
    from focusgraph_ros.nodes.environment import has_ros
    from focusgraph_ros.nodes.process import stop_on_signals

    arguments = ros_arguments_of(context)
    live = live or bool(namespace or arguments)
    if live and memory:
        raise InputError("The running nodes have their own memory; leave --memory out.")
    settings = settings_from(memory, config, assignments, flags={"web.host": host, "web.port": port})
    os.nice(NICENESS)
    with ExitStack() as stack:
        if live or (not memory and has_ros() and _are_nodes_running()):
            link = stack.enter_context(live_page(namespace, settings, arguments))
        else:
            log.info("Serving the file %s, with no robot.", settings.memory)
            link = stack.enter_context(_file_page(settings))
        stopping = stop_on_signals()
        print(f"Open {link}", flush=True)
        stopping.wait()


@contextmanager
def live_page(
    namespace: str, settings: Settings | None = None, arguments: Sequence[str] = ()
) -> Iterator[str]:
    """Serve the running nodes' page, by default on any free port. Gives its link."""
    from focusgraph_ros.nodes.commands.client import command_node
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.web.server import serving

    with command_node(f"focusgraph_page_{os.getpid()}", namespace, arguments) as node:
        from focusgraph_ros.nodes.commands.operator import Operator

        with closing(Operator(node)) as robot:
            settings = (settings or Settings().changed({"web.port": 0})).changed(robot.settings())
            with Store(settings.memory) as store, serving(store, settings, robot) as link:
                yield link


@contextmanager
def _file_page(settings: Settings) -> Iterator[str]:
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.web.robot import NoRobot
    from focusgraph_ros.web.server import serving

    with Store(settings.memory) as store, closing(Models(settings.models)) as models:
        robot = NoRobot(store, models, settings)
        with serving(store, settings, robot) as link:
            yield link


def _are_nodes_running() -> bool:
    from focusgraph_ros.nodes.commands.client import DISCOVERY_S, command_node, spin_until

    with command_node(f"focusgraph_find_{os.getpid()}") as node:
        return spin_until(node, lambda: ("query", "/") in node.get_node_names_and_namespaces(), DISCOVERY_S)


@app.command()
def report(
    out: Annotated[Path, typer.Option(metavar="PAGE.html", help="Where to write the page.")],
    memory: MemoryOption = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Questions to answer and explain: JSON Lines or CSV.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
    preset: PresetOption = "default",
) -> None:
    """Write a memory as one HTML page: its floor plan, things, clips and answers."""
    from focusgraph_ros.web.report import write_report

    write_report(settings_from(memory, config, assignments, preset), expanded(out), questions)
    print(out)


@app.command()
def mcp(
    memory: MemoryOption = None,
    live: Annotated[bool, typer.Option("--live", help="Use the running nodes, and load no model.")] = False,
    namespace: Annotated[str, typer.Option(help="With --live, the robot's namespace.")] = "",
    write: Annotated[bool, typer.Option("--write", help="Let the agent teach, and set watches.")] = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Let an LLM agent ask, search and look at a memory, over MCP on stdin and stdout."""
    if find_spec("mcp") is None:
        raise InputError("The MCP SDK is not installed; add it with `pip install 'mcp>=2'`.")
    if live and memory:
        raise InputError("--live uses the running nodes' memory; leave --memory out.")
    from focusgraph_ros.mcp_server import make_live_server, make_server
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.nodes.commands.client import ask_live, live_memory
    from focusgraph_ros.store.database import Store

    settings = settings_from(memory, config, assignments)
    if live:
        with Store(live_memory(namespace)) as store:
            make_live_server(
                store,
                settings,
                lambda question, ticket: ask_live(question, ticket.remaining_s, namespace),
                write,
            ).run("stdio")
    else:
        with Store(settings.memory) as store, closing(Models(settings.models)) as models:
            make_server(store, models, settings, write).run("stdio")
