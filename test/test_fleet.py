"""Two robots' memories on one server."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, drive, memory_of
from tours import EVERY_FRAME, real_tagger, tour

from focusgraph_ros.core.answers import Here, Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.evaluation.simulator.episode import simulate
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging.memories import merge

LATER_NS = START_NS + 3600 * SECOND_NS


def robot(path, frames, map_id):
    store = memory_of(path, frames, EVERY_FRAME, map_id=map_id)
    Backlog(store, FakeModels(), Settings()).drain()
    return store


def merged(path, *robots):
    store = Store(path, create=True)
    for source in robots:
        merge(store, source, source.path.stem)
    return store


def asker(store):
    models = FakeModels()
    models.tagger = real_tagger()
    recall = Recall(store, models, Settings())
    return lambda text, **fields: recall.ask(Question(text, **fields), Ticket())


def without_ids(answer):
    """Each memory gives its own."""
    told = answer.to_dict() | {"timings_s": None}
    for one in (*told["goals"], *told["evidence"], *told["subjects"]):
        one |= {"image_id": None, "session_id": None}
    return told


@pytest.mark.models
def test_two_simulated_robots_in_one_house_give_the_same_answers_in_either_order(tmp_path):
    pytest.importorskip("pybullet", reason="needs the `sim` extra")
    source = open_source(simulate(3, tmp_path / "house")[0], Settings().camera)
    frames = list(source)
    half = len(frames) // 2
    lead_ns = frames[half].stamp_ns - frames[half // 2].stamp_ns  # so that the two overlap in time
    second = [replace(one, index=one.index - half, stamp_ns=one.stamp_ns - lead_ns) for one in frames[half:]]
    robots = [
        robot(tmp_path / f"{name}.db", part, "house")
        for name, part in (("alpha", frames[:half]), ("beta", second))
    ]
    texts = [json.loads(line)["question"] for line in (tmp_path / "house/questions.jsonl").open()][::3]
    texts += [
        f"Where did you {end} see the {colour} box?"
        for end in ("first", "last")
        for colour in ("grey", "black")
    ]
    texts += ["What did you see in the last minute?", "What is near here?"]
    forward, backward = (
        [without_ids(answer) for answer in map(asker(merged(tmp_path / name, *order)), texts)]
        for name, order in (("ab.db", robots), ("ba.db", robots[::-1]))
    )
    assert forward == backward
    assert {goal["robot"] for answer in forward for goal in answer["goals"]} == {"alpha", "beta"}


@pytest.mark.models
def test_an_answer_names_the_robot_and_a_goal_is_drivable_only_on_the_same_map(tmp_path):
    own = robot(tmp_path / "own.db", tour("red", "grey"), "house")
    merged(
        own.path,
        robot(tmp_path / "beta.db", tour("green", "grey"), "house"),
        robot(tmp_path / "gamma.db", tour("blue", "grey", start_ns=LATER_NS), "barn"),
        robot(
            tmp_path / "delta.db", tour("yellow", "grey", start_ns=LATER_NS + 10**11, frame="odom"), "house"
        ),
    )

    def told(store, **fields):
        answers = [
            asker(store)(f"Where is the {colour} box?", **fields)
            for colour in ("red", "green", "blue", "yellow")
        ]
        assert all(f"Seen by {one.goals[0].robot or 'this robot'}." in one.message for one in answers)
        return [(one.goals[0].robot, one.goals[0].drivable) for one in answers]

    assert told(own) == [("", True), ("beta", True), ("gamma", False), ("delta", False)]
    server = merged(tmp_path / "server.db", own)
    assert told(server) == [("own", True), ("beta", True), ("gamma", False), ("delta", False)]
    in_the_barn = told(server, here=Here(None, "barn", None))
    assert [drivable for _, drivable in in_the_barn] == [False, False, True, False]


def test_the_command_names_each_robot_by_its_file_or_folder_and_refuses_a_missing_one_first(tmp_path):
    paths = [tmp_path / "alpha.db", tmp_path / "beta/memory.db"]
    for path in paths:
        memory_of(path, drive(3)).close()

    def run(*sources):
        words = [Path(sys.executable).with_name("focusgraph"), "merge", "--memory", tmp_path / "fleet.db"]
        return subprocess.run([*words, *sources], capture_output=True, text=True)

    assert run(*paths, tmp_path / "none.db").returncode == 2 and not (tmp_path / "fleet.db").exists()
    assert run(*paths).stdout == "Frames added from alpha: 3\nFrames added from beta: 3\n"
    assert [session.robot for session in reads.sessions(Store(tmp_path / "fleet.db"))] == ["alpha", "beta"]
