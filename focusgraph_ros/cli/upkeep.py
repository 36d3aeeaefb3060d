"""Looking after a memory: `focusgraph forget`, `backup`, `merge` and `reindex`."""

from __future__ import annotations

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded

app = typer.Typer()


@app.command()
def forget(
    memory: MemoryOption = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Forget from this time on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Forget up to this time.")] = None,
    session: Annotated[int | None, typer.Option(metavar="ID", help="Forget only in this session.")] = None,
    config: ConfigOption = None,
) -> None:
    """Erase a span of time or a session, and leave no trace of it in the file."""
    from focusgraph_ros.core.times import parse_time
    from focusgraph_ros.store import forgetting
    from focusgraph_ros.store.database import Store

    since_ns, until_ns = (None if text is None else parse_time(text) for text in (since, until))
    store = Store(settings_from(memory, config).memory)
    if store.stand_in:  # forgetting may make the room that its upgrade lacks
        store = Store(store.path, migrate=False)
    with store:
        print(f"Frames forgotten: {forgetting.forget(store, since_ns, until_ns, session)}")


@app.command()
def backup(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The copy, which must not exist yet.")],
    memory: MemoryOption = None,
    config: ConfigOption = None,
) -> None:
    """Copy a memory as it is at one moment, even while it is being recorded."""
    from focusgraph_ros.store import copies
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory, migrate=False) as store:
        copies.backup(store, expanded(out))
    print(out)


@app.command()
def merge(
    sources: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Other robots' memories.")],
    memory: MemoryOption = None,
    robot: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Who recorded FILE. Default: its name, or its folder's for memory.db."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Bring other robots' memories into this one. Run again, it adds only what is new."""
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.store.merging import memories

    if robot is not None and (len(sources) > 1 or not robot.strip()):
        raise InputError("--robot is the name of one robot; give it with one FILE.")
    with ExitStack() as held:
        opened = [held.enter_context(Store(path)) for path in sources]
        target = held.enter_context(Store(settings_from(memory, config).memory, create=True))
        for source in opened:
            name = robot or (source.path.parent.name if source.path.stem == "memory" else source.path.stem)
            name = " ".join(name.encode(errors="replace").decode().split()) or source.path.name
            print(printable(f"Frames added from {name}: {memories.merge(target, source, name)}"))


@app.command()
def reindex(
    memory: MemoryOption = None,
    embedder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Default: the setting models.embedder.")
    ] = None,
    captions: Annotated[
        bool, typer.Option("--captions", help="Also caption the clips that are waiting or have failed.")
    ] = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Move a memory to another embedder, and embed whatever lacks a vector. It resumes if interrupted."""
    from focusgraph_ros import ingest as offline
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.store.database import Store

    settings = settings_from(memory, config, assignments, flags={"models.embedder": embedder})
    with Store(settings.memory) as store, closing(Models(settings.models)) as models:
        offline.reindex(store, settings, models, captions=captions)
        print(f"{store.path} is indexed by {settings.models.embedder}.")
