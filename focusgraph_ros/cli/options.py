"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.settings import PRESETS, Settings, read_file

PAPERS = "For the papers' methods"  # a panel of --help

MemoryOption = Annotated[
    Path | None, typer.Option("--memory", metavar="FILE", help="The memory file.", show_default=False)
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="YAML", help="Settings, or a ROS parameter file.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change one setting. Repeatable.")
]
PresetOption = Annotated[
    str,
    typer.Option("--preset", help="`default`, or `paper` for the published method.", rich_help_panel=PAPERS),
]
SelectorOption = Annotated[
    str | None,
    typer.Option("--selector", help="`retrieval`, `prompted`, or a trained one.", rich_help_panel=PAPERS),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def settings_from(
    memory: Path | None = None,
    config: Path | None = None,
    assignments: list[str] | None = None,
    preset: str = "default",
    flags: dict[str, Any] | None = None,
) -> Settings:
    """The defaults, then the preset, the file, `--set`, and the command's own flags where they were given."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}; choose from {', '.join(PRESETS)}.")
    changes = PRESETS[preset] | (read_file(expanded(config)) if config else {})
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}.")
        changes[name.strip()] = value.strip()
    given = {"memory": str(memory) if memory else None} | (flags or {})
    return Settings().changed(changes | {name: value for name, value in given.items() if value is not None})
