import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, memory_of, record
from tours import EVERY_FRAME, tour

from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.recall import orders, watcher
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, reads, watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging.memories import merge

LATER_NS = START_NS + 3600 * SECOND_NS
AWAY = ("grey",) * 3  # twelve seconds


@pytest.fixture
def store(tmp_path):
    """The red box was seen before the watch was set."""
    store = memory_of(tmp_path / "memory.db", tour("red"), EVERY_FRAME)
    orders.watch(store, "red box")
    return store


def drive(store, *stretches, models=None):
    record(store, tour(*stretches, start_ns=LATER_NS), EVERY_FRAME)
    Backlog(store, FakeModels(), Settings()).drain(captions=False)
    watcher.catch_up(store, models or FakeModels(), Settings())


def checks(models):
    return sum("box in this image" in prompt[-1] for prompt in models.calls["choose"])


def alerts(store):
    goals = watcher.goals_of(store, watches.alerts(store), Settings())
    return [(goal.target, goal.source_index // 8) for goal in goals]


def test_each_appearance_raises_one_alert_and_costs_one_check(store):
    orders.watch(store, "Tell me when you see a blue box or a yellow box")
    models = FakeModels()
    drive(store, "grey", *["red"] * 5, "grey", "red", "blue", *AWAY, "red", models=models)
    assert alerts(store) == [("red box", 1), ("blue box", 8), ("red box", 12)]
    assert checks(models) == 3


@pytest.mark.parametrize("frames_a_step", [1, 3])
def test_a_restart_at_any_frame_neither_loses_nor_repeats_an_alert(store, monkeypatch, frames_a_step):
    monkeypatch.setattr(watcher, "FRAMES_A_STEP", frames_a_step)
    record(store, tour("grey", "red", "red", *AWAY, "red", start_ns=LATER_NS), EVERY_FRAME)
    Backlog(store, models := FakeModels(), Settings()).drain(captions=False)
    heard = []
    while watcher.Watcher(Store(store.path), models, Settings(), Ticket(), heard.append).step():
        pass
    assert alerts(store) == [("red box", 1), ("red box", 6)] and heard == watches.alerts(store)


def test_what_the_mllm_does_not_confirm_raises_none_and_is_not_checked_at_every_frame(store, monkeypatch):
    monkeypatch.setattr(watcher, "FRAMES_A_STEP", 1)
    models = FakeModels(choice=lambda *_: [0.01, 0.99])
    drive(store, *["red"] * 5, models=models)
    assert alerts(store) == [] and checks(models) == 2


def test_frames_wait_while_the_mllm_fails(store):
    models = FakeModels()
    models.fail("choose", ModelError("It is away."), times=1)
    with pytest.raises(ModelError):
        drive(store, "red", models=models)
    assert alerts(store) == []
    watcher.catch_up(store, models, Settings())
    assert alerts(store) == [("red box", 0)]


def test_a_watch_sees_only_what_its_own_robot_records_after_it_was_set(store, tmp_path):
    record(store, tour("blue", start_ns=LATER_NS - 100 * SECOND_NS), EVERY_FRAME)
    orders.watch(store, "blue box")
    merge(store, memory_of(tmp_path / "other.db", tour("red", "blue")), "other")
    drive(store, "grey")
    assert alerts(store) == []


def test_lessons_reach_watches(store):
    orders.teach(store, 4, "That is not a red box, it is the spare battery")
    orders.watch(store, "spare battery")
    drive(store, "grey", "red")
    assert alerts(store) == [("spare battery", 1)]


def test_an_alert_outlasts_thinning_and_its_watch_and_goes_with_its_frame(store):
    drive(store, "red", *AWAY, "red")
    first, _ = watches.alerts(store)
    forgetting.thin_clip(store, reads.frames_by_id(store, [first.frame_id])[0].clip_id, [])
    assert len(alerts(store)) == 2
    forgetting.forget(store, until_ns=LATER_NS + 5 * SECOND_NS)
    assert alerts(store) == [("red box", 4)]
    orders.unwatch(store, "Red boxes")
    assert alerts(store) == [("red box", 4)] and watches.targets(store) == []
    forgetting.forget(store, since_ns=LATER_NS)
    assert not any(store.rows(f"SELECT * FROM {name}") for name in ("watches", "alerts", "frames_in_sight"))


def test_a_stopped_watch_misses_what_is_recorded_until_it_is_set_again(store):
    orders.watch(store, "blue box")
    drive(store, "red")
    orders.unwatch(store, "red box")
    record(store, tour("grey", "red", start_ns=LATER_NS + 100 * SECOND_NS), EVERY_FRAME)
    orders.watch(store, "red box")
    drive(store, "grey", "grey", "red")
    assert alerts(store) == [("red box", 0), ("red box", 2)]


def test_setting_a_watch_twice_makes_one_and_there_is_a_limit(store):
    for number in range(watches.MAX_WATCHES - 1):
        orders.watch(store, f"box {number}")
    orders.watch(store, "a Red Box")
    with pytest.raises(InputError, match="stop one first"):
        orders.watch(store, "cat")
    assert len(watches.watches(store)) == watches.MAX_WATCHES


@pytest.mark.parametrize("text", ["", " ", "?", "anything", "a door that is not shut", "Stop watching"])
def test_what_names_no_thing_sets_no_watch(store, text):
    with pytest.raises(InputError, match="Name a thing"):
        orders.watch(store, text)


def test_stopping_a_watch_that_is_not_set_says_which_are(store):
    with pytest.raises(InputError, match=r"no watch for cat\. I am watching for: red box\."):
        orders.unwatch(store, "cat")
