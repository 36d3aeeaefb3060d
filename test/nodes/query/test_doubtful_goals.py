"""Notes, and memories that are long or thinned, never send the robot to the wrong thing."""

import pytest
from fakes import FakeModels
from focusgraph_ros.srv import AddNote
from robots import until
from sites import STEP_M, STEP_NS, Site
from tours import real_tagger

from focusgraph_ros.nodes import names, psfr

pytestmark = [pytest.mark.ros, pytest.mark.models]


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(psfr, "TICK_S", 0.05)


def reading_requests(settings):
    models = FakeModels(settings)
    models.tagger = real_tagger()
    return models


def wait_for_the_index(site):
    """A pause closes the last clip."""
    site.pause()
    until(lambda: not (summary := site.robot.summary())["frames_to_embed"] + summary["clips_to_caption"])


def test_only_a_note_that_says_where_a_thing_is_leads_there(robot):
    def note(text):
        site.walk(*["grey"] * 8)
        assert robot.call(AddNote, names.ADD_NOTE, text=text).success
        return site.x

    site = Site(robot, make_models=reading_requests)
    low, high = site.pass_by("red")
    note("Danger, open shaft. Never bring the red box here.")
    note("There is no extinguisher here.")
    assert low <= site.arrival("Go to the red box.") <= high
    assert "no goal" in site.refusal("Go to the extinguisher.")
    cupboard = note("The extinguisher is in this cupboard.")
    note("There is no extinguisher here.")
    assert site.arrival("Go to the extinguisher.") == cupboard


def test_in_a_memory_too_long_to_search_whole_the_box_asked_for_is_found_or_the_drive_refused(robot):
    site = Site(robot, {"recall.clips": 8}, make_models=reading_requests)
    boxes = [(site.walk(*["grey"] * 8), site.pass_by("red"))[1] for _ in range(12)]
    wait_for_the_index(site)
    for _ in range(round((site.x - boxes[6][0]) / STEP_M)):
        site.x -= STEP_M
        site.send_pose(STEP_NS)
    site.stand()
    robot.do(lambda: robot.node.create_timer(0.05, site.send_pose))  # or its pose would go stale
    for which, number in {"first": 0, "second": 1, "last": 11, "nearest": 6}.items():
        low, high = boxes[number]
        assert low <= site.arrival(f"Go to the {which} red box.") <= high, which
    assert "doubtful" in site.refusal("Go to the fifth red box.")
    assert "could not check everything" in robot.ask("Go to the fifth red box.").message


def test_thinning_changes_neither_a_count_nor_which_box_is_the_second(robot):
    def check():
        assert robot.ask("How many times did you see the red box?").answer == "2 times."
        assert second[0][1] <= site.arrival("Go to the second red box.") <= second[-1][1]

    site = Site(robot, make_models=reading_requests)
    site.walk(*["red"] * 24)
    site.walk(*["grey"] * 24)
    second = site.walk(*["red"] * 24)
    wait_for_the_index(site)
    check()
    site.thin(step=8)  # 4 s from one frame to the next
    assert robot.summary()["frames"] <= 11
    check()
