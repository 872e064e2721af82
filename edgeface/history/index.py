"""An SQLite index of a folder of stored visits, which any number of processes may use at once.

The folders are the truth. The index notices when they have changed behind it, by a power cut, an
older version or the owner's hand, and catches up. If it is damaged, it is built again.
"""

import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from importlib import resources
from pathlib import Path
from typing import TypeVar

from edgeface.errors import EdgefaceError
from edgeface.files import locked
from edgeface.history import checksum
from edgeface.history.clock import Moment
from edgeface.history.limits import write_limits
from edgeface.history.session import Session
from edgeface.history.stored import visit_names

log = logging.getLogger(__name__)

FILE_NAME = "history.sqlite"
SCHEMA = (resources.files("edgeface.history") / "schema.sql").read_text("utf-8")
VERSION = 4
FROM_VERSION_3 = """
    ALTER TABLE members ADD key TEXT DEFAULT '';
    ALTER TABLE state ADD offset_s REAL;
    ALTER TABLE state ADD doubted_until_s REAL DEFAULT 0;
    UPDATE state SET offset_s =
        (SELECT stored_s - running_s FROM visits WHERE stored_s < 1e99 ORDER BY number DESC);
    UPDATE visits SET record = NULL;  -- that version had no checksum, so read them again
    UPDATE state SET stamp = NULL;
    DROP TABLE doors;
"""
BUSY_S = 60.0
NOT_DAMAGE = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY),
)
T = TypeVar("T")

_verified: dict[Path, object] = {}  # each file's revision when this process last found it intact


class CannotWrite(EdgefaceError):
    pass


class Index:
    """Holds nothing open between jobs, so it suits any thread, and the folder may be erased."""

    def __init__(self, folder: Path, clock: Callable[[], Moment]) -> None:
        self._folder, self._file, self._clock = folder, folder / FILE_NAME, clock

    def read(self, job: Callable[[sqlite3.Connection], T]) -> T:
        try:
            if self._file.exists() and self._was_verified():
                with closing(self._connect()) as db:
                    db.execute("BEGIN")
                    if self._is_current(db):
                        return job(db)
        except (sqlite3.DatabaseError, ValueError, PermissionError):
            pass  # a change mends it, or says why it cannot
        try:
            return self.change(lambda session: job(session.db))
        except CannotWrite:
            return self._in_memory(lambda session: job(session.db))

    def change(self, job: Callable[[Session], T], create: bool = False) -> T:
        """Without `create`, nothing is written to a folder that has never held a visit."""
        try:
            if create:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not (self._file.exists() or (self._folder.exists() and visit_names(self._folder))):
                return self._in_memory(job)
            with locked(self._folder) as descriptor:
                try:
                    return self._change(job, descriptor)
                except (sqlite3.DatabaseError, ValueError) as error:  # a row may not parse
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF in NOT_DAMAGE:
                        raise
                    log.warning("%s is damaged. Building it again from the visits.", self._file)
                    self._discard()
                    return self._change(job, descriptor)
        except PermissionError as error:
            raise EdgefaceError(
                f"This user may not use {self._folder}. Run this with sudo."
            ) from error
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise CannotWrite(
                f"Cannot write to disk, in {self._folder}: {cause}. Check its space and health."
            ) from error

    def erase(self, job: Callable[[Session], T]) -> T:
        """A change that only deletes. A full disk costs the index, which holds what is to go."""
        try:
            return self.change(job)
        except CannotWrite:
            with locked(self._folder):
                self._discard()
                return self._in_memory(job)

    def _in_memory(self, job: Callable[[Session], T]) -> T:
        with closing(sqlite3.connect(":memory:")) as db:
            _create_tables(db)
            session = Session(db, self._folder, self._clock())
            if self._folder.exists():
                session.catch_up()
                session.finish()
            return job(session)

    def revision(self) -> object:
        """Differs after any change, and costs almost nothing."""
        try:
            return self._file.stat().st_mtime_ns, self._stamp()
        except OSError:
            return None

    def _was_verified(self) -> bool:
        if _verified.get(self._file) != self.revision():
            with locked(self._folder):
                _verified[self._file] = checksum.is_intact(self._file) and self.revision()
        return bool(_verified[self._file])

    def _change(self, job: Callable[[Session], T], descriptor: int) -> T:
        is_intact = checksum.is_intact(self._file) if self._file.exists() else None
        if is_intact is False:
            raise sqlite3.DatabaseError("its checksum does not match")
        with closing(self._open_for_change()) as db, db:
            if not is_intact and db.execute("PRAGMA integrity_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("its structure is damaged")
            db.execute("BEGIN IMMEDIATE")
            session = Session(db, self._folder, self._clock())
            unchanged, current = db.total_changes, self._is_current(db)
            if not current:
                session.catch_up()
            result = job(session)
            if changed := db.total_changes > unchanged or not self._is_current(db):
                session.finish()
                os.fsync(descriptor)
                db.execute("UPDATE state SET stamp = ?", [self._stamp()])
        if changed or not is_intact:
            checksum.save_sum(self._file)
            _verified[self._file] = self.revision()
        return result

    def _open_for_change(self) -> sqlite3.Connection:
        if self._file.exists() and self._is_of_this_version():
            if not checksum.sum_file(self._file).exists():
                checksum.sum_file(self._file).touch(mode=0o600)
            return self._connect()
        self._discard()
        for file in (self._file, checksum.sum_file(self._file)):
            file.touch(mode=0o600)
        with closing(sqlite3.connect(self._file, timeout=BUSY_S)) as db:
            _create_tables(db)
        return self._connect()

    def _is_of_this_version(self) -> bool:
        with closing(self._connect()) as db:
            if _version(db) == 3:
                doors = db.execute("SELECT * FROM doors")
                write_limits(self._folder, {device: (days, size) for device, days, size in doors})
                db.executescript(f"BEGIN; {FROM_VERSION_3} PRAGMA user_version = 4; COMMIT")
            return _version(db) == VERSION

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(f"{self._file.absolute().as_uri()}?mode=rw", timeout=BUSY_S, uri=True)
        # A write-ahead log would keep what was erased, and a journal that came and went would
        # change the folder's stamp.
        db.executescript(
            "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
            "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY"
        )
        return db

    def _discard(self) -> None:
        for name in (f"{FILE_NAME}-journal", checksum.sum_file(self._file).name, FILE_NAME):
            (self._folder / name).unlink(missing_ok=True)

    def _is_current(self, db: sqlite3.Connection) -> bool:
        if _version(db) != VERSION:
            return False
        return db.execute("SELECT stamp FROM state").fetchone()[0] == self._stamp()

    def _stamp(self) -> str:
        folder = self._folder.stat()
        return f"{folder.st_mtime_ns} {folder.st_nlink}"


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _create_tables(db: sqlite3.Connection) -> None:
    db.executescript(
        "PRAGMA page_size = 2048; PRAGMA auto_vacuum = FULL;"
        f"BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"
    )
