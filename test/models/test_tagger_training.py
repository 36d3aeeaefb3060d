import pytest
import torch

from focusgraph_ros.models.tagger import LABELS
from training.fitting import fit

LINES = [
    "goal: Take me to the [ladder].",
    "goal: Take me to the [red box] [on the desk|setting].",
    "summary: What happened?",
]


@pytest.mark.models
def test_training_learns_where_the_thing_is_named():
    network = fit(LINES, epochs=30).eval()
    with torch.no_grad():
        _, logits = network(["Take me to the piano."])
    labels = [LABELS[index] for index in logits.labels[0, 1:].argmax(-1)]
    assert labels == [*["outside"] * 4, "begins thing", "outside"]
