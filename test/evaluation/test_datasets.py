import json
import time
from dataclasses import replace

import av
import cv2
import pytest
from fakes import FakeModels, paint
from painted_episodes import pictures_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation import findingdory, hourvideo
from focusgraph_ros.evaluation.predicting import Run
from focusgraph_ros.evaluation.runs import evaluate
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

PICTURES = "navigation/object_retrieval_image"


@pytest.fixture
def run(tmp_path):
    models = FakeModels()
    yield Run(
        tmp_path / "out", Settings().changed({"recording.skip_unchanged": False}), models=lambda _: models
    )
    models.close()


def write_video(path, pictures, rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=rate)
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())


def write_findingdory(folder, tasks, episodes=("ep_2", "ep_10")):
    pyarrow = pytest.importorskip("pyarrow", reason="needs the `datasets` extra")
    parquet = pytest.importorskip("pyarrow.parquet")
    pictures = pictures_of(["grey"] * 8 + ["red", "grey", "blue"], height=320)
    for picture in pictures:
        picture[:80] = paint("yellow", 80)
    rows = [
        {"ep_id": name, "video": f"videos/val/{name}.mp4", "question": text, "answer": answer}
        | {"task_id": "task_1", "high_level_category": kind, "low_level_category": "x", "num_interactions": 2}
        for name in episodes
        for kind, text, answer in tasks
    ]
    for name in episodes:
        write_video(folder / f"videos/val/{name}.mp4", pictures, rate=30)
    (folder / "data").mkdir()
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder / findingdory.TABLE)


def test_findingdory_is_scored_by_frame_with_its_overlay_masked(tmp_path, run):
    red, blue = list(range(80, 90)), list(range(100, 110))
    tasks = [
        ("single", "Navigate to the red box.", str([red])),
        ("multi", "Go to the blue box, then to the red box.", str([blue, red])),
        ("swapped", "Go to the red box, then to the blue box.", str([blue, red])),
        ("overlay", "Navigate to the yellow box.", "[[-1]]"),
    ]
    write_findingdory(tmp_path, tasks)
    assert [episode.name for episode in findingdory.episodes(tmp_path)] == ["ep_2", "ep_10"]
    result = evaluate(run, findingdory.episodes(tmp_path, development=True))
    scores = result.scores["focusgraph"]
    relaxed = {kind: score["relaxed"].value for kind, score in scores.items()}
    assert relaxed == {"all": 0.75, "single": 1, "multi": 1, "swapped": 0, "overlay": 1}
    assert (scores["all"]["relaxed_strict"].questions, scores["all"]["inclusion"].questions) == (4, 3)
    with Store(run.out / "memories/ep_2.db") as store:
        frames = reads.all_frames(store)
    assert [frame.source_index for frame in frames] == list(range(110))
    assert time.localtime(frames[100].stamp_ns / 1e9)[3:6] == (6, 24, 0)


def test_a_findingdory_row_that_is_not_a_list_of_lists_is_named(tmp_path):
    write_findingdory(tmp_path, [("single", "Where?", "[5]")], ["ep_2"])
    with pytest.raises(InputError, match="row 1: `answer`"):
        findingdory.episodes(tmp_path)


def entry(qid, task, options, label, stamps="0:00:04-0:00:14"):
    fields = {"qid": qid, "task": task, "question": "Which box did you see?", "relevant_timestamps": stamps}
    answers = {f"answer_{n}": option for n, option in enumerate(options, 1)}
    return fields | answers | {"correct_answer_label": label}


def write_hourvideo(folder, entries):
    write_video(folder / "videos/uid.mp4", pictures_of(["red", "grey", "blue"]), rate=2)
    video = {"video_metadata": {"duration_in_seconds": 15}, "benchmark_dataset": entries}
    (folder / hourvideo.ANNOTATIONS).write_text(json.dumps({"uid": video}))


def test_hourvideo_cuts_only_predictions_and_groups_by_the_first_segment(tmp_path, run):
    options = ["cyan", "magenta", "blue", "green", "yellow"]
    entries = [
        entry("a", "perception/tracking", options, "C"),
        entry("b", "reasoning/predictive", options, "C"),
    ]
    write_hourvideo(tmp_path, entries)
    (episode,) = hourvideo.episodes(tmp_path)
    assert [case.question.asked_at_ns for case in episode.cases] == [None, 4 * 10**9]
    scores = evaluate(replace(run, methods=("uniform",)), [episode]).scores["uniform"]
    right = {kind: score["choice"].value for kind, score in scores.items()}
    assert right == {"all": 0.5, "perception": 1, "reasoning": 0}


def test_hourvideo_options_may_be_pictures_and_a_missing_one_is_wrong(tmp_path, run):
    colours = ["red", "cyan", "magenta", "green", "yellow"]
    for colour in colours:
        cv2.imwrite(str(tmp_path / f"{colour}.png"), paint(colour))
    files = [f"{colour}.png" for colour in colours]
    write_hourvideo(
        tmp_path, [entry("a", PICTURES, files, "A"), entry("b", PICTURES, [*files[:4], "no.png"], "A")]
    )
    choice = evaluate(run, hourvideo.episodes(tmp_path)).scores["focusgraph"]["navigation"]["choice"]
    assert (choice.value, choice.questions) == (0.5, 2)
