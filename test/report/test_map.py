import numpy as np
import pytest
from playwright.sync_api import expect
from recordings import SECOND_NS, START_NS, drive, frames_from, memory_of, pose_at, record, scene
from report_pages import SHORT_CLIPS, add_thing, click, facts, found, labels, middle, pixels

from focusgraph_ros.report.route import route
from focusgraph_ros.store import forgetting, reads
from focusgraph_ros.store.columns import frame_columns


def widest_hole(page, selector, colour):
    """Its start and its end, along x."""
    xs = np.unique(pixels(page, selector, colour)[:, 0])
    widest = np.diff(xs).argmax()
    return xs[widest], xs[widest + 1]


def route_of(store):
    return route(frame_columns(store), {session.id: session for session in reads.sessions(store)})


def test_what_was_forgotten_is_a_break_in_the_path_and_the_timeline(show, tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(40))
    page = show(store, [found(store, image_id=2)])
    assert np.ptp(widest_hole(page, "#map", "quiet")) < 0.1
    forgetting.forget(store, START_NS + 5 * SECOND_NS, START_NS + 14_600 * 10**6)  # from 10 m to 29 m
    page = show(store, address="#search=nothing")
    assert widest_hole(page, "#map", "quiet") == pytest.approx((0.28, 0.72), abs=0.03)
    assert "gap of 11 s" in labels(page, "#timeline")
    hole = widest_hole(page, "#timeline", "event")
    assert np.mean(hole) == pytest.approx(0.5, abs=0.01) and np.ptp(hole) > 0.004
    expect(page.locator("#times")).to_contain_text("9 s recorded · 1 gap · a path of 18 m")


def test_thinning_and_a_slow_camera_leave_no_gap_but_a_jump_breaks_the_path(tmp_path):
    store = memory_of(tmp_path / "thinned.db", drive(48))
    for clip_id, kept in ((1, [1]), (2, [17, 30]), (3, [48])):
        forgetting.thin_clip(store, clip_id, kept)
    assert len(route_of(store)["runs"]) == 1
    poses = [pose_at(x) for x in (0, 1, 2, 300, 301)]
    slow = memory_of(tmp_path / "slow.db", frames_from(list(map(scene, range(5))), fps=0.25, poses=poses))
    assert [(run["first"], run["gapS"]) for run in route_of(slow)["runs"]] == [(0, 0), (3, 0)]
    assert route_of(slow)["totals"] == {"recordedS": 16, "stillS": 0, "pathM": 3}


def test_the_header_gives_the_times_and_the_map_gives_the_start_and_direction(show, tmp_path):
    steps = [*range(4), *[4] * 141, *range(5, 8)]  # 70 s at one spot, going towards -x
    frames = frames_from(list(map(scene, steps)), poses=[pose_at(-step) for step in steps])
    store = memory_of(tmp_path / "memory.db", frames)
    with store.write() as db:
        db.execute("UPDATE sessions SET utc_offset_s = (8 * 60 + 53) * 60")
    page = show(store, [found(store, image_id=2)])
    expect(page.locator("#times")).to_have_text(
        "2025-06-15 23:59:40 to 2025-06-16 00:00:53 (UTC+08:53) · "
        "1 min 14 s recorded, 1 min 10 s of it standing still · a path of 7 m"
    )
    expect(page.locator("#totals")).to_contain_text("8 frames · 8 new views")
    expect(page.locator(".legend .event")).to_contain_text("new view (PSFR event): ")
    expect(page.locator("#summary")).to_contain_text("as of 2025-06-16 00:00:53, the end of the memory")
    expect(show(address="#clip=1").locator(".row small").first).to_contain_text("2025-06-15 23:59:40")
    assert "still for 1 min 10 s" in labels(page, "#timeline")

    page.fill("#search", "nothing")
    assert {"start", "end"} <= set(labels(page, "#map")) and middle(page, "#map", "start")[0] > 0.85
    path = pixels(page, "#map", "quiet")
    barbs = path[(abs(path[:, 1] - 0.5) > 0.003) & (abs(path[:, 0] - 0.5) < 0.35)]
    columns, heights = np.unique(barbs[:, 0], return_counts=True)
    within_an_arrow = np.diff(columns) < 0.005
    assert np.diff(heights)[within_an_arrow].sum() > 0  # each is narrow on the left


def test_poses_share_a_map_only_if_they_were_recorded_on_it(show, store):
    record(store, drive(4, start_ns=START_NS * 2), SHORT_CLIPS, map_id="office")
    record(store, drive(4), SHORT_CLIPS, map_id="garage")
    poses = [None, pose_at(0, frame="odom"), pose_at(1, frame="odom"), pose_at(2, frame="odom")]
    record(store, frames_from(list(map(scene, range(4))), poses=poses), SHORT_CLIPS, map_id="office")
    page = show(store)
    expect(page.locator("#ground option")).to_have_text(["map office", "map garage", "odom of session 4"])
    page.locator(".row").last.click()
    expect(page.locator("#ground")).to_have_value("odom of session 4")


def test_things_are_on_the_map_with_what_changed(show, store):
    add_thing(store, "desk", 1, -2, seen=[1, 2])
    add_thing(store, "ladder", 3, 2, seen=[3, 4], missed=[11])
    add_thing(store, "ladder", 9, -2, seen=[10], missed=[1, 5])
    page = show(store)
    assert {"desk", "ladder (gone)", "ladder (new)"} <= set(labels(page, "#map"))
    changed = pixels(page, "#map", "change")
    click(page, "#map", changed[:, 0].min() + 0.01, changed[:, 1].min() + 0.01)
    expect(page.locator("h3")).to_have_text("ladder (gone)")
    assert facts(page.locator("#summary")) == {
        "Confidence": "0.90",
        "Position": "x 3.00 m, y 2.00 m",
        "Size": "0.4 × 0.4 × 1.0 m",
        "First seen": "2025-06-15 17:06:41",
        "Last seen": "2025-06-15 17:06:41",
        "Gone by": "2025-06-15 17:06:45",
    }
    expect(page.locator("#rest figcaption").last).to_contain_text("image 11 · After: its place was empty")
    page.fill("#search", "new")
    expect(page.locator(".row p")).to_have_text(["ladder (new) at x 9.00 m, y -2.00 m"])
    expect(page.locator("#rest figcaption").first).to_contain_text("image 5 · Before: its place was empty")
