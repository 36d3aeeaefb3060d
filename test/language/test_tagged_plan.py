import pytest

from focusgraph_ros.language.tagged_plan import plan_of
from training.markup import parse


def shown(line, *choices):
    return plan_of(parse(line), choices).shown()


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("goal: [In the hall|setting] is a [Red  Box].", [{"name": "red box", "setting": "in the hall"}]),
        ("goal: The twenty-first [bin|nth].", [{"name": "bin", "occurrence": 21}]),
        (
            "goal: The 3rd [bin|nth], then the second [mop|nth].",
            [{"name": "bin", "occurrence": 3}, {"name": "mop", "occurrence": 2}],
        ),
        ("goal: The [bed], but the [sink|early] first.", [{"name": "sink"}, {"name": "bed"}]),
        (
            'goal: The [bed], then the "[No|text] entry" [sign].',
            [{"name": "bed"}, {"name": "sign", "text": "No entry"}],
        ),
        ('goal: The "[Keep|text] [Left|text]" [sticker].', [{"name": "sticker", "text": "Keep Left"}]),
        ("goal: The [bin] nearest the [door|closest].", [{"name": "bin", "nearest_to": "door"}]),
        ("goal first: Where did you start?", [{"occurrence": 1}]),
        (
            "goal: After the last [door|after last] [with a sign|setting], where were you?",
            [
                {
                    "anchors": [
                        {"name": "door", "setting": "with a sign", "occurrence": -1, "relation": "after"}
                    ]
                }
            ],
        ),
        (
            "goal: The [bed], then the [bin] before the [sink|before].",
            [{"name": "bed"}, {"name": "bin", "anchors": [{"name": "sink", "relation": "before"}]}],
        ),
        (
            "goal: A [latte|wanted], then somewhere to [sit|need].",
            [{"purpose": "latte", "alternatives": ["latte"]}, {"purpose": "sit"}],
        ),
    ],
)
def test_each_tag_lands_on_its_target(line, targets):
    assert shown(line) == {"intent": "goal", "targets": targets}


def test_choices_are_looked_for_only_where_the_request_names_no_thing():
    assert shown("describe: What is on the [desk]?", "a cup", "a pen")["targets"] == [{"name": "desk"}]
    assert shown("which last: Which came last?", "A cup", "the pen") == {
        "intent": "which",
        "targets": [{"name": "cup", "occurrence": -1}, {"name": "pen", "occurrence": -1}],
    }
    after = shown("describe: What came after the [door|after]?", "cup")["targets"]
    assert after == [{"name": "cup", "occurrence": 1, "anchors": [{"name": "door", "relation": "after"}]}]


@pytest.mark.parametrize("line", ["gaol: Find it.", "goal: The [box|frist].", "goal: The [box."])
def test_a_slip_in_the_markup_is_named(line):
    with pytest.raises(ValueError, match="Not the markup"):
        parse(line)
