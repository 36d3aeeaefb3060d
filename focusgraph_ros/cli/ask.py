"""`focusgraph ask`."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from focusgraph_ros.cli.options import (
    ConfigOption,
    JsonOption,
    MemoryOption,
    PresetOption,
    SelectorOption,
    SetOption,
    settings_from,
)
from focusgraph_ros.cli.terminal import printable
from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.settings import Settings

app = typer.Typer()
log = logging.getLogger(__name__)

EXIT_CODES = {Status.ANSWERED: 0, Status.NOT_SEEN: 0, Status.EMPTY_MEMORY: 0}
EXIT_CODES |= {
    Status.INVALID_REQUEST: 2,
    Status.UNSUPPORTED: 2,
    Status.MEMORY_ERROR: 2,
    Status.MODEL_ERROR: 2,
}


@app.command()
def ask(
    question: Annotated[str | None, typer.Argument(help="In English.")] = None,
    memory: MemoryOption = None,
    choices: Annotated[
        list[str] | None, typer.Option("--choice", help="An allowed answer. Repeatable.")
    ] = None,
    questions: Annotated[Path | None, typer.Option(metavar="FILE", help="Many, as JSONL or CSV.")] = None,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="An example of what to find.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Search from this time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Search up to this time.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="For each question.")] = None,
    selector: SelectorOption = None,
    live: Annotated[bool, typer.Option("--live", help="Ask the running nodes.")] = False,
    namespace: Annotated[str, typer.Option(help="With --live, the robot's namespace.")] = "",
    plan_only: Annotated[
        bool, typer.Option("--plan-only", help="Print how it is read, as JSON, and search nothing.")
    ] = False,
    as_json: JsonOption = False,
    preset: PresetOption = "default",
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Answer a question, with its evidence and goals."""
    from focusgraph_ros.sources.files.questions import question_of, read_questions
    from focusgraph_ros.sources.images import read_picture

    if (questions is None) == (question is None and picture is None) or (questions and choices):
        raise InputError("Give either a QUESTION, with any --choice or --picture, or --questions FILE.")
    if live and (memory or selector):
        raise InputError(
            "--live asks the running nodes, with their memory and selector; leave those flags out."
        )
    if live and plan_only:
        raise InputError("--plan-only reads the request here, with no nodes; leave --live out.")
    settings = settings_from(
        memory, config, assignments, preset, {"selector.name": selector, "recall.timeout_s": timeout}
    )
    bounds = {name: time for name, time in (("since", since), ("until", until)) if time is not None}
    records: list[dict[str, Any]] = (
        read_questions(questions)
        if questions
        else [{"id": "1", "question": question or "", "choices": choices or []}]
    )
    example = read_picture(picture) if picture else None
    asked = {record["id"]: replace(question_of(bounds | record), picture=example) for record in records}

    if plan_only:
        return _print_plans(asked, settings)
    exit_code = 0
    with asking(settings, live, namespace) as answer_to:
        for id_, one in asked.items():
            answer = answer_to(one)
            if as_json:
                print(json.dumps({"id": id_} | answer.to_dict()), flush=True)
            elif questions or EXIT_CODES.get(answer.status) == 0:
                print(printable(f"[{id_}] {one.text}\n" if questions else "") + described(answer), flush=True)
            if code := EXIT_CODES.get(answer.status, 1):
                log.error("focusgraph: %s%s", f"question {id_}: " if questions else "", answer.message)
                exit_code = max(exit_code, code)
    raise typer.Exit(exit_code)


def described(answer: Answer) -> str:
    lines = [answer.answer or answer.message]
    lines.append(
        f"  {answer.status.value}, confidence {answer.confidence:.2f}{', degraded' * answer.degraded}"
    )
    for goal in answer.goals:
        pose = goal.approach or goal.pose
        where = f"x {pose.x:.2f}  y {pose.y:.2f}  yaw {pose.yaw:.2f} in {pose.frame}" if pose else "no pose"
        lines.append(f"  goal      {where}  ({goal.target}, image {goal.image_id})")
    if answer.evidence:
        lines.append(f"  evidence  images {' '.join(str(frame.image_id) for frame in answer.evidence)}")
    if answer.answer and answer.message:
        lines.append(f"  note      {answer.message}")
    return printable("\n".join(lines))


def _print_plans(asked: dict[str, Question], settings: Settings) -> None:
    """It needs no memory, but knows the taught places of one that is there."""
    from focusgraph_ros.core.ticket import Effort, Ticket
    from focusgraph_ros.language.orders import order_in
    from focusgraph_ros.language.plan import Plan
    from focusgraph_ros.language.planner import make_plan
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.store.places import places

    taught = []
    if expanded(settings.memory).exists():
        with Store(settings.memory) as store:
            taught = [place.name for place in places(store)]
    with closing(Models(settings.models)) as models:
        for id_, question in asked.items():
            effort = Effort(Ticket.within(settings.recall.timeout_s))
            try:
                question.check()
                plan = order_in(question.text) or make_plan(question, taught, models, effort)
            except InputError as error:
                plan = Plan.declined(str(error))
            print(json.dumps({"id": id_, "plan": plan.shown()}), flush=True)


@contextmanager
def asking(settings: Settings, live: bool, namespace: str) -> Iterator[Callable[[Question], Answer]]:
    if live:
        from focusgraph_ros.nodes.commands.client import ask_live

        yield lambda question: ask_live(question, settings.recall.timeout_s, namespace)
        return
    from focusgraph_ros.core.ticket import Ticket
    from focusgraph_ros.dialogue.dialogue import Dialogue
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.store.database import Store

    with Store(settings.memory) as store, closing(Models(settings.models)) as models:
        recall = Dialogue(store, models, settings, takes_orders=True)
        yield lambda question: recall.ask(question, Ticket.within(settings.recall.timeout_s))
