"""Train the request tagger further, save its weights, and score it."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from safetensors.torch import load_file, save_file

from focusgraph_ros.models.tagger import WEIGHTS, RequestTagger
from training.fitting import fit
from training.markup import lines_of, people_in
from training.network import Network
from training.scoring import misread

FOLDER = Path(__file__).parent


def main(
    people: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="People's requests, as JSONL.")],
    steps: Annotated[int, typer.Option(min=20, help="Of 16 requests each.")] = 2000,
    afresh: Annotated[bool, typer.Option(help="Start from the plain encoder, as new labels need.")] = False,
) -> None:
    network = Network()
    if not afresh:
        network.load_state_dict(network.state_dict() | load_file(WEIGHTS))
    fit(network, [*map(lines_of, sorted(FOLDER.glob("requests/*.txt"))), *people_in(people)], steps)
    save_file({name: weights.half() for name, weights in network.learned().items()}, WEIGHTS)
    unseen = lines_of(FOLDER / "unseen.txt")
    print(
        f"{len(unseen) - len(misread(RequestTagger(), unseen))} of {len(unseen)} unseen requests are right."
    )


typer.run(main)
