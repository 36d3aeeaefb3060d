import pytest

from focusgraph_ros.language.plan import Draft, Thing
from focusgraph_ros.models.schemas import json_schema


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


def test_a_model_can_skip_no_key_so_their_order_blocks_none():
    anchor = json_schema(Draft)["$defs"]["Anchor"]
    assert anchor["required"] == list(anchor["properties"]) and "name" in anchor["required"]
