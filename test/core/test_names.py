import pytest

from focusgraph_ros.core.names import head_name, singular


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("key for the forklift", "key"),
        ("picture of a defibrillator", "picture"),
        ("red charger next to the desk", "red charger"),
        ("to-do list", "to-do list"),
        ("on switch", "on switch"),
    ],
)
def test_a_phrase_is_named_by_its_head(phrase, head):
    assert head_name(phrase) == head


def test_singulars():
    plurals = "batteries, cans of paint, people, buses, cases, scissors, wine glasses, gas, knives, box"
    expected = "battery, can of paint, person, bus, case, scissors, wine glass, gas, knife, box"
    assert ", ".join(map(singular, plurals.split(", "))) == expected
    plurals = ["smoothies", "brownies", "skis", "taxis", "menus", "chassis"]
    assert list(map(singular, plurals)) == ["smoothie", "brownie", "ski", "taxi", "menu", "chassis"]
    plurals = "women, snowmen, cameramen, specimen, specimens, ramen, schoolchildren, feet, geese, teeth"
    expected = "woman, snowman, cameraman, specimen, specimen, ramen, schoolchild, foot, goose, tooth"
    assert ", ".join(map(singular, plurals.split(", "))) == expected
