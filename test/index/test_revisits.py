import cv2
import numpy as np
import pytest
from fakes import COLOURS, FakeModels, paint
from recordings import SECOND_NS, START_NS, frames_from, pose_at, record, scene

from benchmarks.laps import relit
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.index.revisits import shows_the_same
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, graphs, reads, repeats, vectors, words
from focusgraph_ros.store.database import Store

FRAMES, LAP_NS = 8, 100 * SECOND_NS
WALL = cv2.GaussianBlur(scene(0, 480, 240) // 2 + 50, (0, 0), 1)


def route(thing=False):
    wall = WALL.copy()
    if thing:
        wall[100:112, 250:262] = (0, 0, 255)
    return [wall[:, 12 * index : 12 * index + 320] for index in range(FRAMES)]


def lap(store, number, pictures, y=0.0):
    random = np.random.default_rng(number)
    poses = [pose_at(0.3 * index + random.normal(0, 0.03), y) for index in range(FRAMES)]
    record(store, frames_from(relit(pictures, random), start_ns=START_NS + number * LAP_NS, poses=poses))


def work_off(store, writing=()):
    models = FakeModels(reply=lambda prompt: "A ladder leans on a wall.")
    models.writing = dict.fromkeys(COLOURS, writing)
    Backlog(store, models, Settings()).drain()
    return models.calls


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "memory.db", create=True)


@pytest.fixture
def twice(store):
    for number in range(2):
        lap(store, number, route())
        calls = work_off(store)
    return store, calls


def test_a_second_lap_borrows_its_graph_reads_nothing_and_takes_less_room(twice):
    store, calls = twice
    assert repeats.originals(store, range(99)) == {id_ + FRAMES: id_ for id_ in range(1, FRAMES + 1)}
    assert calls["views"] and not calls["generate"] and not calls["read"]
    assert {id_ for id_, _ in graphs.search(store, "ladder", 9)} == {1, 2}
    first, second = (
        sum(len(reads.jpeg(store, f.id)) for f in reads.frames_of(store, [id_])) for id_ in (1, 2)
    )
    assert second < 0.8 * first


def test_laps_that_are_ingested_together_repeat_the_first(store):
    for number in range(3):
        lap(store, number, route())
    work_off(store)
    assert set(repeats.originals(store, range(99)).values()) == set(range(1, FRAMES + 1))


@pytest.mark.parametrize("comes", [True, False], ids=["come", "gone"])
def test_a_small_thing_that_has_come_or_gone_gets_a_new_graph(store, comes):
    for number, thing in enumerate([not comes, comes]):
        lap(store, number, route(thing))
        calls = work_off(store)
    changed = set(range(FRAMES + 1, 2 * FRAMES + 1)) - repeats.originals(store, range(99)).keys()
    assert len(changed) == FRAMES and calls["generate"]


def test_the_first_frame_that_differs_on_a_known_route_is_embedded(store):
    for number, pictures in enumerate([route(), [*route()[:2], route(thing=True)[2], *route()[3:]]]):
        lap(store, number, pictures)
        work_off(store)
    assert 3 not in vectors.chosen_in(store, 1) and FRAMES + 3 in vectors.chosen_in(store, 2)


def test_the_same_view_in_another_place_is_no_repeat(store):
    lap(store, 0, route())
    lap(store, 1, route(), y=1.0)
    work_off(store)
    assert not repeats.originals(store, range(99))


def test_a_sign_is_read_again_on_each_lap(store):
    for number, text in enumerate(["Room 214", "Room 216"]):
        lap(store, number, route())
        work_off(store, [text])
    assert repeats.originals(store, [FRAMES + 1]) and set(words.texts_in(store, [2]).values()) == {"Room 216"}


@pytest.mark.parametrize("seconds", [0.1, 50], ids=["a frame", "the clip"])
def test_forgetting_the_lender_erases_the_borrowed_graph_and_a_new_one_is_made(twice, seconds):
    store, _ = twice
    forgetting.forget(store, until_ns=START_NS + round(seconds * SECOND_NS))
    assert b"ladder" not in b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    assert work_off(store)["generate"] and 2 in graphs.graphs(store, [2])


def test_forgetting_the_borrower_leaves_the_lender(twice):
    store, _ = twice
    forgetting.forget(store, since_ns=START_NS + LAP_NS)
    assert [id_ for id_, _ in graphs.search(store, "ladder", 9)] == [1] and not work_off(store)


def test_another_colour_is_not_other_light():
    assert not shows_the_same(paint("red"), paint("blue"))
