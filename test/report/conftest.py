"""The report, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from recordings import drive, memory_of
from report_pages import SHORT_CLIPS, caption

from focusgraph_ros.report.contents import contents
from focusgraph_ros.report.page import render
from focusgraph_ros.settings import Settings

DESKTOP = {"viewport": {"width": 1400, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# Each canvas keeps the texts drawn on it since it was cleared.
NOTING_TEXTS = """
const { scale, fillText } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
    scale(...given) { this.canvas.texts = []; scale.apply(this, given); },
    fillText(...given) { this.canvas.texts.push(`${given[0]}`); fillText.apply(this, given); },
});
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a memory's report. No test may end with a console error, or with anything else loaded."""
    path, complaints, pages = tmp_path / "report.html", [], []

    def show(store=None, questions=(), address="", on_phone=False):
        if store:
            path.write_text(render(contents(store, Settings(), questions)), encoding="utf-8")
        pages.append(page := browser.new_page(**PHONE if on_phone else DESKTOP, timezone_id="Asia/Tokyo"))
        page.add_init_script(NOTING_TEXTS)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or complaints.append(sent.url))
        page.goto(path.as_uri() + address)
        return page

    yield show
    for page in pages:
        page.close()
    assert not complaints


@pytest.fixture
def store(tmp_path):
    """Three clips of four frames, along x from 0 to 11 m. The last has no caption."""
    with memory_of(tmp_path / "memory.db", drive(12), SHORT_CLIPS, map_id="office") as store:
        with store.write() as db:
            db.execute("UPDATE sessions SET utc_offset_s = 7200")
        caption(store, 1, "A mug on a desk.", objects=[{"name": "mug", "attributes": ["red"]}])
        relation = {"subject": "ladder", "predicate": "leans on", "object": "wall"}
        caption(store, 2, "A corridor.", "ladder", relations=[relation])
        yield store
