import pytest

from focusgraph_ros.language.plan import Thing


@pytest.mark.parametrize(
    ("setting", "placement"),
    [
        ("lying on top of the fridge", ("on", "fridge")),
        ("close to my desk", ("near", "desk")),
        ("in front of the sofa", None),
        ("on the left", None),
        ("on the shelf by the door", None),
        ("with a red lid", None),
    ],
)
def test_a_setting_gives_its_relation(setting, placement):
    assert Thing(setting=setting).placement == placement
