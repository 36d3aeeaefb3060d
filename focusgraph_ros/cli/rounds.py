"""`focusgraph round`."""

from __future__ import annotations

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, JsonOption, MemoryOption, SetOption, settings_from
from focusgraph_ros.cli.terminal import local_time, printable
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.rounds import Round

app = typer.Typer()


@app.command("round")
def do_round(
    checklist: Annotated[Path, typer.Argument(help="A YAML file.")],
    drive: Annotated[
        bool, typer.Option("--drive", help="Have the running robot drive the round now.")
    ] = False,
    session: Annotated[
        int | None, typer.Option(metavar="ID", help="The recorded round. Default: the newest session.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="When the recorded round began.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="When it ended.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with the pictures.")
    ] = None,
    namespace: Annotated[str, typer.Option(help="The nodes' namespace, for --drive.")] = "",
    memory: MemoryOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Go through a checklist, on what was recorded or by driving. It exits 1 unless every check passes."""
    from focusgraph_ros.core.ticket import Ticket
    from focusgraph_ros.core.times import parse_time
    from focusgraph_ros.errands.checklist import MAX_BYTES, read_checklist
    from focusgraph_ros.errands.rounds import Rounds
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.nodes.commands.client import live_memory
    from focusgraph_ros.recall.method import Recall
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.web.report import write_report

    with expanded(checklist).open("rb") as file:
        listed = read_checklist(file.read(MAX_BYTES + 1))
    settings = settings_from(memory, config, assignments)
    if drive and (session is not None or since or until or memory):
        raise InputError("--drive makes a new round in the robot's memory; leave out --memory and the times.")
    if drive:
        done = _driven(listed.as_yaml(), namespace)
        settings = settings.changed({"memory": str(live_memory(namespace))} if out else {})
    else:
        since_ns, until_ns = (None if text is None else parse_time(text) for text in (since, until))
        with Store(settings.memory) as store, closing(Models(settings.models)) as models:
            rounds = Rounds(store, settings, Recall(store, models, settings))
            done = rounds.recorded(listed, Ticket(), session, since_ns, until_ns)
    lines = []
    for one in done.findings:
        seen = f"  ({local_time(one.stamp_ns)}, image {one.image_id})" if one.image_id else ""
        lines.append(f"{one.outcome.value.replace('_', ' '):<9} {one.check}. {one.message}".strip() + seen)
    print(
        json.dumps(done.to_dict())
        if as_json
        else printable("\n".join([*lines, f"{done.name}: {done.summary}."]))
    )
    if out:
        write_report(settings, expanded(out), round_id=done.id)
    raise typer.Exit(not done.passed)


def _driven(checklist: str, namespace: str) -> Round:
    """Ctrl-C cancels it, and what was found until then is the result."""
    from focusgraph_ros.nodes.commands.errand import send_round
    from focusgraph_ros.nodes.process import stop_on_signals

    def tell(check: str) -> None:
        print(printable(f"Checking that {check}."), file=sys.stderr, flush=True)

    result = send_round(namespace, tell, stop_on_signals(), checklist)
    if not result.round.id:
        raise InputError(result.message)
    from focusgraph_ros.nodes.query.rounds import round_from  # late, as it needs ROS

    return round_from(result.round)
