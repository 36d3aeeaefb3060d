"""A memory that is deleted, moved or replaced while it is in use, or after its recorder was killed."""

import shutil
import subprocess
import sys

import pytest
from recordings import START_NS, contents, drive, memory_of, record

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import copies, files, forgetting, logs, places
from focusgraph_ros.store.database import Store

KILLED = """import os, sys
from focusgraph_ros.store.database import Store
store = Store(sys.argv[1])
for sql in ("DELETE FROM notes", "UPDATE pictures SET jpeg = zeroblob(9000) WHERE frame_id > 4"):
    with store.write() as db:
        db.execute(sql)
os._exit(0)"""


@pytest.fixture
def store(tmp_path):
    """It has a backup, and a log of what was recorded since."""
    store = memory_of(tmp_path / "robot/memory.db", drive(4))
    copies.backup(store, tmp_path / "backup.db")
    return record(store, drive(20, start_ns=START_NS + 10**11))


@pytest.fixture
def crashed(store):
    store.close()
    subprocess.run([sys.executable, "-c", KILLED, store.path], check=True)
    assert files.has_log(store.path)
    return store.path


def sound_frames(path):
    with Store(path) as store:
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
        return len(contents(store)["frames"])


def test_a_deleted_memory_is_noticed_at_its_next_use(store):
    for path in store.path.parent.iterdir():
        path.unlink()
    with pytest.raises(MemoryFileError, match="deleted or replaced"):
        places.add_note(store, "lost")
    assert not list(store.path.parent.iterdir())


@pytest.mark.parametrize("is_noticed_first", [True, False])
def test_a_backup_moved_over_a_memory_in_use_stays_whole(store, tmp_path, is_noticed_first):
    (tmp_path / "backup.db").replace(store.path)
    assert is_noticed_first or sound_frames(store.path) == 4
    with pytest.raises(MemoryFileError, match="deleted or replaced"):
        places.add_note(store, "lost")
    store.close()
    assert sound_frames(store.path) == 4


def test_a_memory_that_is_renamed_in_use_keeps_what_its_log_held(store, tmp_path):
    store.path.rename(tmp_path / "renamed.db")
    with pytest.raises(MemoryFileError):
        places.add_note(store, "lost")
    store.close()
    assert sound_frames(tmp_path / "renamed.db") == 24


@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile], ids=["mv", "cp"])
def test_a_backup_put_over_a_crashed_memory_stays_whole(crashed, tmp_path, put):
    put(tmp_path / "backup.db", crashed)
    assert sound_frames(crashed) == 4


def test_a_plain_copy_from_an_earlier_run_stays_whole_over_a_crashed_memory(tmp_path):
    memory_of(path := tmp_path / "memory.db", drive(4)).close()
    earlier = path.read_bytes()
    memory_of(path, drive(20)).close()
    subprocess.run([sys.executable, "-c", KILLED, path], check=True)
    path.write_bytes(earlier)
    assert sound_frames(path) == 4


def test_a_run_that_begins_beside_another_does_not_disturb_it(store):
    for _ in range(2):
        with Store(store.path) as other:
            places.add_note(other, "mine")
        with store.write() as db:
            db.execute("DELETE FROM clips WHERE id = (SELECT min(id) FROM clips)")
    assert sound_frames(store.path) == 4


def test_opening_and_forgetting_keep_the_locks_that_guard_the_log(store):
    """Without them, another program that closes the memory would delete the log under us."""
    record(Store(store.path), drive(1)).close()
    forgetting.forget(store, since_ns=START_NS + 10**11)
    closes = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA user_version'); c.close()"
    )
    subprocess.run([sys.executable, "-c", closes, store.path], check=True)
    assert files.beside(store.path, "-wal").exists()


def test_a_backup_that_gets_the_inode_of_a_deleted_crashed_memory_stays_whole(crashed, tmp_path, monkeypatch):
    freed, inode = logs.inode(crashed), logs.inode
    monkeypatch.setattr(logs, "inode", lambda path: freed if path == crashed else inode(path))
    crashed.unlink()
    shutil.copy(tmp_path / "backup.db", crashed)
    assert sound_frames(crashed) == 4


def test_the_backup_command_restores_beside_the_log_of_a_crash(crashed, tmp_path):
    crashed.unlink()
    with Store(tmp_path / "backup.db") as backup:
        copies.backup(backup, crashed)
    assert not files.has_log(crashed) and sound_frames(crashed) == 4


def test_a_crashed_memory_keeps_its_log_in_place_and_in_a_copy_of_its_folder(crashed, tmp_path):
    shutil.copytree(crashed.parent, tmp_path / "copy")
    for path in (crashed, tmp_path / "copy/memory.db"):
        assert Store(path).rows("SELECT count(*) FROM pictures WHERE jpeg = zeroblob(9000)") == [(20,)]
