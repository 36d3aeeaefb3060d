"""Train the request tagger on `requests/`, save its weights in the package, and score it on `unseen.txt`."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors.torch import save_file

from focusgraph_ros.models import profiles
from focusgraph_ros.models.tagger import WEIGHTS, RequestTagger
from focusgraph_ros.settings.models import ModelSettings
from training.fitting import fit
from training.markup import lines_of
from training.scoring import misread

EPOCHS = 14
FOLDER = Path(__file__).parent


def main() -> None:
    hardware = profiles.hardware(ModelSettings(profile="cpu"))
    lines = [line for path in sorted(FOLDER.glob("requests/*.txt")) for line in lines_of(path)]
    network = fit(lines, EPOCHS, hardware.dtype is torch.bfloat16)
    save_file({name: weights.half() for name, weights in network.learned().items()}, WEIGHTS)
    unseen = lines_of(FOLDER / "unseen.txt")
    print(
        f"{len(unseen) - len(misread(RequestTagger(), unseen))} of {len(unseen)} unseen requests are right."
    )


main()
