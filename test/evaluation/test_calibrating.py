from dataclasses import replace

import numpy as np
import pytest
from fakes import FakeModels
from painted_episodes import frames_of, write_episode, write_questions
from scipy.special import expit
from tours import Robot, tour
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.evaluation import calibrating, cluster
from focusgraph_ros.evaluation.calibrating import Example, fitted
from focusgraph_ros.models.calibration import SHIPPED, Calibration
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.vocabulary import everyday
from focusgraph_ros.settings import Settings

START = Calibration.read(SHIPPED)


def test_the_fit_finds_the_weights_that_made_the_truth_and_keeps_those_it_cannot_learn():
    random = np.random.default_rng(0)
    clues = [
        {"match": a, "enlarged": b, "again": b, "mllm": c, "graph": 0.0}
        for a, b, c in random.normal(0, 2, (4000, 3))
    ]
    examples = [
        Example(one, random.random() < expit(0.5 * one["match"] + 2 * one["mllm"] - 1)) for one in clues
    ]
    start = {"bias": 0.0, "match": 0.0, "enlarged": 0.0, "mllm": 0.0, "graph": 0.7}
    weights = fitted(examples, dict.fromkeys(START.weights, start))
    assert weights["mllm"] == pytest.approx(
        {"bias": -1, "match": 0.5, "enlarged": 0, "mllm": 2, "graph": 0.7}, abs=0.15
    )


def test_too_few_labels_are_refused():
    with pytest.raises(InputError, match="Only 30 right and 0 wrong"):
        fitted([Example({"match": 1.0}, True)] * 30, START.weights)


def test_the_command_writes_a_file_for_the_models_in_use(tmp_path, monkeypatch):
    colours, models = ("grey", "red", "green", "blue"), FakeModels()
    monkeypatch.setitem(cluster._models, Settings().models, models)
    monkeypatch.setattr(calibrating, "FEWEST", 3)
    folder = write_episode(tmp_path / "hall", colours)
    truths = {colour: [frames_of(colours, colour)] for colour in colours}
    truths |= {"cyan": [], "yellow": [], "black": []}
    write_questions(
        folder, [{"id": c, "question": f"Where is the {c} box?", "goals": g} for c, g in truths.items()]
    )
    arguments = [folder, "--out", tmp_path / "hall.safetensors", "--memory-dir", tmp_path / "memories"]

    result = CliRunner().invoke(
        app, ["calibrate", *map(str, arguments), "--no-captions"], catch_exceptions=False
    )

    written = Calibration.read(tmp_path / "hall.safetensors")
    assert result.stdout.startswith("Fitted to") and written.mllm == models.mllm_name
    assert written.weights != models.calibration.weights
    assert written.probability({"match": 0.0}) < 0.2 and written.probability({"match": 15.0}) > 0.8


def test_the_shipped_file_is_for_the_default_models_and_today_s_names():
    assert Models(Settings().changed({"models.profile": "cpu"}).models).embedder().calibration.is_fitted
    assert list(START.names) == list(dict.fromkeys(everyday()))


@pytest.mark.models
def test_an_uncalibrated_pair_says_so(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    assert "not calibrated" not in robot.ask("Where is the red box?").message
    robot.models.calibration = replace(robot.models.calibration, mllm="another")
    assert "not calibrated" in robot.ask("Where is the red box?").message


@pytest.mark.parametrize("content", [None, b"", b"not a calibration"])
def test_a_bad_file_is_named(tmp_path, content):
    path = tmp_path / "mine.safetensors"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ModelError, match=r"mine\.safetensors is not a calibration"):
        Calibration.read(path)
