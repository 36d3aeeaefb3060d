import pytest

from focusgraph_ros.recall.notes import says_it_is_here


@pytest.mark.parametrize(
    "note",
    [
        "red box",
        "Red boxes are in this cupboard",
        "The red box is here.",
        "Here is the big red box",
        "I left the red box under the bench",
        "This is where we keep the red box",
        "Mop and red box, top shelf",
        "The red tool box is behind this door. Don't lose the key.",
    ],
)
def test_a_note_that_places_the_thing_is_a_sighting(note):
    assert says_it_is_here(note, "red box")


@pytest.mark.parametrize(
    "note",
    [
        "Danger, open shaft. Never bring the red box here",
        "Keep out! The red box is here.",
        "There is no red box here",
        "The red box isn’t here",
        "The red box was here",
        "The red box is here. It has been moved to the lab.",
        "The red box is in the kitchen",
        "Bring the red box here",
        "We need a red box",
        "Is the red box here?",
        "The key to the red box is in this drawer",
        "Red box lids are here",
        "The red mug is on the blue box",
    ],
)
def test_any_other_mention_is_none(note):
    assert not says_it_is_here(note, "red box")
