"""The report of a day's memory: 170,000 frames in 10,625 captioned clips.

The stored pictures are 128×96, which is larger than the page keeps them; a camera's take longer to decode.
The page runs in headless Chromium with no GPU. Its times are the CPU time of all the browser's processes,
from each action until the frame after it.
"""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros.psfr.cues import appearance
from focusgraph_ros.report.page import write_report
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

FRAMES, CLIP_FRAMES = 170_000, 16
THINGS = ("ladder", "sofa", "mug", "printer", "plant", "door", "trolley")
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        memory, page = Path(folder, "day.db"), Path(folder, "day.html")
        make_day(memory)
        (seconds,) = cpu_seconds(lambda: write_report(Settings(memory=str(memory)), page, None), repeats=1)
        rows = [
            Row("Writing it, in CPU time", seconds, "s"),
            Row("Its size", page.stat().st_size / 1e6, "MB"),
        ]
        return rows + (in_browser(page) if shutil.which("chromium") else [])


def in_browser(path: Path) -> list[Row]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        actions = {
            "Opening it": lambda: page.goto(path.as_uri()),
            "Searching": lambda: page.fill("#search", "ladder"),
            "Going to the next clip": lambda: page.keyboard.press("ArrowDown"),
        }
        rows = []
        for what, action in actions.items():
            start = children_cpu_s()
            action()
            page.evaluate(PAINTED)
            rows.append(Row(what, children_cpu_s() - start, "s"))
        return rows


def children_cpu_s() -> float:
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def make_day(path: Path) -> None:
    pictures = [cv2.resize(picture, (128, 96), interpolation=cv2.INTER_AREA) for picture in footage()]
    stored = [
        (appearance(p).histogram.astype("<f2").tobytes(), cv2.imencode(".jpg", p)[1].tobytes())
        for p in pictures
    ]
    ids, random = np.arange(1, FRAMES + 1), np.random.default_rng(0)
    clip_ids, stamps_ns = (ids - 1) // CLIP_FRAMES + 1, 1_750_000_000 * 10**9 + ids * 5 * 10**8
    x, y = 20 * np.sin(ids / 100) + random.normal(0, 0.01, FRAMES).cumsum(), 12 * np.sin(ids / 67)
    lost = random.binomial(13, 0.15 + 0.1 * np.sin(ids / 5000))
    columns = (ids, clip_ids, stamps_ns, x, y, lost, random.integers(0, 80, FRAMES))
    frames = list(zip(*(column.tolist() for column in columns), strict=True))
    clips = [
        (frame[1], frame[2], *random.choice(THINGS, 2, replace=False)) for frame in frames[::CLIP_FRAMES]
    ]
    with Store(path, create=True) as store, store.write() as db:
        db.execute("INSERT INTO sessions (source, clock, utc_offset_s) VALUES ('made up', 'wall', 0)")
        db.conn.executemany(
            """INSERT INTO clips (id, session_id, start_ns, end_ns, state, description) VALUES
            (?1, 1, ?2, ?2 + 7500000000, 'captioned', 'An office, with a ' || ?3 || ' beside a ' || ?4)""",
            clips,
        )
        db.conn.executemany("INSERT INTO relations SELECT ?1, ?3, 'beside', ?4", clips)
        db.conn.executemany(
            "INSERT INTO objects VALUES (?1, ?3, 'object', '[]'), (?1, ?4, 'object', '[]')", clips
        )
        db.conn.executemany(
            """INSERT INTO frames (id, session_id, clip_id, source_index, stamp_ns, until_ns, pose_frame,
            x, y, z, qx, qy, qz, qw, is_event, lost_patches, corners,
            central_corners, edge_density, entropy, motion)
            VALUES (?1, 1, ?2, ?1, ?3, ?3, 'map', ?4, ?5, 0, 0, 0, 0, 1, ?6 >= 3, ?6, ?7, 0, 0, 0, 0)""",
            frames,
        )
        db.conn.executemany(
            "INSERT INTO pictures VALUES (?, ?, ?)", ((i, *stored[i % len(stored)]) for i in ids.tolist())
        )
