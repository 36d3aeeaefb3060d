from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from focusgraph_ros.language.periods import find_period

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 18, 16, 0, tzinfo=ZONE)  # a Wednesday


def at(text):
    """A day of March and an hour, or a whole date."""
    return text and datetime.fromisoformat(text if "-" in text else f"2026-03-{text}").replace(tzinfo=ZONE)


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("", None, None),
        ("this morning", "18 00:00", "18 12:00"),
        ("earlier today", "18", "19"),
        ("yesterday afternoon", "17 12:00", "17 18:00"),
        ("LAST NIGHT", "17 18:00", "18 06:00"),
        ("from last night", "17 18:00", "18 06:00"),
        ("the night before last", "16 18:00", "17 06:00"),
        ("the day before yesterday", "16", "17"),
        ("two days back", "16", "17"),
        ("on Monday", "16", "17"),
        ("last Wednesday", "11", "12"),
        ("on Monday last week", "09", "10"),
        ("this week", "16", "23"),
        ("last week", "09", "16"),
        ("the week before last", "02", "09"),
        ("last weekend", "14", "16"),
        ("last month", "2026-02-01", "01"),
        ("this hour", "18 16:00", "18 17:00"),
        ("on 3 March", "03", "04"),
        ("on June 16th at 9:00", "2025-06-16 08:45", "2025-06-16 09:15"),
        ("on 2025-01-31", "2025-01-31", "2025-02-01"),
        ("in April", "2025-04-01", "2025-05-01"),
        ("since yesterday", "17", None),
        ("compared to Monday", "16", None),
        ("until yesterday", None, "18"),
        ("before yesterday", None, "17"),
        ("between Monday and Tuesday", "16", "18"),
        ("between yesterday and now", "17", "18 16:00"),
        ("ten minutes ago", "18 15:45", "18 15:55"),
        ("half an hour ago", "18 15:15", "18 15:45"),
        ("a few days ago", "12 16:00", "16 16:00"),
        ("more than 2 hours ago", None, "18 14:00"),
        ("in the last hour", "18 15:00", None),
        ("in the last week", "11 16:00", None),
        ("during the past twenty-five minutes", "18 15:35", None),
        ("since 3 p.m.", "18 15:00", None),
        ("since 11 pm", "17 23:00", None),
        ("since 5 pm yesterday", "17 17:00", None),
        ("before noon", None, "18 12:00"),
        ("at 9:30", "18 09:15", "18 09:45"),
        ("at three o'clock", "18 14:45", "18 15:15"),
        ("yesterday evening at 7:30", "17 19:15", "17 19:45"),
        ("last night at 2 am", "18 01:45", "18 02:15"),
        ("yesterday after 5 pm", "17 17:00", "18"),
        ("after 5 pm yesterday", "17 17:00", "18"),
        ("after 9 am and before 11 am", "18 09:00", "18 11:00"),
        ("between 2 and 3pm", "18 14:00", "18 15:00"),
        ("between 11 and 1 pm", "18 11:00", "18 13:00"),
        ("between 2 and 3 pm yesterday", "17 14:00", "17 15:00"),
        ("between 11 pm and 1 am", "17 23:00", "18 01:00"),
        ("on Monday between 11 pm and 1 am", "16 23:00", "17 01:00"),
        ("from Monday 9 am to Tuesday 5 pm", "16 09:00", "17 17:00"),
    ],
)
def test_words_for_time_become_a_period(words, since, until):
    assert find_period(words, NOW) == ((at(since), at(until)), "")


@pytest.mark.parametrize(
    "words",
    [
        "before lunch",
        "at Christmas",
        "yesterday at 9",
        "on 31 February",
        "at 25:00",
        "on Monday and Tuesday",
        "yesterday today",
        "last week at noon",
        "99999999999 days ago",
        "since",
    ],
)
def test_a_time_that_is_unknown_or_ambiguous_is_not_guessed(words):
    assert find_period(words, NOW) == ((None, None), words)


def test_a_change_to_summer_time_moves_neither_a_clock_time_nor_a_length():
    now = at("29 12:00")  # the clocks went forward at 2:00
    (since, _), _ = find_period("yesterday at 9:00", now)
    assert since.isoformat() == "2026-03-28T08:45:00+01:00"
    (since, _), _ = find_period("in the last 12 hours", now)
    assert now.timestamp() - since.timestamp() == 12 * 3600
