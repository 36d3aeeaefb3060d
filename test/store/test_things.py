import math

import pytest
from recordings import drive, memory_of, record

from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.store import corrections, forgetting, reads, things

PLACE = Extent((3.0, 1.0, 0.4), (0.5, 0.5, 0.8))


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", drive(12), map_id="house")


def frame(store, id_):
    return reads.frames_by_id(store, [id_])[0]


def ladder(store):
    """Seen in frames 2 to 6, checked in frame 4, and missed in frame 9."""
    views = [ThingView(frame(store, id_), WHOLE, PLACE, 0.9 * (id_ == 4)) for id_ in range(2, 7)]
    return things.save(store, "Ladder", [*views, ThingView(frame(store, 9), WHOLE, PLACE, 0.9, False)])


def erase(store, id_):
    stamp_ns = frame(store, id_).stamp_ns
    forgetting.forget(store, stamp_ns, stamp_ns)


def test_a_thing_is_read_as_it_was_saved(store):
    id_ = ladder(store)
    [thing] = things.things(store, "ladder")
    frames = (thing.first_seen, thing.best.frame, thing.last_seen, thing.last_missed)
    assert [one.id for one in frames] == [2, 4, 6, 9]
    assert thing.is_gone and not thing.is_new
    assert thing.extent.middle == pytest.approx(PLACE.middle)
    assert [one.id for one in things.shown_in(store, 3)] == [id_]
    assert things.shown_in(store, 9) == []


def test_forgetting_the_miss_brings_it_back_and_forgetting_the_check_erases_it(store):
    id_ = ladder(store)
    erase(store, 9)
    assert not things.thing(store, id_).is_gone
    erase(store, 4)
    assert things.things(store) == []
    assert b"ladder" not in store.path.read_bytes()


def test_thinning_keeps_what_is_known_of_a_thing(store):
    id_ = ladder(store)
    before = things.thing(store, id_).to_dict()
    forgetting.thin_clip(store, 1, [1])
    assert [one.id for one in reads.frames_of(store, [1])] == [1, 2, 4, 6, 9]
    assert things.thing(store, id_).to_dict() == before


def test_a_thing_moves_with_its_corrected_frames(store):
    id_ = ladder(store)
    turn = Transform.planar(0, 0, math.pi / 2)
    revisions = [corrections.Revision(one, turn @ one.pose, 0, ()) for one in corrections.frames_in(store, 1)]
    corrections.revise(store, revisions, corrections.target_on(store, 1, "house", "map"))
    assert things.thing(store, id_).extent.middle == pytest.approx((-1, 3, 0.4))


@pytest.mark.parametrize(("map_id", "is_shared"), [("house", True), ("shed", False), (None, False)])
def test_sessions_share_their_ground_only_on_one_map(store, map_id, is_shared):
    record(store, drive(2, start_ns=frame(store, 12).stamp_ns + 10**12), map_id=map_id)
    id_ = things.save(store, "ladder", [ThingView(frame(store, n), WHOLE, PLACE, 0.9) for n in (1, 13)])
    first, second = things.thing(store, id_).views
    assert (first.ground == second.ground) == is_shared
