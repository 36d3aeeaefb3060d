"""The real models on real footage that the calibration was not fitted to."""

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
ABSENT = ("bathtub", "motorcycle", "piano", "washing machine", "sunflower", "forklift")


def test_goals_are_right_and_absent_things_are_declined(tmp_path):
    settings = Settings().changed({"models.profile": "cpu", "recall.timeout_s": 600})
    models = Models(settings.models)
    episode = find_episode(SHARED / "data/footage/rtabmap_corridor_2laps", fps=2)
    absent = [Case(name, "absent", Question(f"Go to the {name}.")) for name in ABSENT]
    episode = replace(episode, cases=(*(case for case in episode.cases if not case.answers), *absent))

    result = evaluate(Run(tmp_path, settings, captions=False, models=lambda _: models), [episode])

    models.close()
    scores = {name: score.value for name, score in result.scores[OURS]["all"].items()}
    # A question or two may turn out otherwise on another CPU.
    assert scores["goal"] >= 0.6 and scores["absent"] >= 0.7
    assert scores["sure_right"] >= 0.6 and scores["sure_found"] >= 0.3
