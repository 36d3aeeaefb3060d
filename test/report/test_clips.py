import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect
from recordings import drive, frames_from, memory_of, record, scene
from report_pages import add_sign, add_thing, caption, click, found, middle
from shared_data import HOLOLENS, needs_shared

from focusgraph_ros.core.answers import Here, Pose
from focusgraph_ros.report import pictures
from focusgraph_ros.report.contents import contents
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store

MARKUP = "</script><!--<script>document.title='ran'</script><img src=x> &amp; $data 梯子"


def test_a_clip_shows_its_pictures_its_graph_and_the_robots_own_time(show, store):
    page = show(store)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#details")).to_contain_text("2025-06-15 17:06:42 to 17:06:43")
    expect(page.locator("#details .chips").last).to_have_text("ladderleans onwall")
    expect(page.locator("#details img")).to_have_count(4)
    expect(page.locator("#details img").first).to_have_js_property("naturalWidth", 160)
    page.locator(".row").last.click()
    expect(page.locator("#details")).to_contain_text("Not captioned yet.")


def test_the_timeline_and_the_map_select_clips(show, store):
    page = show(store)
    click(page, "#timeline", 0.9)
    expect(page.locator("h3")).to_have_text("Clip 3")
    assert middle(page, "#map", "accent")[0] > 0.75
    click(page, "#map", 0.5)
    expect(page.locator("h3")).to_have_text("Clip 2")


def test_markup_in_any_text_stays_text(show, store):
    relation = {"subject": MARKUP, "predicate": MARKUP, "object": MARKUP}
    objects, actions = [{"name": MARKUP, "attributes": [MARKUP]}], [{"actor": MARKUP, "action": MARKUP}]
    caption(store, 3, MARKUP, objects=objects, relations=[relation], actions=actions)
    places.add_note(store, MARKUP)
    places.name_place(store, "<b>dock</b>", Here(1, "office", Pose("map", 1, 0, 0)), False)
    add_sign(store, 10, MARKUP)
    add_thing(store, MARKUP, 9, 1, seen=[10])
    page = show(store, [found(store, MARKUP, MARKUP)])
    page.fill("#search", "<img 梯子 (.*")
    for tab, count in (("questions", 7), ("clips", 11), ("things", 4), ("signs", 1)):
        page.click(f"#{tab}-tab")
        expect(page.locator(f"#{tab}-tab")).to_have_attribute("aria-current", "true")
        assert page.locator("#details").text_content().count(MARKUP) == count
    assert page.title() == "memory.db · FocusGraph"


def test_memories_that_are_empty_or_have_no_poses_open(show, tmp_path):
    store = Store(tmp_path / "empty.db", create=True)
    page = show(store)
    click(page, "#timeline", 0.5)
    page.wait_for_timeout(400)
    click(page, "#map", 0.5)
    page.wait_for_timeout(400)
    expect(page.locator("#details")).to_have_text("This memory is empty.")
    page = show(record(store, frames_from([scene(0)], start_ns=5 * 10**9), clock="simulated"))
    expect(page.locator("#details")).to_contain_text("5.0 s to 5.0 s · 1 frame")


def test_a_damaged_picture_is_left_out(show, store):
    with store.write() as db:
        db.execute("UPDATE pictures SET jpeg = x'00' WHERE frame_id = 2")
    expect(show(store).locator("#details img")).to_have_count(3)


def test_a_long_memory_has_few_rows_and_bounded_pictures_and_can_be_zoomed(show, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PICTURES", 20)
    monkeypatch.setattr(pictures, "TOTAL_PIXELS", 20 * 40 * 30)
    store = memory_of(tmp_path / "long.db", drive(160), {"recording.clip_frames": 2})
    assert len(contents(store, Settings())["pictures"]) == 20
    page = show(store)
    expect(page.locator("#details img")).to_have_js_property("naturalWidth", 40)
    assert page.locator(".row").count() < 20
    page.locator("#list").evaluate("list => list.scrollTo(0, 1e6)")
    expect(page.locator(".row").last).to_contain_text("clip 80")
    page.locator("#timeline").hover(position={"x": 0, "y": 20})
    page.mouse.wheel(0, -3000)
    click(page, "#timeline", 0.99)
    expect(page.locator("h3")).to_have_text("Clip 16")


@needs_shared
def test_the_command_reports_on_real_footage(show, tmp_path):
    command, memory = Path(sys.executable).with_name("focusgraph"), ["--memory", tmp_path / "real.db"]
    source = [HOLOLENS / "frames", "--fps", "2", "--poses", HOLOLENS / "poses.csv", "--no-models"]
    subprocess.run([command, "ingest", *source, *memory], check=True)
    subprocess.run([command, "report", *memory, "--out", tmp_path / "report.html"], check=True)
    page = show(address="#clip=12")
    expect(page.locator("#details img")).to_have_count(4)
    expect(page.locator("#times")).to_contain_text("3 min 6 s recorded")
    assert middle(page, "#map", "accent")
