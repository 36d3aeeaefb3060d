import pytest
from yards import Block, Yard, places_of

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.store import things
from focusgraph_ros.world.graphs import confirmed

RED, BLUE = Block("red", 1), Block("blue", 4)


@pytest.fixture
def yard(tmp_path, monkeypatch):
    return Yard(tmp_path, monkeypatch)


def listed(yard):
    return sorted((one.name, round(one.position.x), one.is_gone) for one in things.things(yard.store))


def test_it_builds_itself_and_each_thing_keeps_its_entry(yard):
    assert listed(yard.visit(RED, BLUE).take_stock()) == [("blue", 4, False), ("red", 1, False)]
    ids = {one.name: one.id for one in things.things(yard.store)}
    assert listed(yard.visit(BLUE, off_m=0.15).take_stock()) == [("blue", 4, False), ("red", 1, True)]
    assert {one.name: one.id for one in things.things(yard.store)} == ids
    assert things.thing(yard.store, ids["blue"]).last_seen.session_id == 2


def test_a_question_about_a_mapped_thing_needs_no_model(yard):
    yard.visit(RED, Block("red", 4)).take_stock().models.calls.clear()
    assert yard.ask("count", "red").answer == "I count 2."
    assert yard.ask("goal", "red").goals[0].thing_id
    assert not yard.models.calls


def test_what_the_inventory_has_not_reached_yet_is_searched_too(yard):
    yard.visit(RED).take_stock().visit(Block("red", 4))
    assert places_of(yard.ask("list", "red")) == [4]


def test_a_question_leaves_no_word_in_the_memory(yard):
    assert yard.visit(RED).ask("count", "red surprise").goals
    yard.ask("goal", "secret")
    dump = "".join(yard.store.db.conn.iterdump())
    assert "surprise" not in dump and "secret" not in dump


def test_nothing_is_stored_that_the_mllm_could_not_check(yard):
    yard.visit(RED).models.fail("choose", ModelError("The MLLM is away."))
    with pytest.raises(ModelError):
        yard.take_stock()
    assert listed(yard) == []
    yard.models.fail("choose", None, times=0)
    assert listed(yard.take_stock()) == [("red", 1, False)]


def test_a_graph_keeps_only_what_its_clip_shows(yard):
    graph = SceneGraph(
        description="A red stands here. A green sits on the red.",
        objects=[Entity(name="red"), Entity(name="green")],
        relations=[Relation(subject="green", predicate="on", object="red")],
        actions=[Action(actor="green", action="sitting")],
    )
    kept = confirmed(Looks(yard.visit(RED).store, yard.models), 1, graph, Ticket())
    assert kept == SceneGraph(description="A red stands here.", objects=[Entity(name="red")])
