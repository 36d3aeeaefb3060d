"""The live page of a month's memory beside that of a day's, in headless Chromium on the same cores.

The memories are synthetic: the robot never stops, and has 500 things on its map. Each time is from the
request until the floor plan, the list and every picture in sight are drawn, with a server that has just
started. It is the median of three, in CPU time of the server and the browser together.
"""

from __future__ import annotations

import shutil
import statistics
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import psutil
from playwright.sync_api import Browser, sync_playwright

from benchmarks import synthetic
from benchmarks.harness import Row, footage
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, things
from focusgraph_ros.store.database import Store
from focusgraph_ros.web.robot import NoRobot
from focusgraph_ros.web.server import serving

DAY_CLIPS, THINGS, VIEWS = 10_800, 500, 8
ADDRESSES = {
    "Opening the page": "",
    "Opening it at the things": "#thing=",
    "Opening it at the clips": "#clip=",
    "Opening it at a search that a tenth of the clips fit": f"#clip=&search={synthetic.THING}",
}
IS_DRAWN = """() => document.querySelector("#timeline img") && document.querySelector(".marker.thing")
    && [...document.images].every(
        (one) => one.complete || !one.checkVisibility({contentVisibilityAuto: true}))"""


def measure() -> list[Row]:
    settings = Settings().changed({"web.port": 0})
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        day, month = (_times(browser, _memory(Path(folder), days, settings), settings) for days in (1, 30))
    return [Row(what, month[what], "s", day[what], "a day", at_most=2) for what in ADDRESSES]


def _memory(folder: Path, days: int, settings: Settings) -> Store:
    store = Store(folder / f"{days}.db", create=True)
    synthetic.fill(store, days * DAY_CLIPS, settings)
    store.rows("UPDATE clips SET has_sketch = 1")
    for number in range(THINGS):
        extent = Extent((number / THINGS * synthetic.CORRIDOR_M, number % 9 - 4, 0.5), (0.5, 0.5, 1.0))
        frames = reads.frames_by_id(store, range(1 + number * VIEWS, 1 + (number + 1) * VIEWS))
        things.save(store, "plant", [ThingView(frame, extent=extent, confidence=0.9) for frame in frames])
    return store


def _times(browser: Browser, store: Store, settings: Settings) -> dict[str, float]:
    """A month of pictures would fill a disk, so a first visit stores those that the page asks for."""
    jpeg = cv2.imencode(".jpg", footage(1)[0])[1].tobytes()

    def supply(address: str) -> None:
        if "picture?id=" in address:
            sql = """INSERT OR IGNORE INTO pictures SELECT id, zeroblob(864), ? FROM frames
                WHERE clip_id = (SELECT clip_id FROM frames WHERE id = ?)"""
            store.rows(sql, [jpeg, int(address.split("=")[1].split("&")[0])])

    def visit(address: str, on_request: Callable[[str], None] = lambda _: None) -> float:
        with (
            closing(Models(settings.models)) as models,
            serving(store, settings, NoRobot(store, models, settings)) as link,
            browser.new_page(viewport={"width": 1400, "height": 800}) as page,
        ):
            page.on("request", lambda sent: on_request(sent.url))
            page.wait_for_timeout(2000)  # for the empty tab to start
            start_s = _cpu_s()
            page.goto(link + address)
            page.wait_for_function(IS_DRAWN, polling=200)
            return _cpu_s() - start_s

    for (frame_id,) in store.rows("SELECT max(id) FROM frames"):
        supply(f"picture?id={frame_id}")
    for address in ADDRESSES.values():
        visit(address, supply)
    return {what: statistics.median(visit(address) for _ in range(3)) for what, address in ADDRESSES.items()}


def _cpu_s() -> float:
    return sum(sum(one.cpu_times()[:4]) for one in (psutil.Process(), *psutil.Process().children(True)))
