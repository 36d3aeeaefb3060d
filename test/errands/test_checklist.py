import re

import pytest

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.errands.checklist import read_checklist

TEXT = """\
name: Evening round
checks:
  - present: The fire extinguisher
    at: 012
  - {absent: person, at: no}
  - closed: café door
    picture: 0412
    box: [0.3, 0.1, 0.7, 0.9]
  - clear: fire exit
    radius_m: .5
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("spaces", [(" ", " "), ("  ", "\t"), (": ", ":\xa0")])
def test_names_and_numbers_mean_what_was_typed_however_the_file_was_saved(encoding, newline, spaces):
    listed = read_checklist(TEXT.replace("\n", newline).replace(*spaces).encode(encoding))
    assert list(map(str, listed.checks)) == [
        *("fire extinguisher is present at 012", "person is absent at no"),
        *("café door is closed", "fire exit is clear"),
    ]
    *_, door, exit_ = listed.checks
    assert (listed.name, door.picture, door.box.top, exit_.radius_m) == ("Evening round", 412, 0.1, 0.5)
    assert read_checklist(listed.as_yaml()) == listed


def test_a_thing_is_looked_for_by_its_plain_name():
    assert read_checklist("- absent: A Ｐerson.").checks[0].target.name == "person"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "1 to 200 `checks`"),
        ("- present: mop\n" * 201, "1 to 200 `checks`"),
        ("#" * 100_001, "100,000 bytes"),
        ("[" * 2000, "not valid YAML"),
        ("check:\n- present: mop", "no 'check'"),
        ("- present: mop\n  present: broom", "line 2 repeats 'present'"),
        ("- present: mop\n  absent: broom", "Check 1 must have just one of"),
        ("- present: mop\n- mop", "Check 2 must have just one of"),
        ("- present:", "`present` must be a name"),
        ("- present: [mop, broom]", "`present` must be a name"),
        ("- {present: mop, box: [0, 0, 1, 1]}", "`present` takes at and picture, and no 'box'"),
        ("- {present: mop, at: hall, picture: 3}", "give one"),
        ("- closed: door", "needs a `picture`"),
        ("- {closed: door, picture: door.jpg}", "`picture` must be an image_id"),
        ("- {closed: door, picture: 3, box: [120, 40, 300, 400]}", "as shares of the picture"),
        ("- {closed: door, picture: 3, box: [0.7, 0.1, 0.3, 0.9]}", "[left, top, right, bottom]"),
        ("- {clear: exit, radius_m: 50 cm}", "in metres and with no unit"),
        ("- {clear: exit, radius_m: nan}", "in metres and with no unit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_checklist(text)
