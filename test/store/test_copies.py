import json
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from recordings import contents, drive, memory_of, record

from focusgraph_ros.core.boxes import WHOLE, TextLine
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph
from focusgraph_ros.store import copies, graphs, reads, words
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

TEXT = "=1+1, \"'); DROP TABLE clips; --\n<b>../é\u2028{0}%s"


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_backups_made_while_recording_are_whole_memories_of_one_moment(tmp_path):
    store, is_halfway, is_copied = Store(tmp_path / "m.db", create=True), threading.Event(), threading.Event()

    def frames():
        for frame in drive(120):
            if frame.index == 20:
                is_halfway.set()
            if frame.index == 119:
                is_copied.wait(60)
            yield frame

    recording = threading.Thread(target=record, args=(store, frames()))
    recording.start()
    assert is_halfway.wait(60)
    for number in range(5):
        copies.backup(store, tmp_path / "backups" / f"{number}.db")
    is_copied.set()
    recording.join()
    assert sorted(path.name for path in (tmp_path / "backups").iterdir()) == [f"{n}.db" for n in range(5)]
    for number in range(5):
        backup = Store(tmp_path / "backups" / f"{number}.db")
        pictures = contents(backup)["pictures"]
        assert 20 <= len(pictures) == summarise(backup)["frames_read"] < 120
        assert pictures == contents(store)["pictures"][: len(pictures)]
        assert backup.rows("SELECT * FROM pragma_auto_vacuum, pragma_journal_mode") == [(2, "wal")]


def test_neither_a_backup_nor_an_export_overwrites_anything(tmp_path):
    store = memory_of(tmp_path / "m.db", drive(1))
    with pytest.raises(InputError, match="exists already"):
        copies.backup(store, store.path)
    with pytest.raises(InputError, match="not empty"):
        copies.export(store, tmp_path)
    with pytest.raises(InputError, match="Can't export"):
        copies.export(store, store.path)


def test_an_export_holds_every_picture_and_pose_and_its_text_stays_text(tmp_path):
    depth = Depth(np.full((12, 16), 1500, np.uint16), (10.0, 10.0, 8.0, 6.0), Transform())
    first, second = drive(2)
    store = memory_of(tmp_path / "m.db", [first, replace(second, depth=depth)], name=TEXT, map_id=TEXT)
    graph = SceneGraph(
        description=TEXT,
        objects=[Entity(name=TEXT, attributes=[TEXT])],
        relations=[Relation(subject=TEXT, predicate="on", object=TEXT)],
        actions=[Action(actor=TEXT, action=TEXT)],
    )
    graphs.add_graph(store, 1, graph, "model", [1])
    words.add_lines(store, 1, [TextLine(TEXT, WHOLE, 0.9)])
    out = tmp_path / "out"
    assert copies.export(store, out) == 2
    assert [(row["frame_id"], row["text"]) for row in lines_of(out / "words.jsonl")] == [(1, TEXT)]
    assert [SceneGraph(**clip) for clip in lines_of(out / "clips.jsonl")] == [graph]
    assert [(row["source"], row["map_id"]) for row in lines_of(out / "sessions.jsonl")] == [(TEXT, TEXT)]
    assert lines_of(out / "sessions.jsonl")[0]["robot"] == ""
    frame = lines_of(out / "frames.jsonl")[1]
    assert (frame["stamp_ns"], frame["pose_frame"], frame["x"]) == (second.stamp_ns, "map", 1.0)
    assert (out / frame["picture"]).read_bytes() == reads.jpeg(store, 2)
    [row] = lines_of(out / "depths.jsonl")
    assert (cv2.imread(str(out / row["picture"]), cv2.IMREAD_UNCHANGED) == 1500).all()
