import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph
from focusgraph_ros.index.captioner import caption_text
from focusgraph_ros.index.scene_graph import LONGEST_PHRASE, MOST_ROWS, graph_from_prose, tidied


def names(reply):
    return [" ".join([*entity.attributes, entity.name]) for entity in graph_from_prose([reply]).objects]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "A long, narrow hallway with a red fire extinguisher.",
            ["long narrow hallway", "red fire extinguisher"],
        ),
        (
            "The kitchen has a trash can, a sink and two potted plants.",
            ["kitchen", "trash can", "sink", "two potted plants"],
        ),
        ("The walls are painted white.", ["white walls"]),
        ("There are various items and a ladder in the background of the image.", ["ladder"]),
        ("An empty office with no people or chairs.", ["empty office"]),
        ('A door with a sign that reads "Beware of the dog".', ["door", "sign"]),
    ],
)
def test_the_things_that_a_caption_says_are_there_become_objects(reply, expected):
    assert names(reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A laptop is on top of a desk next to a lamp.", ["laptop on top of desk", "desk next to lamp"]),
        ("A table with a bowl of fruit on it.", ["bowl on table", "bowl of fruit"]),
        ("A room with a sofa, a rug and a piano.", ["room has sofa", "room has rug", "room has piano"]),
        ("A man in a coat is sitting on a bench.", ["man in coat", "man on bench"]),
        ("A desk, surrounded by chairs.", ["desk surrounded by chairs"]),
    ],
)
def test_relations_join_the_right_things(reply, expected):
    relations = graph_from_prose([reply]).relations
    assert [f"{r.subject} {r.predicate} {r.object}" for r in relations] == expected


def test_people_and_robots_act_and_furniture_does_not():
    graph = graph_from_prose(
        ["A woman walks past a shelf, holding a cup.", "A robot is waiting. A lamp is standing on a desk."]
    )

    assert {e.name: e.kind for e in graph.objects if e.kind != "object"} == {
        "woman": "person",
        "robot": "robot",
    }
    assert [f"{a.actor} {a.action}" for a in graph.actions] == [
        "woman walks past shelf",
        "woman holding cup",
        "robot waiting",
    ]


def test_a_description_has_no_preamble_repeat_or_loose_end():
    replies = ["The image shows a tidy garage. A bicycle leans on a wall, and a large", "A tidy garage."]
    assert graph_from_prose(replies).description == "A tidy garage. A bicycle leans on a wall."


def test_a_clip_in_the_dark_is_described_though_it_has_no_object():
    assert graph_from_prose(["A black background."]) == SceneGraph(description="A black background.")


@pytest.mark.parametrize("reply", ["", "A", "!!! ???", "a box, " * 12, '{"objects": ["a red box", "a cup"'])
def test_a_reply_that_is_no_sentence_gives_no_graph(reply):
    assert graph_from_prose([reply]) is None


@settings(deadline=None)
@given(st.lists(st.text() | st.sampled_from(["a man", "with", "it", "on", "no", "is", ",", ".", "red box"])))
def test_any_reply_gives_printable_text_and_relations_between_listed_objects(parts):
    if graph := graph_from_prose([" ".join(parts)]):
        listed = {entity.name for entity in graph.objects}
        assert graph.description.isprintable()
        assert all({relation.subject, relation.object} <= listed for relation in graph.relations)


def test_a_model_s_graph_is_merged_and_bounded():
    boxes = [Entity(name="Box", attributes=["Red"]), Entity(name=" box", attributes=["red", "small"])]
    many = [Entity(name=f"{number} {'x' * 500}") for number in range(500)]
    blank = Relation(subject="box", predicate=" ", object="floor")

    graph = tidied(SceneGraph(description="A\x00\nbox.", objects=boxes + many, relations=[blank]))

    assert (graph.description, graph.relations) == ("A box.", [])
    assert graph.objects[0] == Entity(name="box", attributes=["red", "small"])
    assert (len(graph.objects), len(graph.objects[-1].name)) == (MOST_ROWS, LONGEST_PHRASE)


def test_a_caption_s_text_adds_only_what_the_description_lacks():
    graph = SceneGraph(
        description="A man in a kitchen.",
        objects=[Entity(name="man"), Entity(name="mug", attributes=["blue"])],
        actions=[Action(actor="man", action="drinks")],
    )
    assert caption_text(graph) == "A man in a kitchen. Objects: blue mug. Actions: man drinks."
