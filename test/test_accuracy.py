"""The real models on real footage."""

from dataclasses import replace

import pytest
from shared_data import SHARED, needs_shared

from focusgraph_ros.core.answers import Question
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.episodes import find_episode
from focusgraph_ros.evaluation.predicting import OURS, Run
from focusgraph_ros.evaluation.runs import evaluate
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings

pytestmark = [pytest.mark.models, needs_shared]
FOOTAGE = ("rtabmap_corridor_2laps", "robot_lowcam_office")
ABSENT = ("bathtub", "motorcycle", "piano", "washing machine", "sunflower", "forklift")


def test_goals_are_right_and_absent_things_are_declined(tmp_path):
    settings = Settings().changed({"models.profile": "cpu", "recall.timeout_s": 600})
    models = Models(settings.models)
    absent = [Case(name, "absent", Question(f"Go to the {name}.")) for name in ABSENT]
    found = (find_episode(SHARED / "data/footage" / name, fps=2) for name in FOOTAGE)
    episodes = [replace(one, cases=(*(c for c in one.cases if not c.answers), *absent)) for one in found]

    result = evaluate(Run(tmp_path, settings, captions=False, models=lambda _: models), episodes)

    models.close()
    scores = {name: score.value for name, score in result.scores[OURS]["all"].items()}
    # Each floor leaves room for a question that turns out otherwise on another CPU.
    assert scores["goal"] >= 0.65 and scores["absent"] >= 0.85
    assert scores["sure_right"] >= 0.7 and scores["sure_found"] >= 0.35
