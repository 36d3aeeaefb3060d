"""What happens before a memory is used: it is checked, and made or migrated where need be."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_random

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.paths import private
from focusgraph_ros.store import files, schema
from focusgraph_ros.store.stand_in import StandIn

log = logging.getLogger(__name__)
# A larger memory would take too long to check whole. Damage elsewhere in it is reported when it is met.
FULL_CHECK_BYTES = 64 * 2**20
MIGRATION_WAIT_MS = 3600_000  # for another process that is migrating the same file


def prepare(path: Path, *, create: bool, migrate: bool) -> StandIn | None:
    """Leave a sound memory of the current format at `path`, or refuse without having written to it.

    An old one that can't be written stays as it is, and is read through the stand-in that this gives.
    """
    if path.is_dir():
        raise MemoryFileError(f"{path} is a folder; give a file, such as {path / 'memory.db'}.")
    version = _inspect(path) if path.exists() else 0
    if version == 0 and not create:
        raise MemoryFileError(f"There is no memory at {path}; make one with `focusgraph ingest`.")
    if version == 0:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(files.connect(private(path))) as connection:
            _choose_file_modes(connection)
            _migrate(connection, path)
    elif version < len(schema.MIGRATIONS) and migrate:
        log.warning("Upgrading %s from format %d.", path, version)
        try:
            for end in ("", "-wal", "-shm", ".format1"):
                if (file := files.beside(path, end)).exists():
                    private(file)
            with closing(files.connect(path)) as connection:
                _migrate(connection, path)
        except (sqlite3.OperationalError, OSError) as error:
            log.warning("That failed (%s), so it is only read. To write, make room and start again.", error)
            return StandIn(path)
    return None


def _inspect(path: Path) -> int:
    # Closing a writable connection would fold a log into a file that is about to be refused.
    has_log = files.has_log(path)
    try:
        connection = files.connect(path, "ro" if has_log else "rw")
    except sqlite3.OperationalError as error:
        if has_log or "locked" in str(error):
            raise
        connection = files.connect_frozen(path)
    with closing(connection):
        connection.execute("BEGIN")
        version = _format_of(connection, path)
        scope = "1" if path.stat().st_size <= FULL_CHECK_BYTES else "clips"
        if version and connection.execute(f"PRAGMA quick_check({scope})").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("malformed")
        return version


def _format_of(connection: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file, which is what a creation that was cut short leaves."""
    application_id, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    # SQLite takes a file of one byte for an empty one.
    if (application_id, version, tables) == (0, 0, 0) and path.stat().st_size != 1:
        return 0
    if application_id != schema.APPLICATION_ID or version < 1:
        raise MemoryFileError(f"{path} is not a memory; give another file.")
    if version > len(schema.MIGRATIONS):
        raise MemoryFileError(
            f"{path} has format {version}, and this release reads up to {len(schema.MIGRATIONS)}; "
            "upgrade focusgraph_ros."
        )
    return version


# SQLite doesn't wait for the lock when two connections change the journal mode at once.
@retry(
    retry=retry_if_exception_message(match=".*locked"),
    wait=wait_random(0, 0.05),
    stop=stop_after_delay(files.LOCK_WAIT_S),
    reraise=True,
)
def _choose_file_modes(connection: sqlite3.Connection) -> None:
    connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    """All or nothing, so no copy is needed, and only the pages that change take room.

    Whoever gets the write lock second finds nothing left to do, and the recorder's lock free.
    """
    connection.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would empty those below it
    connection.execute(f"PRAGMA busy_timeout = {MIGRATION_WAIT_MS}")
    connection.execute("BEGIN IMMEDIATE")
    with connection, ExitStack() as held:
        version = _format_of(connection, path)
        if 0 < version < len(schema.MIGRATIONS):
            held.callback(files.lock_for_recording(path).release)
        for statement in _statements("\n".join(schema.MIGRATIONS[version:])):
            connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so give up the lock."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
