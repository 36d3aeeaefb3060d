import json
import random

import pytest
from huggingface_hub import is_offline_mode, try_to_load_from_cache
from recordings import drive, memory_of
from tiny_selector import captioned_memory, tiny_checkpoint
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation.selection import histories
from focusgraph_ros.selectors.captions import Caption
from focusgraph_ros.selectors.learned.config import CONFIGS
from focusgraph_ros.selectors.training.dataset import Example, History, read_histories, write_histories
from focusgraph_ros.selectors.training.scoring import Chosen, Score, score, table

THINGS = ["mug", "mug", "sofa", "ladder", "door", "mug"]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def store(tmp_path):
    with captioned_memory(tmp_path / "memory.db", THINGS) as store:
        yield store


def test_a_memory_gives_model_labelled_questions_of_place_time_and_order(store, tmp_path):
    run("selector", "make-data", "--memory", store.path, "--out", tmp_path / "data.jsonl")
    (history,) = read_histories([tmp_path / "data.jsonl"])

    def answer(kind, subject=""):
        return next(q.relevance for q in history.questions if q.kind == kind and subject in q.text)

    assert history.labels == "model-labelled"
    assert answer("plain", "mug") == {0: 1, 1: 1, 5: 1}
    assert (answer("first", "mug"), answer("last", "mug")) == ({0: 1, 1: 0.5}, {5: 1})
    assert (answer("before", "ladder"), answer("after", "ladder")) == ({2: 1, 1: 0.5}, {4: 1, 5: 0.5})
    assert (answer("start"), answer("end")) == ({0: 1, 1: 0.5}, {5: 1, 4: 0.5})
    assert answer("clock", history.clips[0].start[:5]) == dict.fromkeys(range(6), 1)


def test_labelled_frames_grade_their_clips(store, tmp_path):
    questions = [{"question": "Sofa?", "goals": [[[7, 11]]]}, {"question": "Piano?", "goals": []}]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    history = histories.from_memory(store, tmp_path / "questions.jsonl", random.Random(0))
    assert [(q.text, q.relevance) for q in history.questions] == [("Sofa?", {1: 0.25, 2: 1})]


@pytest.mark.parametrize("make", [histories.from_tours, histories.from_simulator])
def test_scripted_histories_are_long_enough_repeatable_and_true_to_their_captions(make):
    (history,) = make(1, 100, random.Random(1))
    assert [history] == make(1, 100, random.Random(1)) != make(1, 100, random.Random(2))
    assert len(history.clips) >= 100 and history.labels == "scripted"
    assert {"plain", "first", "last", "clock"} <= {q.kind for q in history.questions}
    for question in (q for q in history.questions if q.kind in ("plain", "first", "last")):
        words = set(question.text.lower().strip("?.").split()) - {"the", "a", "to", "you", "next"}
        assert all(any(word in history.clips[clip].text for word in words) for clip in question.relevance)


def test_make_data_refuses_a_memory_without_captions_and_never_overwrites_one(store, tmp_path):
    memory_of(tmp_path / "bare.db", drive(4)).close()
    with pytest.raises(InputError, match="no captions"):
        run("selector", "make-data", "--memory", tmp_path / "bare.db", "--out", tmp_path / "data.jsonl")
    with pytest.raises(InputError, match="overwrite"):
        run("selector", "make-data", "--tours", 1, "--out", store.path)


@pytest.mark.parametrize(
    "question",
    [{"text": "?", "relevance": relevance} for relevance in ({"1": 1}, {"-1": 1}, {"0": 0}, {"a": 1}, {})],
)
def test_bad_data_is_refused_with_its_line(tmp_path, question):
    (tmp_path / "data.jsonl").write_text(
        "\n" + json.dumps({"clips": [{"text": "A mug."}], "questions": [question]})
    )
    with pytest.raises(InputError, match="line 2"):
        read_histories([tmp_path / "data.jsonl"])


def test_scores_have_their_known_values():
    questions = [
        Example(text="a", relevance={0: 1, 1: 0.5}),
        Example(text="b", kind="last", relevance={9: 1}),
    ]
    history = History(clips=[Caption(text="")] * 16, questions=questions)
    scores = score([Chosen(history, [[1, 9], [9]])])
    assert scores["plain"] == Score(1, recall=0.5, chance=0.5, shuffled=0, first=0, clips=2)
    assert scores["all"] == Score(2, recall=0.75, chance=0.5, shuffled=0.5, first=0.5, clips=1.5)
    assert "LLM" not in table(scores)
    scores = score([Chosen(history, [[1, 9], [9]], without_llm=[[0, 1], [3]])])
    assert [row.without_llm for row in scores.values()] == [0.5, 1, 0]
    assert [line[-11:].strip() for line in table(scores).splitlines()[:2]] == ["without LLM", "0.50"]


def test_a_pointers_dot_product_alone_finds_the_caption_that_is_the_question(tmp_path):
    clips = [Caption(text=f"{thing} {number}") for number, thing in enumerate(THINGS * 3)]
    questions = [Example(text=clips[place].text, relevance={place: 1}) for place in (3, 10, 17)]
    write_histories(tmp_path / "data.jsonl", [History(clips=clips, questions=questions)])
    plain = {"caption_prefix": "", "question_prefix": "", "time_ranges": False}
    for base, expected in (("small", 1), ("paper", None)):
        selector = tiny_checkpoint(tmp_path / base, base, **plain)
        scores = json.loads(
            run("selector", "score", tmp_path / "data.jsonl", "--selector", selector, "--json")
        )
        assert scores["all"]["without_llm"] == expected


@pytest.mark.models
def test_small_trains_on_a_memory_and_then_finds_its_clips(store, tmp_path):
    for model in (CONFIGS["small"].encoder, CONFIGS["small"].llm):
        if is_offline_mode() and not try_to_load_from_cache(model, "model.safetensors"):
            pytest.skip(f"needs {model}, and the hub is offline")
    data, out = tmp_path / "data.jsonl", tmp_path / "small"
    run("selector", "make-data", "--memory", store.path, "--out", data)
    run("selector", "train", data, "--config", "small", "--max-steps", 40, "--out", out)
    report = run("selector", "score", data, "--selector", out, "--set", "selector.min_clips=1", "--json")
    scores = json.loads(report)["plain"]
    assert scores["first"] == 1
    assert scores["recall"] >= 2 * scores["shuffled"]
