"""The entry point. Progress goes to stderr, results to stdout, and a user's mistake exits 2 with one line."""

import logging
import sys

import typer

from focusgraph_ros.cli import (
    ask,
    chat,
    contents,
    correct,
    demo,
    evaluate,
    evolve,
    ingest,
    models,
    place,
    robot,
    rounds,
    selector,
    simulate,
    things,
    tools,
    upkeep,
)
from focusgraph_ros.cli.options import PAPERS
from focusgraph_ros.cli.terminal import PrintableLog, printable
from focusgraph_ros.core.errors import FocusGraphError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
PANELS = {
    "Record and ask": (ingest, ask, chat, things, rounds, place, correct, contents),
    "On a robot": (demo, robot, models),
    "Keep and share": (upkeep, tools),
    "Evaluate": (evaluate, simulate),
    PAPERS: (selector, evolve),
}
for panel, modules in PANELS.items():
    for module in modules:
        for entry in (*module.app.registered_commands, *module.app.registered_groups):
            entry.rich_help_panel = panel
        app.add_typer(module.app)


@app.callback()
def focusgraph() -> None:
    """A long visual memory for robots."""


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PrintableLog())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("focusgraph_ros").setLevel(logging.INFO)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        _refuse(f"{error.format_message()} (see --help)")  # type: ignore[attr-defined]
    except (FocusGraphError, OSError) as error:
        _refuse(str(error))


def _refuse(message: str) -> None:
    print(f"focusgraph: {printable(message)}", file=sys.stderr)
    sys.exit(2)
