"""`focusgraph chat`."""

from __future__ import annotations

import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from focusgraph_ros.cli.ask import asking, described
from focusgraph_ros.cli.options import ConfigOption, JsonOption, MemoryOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError

app = typer.Typer()


@app.command()
def chat(
    memory: MemoryOption = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="For each request.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Talk to the running nodes.")] = False,
    namespace: Annotated[str, typer.Option(help="With --live, the robot's namespace.")] = "",
    details: Annotated[bool, typer.Option("--details", help="Show each confidence, goal and image.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Hold a conversation, one request a line. The robot does not move. Ctrl-D ends it."""
    if live and memory:
        raise InputError("--live talks to the running nodes, with their memory; leave --memory out.")
    settings = settings_from(memory, config, assignments, flags={"recall.timeout_s": timeout})
    name = uuid.uuid4().hex
    with asking(settings, live, namespace) as answer_to:
        for text in _requests():
            answer = answer_to(Question(text, conversation=name))
            if as_json:
                print(json.dumps({"question": text} | answer.to_dict()), flush=True)
            else:
                print(
                    described(answer) if details else printable(answer.answer or answer.message), flush=True
                )


def _requests() -> Iterator[str]:
    prompt = "> " if sys.stdin.isatty() and sys.stdout.isatty() else ""
    if prompt:
        with suppress(ImportError):
            import readline  # noqa: F401  # with it, `input` has a history and editing
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    with suppress(EOFError):
        while True:
            if text := input(prompt).strip("\ufeff \t\r"):
                yield text
