import pytest
from playwright.sync_api import expect
from recordings import drive, memory_of
from report_pages import add_sign, add_thing, caption, found, middle

CAPTIONS = {
    "A grey carpet.": ["carpet"],
    "A parked car, and two buses.": ["car", "bus"],
    "A potted plant on a coffee table.": ["potted plant", "coffee table"],
    "A coffee pot on the shelves.": ["coffee pot"],
    "Two couches and a trash can.": ["couch"],
    "Some coffee beside a flower pot in a café.": ["coffee", "flower pot"],
}


@pytest.fixture
def rooms(tmp_path):
    store = memory_of(tmp_path / "rooms.db", drive(14), {"recording.clip_frames": 2})
    for clip_id, (description, names) in enumerate(CAPTIONS.items(), 1):
        caption(store, clip_id, description, *names)
    return store


def test_whole_words_are_found_with_their_plurals_and_synonyms_and_are_marked(show, rooms):
    page = show(rooms)
    marks = {
        "car": ["car"],
        "plants": ["plant"],
        "Sofa": ["couches"],
        "the bus": ["buses"],
        "shelf": ["shelves"],
        "bins": ["trash can"],
        "garbage can": ["trash can"],
        "cafe": ["café"],
        "gray rug": ["grey", "carpet"],
        "coffee pot": ["coffee", "pot", "coffee", "pot"],
    }
    for query, expected in marks.items():
        page.fill("#search", query)
        expect(page.locator(".row mark")).to_have_text(expected)
        assert page.locator(".row").count() == (2 if query == "coffee pot" else 1)
        assert page.locator(".lead mark").first.text_content() == expected[0]


def test_an_object_gives_the_clips_that_have_it(show, rooms):
    page = show(rooms, address="#clip=4")
    page.click(".chip:has-text('coffee pot')")
    expect(page.locator(".row p")).to_have_text(["A coffee pot on the shelves."])


def test_a_search_from_the_first_question_finds_clips_things_and_signs(show, rooms):
    add_thing(rooms, "sofa", 12, 1, seen=[13])
    add_sign(rooms, 1, "Couches", "for sale")
    add_sign(rooms, 3, "COUCHES", "FOR SALE")
    add_sign(rooms, 5, "Exit")
    page = show(rooms, [found(rooms)])
    page.fill("#search", "couch")
    expect(page.locator("#tabs a")).to_have_text(["questions 0", "clips 4", "things 1", "signs 1"])
    expect(page.locator("h3")).to_have_text("Clip 1")
    page.click("#things-tab")
    expect(page.locator("h3 mark")).to_have_text("sofa")
    page.click("#signs-tab")
    expect(page.locator("h3")).to_have_text("Couches for sale")
    expect(page.locator("#details .box")).to_have_count(1)
    expect(page.locator("#rest h4")).to_have_text("Seen in 2 clips")


def test_an_empty_result_says_what_was_searched(show, rooms):
    page = show(rooms, [found(rooms)])
    page.fill("#search", "red fridge")
    expect(page.locator("h3")).to_have_text("Nothing has “red”, and “fridge” or “refrigerator”")
    searched = "the captions of 6 of 7 clips, 0 notes, 1 question, 0 things, 0 signs"
    expect(page.locator("#details")).to_contain_text(searched)
    page.fill("#search", "(.*")
    expect(page.locator("h3")).to_have_text("Nothing has (.*")


def test_found_clips_are_marked_on_the_timeline_and_the_map(show, store):
    page = show(store)
    assert middle(page, "#timeline", "match") is None
    page.fill("#search", "on")
    expect(page.locator("#clips-tab")).to_have_text("clips 2")
    assert middle(page, "#timeline", "match")[0] == pytest.approx(0.5, abs=0.02)
    assert middle(page, "#map", "match")[0] == pytest.approx(6 / 11, abs=0.03)
