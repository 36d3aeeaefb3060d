"""A small memory for the page's tests, and ways to look at the page in Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from recordings import START_NS

from focusgraph_ros.core.answers import Answer, Evidence, Goal, Point, Pose, Question, Status
from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.recall.results import Found
from focusgraph_ros.store import reads, things, words
from focusgraph_ros.store.graphs import add_graph
from focusgraph_ros.web.explanations import Explained

SHORT_CLIPS = {"recording.clip_frames": 4}
BOX = Box(0.5, 0.25, 0.75, 1.0)
DESKTOP = {"viewport": {"width": 1400, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def caption(store, clip_id, description, *names, **parts):
    graph = SceneGraph(description=description, **{"objects": [{"name": name} for name in names]} | parts)
    assert add_graph(store, clip_id, graph, "model", [])


def frame(store, id_):
    return reads.frames_by_id(store, [id_])[0]


def add_thing(store, name, x, y, seen, missed=()):
    extent = Extent((x, y, 0.5), (0.4, 0.4, 1.0))
    views = [ThingView(frame(store, id_), BOX, extent, 0.9, id_ in seen) for id_ in sorted([*seen, *missed])]
    return things.save(store, name, views)


def add_sign(store, frame_id, *lines):
    words.add_lines(store, frame_id, [TextLine(text, BOX, 0.95) for text in lines])


def found(store, text="Where is the ladder?", target="ladder", image_id=7, confidence=0.9):
    """A goal from the frame's pose, with the thing 1 m ahead and 1 m to the left."""
    x = image_id - 1
    pose, position = Pose("map", x, 0, 0), Point("map", x + 1, 1, 0.5)
    goal = Goal(target, image_id, 1, x, START_NS, pose, True, confidence, position=position, box=BOX)
    evidence = tuple(Evidence(id_, 1, id_ - 1, 0, 0.5) for id_ in (2, image_id))
    plan = {"intent": "goal", "targets": [{"name": target, "anchors": []}], "may_drive": True}
    answer = Answer(Status.ANSWERED, f"Found: {target}", "", confidence, (goal,), evidence, plan)
    best = frame(store, image_id)
    thing = Thing(0, target, (ThingView(best, BOX, confidence=confidence),))
    return Explained(Question(text), answer, [Found([thing], confidence, label=target)])


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=program, args=flags)


@contextmanager
def opened(browser, link, address="", on_phone=False):
    """No test may end with an error in the page's script, or with anything loaded from elsewhere."""
    page, complaints = browser.new_page(**PHONE if on_phone else DESKTOP, timezone_id="Asia/Tokyo"), []
    page.set_default_timeout(60_000)
    page.on("console", lambda said: "Failed to load resource" in said.text or complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda sent: sent.url.startswith(link) or complaints.append(sent.url))
    page.goto(link + address)
    try:
        yield page
    finally:
        page.close()
    assert not complaints


def screenshot(page, name):
    """Into the folder that FOCUSGRAPH_SCREENSHOTS names, if it is set."""
    if folder := os.environ.get("FOCUSGRAPH_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=f"{folder}/{name}.png")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()


def ask(page, question):
    """The turn of the conversation, once it has its answer."""
    count = page.locator(".turn").count()
    page.fill("#words", question)
    page.press("#words", "Enter")
    expect(page.locator(".turn").nth(count).locator(".badge")).to_be_visible()
    return page.locator(".turn").nth(count)


def point(page, selector, x=0.5, y=0.5):
    box = page.locator(selector).bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def click(page, selector, x=0.5, y=0.5):
    page.mouse.click(*point(page, selector, x, y))


def facts(locator):
    expect(locator.locator("dt").first).to_be_visible()
    names, values = (locator.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))
