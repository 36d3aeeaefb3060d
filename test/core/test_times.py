import time

import pytest

from focusgraph_ros.core import times
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.times import parse_time

MARCH_FIRST_NS = 1_772_375_400 * 10**9


@pytest.fixture
def in_paris(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T14:30:00Z",
        "2026-03-01 14:30 UTC",
        "2026-03-01 16:30:00 +02:00",
        "2026/03/01 15:30",
        "2026-03-01 16:30 UTC+2",
        "01.03.2026 15:30",
        "1 Mar 2026 3:30 PM",
        "1772375400 s",
        " 1772375400 ",
        1772375400.0,
        "1772375400000",
        "1772375400000000",
        "1.7723754e18",
    ],
)
def test_a_time_is_the_same_however_it_is_written_and_local_without_a_zone(text, in_paris):
    assert parse_time(text) == MARCH_FIRST_NS


def test_a_day_past_the_twelfth_may_come_before_or_after_its_month():
    assert parse_time("14/03/2026") == parse_time("3/14/2026") == parse_time("2026-03-14")


def test_seconds_keep_every_nanosecond():
    assert parse_time("1772375400.000000001") == MARCH_FIRST_NS + 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "noon",
        "nan",
        "1e400",
        "03/01/2026",
        "March 2026",
        "2026-03-01 10:00 CST",
        "2026-13-01",
        "9999-01-01",
    ],
)
def test_what_is_no_time_or_is_ambiguous_is_refused(text):
    with pytest.raises(InputError):
        parse_time(text)


@pytest.mark.parametrize(("state", "is_believed"), [(0, True), (1, True), (5, False), (-1, False)])
def test_the_clock_is_believed_only_when_the_kernel_vouches_for_it(monkeypatch, state, is_believed):
    assert times._LIBC.ntp_adjtime  # the C library has it
    monkeypatch.setattr(times._LIBC, "ntp_adjtime", lambda _: state)
    monkeypatch.setattr(time, "time_ns", lambda: MARCH_FIRST_NS)
    assert times.synchronised_ns() == (MARCH_FIRST_NS if is_believed else None)
