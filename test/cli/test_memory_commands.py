import json
import subprocess
import sys

import cv2
import pytest
from fakes import FakeModels, paint
from recordings import drive, memory_of, scene, write_folder

from focusgraph_ros.cli.main import main
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.store import reads, things
from focusgraph_ros.store.database import Store


@pytest.fixture
def focusgraph(tmp_path, monkeypatch, capsys):
    """Runs a command beside two folders of pictures. Gives its output, or its one line of error."""
    for day, seeds in (("monday", range(6)), ("tuesday", range(10, 14))):
        write_folder(tmp_path / day / "camera", [scene(seed) for seed in seeds])
    monkeypatch.chdir(tmp_path)

    def run(command, exits=0):
        monkeypatch.setattr(sys, "argv", ["focusgraph", *command.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        out, error = capsys.readouterr()
        assert (ending.value.code or 0) == exits, error
        return error.splitlines()[-1] if exits else out

    return run


def info(focusgraph, memory, *names):
    summary = json.loads(focusgraph(f"info --memory {memory} --json"))
    return [summary[name] for name in names]


def test_sources_go_into_one_memory_once_each_and_a_frame_comes_back(focusgraph, tmp_path):
    (tmp_path / "monday/camera/frame_2.png").write_bytes(b"torn")
    for _ in range(2):
        focusgraph("ingest monday/camera tuesday/camera --memory m.db --fps 2 --no-models")
    counts = info(focusgraph, "m.db", "sessions", "frames_read", "frames_rejected", "frames", "clips")
    assert counts == [2, 10, 1, 9, 2]
    assert "9 stored of 10 read, 1 rejected" in focusgraph("info --memory m.db")
    focusgraph("frame 6 --memory m.db --out six.jpg")
    assert cv2.PSNR(cv2.imread("six.jpg"), scene(10)) > 22


def test_the_start_the_map_and_the_settings_reach_the_memory(focusgraph):
    flags = "--start 2025-03-01T10:00:00Z --map-id hall --set recording.clip_frames=4"
    focusgraph(f"ingest monday/camera --memory m.db --fps 1 --no-models {flags}")
    store = Store("m.db")
    assert reads.sessions(store)[0].map_id == "hall"
    assert [clip.start_ns / 1e9 for clip in reads.clips(store)] == [1740823200, 1740823204]


def test_each_source_gets_its_own_memory_and_a_bad_one_costs_only_itself(focusgraph):
    command = "ingest monday/camera missing tuesday/camera --memory-dir out --fps 2 --no-models"
    assert "1 of 3 sources failed" in focusgraph(command, exits=2)
    assert [info(focusgraph, f"out/{day}_camera.db", "frames") for day in ("monday", "tuesday")] == [[6], [4]]


def test_sources_are_spread_over_a_cluster(focusgraph):
    distributed = pytest.importorskip("distributed")
    # Dask's in-process transport would look up the route to a public address.
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **local) as cluster:
        flags = f"--memory-dir out --scheduler {cluster.scheduler_address} --fps 2 --no-models"
        focusgraph(f"ingest monday/camera tuesday/camera {flags}")
    assert [info(focusgraph, f"out/{day}_camera.db", "frames") for day in ("monday", "tuesday")] == [[6], [4]]


def test_a_backup_keeps_what_is_then_forgotten_and_an_export_does_not(focusgraph, tmp_path):
    focusgraph("ingest monday/camera --memory m.db --fps 1 --no-models --start 2025-03-01T10:00:00Z")
    focusgraph("backup --memory m.db --out copy.db")
    assert focusgraph("forget --memory m.db --until 2025-03-01T10:00:03Z") == "Frames forgotten: 4\n"
    focusgraph("export --memory m.db --out out")
    assert sorted(path.name for path in (tmp_path / "out/pictures").iterdir()) == ["5.jpg", "6.jpg"]
    assert info(focusgraph, "copy.db", "frames") == [6]


def test_a_tilde_that_the_shell_left_means_the_home_folder(focusgraph, tmp_path, monkeypatch):
    home = tmp_path / "monday"
    monkeypatch.setenv("HOME", str(home))
    (home / "poses.csv").write_text("frame,x,y,yaw\n0,1,2,0\n")
    (home / "robot.yaml").write_text("recording.clip_frames: 4")
    focusgraph("ingest ~/camera --memory-dir=~ --poses=~/poses.csv --config=~/robot.yaml --no-models")
    assert info(focusgraph, "~/camera.db", "frames_with_pose", "clips") == [1, 2]
    for command, name in {"backup": "b.db", "export": "out", "frame 1": "1.jpg", "report": "r.html"}.items():
        focusgraph(f"{command} --memory=~/camera.db --out=~/{name}")
        assert (home / name).exists()
    assert not (tmp_path / "~").exists()


def test_reindex_catches_up_on_a_memory_made_without_models(focusgraph, monkeypatch):
    monkeypatch.setattr("focusgraph_ros.models.hub.Models", FakeModels)
    focusgraph("ingest monday/camera --memory m.db --fps 2 --no-models")
    focusgraph("reindex --memory m.db --embedder other --captions")
    assert info(focusgraph, "m.db", "embedder", "frames_to_embed", "captioned_clips") == ["other", 0, 1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("ingest missing --memory new.db", "no file or folder"),
        ("ingest monday/camera --memory new.db --memory-dir out", "not both"),
        ("ingest monday/camera --memory new.db --scheduler tcp://127.0.0.1:0", "needs --memory-dir"),
        ("ingest monday/camera tuesday/camera --memory new.db --start 0", "one source"),
        ("ingest monday/camera --memory monday/camera/frame_0.png --fps 2", "not a memory"),
        ("ingest monday/camera missing --memory new.db --fps 2 --no-models", "no file or folder"),
        ("ingest m.db --memory new.db --no-models", "isn't a bag or a video"),
        ("info --memory new.db", "no memory"),
        ("info --memory ~m.db", "no user's home"),
        ("frame 99 --memory m.db --out a.jpg", "no frame 99"),
        ("frame 99999999999999999999999 --memory m.db --out a.jpg", "no frame"),
        ("frame 1 --memory m.db --out m.db", "ends in .jpg"),
        ("frame 1 --memory m.db --out missing/a.jpg", "Can't write"),
        ("forget --memory m.db", "Say what to forget"),
        ("forget --memory m.db --since soon", "not a time"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_changes_nothing(focusgraph, tmp_path, command, cause):
    focusgraph("ingest monday/camera --memory m.db --fps 2 --no-models")
    before = (tmp_path / "m.db").read_bytes()
    assert cause in focusgraph(command, exits=2)
    assert (tmp_path / "m.db").read_bytes() == before
    assert not (tmp_path / "new.db").exists()


def test_recording_and_info_never_load_torch(focusgraph):
    script = """
import sys
from focusgraph_ros.cli.main import app
for command in ("ingest monday/camera --memory m.db --fps 2 --no-models", "info --memory m.db"):
    app(command.split(), standalone_mode=False)
sys.exit("torch" in sys.modules)"""
    assert (
        b"6 stored" in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )


def test_watches_and_lessons_are_set_listed_and_undone(focusgraph, tmp_path, monkeypatch):
    monkeypatch.setattr("focusgraph_ros.evaluation.cluster.worker_models", FakeModels)
    assert focusgraph("watch red --memory m.db") == "I am watching for: red.\n"
    write_folder(tmp_path / "later", [paint("grey"), paint("red")])
    focusgraph("ingest later --memory m.db --fps 0.2 --no-captions")
    assert "red  no pose  (image 2)" in focusgraph("watch --memory m.db")
    stopped = json.loads(focusgraph("watch --stop --memory m.db --json"))
    assert stopped["targets"] == [] and [alert["image_id"] for alert in stopped["alerts"]] == [2]
    assert focusgraph("teach 2 mop --memory m.db") == "image 2 shows: mop\n"
    assert json.loads(focusgraph("teach --memory m.db --json"))["name"] == "mop"
    assert "no frame 9" in focusgraph("teach 9 mop --memory m.db", exits=2)
    assert focusgraph("teach 2 --undo --memory m.db") == ""


def test_things_are_listed_and_exported(focusgraph, tmp_path):
    store = memory_of(tmp_path / "m.db", drive(2))
    view = ThingView(reads.newest_frame(store), WHOLE, Extent((1.0, 2.0, 0.5), (0.3, 0.3, 1.0)), 0.9)
    things.save(store, "ladder", [view])
    assert "ladder  x 1.00  y 2.00  z 0.50 in map" in focusgraph("things --memory m.db")
    focusgraph("export --memory m.db --out out")
    assert (tmp_path / "out/things.jsonl").read_text() == focusgraph("things ladder --memory m.db --json")
