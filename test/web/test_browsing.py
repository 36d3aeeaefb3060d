"""Clips, things, signs, rounds and the search, in the report and on the live page."""

import re

import numpy as np
import pytest
from pages import BOX, SHORT_CLIPS, add_sign, add_thing, caption, click, facts, point, press, screenshot
from playwright.sync_api import expect
from recordings import SECOND_NS, START_NS, drive, frames_from, memory_of, pose_at, record, scene

from focusgraph_ros.core.answers import Here, Pose
from focusgraph_ros.core.rounds import Finding, Outcome, Round
from focusgraph_ros.store import forgetting, places, rounds
from focusgraph_ros.store.database import Store
from focusgraph_ros.web.floor_plan import Grounds

MARKUP = "</script><!--<script>document.title='ran'</script><img src=x> &amp; $data 梯子"
CAPTIONS = {
    "A grey carpet.": ["carpet"],
    "A parked car, and two buses.": ["car", "bus"],
    "A potted plant by a sink.": ["potted plant", "sink"],
    "A coffee pot on the shelves.": ["coffee pot", "kitchen sink"],
    "Two couches and a trash can.": ["couch"],
    "Some coffee beside a flower pot in a café.": ["coffee", "flower pot"],
}


def test_a_clip_shows_its_pictures_and_graph_and_each_view_has_an_address(show, store):
    with store.write() as db:
        db.execute("UPDATE pictures SET jpeg = x'00' WHERE frame_id = 2")
    page = show(store, "#clip=")
    details = page.locator("#details")
    expect(details).to_contain_text("Not captioned yet.")
    page.keyboard.press("ArrowDown")
    expect(details).to_contain_text("2025-06-15 17:06:42 · 2 s")  # the robot's own time, and not Tokyo's
    expect(details).to_contain_text("ladder leans on wall")
    expect(details.locator("img").nth(3)).to_have_js_property("naturalWidth", 160)
    expect(page.locator("#chosen-path")).to_have_attribute("d", "M4,0L5,0L6,0L7,0L8,0h0")
    click(page, "#timeline", 0.1)
    expect(page.locator("h2")).to_have_text("Clip 1")
    expect(details.locator("img")).to_have_count(3)
    page.reload()
    expect(page.locator("h2")).to_have_text("Clip 1")
    page.go_back()
    expect(page.locator("h2")).to_have_text("Clip 2")
    page.evaluate("location.hash = 'clip=9'")
    expect(details).to_have_text("There is no clip 9 here.")


def test_a_search_keeps_its_tab_and_finds_whole_words_plurals_synonyms_things_and_signs(show, tmp_path):
    store = memory_of(tmp_path / "rooms.db", drive(14), {"recording.clip_frames": 2})
    for clip_id, (description, names) in enumerate(CAPTIONS.items(), 1):
        caption(store, clip_id, description, *names)
    add_thing(store, "microwave", 12, 1, seen=[13])
    add_sign(store, 1, "Microwaves", "for sale")
    add_sign(store, 3, "MICROWAVES", "FOR SALE")
    page, clips = show(store, "#clip=3"), lambda *ids: [re.compile(f"clip {id_}$") for id_ in ids]
    page.click(".chip:text-is('sink')")
    expect(page.locator(".row small")).to_have_text(clips(4, 3))
    for query, (ids, marks) in {
        "car": ([2], ["car"]),
        "plants": ([3], ["potted plant"]),
        "Object: couch": ([5], ["couches"]),
        "the bus": ([2], ["buses"]),
        "Sofa garbage can": ([5], ["couches", "trash can"]),
        "cafe": ([6], ["café"]),
        "coffee pot": ([6, 4], ["coffee", "pot", "coffee", "pot"]),
        "object: coffee pot": ([4], ["coffee pot"]),
        "(.*": ([], []),
        "microwave": ([7, 2, 1], []),
    }.items():
        page.fill("#search", query)
        expect(page.locator(".row small")).to_have_text(clips(*ids))
        expect(page.locator(".row mark")).to_have_text(marks)
    expect(page.locator("#tabs [aria-current=true]")).to_have_text("Clips 3")
    expect(page.locator("#timeline .found")).to_have_count(3)
    expect(page.locator(".marker.found")).to_have_text("microwave")
    page.click("#signs-tab:text('Signs 1')")
    expect(page.locator("h2")).to_have_text("Microwaves for sale")
    expect(page.locator("#details .gallery figure")).to_have_count(2)


def test_markup_in_any_text_stays_text(show, store):
    relation = {"subject": MARKUP, "predicate": MARKUP, "object": MARKUP}
    objects, actions = [{"name": MARKUP, "attributes": [MARKUP]}], [{"actor": MARKUP, "action": MARKUP}]
    caption(store, 3, MARKUP, objects=objects, relations=[relation], actions=actions)
    places.add_note(store, MARKUP)
    places.name_place(store, "<b>dock</b>", Here(1, "office", Pose("map", 1, 0, 0)), False)
    add_sign(store, 10, MARKUP)
    add_thing(store, MARKUP, 9, 1, seen=[10])
    rounds.add(store, Round(MARKUP, (Finding(MARKUP, Outcome.FAILED, MARKUP, 10),)))
    page = show(store, "#clip=")
    page.fill("#search", "<img 梯子 (.*")
    for tab, count in (("clips", 11), ("things", 1), ("signs", 1), ("rounds", 3)):
        page.click(f"#{tab}-tab:has(small)")
        expect(page.locator(f"#{tab}-tab")).to_have_attribute("aria-current", "true")
        assert page.locator("#details").text_content().count(MARKUP) == count
    expect(page.locator(".marker.place")).to_have_text("<b>dock</b>")
    assert page.title() == "memory.db · FocusGraph"


def test_memories_that_are_empty_or_have_no_poses_open(show, tmp_path):
    store = Store(tmp_path / "empty.db", create=True)
    page = show(store)
    expect(page.locator("#details")).to_have_text("This memory is empty.")
    click(page, "#plan")
    page = show(record(store, frames_from([scene(0)], start_ns=5 * 10**9), clock="simulated"), "#clip=1")
    expect(page.locator("#details")).to_contain_text("5.0 s · 0 s · session 1 · 1 frame")
    expect(page.locator("#legend")).to_have_text("No poses were recorded.")


def test_a_thing_that_moved_links_its_two_places_and_shows_its_history(show, tmp_path):
    poses = [pose_at(x) for x in range(12)]
    pictures = [np.dstack([scene(n)[..., :2] // 4, np.full((120, 160), 255, np.uint8)]) for n in range(12)]
    store = memory_of(tmp_path / "memory.db", frames_from(pictures, poses=poses), map_id="office")
    add_thing(store, "desk", 1, -2, seen=[1, 2])
    add_thing(store, "ladder", 3, 2, seen=[3, 4], missed=[11])
    add_thing(store, "ladder", 9, -2, seen=[10], missed=[1, 5])
    page = show(store, "#thing=")
    page.click(".marker.gone i")
    expect(page.locator("h2")).to_have_text("ladder (moved away)")
    assert (
        facts(page.locator("#details")).items() >= {"Sure": "90%", "Position": "x 3.00 m, y 2.00 m"}.items()
    )
    expect(page.locator(".gallery figcaption")).to_contain_text(["Seen", "Seen", "Not there"])
    expect(page.locator("#ruler")).to_have_attribute("d", "M3,2L9,-2h0")
    screenshot(page, "moved")
    page.click("dd a:text('x 9.00 m, y -2.00 m')")
    expect(page.locator("h2")).to_have_text("ladder (moved here)")


def test_a_spot_is_named_and_unnamed_from_the_keyboard(served, store):
    page = served(store)
    expect(page.locator("#health")).to_contain_text("index behind by 12 pictures and 1 clip")
    for key in ("ArrowRight", "Enter"):
        page.press("#plan", key)
    page.keyboard.type("dock\n")
    page.press(".marker.place:has-text('dock')", "Enter")
    assert places.place(store, "dock").pose.x == 6
    page.keyboard.press("Enter")
    expect(page.locator(".marker.place")).to_have_count(0)


def test_a_round_shows_its_failures_first_beside_their_references(show, store):
    door = Finding("door is closed", Outcome.FAILED, "It differs.", 7, box=BOX, reference_id=2)
    rounds.add(store, Round("night", (Finding("mop is there", Outcome.PASSED, image_id=3), door)))
    page = show(store, "#round=1")
    expect(page.locator("#details .badge")).to_have_text(["failed", "passed"])
    expect(page.locator("figcaption")).to_contain_text(["This round", "Reference", "This round"])
    expect(page.locator(".marker.goal")).to_have_text("door is closed")


def test_what_was_forgotten_is_a_break_in_the_path_and_the_timeline(report, tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(40))
    forgetting.forget(store, START_NS + 5 * SECOND_NS, START_NS + 14_600 * 10**6)  # from 10 m to 29 m
    page = report(store)
    expect(page.locator("#timeline .break")).to_have_text("gap of 11 s")
    assert "L9,0h0M30,0" in page.get_attribute("#path", "d")


def test_thinning_leaves_the_path_whole_but_a_jump_breaks_it(tmp_path):
    def ends(store):
        return [(line["points"][0][0], line["points"][-1][0]) for line in Grounds(store).path("map m")]

    store = memory_of(tmp_path / "thinned.db", drive(48), map_id="m")
    for clip_id, kept in ((1, [1]), (2, [17, 30]), (3, [48])):
        forgetting.thin_clip(store, clip_id, kept)
    assert ends(store) == [(0, 16), (16, 47), (47, 47)]
    frames = frames_from(list(map(scene, range(5))), poses=[pose_at(x) for x in (0, 1, 2, 300, 301)])
    assert ends(memory_of(tmp_path / "jump.db", frames, map_id="m")) == [(0, 2), (300, 301)]


def test_poses_share_a_plan_only_if_they_were_recorded_on_one_map(report, store):
    record(store, drive(4, start_ns=START_NS * 2), SHORT_CLIPS, map_id="office")
    record(store, drive(4), SHORT_CLIPS, map_id="garage")
    poses = [pose_at(x, frame="odom") for x in range(3)]
    record(store, frames_from(list(map(scene, range(3))), poses=poses), SHORT_CLIPS, map_id="office")
    page = report(store)
    expect(page.locator("#ground option")).to_have_text(["map office", "map garage", "odom of session 4"])
    expect(page.locator("#ground")).to_have_value("odom of session 4")
    page.locator(".row").last.click()
    expect(page.locator("#ground")).to_have_value("map office")
    click(page, "#plan")
    expect(page.locator("h2")).to_have_text("Clip 2")


def test_a_long_list_comes_in_parts_and_zoomed_views_follow_the_selection(show, tmp_path):
    page = show(memory_of(tmp_path / "long.db", drive(160), {"recording.clip_frames": 2}), "#clip=")
    expect(page.locator(".row")).to_have_count(60)
    press(page, "Show more of 80")
    expect(page.locator(".row")).to_have_count(80)
    for view in ("#plan", "#timeline"):
        page.mouse.move(*point(page, view, 0.99))
        page.mouse.wheel(0, -3000 if view == "#timeline" else -600)
    expect(page.locator("#timeline small").first).to_contain_text("15:07:49")
    page.locator(".row").last.click()
    expect(page.locator("#timeline small").first).to_contain_text("15:06:40")
    expect(page.locator(".marker.viewpoint").first).to_be_visible()
    expect(page.locator(".marker.robot")).to_be_hidden()
    press(page.locator("#plan-panel"), "Fit")
    expect(page.locator(".marker.robot")).to_be_visible()


def test_on_a_phone_what_is_opened_is_on_the_screen_and_back_keeps_the_place(report, tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(80), SHORT_CLIPS)
    add_thing(store, "ladder", 3, 2, seen=range(3, 13))
    page = report(store, "#clip=", on_phone=True)
    page.locator(".row").last.tap()
    expect(page.locator("h2:text('Clip 1')")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".row").last).to_be_in_viewport()

    page.tap("#things-tab")
    page.tap(".row")
    page.locator("figure a").last.tap()
    picture, box = (page.locator(f"#viewer {part}") for part in ("img", ".box"))
    expect(picture).to_have_js_property("naturalWidth", 160)
    whole, part = picture.bounding_box(), box.bounding_box()
    assert whole["width"] == 390
    assert (part["x"] / 390, part["height"] / whole["height"]) == pytest.approx((0.5, 0.75), abs=0.01)
    press(page, "‹ Previous")
    expect(picture).to_have_attribute("alt", "Image 11")
    page.keyboard.press("ArrowRight")
    page.tap("text=Open clip 3")
    expect(page.locator("h2:text('Clip 3')")).to_be_in_viewport()
    page.go_back()
    expect(picture).to_have_attribute("alt", "Image 12")
    page.keyboard.press("Escape")
    expect(picture).to_be_hidden()
    expect(page.locator("figure a").last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    (x, y), fingers = point(page, "#plan"), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".marker.robot")).to_be_hidden()
