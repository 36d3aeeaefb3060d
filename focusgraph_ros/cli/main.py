"""The entry point. Progress goes to stderr, results to stdout, and a user's mistake exits 2 with one line."""

import logging
import sys

import typer

from focusgraph_ros.errors import FocusGraphError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
