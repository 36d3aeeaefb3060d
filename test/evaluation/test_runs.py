import json
import sys
from dataclasses import replace

import pytest
from fakes import FakeModels
from painted_episodes import write_episode, write_questions

from focusgraph_ros.cli.main import main
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.evaluation import cluster
from focusgraph_ros.evaluation.episodes import find_episode
from focusgraph_ros.evaluation.predicting import METHODS, Run
from focusgraph_ros.evaluation.runs import evaluate
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

SETTINGS = Settings().changed({"recording.clip_frames": 10, "recording.skip_unchanged": False})


@pytest.fixture
def models(monkeypatch):
    fakes = FakeModels()
    monkeypatch.setitem(cluster._models, SETTINGS.models, fakes)
    yield fakes
    fakes.close()


@pytest.fixture
def run(tmp_path, models):
    return Run(tmp_path / "out", SETTINGS, ("top-k",))


@pytest.fixture
def folder(tmp_path):
    return write_episode(tmp_path / "hall way")


def predictions(run, method="top-k"):
    lines = (run.out / "predictions" / method / "hall way.jsonl").read_text().splitlines()
    return {prediction["id"]: prediction for prediction in map(json.loads, lines)}


def command(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["focusgraph", "eval", *map(str, arguments)])
    with pytest.raises(SystemExit) as exit_:
        main()
    return exit_.value.code or 0, *capsys.readouterr()


def test_one_command_compares_all_methods(monkeypatch, capsys, run, folder):
    code, out, _ = command(monkeypatch, capsys, folder, "--out", run.out, "--method", "all", "--json")
    scores = {method: kinds["all"] for method, kinds in json.loads(out)["scores"].items()}
    assert (code, tuple(scores)) == (0, METHODS)
    for method, score in scores.items():
        assert (score["goal"]["value"], score["choice"]["value"]) == (1, 1), method
        assert score["false_goal"]["value"] == (method not in ("dimos", "dynamem", "windows", "focusgraph"))
    assert scores["top-k"]["intersection"]["value"] == 1 > scores["uniform"]["intersection"]["value"]
    assert scores["uniform"]["answer_tokens"]["value"] > 0
    assert all(f"| {method} " in (run.out / "table.md").read_text() for method in METHODS)
    assert (run.out / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((run.out / "run.json").read_text())["recall.keyframes"] == 8


def test_the_peers_see_a_frame_a_second_and_only_dynamem_asks_the_mllm(run, models, folder):
    models.choice = lambda *_: [0.01, 0.99]
    write_questions(folder, [{"id": "q", "question": "Where is the red box?", "goals": [[[10, 19]]]}])
    run = replace(run, settings=Settings(), methods=("dimos", "dynamem"), captions=False)
    evaluate(run, [find_episode(folder)])
    dimos, dynamem = (predictions(run, method)["q"] for method in ("dimos", "dynamem"))
    assert dimos["status"] == "answered" and dynamem["confidence"] != dimos["confidence"]
    assert len({frame["stamp_ns"] // 10**9 for frame in dimos["evidence"]}) == 8
    assert len(models.calls["choose"]) == 1
    with Store(run.out / "memories/hall way.db") as store:  # they leave the product no extra frames
        assert not store.rows("SELECT 1 FROM frame_vectors JOIN frames ON id = frame_id WHERE is_left_out")


def test_asked_at_hides_later_frames_from_every_method(run, folder):
    write_questions(
        folder, [{"id": "q", "question": "Where is the red box?", "asked_at": 6, "times": [[[5, 6]]]}]
    )
    scores = evaluate(replace(run, methods=METHODS), [find_episode(folder)]).scores
    for method in METHODS:
        assert max(frame["source_index"] for frame in predictions(run, method)["q"]["evidence"]) <= 12
    assert scores["focusgraph"]["all"]["goal"].value == 1


def test_a_resumed_run_asks_only_what_is_missing_or_changed(run, folder):
    first = evaluate(run, [find_episode(folder)])
    before = predictions(run)
    path = run.out / "predictions/top-k/hall way.jsonl"
    path.write_bytes(path.read_bytes()[:-40])
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    questions[0]["question"] = "Find the red box."
    questions[1]["goals"] = [[[0, 1]]]
    write_questions(folder, questions)
    second = evaluate(run, [find_episode(folder)])
    assert {id_ for id_, now in predictions(run).items() if now != before[id_]} == {"red", "choice"}
    assert [result.scores["top-k"]["all"]["goal"].value for result in (first, second)] == [1, 2 / 3]


def test_a_question_that_failed_is_wrong_and_is_asked_again(run, models, folder, caplog):
    models.fail("choose", ModelError("The server is down."))
    assert evaluate(run, [find_episode(folder)]).scores["top-k"]["all"]["choice"].value == 0
    assert "model_error" in caplog.text
    models.fail("choose", None, times=0)
    assert evaluate(run, [find_episode(folder)]).scores["top-k"]["all"]["choice"].value == 1


def test_an_answer_made_without_the_mllm_is_asked_again(run, models, folder, caplog):
    run = replace(run, methods=("focusgraph",), captions=False)
    for kind in ("choose", "generate"):
        models.fail(kind, ModelError("The server is down."), times=1)
    write_questions(folder, [{"id": "q", "question": "What is on the red box?", "answers": ["box"]}])
    degraded = []
    for _ in range(2):
        evaluate(run, [find_episode(folder)])
        degraded.append(predictions(run, "focusgraph")["q"]["degraded"])
    assert degraded == [True, False] and "ended as degraded: 1" in caplog.text


def test_a_folder_never_mixes_settings_or_recordings(run, folder, tmp_path):
    evaluate(run, [find_episode(folder)])
    with pytest.raises(InputError, match=r"recall\.keyframes = 8, not 4"):
        evaluate(replace(run, settings=SETTINGS.changed({"recall.keyframes": 4})), [find_episode(folder)])
    with pytest.raises(InputError, match="fps=5"):
        evaluate(run, [find_episode(folder, fps=5)])
    with pytest.raises(InputError, match="episode hall way"):
        evaluate(run, [find_episode(write_episode(tmp_path / "other" / "hall way"))])


def test_a_memory_is_scored_without_its_recording(run, models, folder, tmp_path):
    made = evaluate(run, [find_episode(folder)])
    embedded = len(models.calls["views"])
    episode = find_episode(folder / "questions.jsonl", memory=run.out / "memories/hall way.db")
    again = evaluate(replace(run, out=tmp_path / "again"), [episode])
    assert again.scores["top-k"]["all"]["f_sqrt2"] == made.scores["top-k"]["all"]["f_sqrt2"]
    assert len(models.calls["views"]) == embedded


def test_frames_alone_are_scored_with_no_language_model(run, models, folder):
    scores = evaluate(replace(run, captions=False, replies=False), [find_episode(folder)]).scores
    assert "answer" not in scores["top-k"]["all"] and scores["top-k"]["all"]["inclusion"].value == 1
    assert not models.calls["generate"] and not models.calls["choose"]


def test_a_failed_episode_is_reported_and_the_rest_are_scored(monkeypatch, capsys, run, folder, tmp_path):
    broken = tmp_path / "broken"
    broken.mkdir()
    write_questions(broken, [{"question": "Where is it?", "goals": []}])
    (broken / "video.mp4").write_text("not a video")
    code, out, err = command(monkeypatch, capsys, broken, folder, "--out", run.out, "--method", "top-k")
    assert code == 1 and "| all " in out and "broken failed: " in err
    assert "Left out: `broken`" in (run.out / "table.md").read_text()


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--method", "best"], "no method 'best'"),
        (["FOLDER"], "2 episodes are named"),
        (["FOLDER", "--memory", "m.db"], "belong to one episode"),
        (["--memory", "missing.db"], "missing.db"),
        (["--method", "all", "--no-captions"], "needs captions"),
        (["--dataset", "hourvideo"], "dev_v1.0_annotations.json"),
        (["--out", "/dev/null/out"], "Check --out"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(monkeypatch, capsys, run, folder, extra, cause):
    extra = [folder if word == "FOLDER" else word for word in extra]
    code, out, err = command(monkeypatch, capsys, folder, "--out", run.out, *extra)
    assert (code, out) == (2, "") and cause in err.splitlines()[-1]


def test_text_that_looks_like_a_formula_stays_text_in_the_marks(run, folder):
    question = {"id": "=1+1", "kind": "@SUM(1)", "question": "Where is the red box?", "goals": [[[10, 19]]]}
    write_questions(folder, [question])
    evaluate(run, [find_episode(folder)])
    assert {"'=1+1", "'@SUM(1)"} <= set((run.out / "marks.csv").read_text().splitlines()[1].split(","))
