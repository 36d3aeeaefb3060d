import json
import subprocess
import sys

import pytest
from fakes import FakeModels, paint
from recordings import write_folder
from tours import real_tagger
from typer.testing import CliRunner

import focusgraph_ros
from focusgraph_ros import InputError, Memory, Status
from focusgraph_ros.cli.main import app


@pytest.fixture
def path(tmp_path, monkeypatch):
    for module in ("focusgraph_ros.memory", "focusgraph_ros.models.hub"):
        monkeypatch.setattr(f"{module}.Models", FakeModels)
    folder = write_folder(tmp_path / "frames", [paint(colour) for colour in ("red", "grey", "blue")])
    with Memory(tmp_path / "memory.db") as memory:
        memory.ingest(folder, fps=0.2)
    return tmp_path / "memory.db"


def ask(path, *arguments):
    return CliRunner().invoke(app, ["ask", "--memory", str(path), *arguments])


def test_a_program_can_ask_and_fetch_the_picture(path):
    with Memory(path) as memory:
        answer = memory.ask("Where is the blue door?")
        assert (answer.status, answer.goals[0].source_index) == (Status.ANSWERED, 2)
        assert memory.frame(answer.goals[0].image_id).startswith(b"\xff\xd8")
        assert memory.ask("", picture=path.parent / "frames/frame_0.png").goals[0].source_index == 0
        assert memory.info()["captioned_clips"] == memory.info()["clips"] > 0


def test_an_unknown_setting_is_named(tmp_path):
    with pytest.raises(InputError, match=r"recall\.keyframe'"):
        Memory(tmp_path / "memory.db", {"recall.keyframe": 4})


def test_every_export_is_there_and_importing_the_package_needs_no_dependency():
    assert all(getattr(focusgraph_ros, name).__name__ == name for name in focusgraph_ros.__all__)
    code = "import sys, focusgraph_ros; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_command_prints_the_contract_s_json(path):
    printed = json.loads(ask(path, "Where is the red box?", "--json").stdout)
    assert printed["status"] == "answered"
    expected = {"image_id": 1, "session_id": 1, "source_index": 0, "pose": None}
    assert expected.items() <= printed["goals"][0].items()
    assert {"image_id", "session_id", "source_index", "stamp_ns", "score"} <= printed["evidence"][0].keys()
    assert {"select", "keyframes", "answer"} <= printed["timings_s"].keys()


def test_a_bad_question_in_a_file_costs_only_its_own_line(path):
    questions = path.parent / "questions.jsonl"
    lines = [{"id": "a", "question": "x" * 3000}, {"id": "b", "question": "Where is the green cup?"}]
    questions.write_text("\n".join(map(json.dumps, lines)))
    result = ask(path, "--questions", str(questions), "--json")
    statuses = [(line["id"], line["status"]) for line in map(json.loads, result.stdout.splitlines())]
    assert (statuses, result.exit_code) == ([("a", "invalid_request"), ("b", "not_seen")], 2)


@pytest.mark.parametrize(("arguments", "cause"), [([" "], "empty"), (["Why?", "--tmieout=3"], "--tmieout")])
def test_a_mistake_exits_2_with_one_line(path, arguments, cause):
    command = [sys.executable, "-c", "from focusgraph_ros.cli.main import main; main()"]
    result = subprocess.run([*command, "ask", *arguments, "--memory", path], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_a_program_can_watch_a_recording_and_correct_an_answer(path, tmp_path):
    with Memory(path) as memory:
        memory.watch("green door")
        assert memory.ask("Tell me when you see a yellow door").status is Status.ANSWERED
        memory.unwatch("yellow door")
        memory.ingest(write_folder(tmp_path / "later", [paint("grey"), paint("green")]), fps=0.2)
        [alert] = memory.alerts()
        assert (memory.watches(), alert.target, alert.source_index) == (["green door"], "green door", 1)
        memory.teach(alert.image_id, "That is not a green door")
        assert [lesson["name"] for lesson in memory.lessons()] == ["green door"]
        assert memory.ask("Where is the green door?").status is Status.NOT_SEEN
        memory.unteach(alert.image_id)
        assert memory.ask("Where is the green door?").status is Status.ANSWERED
        assert memory.things("ladder") == []


@pytest.mark.models
def test_python_and_the_command_hold_a_conversation(path, monkeypatch):
    monkeypatch.setattr(FakeModels, "_load_tagger", lambda _: real_tagger())
    with Memory(path) as memory:
        assert memory.ask("Did you see a blue door?", conversation="me").is_yes
        assert memory.ask("Take me there", conversation="me").goals[0].source_index == 2
        assert memory.ask("Take me there").status is Status.UNSUPPORTED
    typed = "\ufeffDid you see a red box?\r\n\n  What colour is it?\nAny hazards?".encode() + b"\n\xff"
    said = CliRunner().invoke(app, ["chat", "--memory", str(path)], input=typed)
    seen, colour, declined, empty = said.stdout.splitlines()
    assert seen.startswith("Yes.") and "red" in colour and "larger model" in declined and "empty" in empty
