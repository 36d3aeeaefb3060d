from collections import Counter

import pytest

from focusgraph_ros.core.answers import Answer, Goal, Point, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation import things
from focusgraph_ros.evaluation.simulator.visits import ChangingHouse


def counted(text, *places):
    goals = [Goal("chair", 1, 1, 1, 1, None, True, 1.0, position=Point("map", *at, 0.4)) for at in places]
    return Answer(Status.ANSWERED, text, goals=tuple(goals))


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (counted("I count 2.", (0, 0.3), (2, 0)), [1, 1, 2, 0, 2, 2]),
        (counted("At least 2.", (0, 0), (2, 0)), [0, 0, 2, 0, 2, 2]),
        (counted("I count 2.", (0, 0), (0, 0.1)), [1, 0, 2, 0, 1, 1]),
        (Answer(Status.NOT_SEEN), [0, 0, 0]),
    ],
)
def test_a_count_is_right_only_if_it_is_exact_and_each_thing_is_matched_once(answer, right):
    tally = things.Tally()
    things.score_counts(lambda _: (answer, []), {"chair": [(0, 0), (2, 0)]}, tally, "here")
    assert list(tally.right.values()) == right


@pytest.mark.parametrize("seed", range(5))
def test_a_robot_that_notices_nothing_finds_none_of_a_house_s_six_changes(seed):
    house, tally = ChangingHouse(seed), things.Tally()
    left = [(one.x, one.y) for one in house.things if 1 not in one.tours]
    things.score_house(lambda _: (counted("I count 9.", *left), []), house, tally)
    assert [tally.of[f"{kind} things found"] for kind in ("Gone", "Moved", "New")] == [2, 2, 2]
    assert tally.of["Requests with no drive to a spot that was left"] == 4
    assert not any(
        count for figure, count in tally.right.items() if not figure.startswith(("Things", "Sure"))
    )
    assert max(Counter(one.name for one in house.things).values()) == 3


def test_a_file_that_holds_no_labels_is_refused(tmp_path):
    (path := tmp_path / "labels.json").write_text('{"objects": [{"name": "chair"}]}')
    with pytest.raises(InputError, match="does not hold labels"):
        things.read_labels(path)
