import re

import numpy as np
import pytest
from playwright.sync_api import expect
from recordings import drive, frames_from, memory_of, scene
from report_pages import BOX, SHORT_CLIPS, add_thing, click, found, middle, pixels, point


def test_each_question_clip_thing_and_search_has_an_address_and_back_works(show, store):
    add_thing(store, "mug", 2, 1, seen=[3])
    page = show(store, [found(store), found(store, "Where is the mug?", "mug", 3)])
    steps = [
        (lambda: page.locator(".row").last.click(), "#question=2", "Where is the mug?"),
        (lambda: page.click("#things-tab"), "#thing=1", "mug"),
        (lambda: click(page, "#timeline", 0.9), "#clip=3", "Clip 3"),
        (lambda: page.locator("#search").press_sequentially("ladder"), "&search=ladder", None),
    ]
    for step, address, heading in steps:
        step()
        expect(page).to_have_url(re.compile(f"{address}$"))
        page.reload()
        expect(page.locator("h3")).to_have_text(heading or "Clip 2")
    expect(page.locator("#search")).to_have_value("ladder")
    for heading in ("Clip 3", "mug", "Where is the mug?", "Where is the ladder?"):
        page.go_back()
        expect(page.locator("h3")).to_have_text(heading)
    expect(page.locator("#search")).to_have_value("")
    expect(show(address="#clip=9").locator("#details")).to_have_text("This report has no clip 9.")


@pytest.mark.parametrize(("on_phone", "least_width"), [(False, 900), (True, 385)])
def test_an_answers_picture_opens_large_with_its_box(show, tmp_path, on_phone, least_width):
    store = memory_of(tmp_path / "memory.db", frames_from([scene(n, 640, 480) for n in range(8)]))
    page = show(store, [found(store)], on_phone=on_phone)
    page.click(".goal img")
    image = page.locator("#viewer img[alt='Image 7']")
    expect(image).to_have_js_property("naturalWidth", 640)
    picture, box = image.bounding_box(), page.locator("#viewer .box").bounding_box()
    assert picture["width"] > least_width
    left, top = (box["x"] - picture["x"]) / picture["width"], (box["y"] - picture["y"]) / picture["height"]
    right, bottom = left + box["width"] / picture["width"], top + box["height"] / picture["height"]
    assert (left, top, right, bottom) == pytest.approx(tuple(BOX), abs=0.01)
    page.keyboard.press("Escape")
    expect(image).to_be_hidden()
    expect(page.locator("h3")).to_have_text("Where is the ladder?")
    page.go_forward()
    page.reload()
    page.click("text=Open clip 1")
    expect(page.locator("h3")).to_have_text("Clip 1")
    expect(image).to_be_hidden()


@pytest.mark.parametrize("canvas", ["#map", "#timeline"])
def test_a_double_click_fits_and_keeps_the_selection_and_the_search(show, store, canvas):
    page = show(store, [found(store)], address="#question=1&search=ladder")
    address, whole = page.url, middle(page, "#map", "goal")
    page.locator("#map-panel [aria-label='Zoom in']").click()
    assert middle(page, "#map", "goal") != whole
    page.mouse.dblclick(*point(page, canvas, 0.1, 0.53))
    page.wait_for_timeout(500)
    assert page.url == address
    assert (middle(page, "#map", "goal") == whole) == (canvas == "#map")

    # A slow one, whose first click has had its effect.
    click(page, canvas, 0.2, 0.53)
    expect(page.locator("h3")).to_contain_text("Clip")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page).to_have_url(address)
    expect(page.locator("h3")).to_have_text("Where is the ladder?")


def test_zoomed_views_follow_the_selection_and_stay_zoomed(show, tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(160), SHORT_CLIPS)
    page = show(store, [found(store, image_id=3), found(store, image_id=120)])
    for canvas in ("#map", "#timeline"):
        page.mouse.move(*point(page, canvas, 0.08))
        page.mouse.wheel(0, -600)
        page.wait_for_timeout(100)
    page.keyboard.press("ArrowDown")
    for canvas in ("#map", "#timeline"):
        assert middle(page, canvas, "goal")[0] == pytest.approx(0.5, abs=0.07)
    page.click("#clips-tab")
    expect(page.locator("h3")).to_have_text("Clip 1")
    for canvas in ("#map", "#timeline"):
        assert np.ptp(pixels(page, canvas, "accent")[:, 0]) > 0.1  # a clip is 1/40 of the whole


def test_on_a_phone_the_map_is_beside_the_answer_and_fingers_zoom_it(show, store):
    page = show(store, [found(store), found(store, "Where is the mug?", "mug", 6)], on_phone=True)
    page.locator(".row").last.tap()
    expect(page.locator("h3")).to_have_text("Where is the mug?")
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".lead")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.locator("#map").scroll_into_view_if_needed()
    assert middle(page, "#map", "start")
    (x, y), fingers = point(page, "#map", 0.5), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert middle(page, "#map", "goal") and not middle(page, "#map", "start")
    page.click("#map-panel [aria-label=Fit]")  # Chromium may drop a tap that comes right after a fast pinch
    assert middle(page, "#map", "start")
