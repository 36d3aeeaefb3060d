import multiprocessing
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from creating import create_each
from recordings import contents, drive, memory_of
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import files, opening, reads, schema
from focusgraph_ros.store.database import Store

MIGRATION = "ALTER TABLE frames ADD COLUMN mood TEXT; INSERT INTO notes (frame_id, text) VALUES (1, 'a; b');"


@pytest.fixture
def path(tmp_path):
    memory_of(tmp_path / "memory.db", drive(20)).close()
    return tmp_path / "memory.db"


@pytest.fixture
def next_format(monkeypatch):
    return lambda script: monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, script))


def run_sql(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def folder_of(path):
    return {entry.name: entry.read_bytes() for entry in path.parent.iterdir() if entry.suffix != ".db-owner"}


def overwrite_table(path, table):
    [(page,)] = run_sql(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def other_database(path):
    path.write_bytes(b"")
    run_sql(path, "CREATE TABLE topics (name)")
    run_sql(path, "PRAGMA journal_mode = WAL")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("Dear diary,\n" * 100), "not a memory"),
        (lambda path: path.write_text("x"), "not a memory"),
        (other_database, "not a memory"),
        (lambda path: path.write_bytes(path.read_bytes()[:150_000]), "damaged"),
        (lambda path: overwrite_table(path, "pictures"), "damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "format 99.*upgrade"),
    ],
    ids=["text", "one byte", "another database", "cut short", "overwritten", "newer"],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(path, spoil, message):
    spoil(path)
    before = folder_of(path)
    with pytest.raises(MemoryFileError, match=message):
        Store(path, create=True)
    assert folder_of(path) == before


def test_a_newer_format_that_is_still_in_its_log_is_refused_untouched(path, tmp_path):
    with Store(path) as store:
        store.rows("PRAGMA user_version = 99")
        crashed = Path(shutil.copytree(tmp_path, tmp_path / "crashed")) / path.name
    before = folder_of(crashed)
    with pytest.raises(MemoryFileError, match="format 99"):
        Store(crashed)
    assert all(folder_of(crashed)[name] == before[name] for name in ("memory.db", "memory.db-wal"))


def test_damage_in_a_memory_too_large_to_check_is_reported_when_it_is_met(path, monkeypatch):
    monkeypatch.setattr(opening, "FULL_CHECK_BYTES", 0)
    overwrite_table(path, "pictures")
    store = Store(path)
    with pytest.raises(MemoryFileError, match="damaged"):
        reads.picture(store, 1)


def test_a_garbled_picture_is_reported(path):
    run_sql(path, "UPDATE pictures SET jpeg = x'00010203'")
    with pytest.raises(MemoryFileError, match=r"Frame 1 .* damaged"):
        reads.picture(Store(path), 1)


def test_paths_that_cannot_hold_a_memory_are_refused(path, tmp_path):
    with pytest.raises(MemoryFileError, match="no memory"):
        Store(tmp_path / "missing.db")
    assert not (tmp_path / "missing.db").exists()
    with pytest.raises(MemoryFileError, match="is a folder"):
        Store(tmp_path, create=True)
    with pytest.raises(MemoryFileError, match="Can't use"):
        Store(path / "below a file.db", create=True)


def test_a_new_memory_has_its_modes_under_any_name_and_from_an_empty_file(tmp_path):
    path = tmp_path / "mémoire #1?mode=ro 100%.db"
    path.touch()
    store = Store(path, create=True)
    modes = [store.rows(f"PRAGMA {name}")[0][0] for name in ("auto_vacuum", "journal_mode", "user_version")]
    assert modes == [2, "wal", len(schema.MIGRATIONS)]
    assert path.stat().st_size > 0


def test_a_failed_write_leaves_nothing_and_a_held_lock_is_named(path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_WAIT_S", 0.05)
    store = Store(path)
    with pytest.raises(MemoryFileError, match="Another program"), store.write() as db:
        db.execute("DELETE FROM clips")
        with Store(path).write():
            pass
    assert len(reads.clips(store)) == 2


def test_a_write_that_finds_no_room_says_so_and_loses_nothing(path):
    store = Store(path)
    before = contents(store)
    store.rows("PRAGMA max_page_count = 1")
    with pytest.raises(MemoryFileError, match="is full"), store.write() as db:
        db.execute("UPDATE pictures SET jpeg = zeroblob(100000)")
    assert contents(store) == before


def test_processes_that_create_one_memory_at_once_all_get_it(tmp_path):
    context = multiprocessing.get_context("spawn")  # earlier tests leave ROS and its threads here
    barrier = context.Barrier(4)
    processes = [context.Process(target=create_each, args=(tmp_path, barrier)) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    for path in tmp_path.glob("*.db"):
        assert run_sql(path, "SELECT count(*), auto_vacuum FROM sessions, pragma_auto_vacuum") == [(4, 2)]


def test_a_migration_runs_once_among_many_openers_and_leaves_no_copy(path, next_format):
    old = len(schema.MIGRATIONS)
    next_format(MIGRATION)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Store, [path] * 4))
    assert run_sql(path, "SELECT text, user_version FROM notes, pragma_user_version") == [("a; b", old + 1)]
    assert list(path.parent.glob("*.db.*")) == []


@pytest.mark.parametrize("number", [1, 2])
def test_a_migration_writes_little_however_large_the_pictures_are(tmp_path, number):
    path = shutil.copy(Path(__file__).with_name(f"format{number}.db"), tmp_path / "memory.db")
    run_sql(path, "UPDATE pictures SET jpeg = zeroblob(4e6)")
    with closing(sqlite3.connect(path)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM frames")  # which keeps the log
        assert Store(path).rows("PRAGMA user_version") == [(schema.FORMAT,)]
        assert 0 < files.beside(path, "-wal").stat().st_size < 10**6


def test_a_backup_is_of_the_format_that_it_found(tmp_path):
    path, copy = shutil.copy(Path(__file__).with_name("format2.db"), tmp_path), tmp_path / "copy.db"
    assert CliRunner().invoke(app, ["backup", "--memory", path, "--out", str(copy)]).exit_code == 0
    assert run_sql(path, "PRAGMA user_version") == run_sql(copy, "PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize("is_old", [False, True])
def test_only_its_owner_can_read_a_memory_its_log_and_all_that_is_written_from_it(tmp_path, is_old, request):
    umask, path = os.umask(0), tmp_path / "memory.db"
    request.addfinalizer(lambda: os.umask(umask))
    if is_old:
        shutil.copyfile(Path(__file__).with_name("format2.db"), path)
    with memory_of(path, drive(2)):
        outputs = {"backup": "copy.db", "export": "export", "frame 1": "1.jpg", "report": "page.html"}
        for words, out in outputs.items():
            arguments = [*words.split(), "--memory", str(path), "--out", str(tmp_path / out)]
            assert CliRunner().invoke(app, arguments).exit_code == 0
        shared = {file.name for file in tmp_path.rglob("*") if file.stat().st_mode & 0o077}
        assert files.has_log(path) and shared <= {"memory.db-lock", "memory.db-owner"}


@pytest.mark.parametrize(("total_gb", "free_gb", "room_gb"), [(32, 10, 6.8), (32, 3, 0), (1000, 100, 95)])
def test_recording_leaves_a_share_of_the_disk(tmp_path, monkeypatch, total_gb, free_gb, room_gb):
    disk = SimpleNamespace(total=total_gb * 10**9, free=free_gb * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    assert files.room_bytes(tmp_path / "memory.db") == pytest.approx(room_gb * 1e9)


def test_a_migration_that_fails_halfway_changes_nothing(path, next_format):
    before = path.read_bytes()
    next_format(MIGRATION + "DROP TABLE missing;")
    with pytest.raises(MemoryFileError, match="no such table"):
        Store(path)
    assert path.read_bytes() == before


def test_a_memory_is_not_migrated_under_its_recorder(path, next_format):
    with Recorder(Store(path), Settings(), Origin("camera", "wall")):
        next_format(MIGRATION)
        with pytest.raises(MemoryFileError, match="Another recorder"):
            Store(path)
    assert run_sql(path, "SELECT count(*) FROM notes") == [(0,)]
