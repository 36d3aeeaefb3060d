import pytest

from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.search.spelling import may_say, reading_of, respelt


def lines_of(*texts):
    return [TextLine(text, Box(0.1, n / 10, 0.5, (n + 1) / 10), 0.9) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("wanted", "read", "likeness"),
    [
        ("Radiology", ["RADIOLOGY"], 1),
        ("Radiology", ["RADI0L0GY"], 1),
        ("Radiology", ["Radiolagy"], 8 / 9),
        ("Radiology", ["Cardiology"], 0),
        ("Geology", ["Ecology"], 0),
        ("Loading bay", ["LOADINGBAY"], 1),
        ("Loading bay", ["Loading", "Bay"], 1),
        ("Café", ["CAFE"], 1),
        ("Visitor reception", ["RECEPTION"], 9 / 16),
        ("Emergency room", ["Emergency exit"], 0),
        ("Ward B", ["Ward C"], 0),
        ("214", ["Room 214"], 1),
        ("214", ["2l4"], 1),
        ("214", ["-212-213-214-"], 1),
        *(("214", [other], 0) for other in ("215", "2140", "1214", "214A", "2.214", "3-214")),
        *(("214", [other], 0) for other in ("Gate 214", "Tel. 555 214 9000", "$214.99")),
        ("...", ["Exit"], 0),
    ],
)
def test_misread_letters_are_allowed_for_but_other_words_and_numbers_are_not(wanted, read, likeness):
    reading = reading_of(wanted, lines_of(*read), "room")
    assert (reading.likeness if reading else 0) == pytest.approx(likeness)


@pytest.mark.parametrize(
    ("read", "is_qualified"), [(["EXIT"], False), (["NO EXIT"], True), (["NO", "EXIT"], True)]
)
def test_words_before_it_may_change_its_sense(read, is_qualified):
    assert reading_of("Exit", lines_of(*read)).is_qualified == is_qualified


def test_one_character_is_never_sure():
    assert reading_of("-2", lines_of("2")).is_qualified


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


def test_another_sign_at_the_same_height_does_not_split_one():
    first, second = lines_of("LOADING", "BAY")
    beside = TextLine("No parking", Box(0.8, 0.05, 1.0, 0.1), 0.9)
    assert reading_of("Loading bay", [first, beside, second]).likeness == 1
