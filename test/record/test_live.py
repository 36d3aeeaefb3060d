import shutil
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from fakes import FakeModels, paint
from recordings import contents, drive, eventful, frames_from, memory_of, scene
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.answers import Question, Status
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.record import live
from focusgraph_ros.record.live import LiveRecorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

CAMERA = Origin("synthetic", "wall")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "memory.db", create=True)


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system takes root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk, leaving=0):
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def indices(store):
    return store.rows("SELECT clip_id, source_index FROM frames")


def test_a_live_run_gives_the_memory_of_an_ingest(store, tmp_path):
    tracked = []
    recorder = LiveRecorder(store, Settings(), CAMERA, lambda frame, _: tracked.append(frame.index))
    for given, frame in enumerate(eventful()):
        recorder.count(frame.index + 1, frame.index - given)
        recorder.submit(frame)
    recorder.close()
    assert contents(store) == contents(memory_of(tmp_path / "ingested.db", eventful()))
    assert tracked == [frame.index for frame in eventful()]


def test_a_blocked_writer_drops_and_counts_what_the_queue_cannot_hold(store):
    entered, released = threading.Event(), threading.Event()
    recorder = LiveRecorder(store, Settings(), CAMERA, lambda *_: (entered.set(), released.wait()))
    frames = drive(live.QUEUE_FRAMES + 8)
    recorder.submit(frames[0])
    assert entered.wait(30)
    for frame in frames[1:]:
        recorder.submit(frame)
    recorder.count(len(frames), 0)
    released.set()
    recorder.close()
    summary = summarise(store)
    assert (recorder.frames_dropped, summary["frames"], summary["frames_read"]) == (7, 151, 158)


def test_a_pause_closes_the_clip_and_stores_nothing_until_resumed(store):
    recorder = LiveRecorder(store, Settings(), CAMERA)
    for frame in drive(6):
        if frame.index == 2:
            recorder.pause()
        if frame.index == 4:
            recorder.resume()
        recorder.submit(frame)
    recorder.close()
    assert indices(store) == [(1, 0), (1, 1), (2, 4), (2, 5)]
    assert len(reads.sessions(store)) == 1


def test_the_clip_closes_when_the_camera_stops_and_recording_goes_on_when_it_returns(store, monkeypatch):
    monkeypatch.setattr(live, "PAUSE_S", 0.05)
    recorder = LiveRecorder(store, Settings(), CAMERA)
    first, second = drive(2)
    recorder.submit(first)
    wait_for(lambda: [clip.state for clip in reads.clips(store)] == ["closed"])
    recorder.submit(second)
    recorder.close()
    assert indices(store) == [(1, 0), (2, 1)]


def test_a_failing_listener_does_not_stop_the_recording(store):
    recorder = LiveRecorder(store, Settings(), CAMERA, lambda frame, _: 1 / frame.index)
    for frame in drive(3):
        recorder.submit(frame)
    recorder.close()
    assert (len(indices(store)), recorder.problem) == (3, "")


def test_the_limit_on_size_is_kept_while_recording(store, monkeypatch):
    monkeypatch.setattr(live, "RETENTION_PERIOD_S", 0.02)
    limit = summarise(store)["size_bytes"] + 400_000
    recorder = LiveRecorder(store, Settings().changed({"retention.max_size_gb": limit / 1e9}), CAMERA)
    for frame in drive(60):
        recorder.submit(frame)
    wait_for(lambda: recorder.recorder.frames_stored == 60 and summarise(store)["size_bytes"] <= limit)
    recorder.close()
    assert summarise(store)["thinned_clips"] > 0


@pytest.mark.parametrize("leaving", [0, 400_000], ids=["full", "down to the reserve"])
def test_a_full_disk_pauses_recording_and_room_resumes_it(small_disk, leaving, caplog):
    store, frames = Store(small_disk / "memory.db", create=True), drive(9)
    recorder = LiveRecorder(store, Settings(), CAMERA)
    for frame in frames[:3]:
        recorder.submit(frame)
    wait_for(lambda: recorder.recorder.frames_stored == 3)
    fill(small_disk, leaving)
    for frame in frames[3:6]:
        recorder.submit(frame)
    wait_for(lambda: recorder.frames_unsaved == 3)
    assert "full; free some space" in recorder.problem
    assert summarise(Store(store.path))["frames"] == 3
    (small_disk / "filler").unlink()
    for frame in frames[6:]:
        recorder.submit(frame)
    recorder.close()
    assert indices(store) == [(1, 0), (1, 1), (1, 2), (2, 6), (2, 7), (2, 8)]
    assert (recorder.problem, caplog.text.count("Not recording")) == ("", 1)


def test_a_memory_first_opened_on_a_full_disk_can_be_read_and_later_written(small_disk):
    memory_of(small_disk / "memory.db", drive(3)).close()
    fill(small_disk)
    store = Store(small_disk / "memory.db")
    assert (summarise(store)["frames"], reads.picture(store, 3).shape) == (3, (120, 160, 3))
    with pytest.raises(MemoryFileError, match="full"), store.write() as db:
        db.execute("INSERT INTO notes (frame_id, text) VALUES (1, 'mine')")
    (small_disk / "filler").unlink()
    with store.write() as db:
        db.execute("INSERT INTO notes (frame_id, text) VALUES (1, 'mine')")


def test_an_old_memory_is_read_on_a_full_disk_and_forgetting_makes_room_for_its_upgrade(small_disk):
    path = shutil.copy(Path(__file__).parents[1] / "store/format1.db", small_disk)
    fill(small_disk)
    assert summarise(Store(path))["frames"] == 3
    (small_disk / "filler").unlink()
    fill(small_disk, leaving=200_000)
    assert (
        CliRunner().invoke(app, ["forget", "--memory", path, "--session", "1"]).output
        == "Frames forgotten: 3\n"
    )


def test_a_question_is_answered_on_a_full_disk_from_frames_not_yet_embedded(small_disk):
    colours = ["grey"] * 6 + ["red"] * 2 + ["blue"] * 6
    frames = frames_from([paint(colour) for colour in colours])
    memory_of(small_disk / "memory.db", frames, {"recording.skip_unchanged": False}).close()
    fill(small_disk)
    with closing(FakeModels()) as models:
        recall = Recall(Store(small_disk / "memory.db"), models, Settings())
        answer = recall.ask(Question("Where is the red box?"), Ticket())
    assert answer.status is Status.ANSWERED, answer.message
    assert answer.evidence[0].source_index in (6, 7)


def test_a_recorder_started_on_a_full_disk_waits_for_room(small_disk):
    memory_of(small_disk / "memory.db", drive(1)).close()
    fill(small_disk)
    store, (first, second) = Store(small_disk / "memory.db", create=True), drive(2)
    recorder = LiveRecorder(store, Settings(), CAMERA)
    recorder.submit(first)
    wait_for(lambda: "full" in recorder.problem)
    (small_disk / "filler").unlink()
    recorder.submit(second)
    recorder.close()
    assert indices(store) == [(1, 0), (2, 1)]


def test_behind_a_blocked_writer_4k_frames_wait_at_their_stored_size(store):
    entered, released = threading.Event(), threading.Event()
    recorder = LiveRecorder(store, Settings(), CAMERA, lambda *_: (entered.set(), released.wait()))
    for frame in frames_from([scene(0, 3840, 2160)] * 40):
        recorder.submit(frame)
        assert entered.wait(30)
    assert recorder.queued == 39 and 50e6 < recorder.queued_bytes < 100e6
    released.set()
    recorder.close()
    assert (recorder.frames_dropped, recorder.queued_bytes) == (0, 0)
