"""The entry point. Progress goes to stderr, results to stdout, and a user's mistake exits 2 with one line."""

import importlib
import logging
import pkgutil
import sys

import typer

from focusgraph_ros import cli
from focusgraph_ros.errors import FocusGraphError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(cli.__path__):
    if module.name not in ("main", "options"):
        app.add_typer(importlib.import_module(f"{cli.__name__}.{module.name}").app)


@app.callback()
def focusgraph() -> None:
    """A long visual memory for robots."""


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("focusgraph_ros").setLevel(logging.INFO)
    try:
        app()
    except FocusGraphError as error:
        print(f"focusgraph: {error}", file=sys.stderr)
        sys.exit(2)
