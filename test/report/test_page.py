"""The report, in Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recordings import START_NS, drive, frames_from, memory_of, pose_at, record, scene
from shared_data import HOLOLENS, needs_shared

from focusgraph_ros.core.answers import Answer, Evidence, Goal, Here, Point, Pose, Status
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.report import pictures
from focusgraph_ros.report.contents import Explained, contents
from focusgraph_ros.report.page import render
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import add_graph

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

SHORT_CLIPS = {"recording.clip_frames": 4}
MARKUP = "</script><!--<script>document.title='ran'</script><img src=x> &amp; $data 梯子"
ACCENT, MATCH, GOAL = (0x25, 0x63, 0xEB), (0x0D, 0x94, 0x67), (0xD9, 0x26, 0x62)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a memory's report. No test may end with a console error, or with anything else loaded."""
    path, complaints = tmp_path / "report.html", []
    page = browser.new_page(viewport={"width": 1400, "height": 800}, timezone_id="Asia/Tokyo")
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))

    def show(store=None, questions=()):
        if store:
            path.write_text(render(contents(store, questions)), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not complaints


@pytest.fixture
def store(tmp_path):
    """Three clips of four frames, along x from 0 to 11 m. The last has no caption."""
    with memory_of(tmp_path / "memory.db", drive(12), SHORT_CLIPS, map_id="office") as store:
        caption(store, 1, "A mug on a desk.", objects=[{"name": "mug", "attributes": ["red"]}])
        relation = {"subject": "ladder", "predicate": "leans on", "object": "wall"}
        caption(store, 2, "A corridor.", objects=[{"name": "ladder"}], relations=[relation])
        yield store


def caption(store, clip_id, description, **parts):
    assert add_graph(store, clip_id, SceneGraph(description=description, **parts), "model", [])


def explained(text="Where is the ladder?", target="ladder", image_id=7):
    goal = Goal(target, image_id, 1, 6, 0, Pose("map", 6, 0, 0), True, 0.9, position=Point("map", 7, 1, 0))
    evidence = tuple(Evidence(id_, 1, id_ - 1, 0, 0.5) for id_ in (2, image_id))
    plan = {"intent": "goal", "targets": [{"name": target, "anchors": []}]}
    answer = Answer(Status.ANSWERED, f"Found: {target}", "", 0.9, (goal,), evidence, plan)
    return Explained(text, answer, {target: {id_: float(id_ == 7) for id_ in range(1, 12)} | {12: np.nan}})


def painted(page, selector, colour):
    """The middle of what a canvas holds in a colour, as shares of its width and height."""
    return page.locator(selector).evaluate(
        """(canvas, colour) => {
            const { width, height } = canvas, copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, width, height);
            let [x, y, count] = [0, 0, 0];
            for (let i = 0; i < width * height; i++) {
                if (data[4 * i + 3] < 255 || colour.some((value, c) => data[4 * i + c] !== value)) continue;
                [x, y, count] = [x + (i % width), y + i / width, count + 1];
            }
            return count ? [x / count / width, y / count / height] : null;
        }""",
        list(colour),
    )


def click(page, selector, x, y=0.5):
    box = page.locator(selector).bounding_box()
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def test_a_clip_shows_its_pictures_its_graph_and_the_robots_own_time(show, store):
    with store.write() as db:
        db.execute("UPDATE sessions SET utc_offset_s = 7200")
    page = show(store)
    expect(page.locator("#totals")).to_have_text("1 session · 3 clips, 2 captioned · 12 frames · 12 events")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#details")).to_contain_text("2025-06-15 17:06:42 to 17:06:43")
    expect(page.locator("#details .chips").last).to_have_text("ladderleans onwall")
    expect(page.locator("#details img")).to_have_count(4)
    expect(page.locator("#details img").first).to_have_js_property("naturalWidth", 160)
    page.locator(".row").last.click()
    expect(page.locator("#details")).to_contain_text("Not captioned yet.")


def test_search_finds_every_word_in_any_part_of_a_graph_and_marks_where(show, store):
    page = show(store)
    assert painted(page, "#timeline", MATCH) is None
    page.fill("#search", "RED desk")
    expect(page.locator(".row p")).to_have_text(["A mug on a desk."])
    page.fill("#search", "on")
    expect(page.locator("#count")).to_have_text("2 of 3")
    assert painted(page, "#timeline", MATCH)[0] == pytest.approx(0.5, abs=0.02)
    assert painted(page, "#map", MATCH)[0] == pytest.approx(6 / 11, abs=0.02)
    page.fill("#search", "red ladder (.*")
    expect(page.locator("#details")).to_have_text("Nothing matches the search.")


def test_the_timeline_and_the_map_select_clips(show, store):
    page = show(store)
    click(page, "#timeline", 0.9)
    expect(page.locator("h3")).to_have_text("Clip 3")
    assert painted(page, "#map", ACCENT)[0] > 0.75
    click(page, "#map", 0.5)
    expect(page.locator("h3")).to_have_text("Clip 2")


def test_a_question_shows_its_plan_relevance_keyframes_and_goal(show, store):
    page = show(store, [explained()])
    expect(page.locator("dd")).to_have_text(["goal", "name: ladder"])
    expect(page.locator(".goal")).to_contain_text("x 6.00 m, y 0.00 m, yaw 0.00 in map")
    expect(page.locator(".gallery img")).to_have_count(2)
    assert painted(page, ".curve", GOAL) == pytest.approx([0.61, 0.1], abs=0.03)
    assert painted(page, "#timeline", GOAL)[0] == pytest.approx(6.5 / 12, abs=0.01)
    assert painted(page, "#map", GOAL) == pytest.approx([0.56, 0.5], abs=0.04)
    page.locator(".goal img").click()
    expect(page.locator("h3")).to_have_text("Clip 2")


def test_failed_answers_and_forgotten_evidence_are_shown_too(show, store):
    failed = Explained("Late?", Answer(Status.TIMEOUT, message="Allow longer."), {"x": {}})
    page = show(store, [explained(image_id=999), failed])
    expect(page.locator(".gallery img")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#details")).to_contain_text("Allow longer.")


def test_markup_in_any_text_stays_text(show, store):
    relation = {"subject": MARKUP, "predicate": MARKUP, "object": MARKUP}
    objects, actions = [{"name": MARKUP, "attributes": [MARKUP]}], [{"actor": MARKUP, "action": MARKUP}]
    caption(store, 3, MARKUP, objects=objects, relations=[relation], actions=actions)
    places.add_note(store, MARKUP)
    places.name_place(store, "<b>dock</b>", Here(1, "office", Pose("map", 1, 0, 0)), False)
    page = show(store, [explained(MARKUP, MARKUP)])
    assert page.locator("#details").text_content().count(MARKUP) == 5
    page.click("#clips-tab")
    page.fill("#search", "<img 梯子")
    assert page.locator("#details").text_content().count(MARKUP) == 9
    assert page.title() == "memory.db · FocusGraph"


def test_poses_share_a_map_only_if_they_were_recorded_on_it(show, store):
    record(store, drive(4, start_ns=START_NS * 2), SHORT_CLIPS, map_id="office")
    record(store, drive(4), SHORT_CLIPS, map_id="garage")
    poses = [None, pose_at(0, frame="odom"), pose_at(1, frame="odom"), pose_at(2, frame="odom")]
    record(store, frames_from(list(map(scene, range(4))), poses=poses), SHORT_CLIPS, map_id="office")
    page = show(store)
    expect(page.locator("#ground option")).to_have_text(["map office", "map garage", "odom of session 4"])
    page.locator(".row").last.click()
    expect(page.locator("#ground")).to_have_value("odom of session 4")


def test_memories_that_are_empty_or_have_no_poses_open(show, tmp_path):
    store = Store(tmp_path / "empty.db", create=True)
    page = show(store)
    click(page, "#timeline", 0.5)
    click(page, "#map", 0.5)
    expect(page.locator("#details")).to_have_text("This memory is empty.")
    page = show(record(store, frames_from([scene(0)], start_ns=5 * 10**9), clock="simulated"))
    expect(page.locator("#details")).to_contain_text("5.0 s to 5.0 s · 1 frame")


def test_a_long_memory_has_few_rows_and_bounded_pictures_and_can_be_zoomed(show, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PICTURES", 20)
    monkeypatch.setattr(pictures, "TOTAL_PIXELS", 20 * 40 * 30)
    store = memory_of(tmp_path / "long.db", drive(160), {"recording.clip_frames": 2})
    assert len(contents(store, [])["pictures"]) == 20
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
    page = show()
    click(page, "#timeline", 0.5)
    expect(page.locator("#details img")).to_have_count(4)
    assert painted(page, "#map", ACCENT)
