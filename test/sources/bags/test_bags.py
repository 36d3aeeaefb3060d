import shutil
import sqlite3
import tracemalloc

import numpy as np
import pytest
from mcap.writer import Writer as McapWriter
from messages import (
    OPTICAL,
    START_S,
    TYPES,
    compressed,
    grid,
    image,
    info,
    ns,
    odometry,
    pose_stamped,
    tf,
    write_bag,
)

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source

KINDS = [
    ("mcap", None),
    ("mcap", "storage"),
    ("mcap", "file"),
    ("sqlite3", None),
    ("sqlite3", "file"),
    ("sqlite3", "message"),
    ("ros1", None),
    ("ros1", "lz4"),
    ("ros1", "bz2"),
]
DEPTH = np.full((6, 8), 1500, np.uint16)


def picture(number, side=8):
    return np.random.default_rng(number).integers(0, 256, (side, side, 3), np.uint8)


def tour(count, side=8, first=0):
    for number in range(first, first + count):
        time_s = START_S + number / 2
        yield "/tf", time_s, tf(time_s, "map", "base_link", x=float(number))
        yield "/camera/image_raw", time_s + 0.01, image(time_s, picture(number, side))


def opened(path, topic=None, **camera):
    return open_source(path, CameraSettings(**camera), topic=topic)


def assert_is_tour(frames, numbers, side=8):
    assert [frame.stamp_ns for frame in frames] == [ns(START_S + number / 2) for number in numbers]
    for frame, number in zip(frames, numbers, strict=True):
        assert (frame.picture == picture(number, side)).all() and frame.pose.frame_from_base.x == number


def only_file(bag):
    return bag if bag.is_file() else next(file for file in bag.iterdir() if file.suffix != ".yaml")


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_every_kind_of_bag_gives_the_same_frames(tmp_path, storage, compression, caplog):
    bag = write_bag(tmp_path / "bag", tour(5), storage, compression).rename(tmp_path / "run é #1?")
    bare = shutil.copy(only_file(bag), tmp_path / "no suffix")
    for source in (opened(bag), opened(bare)):
        assert_is_tour(list(source), range(5))
        assert (source.length, source.frames_read, source.frames_rejected) == (5, 5, 0)
    assert opened(bag).origin.fingerprint == opened(bare).origin.fingerprint
    assert opened(bag).origin.clock == "wall" and not caplog.records


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_splits_follow_their_numbers_and_an_empty_last_one_is_reported(tmp_path, storage, caplog):
    (tmp_path / "bag").mkdir()
    for split in range(12):
        file = only_file(write_bag(tmp_path / f"part{split}", tour(2, first=2 * split), storage))
        file.rename(tmp_path / f"bag/run_{split}{file.suffix}")
    (tmp_path / f"bag/run_12{file.suffix}").touch()
    assert_is_tour(list(opened(tmp_path / "bag")), range(24))
    assert "run_12" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_written_topic_by_topic_is_read_by_time(tmp_path, storage):
    records = sorted(tour(100, side=100), key=lambda record: record[0])
    assert_is_tour(list(opened(write_bag(tmp_path / "bag", records, storage))), range(100), side=100)


@pytest.mark.parametrize(("storage", "compression"), KINDS[:-1])
@pytest.mark.parametrize("share", [0.3, 0.83])
def test_a_cut_bag_keeps_what_is_readable_and_says_so(tmp_path, storage, compression, share, caplog):
    file = only_file(write_bag(tmp_path / "bag", tour(300, side=128), storage, compression))
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])
    source = opened(file)
    frames = list(source)
    assert 300 * share - 25 <= len(frames) <= 300 * share + 2  # a chunk holds 22 of them
    assert_is_tour(frames, range(len(frames)), side=128)
    assert source.frames_rejected == 0 and caplog.text.count("cut off") == 1


def test_sqlite_messages_are_salvaged_where_sql_reaches_none(tmp_path):
    file = only_file(write_bag(tmp_path / "bag", tour(700, side=34), "sqlite3"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(sqlite3.DatabaseError):
        sqlite3.connect(file).executescript("PRAGMA writable_schema=ON; SELECT data FROM messages LIMIT 1")
    frames = list(opened(file))
    assert len(frames) > 330
    assert_is_tour(frames, range(len(frames)), side=34)


def test_messages_that_a_crash_left_in_sqlite_s_log_are_read(tmp_path):
    file = only_file(write_bag(tmp_path / "bag", tour(3), "sqlite3"))
    recorder = sqlite3.connect(file, isolation_level=None)
    recorder.execute("PRAGMA journal_mode=WAL")
    recorder.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp + 5000000000, data FROM messages")
    crashed = shutil.copytree(file.parent, tmp_path / "crashed", ignore=shutil.ignore_patterns("*-shm"))
    recorder.close()
    assert len(list(opened(crashed))) == 6


def test_a_ros1_bag_whose_recorder_died_inside_its_first_chunk_is_read(tmp_path):
    file = write_bag(tmp_path / "bag", tour(20, side=64), "ros1")
    data = bytearray(file.read_bytes()[:130_000])
    index = data.index(b"index_pos=") + len(b"index_pos=")
    data[index : index + 8] = bytes(8)
    chunk = 13 + 4096 + 8 if data[13 + 4096] == ord(" ") else 13 + 4096
    length = chunk + 4 + int.from_bytes(data[chunk : chunk + 4], "little")
    data[length : length + 4] = bytes(4)
    file.write_bytes(data)
    assert_is_tour(list(opened(file)), range(9), side=64)


def write_plain_mcap(path, records, **options):
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **options), {}
        writer.start("ros2")
        for topic, record_s, message in records:
            if topic not in channels:
                schema = writer.register_schema(message.__msgtype__, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(TYPES.serialize_cdr(message, message.__msgtype__))
            writer.add_message(channels[topic], ns(record_s), data, ns(record_s))
        writer.finish()
    return path


def test_a_damaged_chunk_in_the_middle_loses_only_itself(tmp_path, caplog):
    file = write_plain_mcap(tmp_path / "a.mcap", tour(9, side=64), chunk_size=1000)
    data = bytearray(file.read_bytes())
    data[data.index(picture(4, 64).tobytes()[:50])] ^= 1
    file.write_bytes(data)
    assert_is_tour(list(opened(file)), [0, 1, 2, 3, 5, 6, 7, 8], side=64)
    assert "damaged" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_damage_anywhere_gives_frames_or_a_refusal_and_nothing_else(tmp_path, storage):
    file = only_file(write_bag(tmp_path / "bag", tour(6), storage))
    sound, random, outcomes = file.read_bytes(), np.random.default_rng(0), set()
    for trial in range(150):
        data = np.frombuffer(sound, np.uint8).copy()
        data[random.choice(np.flatnonzero(data > 0), 6)] = random.integers(0, 256, 6)
        file.write_bytes(data[: random.integers(len(data)) if trial % 3 == 0 else None].tobytes())
        try:
            outcomes.add(len(list(opened(file))))
        except InputError:
            outcomes.add("refused")
    assert {6, "refused"} <= outcomes


@pytest.mark.parametrize(("storage", "compression"), [*KINDS[:-1], ("unchunked", None)])
def test_a_bag_is_never_held_whole(tmp_path, storage, compression):
    if storage == "unchunked":
        bag = write_plain_mcap(tmp_path / "a.mcap", tour(300, side=160), use_chunking=False)
    else:
        bag = write_bag(tmp_path / "bag", tour(300, side=160), storage, compression)
    opened(bag)
    tracemalloc.start()
    count = sum(1 for _ in opened(bag))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300 and peak < only_file(bag).stat().st_size / 2


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_a_robot_s_topics_are_found_unasked_and_a_late_tf_static_serves_every_frame(tmp_path, storage):
    records = [("/map", 1, grid(1, np.eye(9) * 100))]
    for time_s in range(1, 6):
        records += [
            ("/tf", time_s, tf(time_s, "map", "odom", y=1.0)),
            ("/wheels/odom", time_s, odometry(time_s, x=2.0, child="base_footprint")),
            ("/goal_pose", time_s, pose_stamped(time_s, "map", 9.0)),
            ("/cam/color/image_raw", time_s, image(time_s)),
            ("/cam/color/image_raw/compressed", time_s, compressed(time_s, picture(0))),
            ("/cam/color/camera_info", time_s, info(time_s)),
            ("/cam/depth/camera_info", time_s, info(time_s, focal=99.0, frame="depth")),
            ("/cam/depth/image_raw", time_s, image(time_s, DEPTH * 2, "16UC1", frame="depth")),
            ("/cam/aligned/image_raw", time_s, image(time_s, DEPTH, "16UC1")),
        ]
    records.append(("/tf_static", 9, tf(0, "base_footprint", "camera", z=0.5, rotation=OPTICAL)))
    source = opened(write_bag(tmp_path / "bag", records, storage))
    frames = list(source)
    assert len(frames) == 5 and frames[0].grid and source.origin.clock == "simulated"
    for frame in frames:
        assert frame.picture.shape == (6, 8, 3) and not frame.pose.is_odometry
        assert (frame.depth.millimetres == 1500).all() and frame.depth.intrinsics[0] == 10
        assert frame.depth.frame_from_camera.apply([0, 0, 1.5]) == pytest.approx([3.5, 1, 0.5])


def test_a_camera_s_pose_topic_gives_a_base_pose(tmp_path):
    records = [
        ("/goal_pose", 1, pose_stamped(1, "map", 9.0)),
        ("/detector/pose", 1, pose_stamped(1, "camera", 7.0)),
        ("/slam/pose", 2, pose_stamped(1, "map", 3.0, rotation=OPTICAL)),
        ("/image", 3, image(1)),
    ]
    bag = write_bag(tmp_path / "bag", records, "ros1")
    (frame,) = opened(bag)
    assert (frame.pose.frame_from_base.x, frame.pose.frame_from_base.qw) == pytest.approx((3, 1))


def test_among_several_cameras_the_user_chooses(tmp_path):
    records = [("/left", 1, image(1)), ("/right/compressed", 1, compressed(1, picture(0)))]
    bag = write_bag(tmp_path / "bag", [*records, ("/depth", 1, image(1, DEPTH, "16UC1"))])
    for topic, reason in (
        (None, "several cameras"),
        ("/rear", "no images on /rear"),
        ("depth", "holds depth"),
    ):
        with pytest.raises(InputError, match=f"{reason}.*--topic.*/depth .*/left .*/right/compressed "):
            opened(bag, topic)
    left, right = opened(bag, "left"), opened(bag, image_topic="/right")
    assert [next(iter(source)).picture.shape for source in (left, right)] == [(6, 8, 3), (8, 8, 3)]
    assert left.origin.fingerprint != right.origin.fingerprint


def test_a_malformed_message_is_a_rejected_frame(tmp_path):
    file = only_file(write_bag(tmp_path / "bag", tour(3), "sqlite3"))
    with sqlite3.connect(file) as database:
        database.execute("UPDATE messages SET data = substr(data, 1, 30) WHERE id IN (3, 4)")
    source = opened(file)
    assert_is_tour(list(source), [0, 2])
    assert (source.frames_read, source.frames_rejected) == (3, 1)
