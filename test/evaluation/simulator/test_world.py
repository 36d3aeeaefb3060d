import math
from datetime import datetime

import pytest

from focusgraph_ros.evaluation.cases import case_of
from focusgraph_ros.evaluation.simulator.questions import histories, questions
from focusgraph_ros.evaluation.simulator.world import MOVED, World


def test_a_seed_fixes_the_episode():
    assert questions([World(5)]) == questions([World(5)]) != questions([World(6)])


@pytest.mark.parametrize("seed", range(20))
def test_things_move_appear_and_vanish_and_each_is_seen_from_near(seed):
    world = World(seed)
    seen = histories([world]).values()
    rooms = [[place.placement.room.name for place in places] for places in seen if len(places) > 1]
    assert len(rooms) == MOVED and all(before != after for before, after in rooms)
    stays = {places[0].placement.tours for places in seen if len(places) == 1}
    assert stays == {range(1), range(1, 2), range(2)}
    assert all(len(place.near_ns) >= 2 for places in seen for place in places)
    for tour in range(2):
        spots = [(thing.x, thing.y) for thing in world.things if tour in thing.tours]
        assert min(math.dist(a, b) for a in spots for b in spots if a != b) > 0.9


@pytest.mark.parametrize("seed", range(10))
def test_where_is_means_the_last_place_seen_by_the_time_of_asking(seed):
    worlds = [World(seed, tours=3, session=session) for session in (1, 2)]
    views = [(world.session, view) for world in worlds for view in world.views]
    asked = [
        q for q in questions(worlds) if q["kind"] in ("object", "moved", "other_map", "asked_at", "absent")
    ]
    for question in asked:
        now_ns = datetime.fromisoformat(question.get("asked_at", "2100-01-01")).timestamp() * 1e9
        sightings = [
            (session, view.index, thing)
            for session, view in views
            for thing in view.visible
            if view.stamp_ns <= now_ns and thing.name in question["question"]
        ]
        assert bool(sightings) == bool(question["goals"])
        if sightings:
            session, index, thing = sightings[-1]
            assert (question["sessions"], question["goals"][0][-1][1]) == ([session], index)
            assert question["positions"][0] == pytest.approx([thing.x, thing.y], abs=1e-3)


def test_every_kind_of_question_is_asked_and_can_be_scored():
    asked = questions([World(0)]) + questions([World(0, tours=1), World(0, tours=1, session=2)])
    assert {case_of(question).kind for question in asked} == {
        *("object", "moved", "other_map", "first_last", "order", "multi", "asked_at", "absent"),
        *("attribute", "count", "yes_no", "choice"),
    }
