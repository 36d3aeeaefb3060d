"""`focusgraph correct` and `focusgraph adopt`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.paths import expanded

app = typer.Typer()


@app.command()
def correct(
    poses: Annotated[Path, typer.Argument(help="The optimised trajectory, in a form that `--poses` takes.")],
    memory: MemoryOption = None,
    session: Annotated[
        int | None, typer.Option(metavar="ID", help="Needed if the memory has several.")
    ] = None,
    map_id: Annotated[
        str | None, typer.Option(metavar="NAME", help="The map of the new poses. Default: the session's.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Replace a session's poses with better ones. Named places and the positions of things move with them."""
    from focusgraph_ros.record.correction import correct_from_file
    from focusgraph_ros.store.database import Store

    settings = settings_from(memory, config, assignments)
    with Store(settings.memory) as store:
        print(correct_from_file(store, expanded(poses), settings, session, map_id))


@app.command()
def adopt(
    memory: MemoryOption = None,
    session: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Only this one, unchecked. May be repeated.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Put old sessions, whose map has no stored grid, on the map that the robot was last on."""
    from focusgraph_ros.record import adoption
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory) as store:
        for line in adoption.adopt(store, session or ()):
            print(printable(line))
