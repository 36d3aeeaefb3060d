"""`focusgraph chat`."""

from __future__ import annotations

import json
import logging
import sys
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated

import typer

from focusgraph_ros.cli.ask import asking, described
from focusgraph_ros.cli.options import ConfigOption, JsonOption, MemoryOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def chat(
    memory: MemoryOption = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="For each request.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Talk to the running nodes.")] = False,
    drive: Annotated[
        bool, typer.Option("--drive", help="With --live, go where the robot is asked to.")
    ] = False,
    namespace: Annotated[str, typer.Option(help="With --live, the robot's namespace.")] = "",
    details: Annotated[bool, typer.Option("--details", help="Show each confidence, goal and image.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Hold a conversation, one request a line. Ctrl-D ends it, and Ctrl-C also cancels any drive."""
    if live and memory:
        raise InputError("--live talks to the running nodes, with their memory; leave --memory out.")
    if drive and not live:
        raise InputError("Only the running nodes can drive; add --live.")
    settings = settings_from(memory, config, assignments, flags={"recall.timeout_s": timeout})
    name, stopping, errands = uuid.uuid4().hex, threading.Event(), list[Future[None]]()
    with asking(settings, live, namespace) as answer_to, ThreadPoolExecutor() as pool:
        try:
            for text in _requests():
                answer = answer_to(Question(text, conversation=name))
                line = described(answer) if details else printable(answer.answer or answer.message)
                print(json.dumps({"question": text} | answer.to_dict()) if as_json else line, flush=True)
                if drive and answer.act == "go":
                    errands.append(pool.submit(_go, namespace, name, stopping, heard := threading.Event()))
                    heard.wait()  # or the next request would change what "there" means
            for errand in errands:
                errand.result()
        finally:
            stopping.set()


def _go(namespace: str, conversation: str, stopping: threading.Event, heard: threading.Event) -> None:
    """On a thread of its own, so that "stop" can be typed meanwhile."""
    from focusgraph_ros.nodes.commands.errand import send_errand

    def tell(line: str) -> None:
        if told:  # the first line comes before the nodes have read the request
            log.info("  %s", line)
            heard.set()
        told.append(line)

    told: list[str] = []
    try:
        log.info(
            "  %s",
            send_errand(namespace, tell, stopping, request="Go there", conversation=conversation).message,
        )
    except InputError as error:
        log.error("focusgraph: %s", error)
    finally:
        heard.set()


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
