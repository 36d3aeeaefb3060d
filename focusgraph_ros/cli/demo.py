"""`focusgraph demo`."""

from __future__ import annotations

import logging
import tempfile
import threading
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from
from focusgraph_ros.errors import ModelError
from focusgraph_ros.nodes import environment, names
from focusgraph_ros.settings import Settings

app = typer.Typer()
log = logging.getLogger(__name__)

SEED = 0
KINDS = ("object", "multi", "order", "choice", "absent")  # the first question of each is asked
RATE = 4.0
TIMEOUT_S = 600.0  # on a slow CPU, the first question also waits for the models and the embeddings


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the bag and the memory in this new folder.")
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Render a robot's tour of a house, play it through the live nodes, and ask them about it."""
    from focusgraph_ros.evaluation.simulator.episode import simulate
    from focusgraph_ros.nodes.supervisor import running_apart

    environment.require_ros()
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        topics = {"camera.image_topic": names.PLAYED_IMAGE, "camera.depth_topic": names.PLAYED_DEPTH}
        settings = settings_from(folder / "memory.db", config, assignments, flags=topics)
        log.info("Rendering a tour of a house.")
        (bag,) = simulate(SEED, folder, tours=1)
        with running_apart(settings) as (namespace, given_up):
            _play(bag, settings, namespace, given_up)
            _ask(folder / "questions.jsonl", namespace)


def _play(bag: Path, settings: Settings, namespace: str, stopping: threading.Event) -> None:
    from tqdm import tqdm

    from focusgraph_ros.nodes.client import command_node
    from focusgraph_ros.nodes.player import Player
    from focusgraph_ros.sources.opening import open_source

    recording = open_source(bag, Settings().camera)
    with command_node(names.PLAYER, namespace) as node:
        player = Player(node, settings.camera.base_frame, stopping, clock=False)
        player.play(tqdm(recording, "Playing", recording.length, unit="frame", disable=None), RATE)


def _ask(questions: Path, namespace: str) -> None:
    from focusgraph_ros.answers import Question, Status
    from focusgraph_ros.cli.ask import described
    from focusgraph_ros.nodes.client import ask_live
    from focusgraph_ros.sources.questions import read_questions

    first_of = {record["kind"]: record for record in reversed(read_questions(questions))}
    for record in (first_of[kind] for kind in KINDS if kind in first_of):
        question = Question(record["question"], tuple(record.get("choices", ())))
        print(f"\n> {question.text} {' / '.join(record.get('choices', ()))}".rstrip(), flush=True)
        answer = ask_live(question, TIMEOUT_S, namespace)
        if answer.status not in (Status.ANSWERED, Status.NOT_SEEN):
            raise ModelError(answer.message)
        print(described(answer), flush=True)
