"""Train the request tagger on `requests/` and then `corrections/`, save its weights, and score it."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors.torch import save_file

from focusgraph_ros.models import profiles
from focusgraph_ros.models.tagger import WEIGHTS, RequestTagger
from focusgraph_ros.settings.models import ModelSettings
from training.fitting import correct, fit
from training.markup import lines_in, lines_of
from training.scoring import misread

EPOCHS, CORRECTING_EPOCHS = 14, 7
FOLDER = Path(__file__).parent


def main() -> None:
    in_bf16 = profiles.hardware(ModelSettings(profile="cpu")).dtype is torch.bfloat16
    lines, corrections = lines_in(FOLDER / "requests"), lines_in(FOLDER / "corrections")
    network = correct(fit(lines, EPOCHS, in_bf16), corrections, lines, CORRECTING_EPOCHS, in_bf16)
    save_file({name: weights.half() for name, weights in network.learned().items()}, WEIGHTS)
    unseen = lines_of(FOLDER / "unseen.txt")
    right = len(unseen) - len(misread(RequestTagger(), unseen))
    print(f"{right} of {len(unseen)} unseen requests are right.")


main()
