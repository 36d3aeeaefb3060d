import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from fakes import COLOURS, FakeModels, paint
from recordings import frames_from, memory_of

from focusgraph_ros.core.errors import CancelledError, DeadlineError, InputError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models import backends
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.models import ModelSettings
from focusgraph_ros.store import graphs


def circle(colour, centre=(320, 240), radius=150):
    return cv2.circle(paint("white", 480, 640), centre, radius, COLOURS[colour], cv2.FILLED)


def test_a_model_loads_once_though_its_first_caller_gives_up():
    models, loads, may_finish = FakeModels(), [], threading.Event()

    def load():
        loads.append(1)
        may_finish.wait()
        return "weights"

    with pytest.raises(DeadlineError):
        models.model(("kind", "name"), load, Ticket.within(0.5))
    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(models.model, ("kind", "name"), load, Ticket()) for _ in range(3)]
        may_finish.set()

    assert ([caller.result() for caller in callers], loads) == (["weights"] * 3, [1])


def test_a_model_that_failed_to_load_is_not_tried_again_at_every_call():
    models, loads = FakeModels(), []

    def load():
        loads.append(1)
        raise ModelUnavailableError("No weights.")

    for _ in range(3):
        with pytest.raises(ModelUnavailableError, match="No weights"):
            models.model(("kind", "name"), load, Ticket())

    assert (loads, models.status()["error"]) == ([1], "No weights.")


def test_a_back_end_without_torch_needs_one_row_and_can_pause_and_be_cancelled(monkeypatch):
    steps, started = [], threading.Event()

    class Endless:
        def __init__(self, name, place):
            self.name = name

        def generate(self, prompts, writing, ticket):
            while True:
                ticket.checkpoint()
                steps.append(started.set() or never.wait(0.002))

    never, ticket = threading.Event(), Ticket(Priority.CAPTION)
    monkeypatch.setitem(sys.modules, "focusgraph_ros.models.endless", types.SimpleNamespace(Endless=Endless))
    row = backends.Backend("mllm", "endless:Endless", place=lambda settings: None)
    monkeypatch.setattr(backends, "BACKENDS", (row, *backends.BACKENDS))
    with ThreadPoolExecutor() as pool, closing(Models(ModelSettings(mllm="endless"))) as models:
        caption = pool.submit(models.generate, ["Go on"], ticket, max_tokens=1)
        assert started.wait(20)
        before, after = models.run(lambda: (len(steps), never.wait(0.1) or len(steps)), Ticket.within(5))
        ticket.cancelled.set()

        assert before == after and isinstance(caption.exception(), CancelledError)


@pytest.mark.parametrize("name", ["tiny-100M", "large-7B"])
def test_the_kind_that_is_set_overrules_the_name(name):
    kinds = ("capable", "small", "auto")
    capable = [Models(ModelSettings(mllm=name, mllm_kind=kind)).capable for kind in kinds]
    assert capable == [True, False, name == "large-7B"]


@pytest.mark.parametrize("count", [0, 27])
def test_a_choice_needs_1_to_26_options(count):
    with pytest.raises(InputError, match="1 to 26"):
        FakeModels().choose(["Which?"], [f"option {number}" for number in range(count)], Ticket())


@pytest.mark.parametrize("name", ["nowhere", "."])
def test_a_missing_or_empty_folder_is_one_line(tmp_path, name):
    with pytest.raises(ModelError, match=r"\ACan't load the model .*pull.*\Z"):
        Models(ModelSettings(mllm=str(tmp_path / name))).generate(["Hello"], Ticket(), max_tokens=1)


@pytest.fixture(scope="module")
def models():
    with closing(Models(ModelSettings(profile="cpu"))) as real:
        yield real


@pytest.mark.models
def test_a_phrase_finds_its_picture_and_the_window_that_shows_it(models):
    embedder = models.embedder()
    centres, radius = [(540, 70), (90, 410)], 45
    pictures = [circle("red", centres[0], radius), circle("blue", centres[1], radius)]

    scores = embedder.views(pictures, Ticket()) @ embedder.phrases(["A RED DOT", "a blue dot"], Ticket()).T

    assert scores.shape == (2, 26, 2) and scores[:, 0].argmax(axis=0).tolist() == [0, 1]
    for index, (x, y) in enumerate(centres):
        best = embedder.windows[1 + scores[index, 1:, index].argmax()]
        left, top, right, bottom = best * (640, 480, 640, 480)
        assert left - radius < x < right + radius and top - radius < y < bottom + radius


@pytest.mark.models
def test_sentences_of_one_meaning_are_near_and_any_text_is_taken(models):
    texts = ["a sofa in the lounge", "a couch in the living room", "a fire alarm", "", "\udcff " * 900]

    vectors = models.sentences(texts, Ticket())

    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


@pytest.mark.models
def test_the_mllm_tells_colours_and_looks_at_each_picture_once(models, monkeypatch):
    looks, pictures = [], [circle("red"), circle("blue")]
    mllm = models._mllm(Ticket())
    tower = mllm._picture_tower
    monkeypatch.setattr(mllm, "_picture_tower", lambda *given: looks.append(1) or tower(*given))

    chosen = [models.choose([p, "What colour is it?"], ["red", "blue"], Ticket()) for p in pictures]
    models.choose([pictures[0], "Is <image> read as text?"], ["Yes", "No"], Ticket())
    reply = models.generate(["Look: ", pictures[1], "What colour is the circle?"], Ticket(), max_tokens=12)

    assert np.argmax(chosen, axis=1).tolist() == [0, 1]
    assert "blue" in reply.lower() and len(looks) == 2


@pytest.mark.models
def test_a_clip_becomes_rows_that_name_what_it_shows(models, tmp_path):
    store = memory_of(tmp_path / "memory.db", frames_from([circle("green")]))

    Backlog(store, models, Settings()).drain()

    assert any("green" in entity.attributes for entity in graphs.graphs(store, [1])[1].objects)
