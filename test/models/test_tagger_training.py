import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from tours import real_tagger

from focusgraph_ros.models.tagger import SMOOTHING, WEIGHTS, RequestTagger
from focusgraph_ros.models.tags import INTENTS
from training.fitting import fit
from training.network import Network

pytestmark = pytest.mark.models
LINES = [
    "goal: Take me to the [ladder].",
    "goal: Take me to the [red box] [on the desk|setting].",
    "summary: What happened?",
    "?stay: Play a song",
]


def test_training_learns_where_the_thing_is_named(tmp_path):
    network = Network()
    fit(network, [LINES], steps=20, rate=5e-3)
    save_file(network.learned(), tmp_path / "weights")
    tagged = RequestTagger(weights=tmp_path / "weights").tag("Take me to the piano.")
    assert [(span.role, tagged.text_of(span)) for span in tagged.spans] == [("thing", "piano")]


def test_the_tagger_agrees_with_the_network_that_was_trained():
    network, texts = (
        Network().eval(),
        ["What have you seen?", "Good day to you all", "so much for that", "Hello [SEP]"],
    )
    network.load_state_dict(network.state_dict() | load_file(WEIGHTS))
    with torch.no_grad():
        logits = network(network.words(texts)[1])
    chances, intents = logits["intent"][:, 0].softmax(-1).max(-1)
    tagged = list(map(real_tagger().tag, texts))
    assert [one.intent for one in tagged] == [INTENTS[index] for index in intents]
    expected = (chances / (1 - SMOOTHING)).clamp(max=1).tolist()
    driving = logits["drive"][:, 0].softmax(-1)[:, 1].tolist()
    assert [one.driving for one in tagged] == pytest.approx(driving, abs=1e-3)
    assert [one.confidence for one in tagged] == pytest.approx(expected, abs=1e-3)


def test_tagging_needs_no_torch():
    script = """
import sys
from focusgraph_ros.models import backends
from focusgraph_ros.settings.models import ModelSettings
print(backends.load("requests", "", ModelSettings()).tag("Go to the sink").intent, "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["goal", "False"]
