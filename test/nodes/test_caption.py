import pytest

from focusgraph_ros.nodes.caption import disk_health
from focusgraph_ros.nodes.lifecycle import ERROR, OK, WARN


@pytest.mark.parametrize(
    ("room_gb", "days", "limit_gb", "level"),
    [
        (20, 2.2, 0, OK),
        (8, 0.9, 0, WARN),
        (8, 0.9, 12, OK),
        (8, 0.9, 20, WARN),
        (0.5, None, 0, WARN),
        (0, 0, 0, ERROR),
    ],
)
def test_the_disk_warns_a_day_ahead_unless_the_size_limit_comes_first(room_gb, days, limit_gb, level):
    figures = {"size_bytes": 10e9, "room_bytes": room_gb * 1e9, "days_until_full": days}
    assert disk_health(figures, limit_gb * 1e9).level == level
