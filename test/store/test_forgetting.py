import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, Recording, contents, drive, frames_from, memory_of, record, scene

from focusgraph_ros.core.errors import InputError, MemoryFileError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.ingest import ingest
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import files, reads, scrubbing
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.forgetting import forget, thin_clip


def at(seconds):
    return START_NS + round(seconds * SECOND_NS)


def bytes_on_disk(store):
    return b"".join(path.read_bytes() for path in store.path.parent.glob("memory.db*"))


def word_of(clip_id):
    return "".join(random.Random(clip_id).choices("bcdfghjklmnpqrtvwxz", k=14))


def caption_all(store, chance):
    """Captions of any length and in any order, so that SQLite moves rows between its pages."""
    clip_ids = [clip.id for clip in reads.clips(store)]
    for clip_id in chance.sample(clip_ids, len(clip_ids)):
        word = word_of(clip_id)
        text = " ".join([word] * chance.randint(1, 30))
        with store.write() as db:
            db.execute("UPDATE clips SET state = 'captioned', description = ? WHERE id = ?", [text, clip_id])
            db.execute("INSERT INTO clip_text (rowid, description) VALUES (?, ?)", [clip_id, text])
            db.execute("INSERT INTO objects VALUES (?, ?, 'object', '[]')", [clip_id, word])
            db.execute("INSERT INTO relations VALUES (?, ?, 'on', 'table')", [clip_id, word])
            db.execute("INSERT INTO actions VALUES (?, ?, 'walks')", [clip_id, word])


@pytest.mark.parametrize(("seed", "has_page_maps"), [(0, True), (1, True), (2, False)])
def test_no_byte_of_a_forgotten_picture_or_caption_stays_in_the_files(
    tmp_path, monkeypatch, seed, has_page_maps
):
    monkeypatch.setattr(scrubbing, "WIPED_PAGES", 300)
    chance = random.Random(seed)
    store = memory_of(tmp_path / "memory.db", drive(300, seed=seed), {"recording.clip_frames": 2})
    if not has_page_maps:
        store.db.conn.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    caption_all(store, chance)
    jpegs = {id_: reads.jpeg(store, id_) for id_ in range(1, 301)}
    pieces = {
        id_: [jpeg[at : at + 48] for at in range(900, len(jpeg) - 48, 900)] for id_, jpeg in jpegs.items()
    }
    for _ in range(15):
        start_s = chance.randrange(150)
        forget(store, at(start_s), at(start_s + chance.randrange(10)))
    left = bytes_on_disk(store)
    frames = {frame.id for frame in reads.frames_by_id(store, range(1, 301))}
    captioned = {clip.id for clip in reads.clips(store) if clip.description}
    assert 50 < len(frames) < 250 and store.rows("PRAGMA integrity_check") == [("ok",)]
    assert {id_ for id_ in pieces if any(piece in left for piece in pieces[id_])} == frames
    assert {id_ for id_ in range(1, 151) if word_of(id_)[4:].encode() in left} == captioned


def test_a_partly_forgotten_clip_loses_all_that_was_made_from_it_and_is_captioned_anew(tmp_path):
    store = Store(tmp_path / "memory.db", create=True)
    with closing(FakeModels(capable=True)) as models:
        ingest(Recording(drive(40)), store, Settings(), models)
        store.rows("INSERT INTO notes (frame_id, text) VALUES (12, 'my secret')")
        assert forget(store, at(5), at(15.5)) == 22
        first, last = reads.clips(store)
        assert (first.end_ns, first.state, first.description) == (at(4.5), "closed", None)
        assert last.state == "captioned"
        tables = contents(store)
        for table in ("objects", "clip_vectors", "clip_sketches"):
            assert {row["clip_id"] for row in tables[table]} == {3}
        assert (len(tables["frame_vectors"]), len(tables["clip_text"]), tables["notes"]) == (18, 1, [])
        ingest(Recording(drive(1)), store, Settings(), models)
    assert reads.clips(store)[0].state == "captioned"


def test_a_forgotten_session_goes_whole_frees_its_room_and_keeps_its_ids_spent(tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(3))
    record(store, drive(60), name="the-bedroom", fingerprint="bag")
    store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    size = store.path.stat().st_size
    assert forget(store, session_id=2) == 60
    assert b"the-bedroom" not in bytes_on_disk(store)
    assert store.path.stat().st_size < size / 2
    record(store, drive(1), fingerprint="bag")
    assert store.rows("SELECT id, session_id FROM frames") == [(1, 1), (2, 1), (3, 1), (64, 3)]


def test_a_span_in_one_session_spares_the_same_stamps_in_another(tmp_path):
    store = record(memory_of(tmp_path / "memory.db", drive(4)), drive(4))
    assert forget(store, since_ns=at(1), session_id=1) == 2
    assert store.rows("SELECT session_id, count(*) FROM frames GROUP BY 1") == [(1, 2), (2, 4)]


def test_an_earlier_frame_that_still_showed_the_span_is_forgotten_with_it(tmp_path):
    store = memory_of(tmp_path / "memory.db", frames_from([scene(0)] * 10 + [scene(1)]))
    assert forget(store, at(2), at(3)) == 1
    assert store.rows("SELECT source_index FROM frames") == [(10,)]


def test_a_span_between_two_frames_costs_no_caption(tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(4))
    caption_all(store, random.Random(0))
    assert forget(store, at(0.1), at(0.2)) == 0
    assert reads.clips(store)[0].state == "captioned"


@pytest.mark.parametrize(
    "what", [{}, {"since_ns": 2, "until_ns": 1}, {"session_id": 2}, {"session_id": 10**30}]
)
def test_forgetting_nothing_in_particular_is_refused(tmp_path, what):
    store = memory_of(tmp_path / "memory.db", drive(2))
    before = contents(store)
    with pytest.raises(InputError):
        forget(store, **what)
    assert contents(store) == before


def test_a_thinned_clip_loses_its_caption_for_a_span_whose_frames_it_no_longer_has(tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(4))
    caption_all(store, random.Random(0))
    thin_clip(store, 1, [1, 4])
    assert forget(store, at(0.5), at(1)) == 0
    assert word_of(1).encode() not in bytes_on_disk(store)


def test_a_scrap_goes_beside_a_recorder_with_no_room_and_no_cache_brings_it_back(tmp_path, monkeypatch):
    store = memory_of(tmp_path / "memory.db", drive(4))
    [(page,)] = store.rows("SELECT rootpage FROM sqlite_master WHERE name = 'notes'")
    store.close()
    with store.path.open("r+b") as file:
        file.seek(page * 4096 - 2000)
        file.write(b"my secret")
    with Recorder(store, Settings(), Origin("camera", "wall")):
        monkeypatch.setattr(files, "room_bytes", lambda _: 0)
        store.rows("INSERT INTO notes (frame_id, text) VALUES (1, 'before')")
        scrubbing._wipe(store)
        store.rows("INSERT INTO notes (frame_id, text) VALUES (1, 'after')")
        store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"my secret" not in bytes_on_disk(store)
    assert store.rows("SELECT text FROM notes") == [("before",), ("after",)]


@pytest.mark.parametrize("is_in_use", [False, True])
def test_the_copy_that_an_earlier_upgrade_left_goes_unless_it_became_a_memory(tmp_path, is_in_use):
    store = memory_of(tmp_path / "memory.db", drive(2))
    copy = shutil.copy(Path(__file__).with_name("format1.db"), tmp_path / "memory.db.format1")
    if is_in_use:
        record(Store(copy), drive(1)).close()
    forget(store, at(0.5))
    forget(store, at(0.5))
    assert copy.exists() == is_in_use


def test_traces_that_a_reader_holds_are_reported_and_go_the_second_time(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_WAIT_S", 0.1)
    store = memory_of(tmp_path / "memory.db", drive(2), name="the-bedroom")
    with Store(store.path) as reader, reader.read():
        reads.clips(reader)
        with pytest.raises(MemoryFileError, match="forget them again"):
            forget(store, session_id=1)
    forget(store, session_id=1)
    assert b"the-bedroom" not in bytes_on_disk(store)
