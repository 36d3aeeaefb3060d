"""`focusgraph demo`."""

from __future__ import annotations

import json
import logging
import tempfile
import threading
import time
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.nodes import environment, names
from focusgraph_ros.settings import Settings

app = typer.Typer()
log = logging.getLogger(__name__)

SEED = 0
RATE = 4.0
STALL_S = 60.0
TIMEOUT_S = 600.0  # the first question may wait for a download


@app.command()
def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the bag, memory, evidence and report in this new folder."),
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Render a robot's two tours of a house, play them through the live nodes, and ask about them."""
    from focusgraph_ros.evaluation.simulator.episode import simulate
    from focusgraph_ros.nodes.commands.supervisor import running_apart
    from focusgraph_ros.web.report import write_report

    environment.require_ros()
    with tempfile.TemporaryDirectory() as scratch:
        folder = expanded(out or scratch)
        topics = {"camera.image_topic": names.PLAYED_IMAGE, "camera.depth_topic": names.PLAYED_DEPTH}
        settings = settings_from(folder / "memory.db", config, assignments, flags=topics)
        log.info("Rendering two tours of a house, in which things move, come and go.")
        (bag,) = simulate(SEED, folder, tours=2)
        asked = _questions(folder)
        with running_apart(settings) as (namespace, given_up):
            _play(bag, settings, namespace, given_up)
            _await_embeddings(settings)
            _ask(asked, folder, namespace)
        if out:
            lines = (json.dumps({"id": kind, "question": text}) + "\n" for kind, text in asked.items())
            (folder / "asked.jsonl").write_text("".join(lines))
            write_report(settings, folder / "report.html", folder / "asked.jsonl")
            print(f"\nOpen {(folder / 'report.html').absolute()} to see the map and check each answer.")


def _questions(folder: Path) -> dict[str, str]:
    """By their kinds."""
    from focusgraph_ros.evaluation.simulator.world import World
    from focusgraph_ros.sources.files.questions import read_questions

    first_of = {one["kind"]: one["question"] for one in reversed(read_questions(folder / "questions.jsonl"))}
    things = World(SEED).things
    [gone] = {thing.name for thing in things} - {thing.name for thing in things if 1 in thing.tours}
    return {
        "object": first_of["object"],
        "count": "How many snowmen are there?",  # one, which both tours pass
        "change": f"Is the {gone} still there?",
        "gone": f"Take me to the {gone}.",
        "absent": first_of["absent"],
    }


def _play(bag: Path, settings: Settings, namespace: str, stopping: threading.Event) -> None:
    from tqdm import tqdm

    from focusgraph_ros.nodes.commands.client import command_node
    from focusgraph_ros.nodes.commands.player import Player
    from focusgraph_ros.sources.opening import open_source

    recording = open_source(bag, Settings().camera)
    with command_node(names.PLAYER, namespace) as node:
        player = Player(node, settings.camera.base_frame, stopping, clock=False)
        player.play(tqdm(recording, "Playing", recording.length, unit="frame", disable=None), RATE)


def _await_embeddings(settings: Settings) -> None:
    """If they stall, the first question says why."""
    from tqdm import tqdm

    from focusgraph_ros.store.database import Store
    from focusgraph_ros.store.vectors import count_unembedded

    with Store(settings.memory) as store:
        total, progress_at = count_unembedded(store), time.monotonic()
        with tqdm(desc="Embedding", total=total, unit="frame", disable=None) as bar:
            left = total
            while left and time.monotonic() - progress_at < STALL_S:
                time.sleep(0.5)
                before, left = left, count_unembedded(store)
                if left < before:
                    bar.update(before - left)
                    progress_at = time.monotonic()


def _ask(asked: dict[str, str], folder: Path, namespace: str) -> None:
    import cv2

    from focusgraph_ros.cli.ask import described
    from focusgraph_ros.core.answers import Question, Status
    from focusgraph_ros.nodes.commands.client import ask_live
    from focusgraph_ros.nodes.query.display import contact_sheet
    from focusgraph_ros.store.database import Store

    for kind, text in asked.items():
        print(f"\n> {text}", flush=True)
        answer = ask_live(Question(text), TIMEOUT_S, namespace)
        if answer.status not in (Status.ANSWERED, Status.NOT_SEEN, Status.UNSUPPORTED):
            raise ModelError(answer.message)
        print(described(answer), flush=True)
        with Store(folder / "memory.db") as store:
            cv2.imwrite(str(folder / f"evidence_{kind}.jpg"), contact_sheet(store, answer))
