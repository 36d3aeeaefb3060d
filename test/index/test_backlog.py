import json
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest
from fakes import HANG, FakeModels, colours_in, paint
from model_server import ModelServer, Response, TetheredFakes, free_port, says
from recordings import START_NS, frames_from, memory_of

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.index import backlog as backlogs
from focusgraph_ros.index.backlog import MOST_ATTEMPTS, Backlog
from focusgraph_ros.models.backends import server as client
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.settings import PRESETS, Settings
from focusgraph_ros.store import graphs, vectors
from focusgraph_ros.store.forgetting import forget

SETTINGS = Settings()
GRAPH = json.dumps({"description": "A hall.", "objects": [{"name": "Ladder"}]})


@pytest.fixture
def store(tmp_path):
    """Three clips: a red, a green and a blue one."""
    pictures = [paint(colour) for colour in ("red", "green", "blue") for _ in range(8)]
    changes = {"recording.clip_frames": 8, "recording.skip_unchanged": False}
    return memory_of(tmp_path / "memory.db", frames_from(pictures), changes)


@pytest.fixture
def models():
    with closing(FakeModels()) as fakes:
        yield fakes


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "FIRST_RETRY_S", 0)
    monkeypatch.setattr(client, "REST_S", 0)
    monkeypatch.setattr(backlogs, "FIRST_PAUSE_S", 0)
    with ModelServer() as running:
        yield running


def states(store):
    return store.rows("SELECT state, attempts FROM clips ORDER BY id")


def run(backlog):
    for _ in range(50):
        if not backlog.step():
            return
    pytest.fail("The backlog never ends.")


def is_green(prompt):
    return colours_in(prompt) == ["green"]


def test_the_newest_clip_is_captioned_first_and_each_after_it_was_embedded(store, models):
    seen = []

    run(Backlog(store, models, SETTINGS, lambda id_, _: seen.append((id_, vectors.waiting_in(store, [id_])))))

    assert seen == [(3, set()), (2, set()), (1, set())]
    assert graphs.graphs(store, [2])[2].description == "A green box is on the floor."
    assert store.rows("SELECT * FROM relations WHERE clip_id = 2") == [(2, "box", "on", "floor")]
    assert not vectors.clips_without_vector(store, SETTINGS.models.sentence_embedder, 9)


def test_a_small_model_is_not_shown_a_keyframe_that_repeats_another(tmp_path, models):
    pictures = [paint(colour) for colour in ("red", "red", "blue") for _ in range(4)]
    store = memory_of(tmp_path / "memory.db", frames_from(pictures), {"recording.skip_unchanged": False})
    Backlog(store, models, SETTINGS).drain()
    assert [colours_in(prompt) for prompt in models.calls["generate"]] == [["red"], ["blue"]]


def test_when_captions_are_behind_a_small_model_sees_one_keyframe(tmp_path, models):
    pictures = [paint(colour) for colour in ("red", "blue") * 4 for _ in range(4)]
    changes = {"recording.clip_frames": 8, "recording.skip_unchanged": False}
    store = memory_of(tmp_path / "memory.db", frames_from(pictures), changes)
    Backlog(store, models, SETTINGS).drain(captions=False)
    run(Backlog(store, models, SETTINGS))
    counts = store.rows("SELECT sum(is_captioned) FROM frames GROUP BY clip_id")
    assert counts == [(2,), (2,), (1,), (1,)]


def test_chores_that_never_end_each_get_their_share(store, models, monkeypatch):
    clock, spent = [0.0], Counter()

    def endless(name, step_s):
        def do(*_):
            clock[0] += step_s
            spent[name] += step_s
            return 1

        return do

    monkeypatch.setattr(backlogs, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    for name, step_s in [("_embed_frames", 1), ("_caption", 5), ("_read", 0.2)]:
        monkeypatch.setattr(Backlog, name, endless(name, step_s))
    backlog = Backlog(store, models, SETTINGS, inventory=endless("inventory", 3))
    while clock[0] < 950:
        backlog.step()

    assert spent == pytest.approx(
        {"_embed_frames": 350, "_caption": 450, "_read": 75, "inventory": 75}, abs=6
    )


def test_a_drain_stores_the_confirmed_graphs_and_then_takes_the_inventory(store, models):
    steps = [0, 1, 1]

    def confirmed(clip_id, graph, ticket):
        return graph.model_copy(update={"objects": graph.objects[: clip_id - 1]})

    Backlog(store, models, SETTINGS, inventory=steps.pop, confirmed=confirmed).drain()

    assert [len(graph.objects) for graph in graphs.graphs(store, [1, 2, 3]).values()] == [0, 1, 2]
    assert not steps


def test_draining_without_captions_never_calls_the_mllm(store, models):
    Backlog(store, models, SETTINGS).drain(captions=False)
    assert (vectors.count_unembedded(store), models.calls["generate"]) == (0, [])


def test_a_capable_model_sees_timed_frames_and_fills_the_schema(store):
    models = FakeModels(capable=True, reply=lambda prompt: GRAPH)

    Backlog(store, models, SETTINGS).drain()

    first_time, _, second_time, _, _, schema = models.calls["generate"][0]
    assert first_time < second_time and first_time.startswith("At ") and "predicate" in schema
    assert store.rows("SELECT DISTINCT name, captioner FROM objects, clips") == [("ladder", "fake/mllm-7B")]


def test_the_paper_preset_shows_a_capable_model_the_whole_clip(tmp_path):
    store = memory_of(tmp_path / "whole.db", frames_from([paint("red")] * 16), PRESETS["paper"])
    models = FakeModels(capable=True, reply=lambda prompt: GRAPH)

    Backlog(store, models, Settings().changed(PRESETS["paper"])).drain()

    assert sum(not isinstance(part, str) for part in models.calls["generate"][0]) == 16


def test_broken_json_is_asked_for_again_in_plain_words(store):
    def reply(prompt):
        return GRAPH[:30] if "JSON" in prompt[-1] else "A ladder leans on a wall."

    Backlog(store, FakeModels(capable=True, reply=reply), SETTINGS).drain()

    assert states(store) == [("captioned", 1)] * 3


@pytest.mark.parametrize(("fault", "message"), [(MemoryError(), "out of memory"), (HANG, "no progress")])
def test_a_clip_that_fails_every_time_is_marked_and_stops_no_other(store, models, fault, message):
    models._queue.patience_s = models._queue.hang_s = 0.5
    models.fail("generate", fault, when=is_green)

    run(Backlog(store, models, SETTINGS))

    assert states(store) == [("captioned", 0), ("failed", MOST_ATTEMPTS), ("captioned", 0)]
    assert message in store.rows("SELECT error FROM clips WHERE id = 2")[0][0]


def test_a_model_that_fails_on_everything_costs_no_clip_an_attempt(store, models):
    models.fail("generate", MemoryError())

    with pytest.raises(ModelError, match="out of memory"):
        Backlog(store, models, SETTINGS).drain()

    assert states(store) == [("closed", 0)] * 3


def test_a_failed_clip_gets_one_more_attempt_at_each_start(store, models):
    models.reply = lambda prompt: "a a a a a a" if is_green(prompt) else "A box on a shelf."
    for starts in range(2):
        Backlog(store, models, SETTINGS).drain()
        assert states(store)[1] == ("failed", MOST_ATTEMPTS + starts)

    models.reply = None
    Backlog(store, models, SETTINGS).drain()

    assert store.rows("SELECT state, error FROM clips WHERE id = 2") == [("captioned", None)]


def test_an_embedder_that_fails_does_not_hold_up_the_captions(store, models):
    models.fail("views", MemoryError())
    backlog = Backlog(store, models, SETTINGS)

    run(backlog)

    assert states(store) == [("captioned", 0)] * 3
    assert "out of memory" in backlog.problem


def test_a_caption_of_frames_that_were_forgotten_meanwhile_is_dropped(store, models):
    def reply(prompt):
        forget(store, since_ns=START_NS + 8 * 10**9, until_ns=START_NS + 11 * 10**9)
        return "A secret is on the desk."

    Backlog(store, models, SETTINGS).drain(captions=False)
    models.reply = reply
    Backlog(store, models, SETTINGS).step()

    assert states(store)[2] == ("closed", 0)
    assert not graphs.search(store, "secret", 9)


@pytest.mark.parametrize(
    "fault",
    [Response(status=503), Response(status=429), Response(status=500), Response("<html>"), says("zxq vv")],
    ids=["down", "rate-limited", "broken", "not a model server", "nonsense"],
)
def test_captions_wait_out_a_bad_server_at_no_cost_in_attempts(store, server, fault):
    server.respond = lambda body: fault
    backlog = Backlog(store, TetheredFakes(server.url), SETTINGS)
    for _ in range(2 * MOST_ATTEMPTS):
        run(backlog)
    assert (states(store), vectors.count_unembedded(store)) == ([("closed", 0)] * 3, 0)
    assert "server" in backlog.problem

    server.respond = lambda body: says(GRAPH)
    run(backlog)

    assert (states(store), backlog.problem) == ([("captioned", 0)] * 3, "")


def test_clips_that_a_sound_server_refuses_are_marked(store, server):
    server.respond = lambda body: says("Red.") if "What colour" in str(body) else Response("too large", 400)

    Backlog(store, TetheredFakes(server.url), SETTINGS).drain()

    assert states(store) == [("failed", MOST_ATTEMPTS)] * 3


def test_draining_without_the_server_embeds_and_then_says_why_it_stopped(store):
    with pytest.raises(ModelUnavailableError, match="can't be reached"):
        Backlog(store, TetheredFakes(f"http://127.0.0.1:{free_port()}"), SETTINGS).drain()
    assert (states(store), vectors.count_unembedded(store)) == ([("closed", 0)] * 3, 0)
