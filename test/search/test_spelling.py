import pytest

from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.search.spelling import DOUBTFUL, EXACT, PARTIAL, may_say, reading_of, respelt


def lines_of(*texts):
    return [TextLine(text, Box(0.1, n / 10, 0.5, (n + 1) / 10), 0.9) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("wanted", "read", "chance"),
    [
        ("Radiology", ["RADIOLOGY"], EXACT),
        ("Radiology", ["RADI0L0GY"], EXACT),
        ("Radiology", ["Radiolagy"], DOUBTFUL),
        ("Radiology", ["Cardiology"], 0),
        ("Geology", ["Ecology"], 0),
        ("Loading bay", ["LOADINGBAY"], EXACT),
        ("Loading bay", ["Loading", "Bay"], EXACT),
        ("Café", ["CAFE"], EXACT),
        ("Visitor reception", ["RECEPTION"], PARTIAL),
        ("Emergency room", ["Emergency exit"], 0),
        ("Ward B", ["Ward C"], 0),
        ("214", ["Room 214"], EXACT),
        ("214", ["2l4"], EXACT),
        *(("214", [other], 0) for other in ("215", "2140", "1214", "214A", "2.214")),
        ("...", ["Exit"], 0),
    ],
)
def test_misread_letters_are_allowed_for_but_other_words_and_numbers_are_not(wanted, read, chance):
    assert reading_of(wanted, lines_of(*read))[0] == chance


def test_the_quick_choice_keeps_misread_and_joined_words():
    assert sorted(may_say("Radiology", {1: "toRADI0LOGY", 2: "Radiolagy", 3: "Canteen"})) == [1, 2]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("red laddre", "red ladder"),
        ("printr", "printer"),
        ("painter", "painter"),
        ("ladders", "ladders"),
        ("lidar", "lidar"),
    ],
)
def test_a_slip_of_the_fingers_is_put_right_but_no_real_word_is(typed, meant):
    assert respelt(typed, ["step ladder", "printer"]) == meant
