import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import drive, memory_of

from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph
from focusgraph_ros.store import graphs

GRAPHS = {
    1: SceneGraph(
        description="The garage'); DROP TABLE clips; --",
        objects=[Entity(name="ladder", attributes=["grün", 'six "foot"']), Entity(name="man", kind="person")],
        relations=[Relation(subject="man", predicate="near", object="ladder")],
        actions=[Action(actor="man", action="climbing")],
    ),
    2: SceneGraph(description="The kitchen, with a ladder and a kettle."),
    3: SceneGraph(description="The hall."),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = memory_of(tmp_path_factory.mktemp("graphs") / "memory.db", drive(6), {"recording.clip_frames": 1})
    for clip_id, graph in GRAPHS.items():
        assert graphs.add_graph(store, clip_id, graph, "model", [clip_id])
    return store


def test_a_graph_comes_back_as_it_was_stored(store):
    assert graphs.graphs(store, [1, 2, 3, 4, 99]) == GRAPHS


def test_a_clip_is_captioned_only_once(store):
    assert not graphs.add_graph(store, 1, GRAPHS[2], "model", [1])
    assert graphs.graphs(store, [1]) == {1: GRAPHS[1]}


@pytest.mark.parametrize(
    ("text", "clip_ids"),
    [
        ("Where's the kettle, by the ladders?", [2, 1]),
        ("who climbs", [1]),
        ("a person", [1]),
        ('hall" NOT (hall*', [3]),
        ("description: GRÜN", [1]),
        ("Where is the...", []),
    ],
)
def test_search_ranks_clips_by_any_of_the_words(store, text, clip_ids):
    assert [clip_id for clip_id, _ in graphs.search(store, text, 9)] == clip_ids


@settings(deadline=None)
@given(st.text(st.characters()))
def test_no_text_is_search_syntax(store, text):
    assert 3 in dict(graphs.search(store, f"hall {text}", 9))
