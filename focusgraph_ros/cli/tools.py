"""A memory for people and for agents: `focusgraph report` and `mcp`."""

from __future__ import annotations

from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, PresetOption, SetOption, settings_from
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded

app = typer.Typer()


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
    """Write a memory as one HTML page: its path, timeline, clips and search."""
    from focusgraph_ros.report.page import write_report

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
