import json
from contextlib import closing

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, drive, record
from tiny_selector import captioned_memory, tiny_checkpoint

from focusgraph_ros.core.answers import Question, Span, Status
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.psfr.cues import scale
from focusgraph_ros.psfr.keyframes import select
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import PRESETS, Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store


@pytest.fixture
def store(tmp_path):
    with captioned_memory(tmp_path / "memory.db", ["mug", "ladder", "sofa"], clip_frames=16) as store:
        yield store


def ask(store, question="Go to the ladder.", *, clips="2", goals="", capable=False, changes=None):
    """The MLLM names `clips` when it is the selector, and `goals` or else the third frame as the goal."""

    def reply(prompt):
        return (
            clips
            if "captions" in str(prompt[0])
            else goals
            if "schema" in str(prompt[-1])
            else "By the door."
        )

    def choice(prompt, labels):
        return [0.9 if label == "C" else 0.1 / (len(labels) - 1) for label in labels]

    settings = Settings().changed(PRESETS["paper"] | {"selector.name": "prompted"} | (changes or {}))
    with closing(FakeModels(capable=capable, reply=reply, choice=choice)) as models:
        question = Question(question) if isinstance(question, str) else question
        return Recall(store, models, settings).ask(question, Ticket())


def shown(answer):
    return [evidence.source_index for evidence in answer.evidence]


def test_the_mllm_chooses_the_goal_among_psfr_keyframes_of_the_selected_clips(store):
    answer = ask(store)
    _, cues, histograms = reads.signals(store, range(17, 33))
    assert shown(answer) == [16 + index for index in select(scale(cues), histograms, range(16), 8)]
    (goal,) = answer.goals
    assert (answer.status, answer.answer, answer.confidence) == (Status.ANSWERED, "By the door.", 0.9)
    assert goal.source_index == goal.pose.x == shown(answer)[2]
    assert answer.tokens["select"] > 0 and answer.timings_s["keyframes"] > 0


def test_a_capable_model_gives_several_goals_in_its_own_order(store):
    answer = ask(store, capable=True, goals=json.dumps({"frames": ["H", "A"]}))
    assert [goal.source_index for goal in answer.goals] == [shown(answer)[7], shown(answer)[0]]


@pytest.mark.parametrize("goals", ["no JSON", '{"frames": ["Z"]}', '{"frames": []}'])
def test_a_capable_model_that_names_no_frame_is_made_to_choose_one(store, goals):
    answer = ask(store, capable=True, goals=goals)
    assert [goal.source_index for goal in answer.goals] == [shown(answer)[2]]


def test_a_choice_is_answered_with_its_text(store):
    answer = ask(store, Question("Which?", ("mug", "sofa", "ladder")))
    assert (answer.answer, answer.goals) == ("ladder", ())


def test_the_psfr_ablation_spreads_keyframes_evenly(store):
    answer = ask(store, clips="3, 1", changes={"selector.keyframes": "uniform", "recall.keyframes": 4})
    assert shown(answer) == [0, 10, 37, 47]


def test_an_evolved_program_replaces_the_second_stage(store, tmp_path):
    (tmp_path / "select.py").write_text("def select(S, H, A, K):\n    return A[-3:]")
    assert shown(ask(store, changes={"selector.keyframes": str(tmp_path / "select.py")})) == [29, 30, 31]


@pytest.mark.parametrize(
    "program", ["", "def (", "exit()", "select = lambda *_: [99]", "select = lambda *_: 1 / 0"]
)
def test_a_broken_program_is_named_in_the_answer(store, tmp_path, program):
    (tmp_path / "select.py").write_text(program)
    answer = ask(store, changes={"selector.keyframes": str(tmp_path / "select.py")})
    assert answer.status == Status.INVALID_REQUEST and "select.py" in answer.message


def test_frames_after_the_time_of_asking_are_hidden(store):
    assert shown(ask(store, Question("Go to the ladder.", asked_at_ns=START_NS + 9 * SECOND_NS))) == [
        16,
        17,
        18,
    ]


def test_clips_without_a_caption_are_reported_as_unsearched(store):
    later_ns = START_NS + 100 * SECOND_NS
    record(store, drive(21, start_ns=later_ns))
    answer = ask(store, clips="None.")
    assert (answer.status, answer.unsearched) == (
        Status.NOT_SEEN,
        (Span(2, later_ns, later_ns + 10 * SECOND_NS),),
    )


def test_an_empty_memory_says_so(tmp_path):
    with Store(tmp_path / "empty.db", create=True) as store:
        assert ask(store).status == Status.EMPTY_MEMORY


def test_a_trained_selector_drives_the_method(store, tmp_path):
    answer = ask(store, changes={"selector.name": tiny_checkpoint(tmp_path)})
    assert len(answer.evidence) == 8
    assert {index // 16 + 1 for index in shown(answer)} <= set(answer.plan["clips"])
