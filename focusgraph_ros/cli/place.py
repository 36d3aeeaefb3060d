"""`focusgraph place`."""

from __future__ import annotations

from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, settings_from

app = typer.Typer()


@app.command()
def place(
    name: Annotated[str, typer.Argument(help='Such as "loading dock". A name that is in use moves.')],
    image_id: Annotated[int, typer.Argument(help="An `image_id` from an answer.")],
    memory: MemoryOption = None,
    config: ConfigOption = None,
) -> None:
    """Name the place where a frame was taken, so that questions can speak of it."""
    from focusgraph_ros.store import places
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory) as store:
        places.name_place_of(store, name, image_id)
