from datetime import datetime, timedelta, timezone

import pytest

from focusgraph_ros.language.periods import find_period

ZONE = timezone(timedelta(hours=2))
NOW = datetime(2026, 3, 4, 16, 0, tzinfo=ZONE)  # a Wednesday


def at(text):
    return text and datetime.fromisoformat(f"2026-03-{text}").replace(tzinfo=ZONE)


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("this morning", "04 00:00", "04 12:00"),
        ("today", "04 00:00", "05 00:00"),
        ("yesterday afternoon", "03 12:00", "03 18:00"),
        ("last night", "03 18:00", "04 06:00"),
        ("LAST NIGHT", "03 18:00", "04 06:00"),
        ("on Monday", "02 00:00", "03 00:00"),
        ("since yesterday", "03 00:00", None),
        ("ten minutes ago", "04 15:45", "04 15:55"),
        ("half an hour ago", "04 15:15", "04 15:45"),
        ("more than 2 hours ago", None, "04 14:00"),
        ("in the last hour", "04 15:00", None),
        ("during the past twenty-five minutes", "04 15:35", None),
        ("since 3 pm", "04 15:00", None),
        ("before noon", None, "04 12:00"),
        ("at 9:30", "04 09:15", "04 09:45"),
        ("between 2 and 3pm", "04 14:00", "04 15:00"),
        ("yesterday after 5 pm", "03 17:00", "04 00:00"),
        ("between 11 pm and 1 am", "03 23:00", "04 01:00"),
        ("on Monday between 11 pm and 1 am", "02 23:00", "03 01:00"),
        ("between 11 and 1 pm", "04 11:00", "04 13:00"),
        ("last night at 2 am", "04 01:45", "04 02:15"),
        ("since 11 pm", "03 23:00", None),
        ("two days back", "01 16:00", "03 16:00"),
    ],
)
def test_words_for_time_become_a_period(words, since, until):
    period, rest = find_period(f"Where was the cup {words}?", NOW)
    assert period == (at(since), at(until))
    assert rest.split() == ["Where", "was", "the", "cup", "?"]


@pytest.mark.parametrize(
    "question",
    [
        "Go to the last second-hand desk",
        "The cup at 3 desks",
        "Go to the second back door",
        "Find a second back rest",
        "Where is the Black Friday poster?",
        "Where is the poster for Black Friday?",
        "Where is the Sunday paper?",
        "Where is today's menu?",
        "Find the last minute offers",
        'Find the sign that says "Closed on Monday"',
        "Go to the dock at 3 pm",
    ],
)
def test_other_words_are_left_alone(question):
    assert find_period(question, NOW) == ((None, None), question)
