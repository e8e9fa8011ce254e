"""Transactions, on SQLite or PostgreSQL. All of this blocks, so none of it runs on the event loop."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Insert, create_engine, event, exc, make_url

from madang.errors import MadangError, UsageError
from madang_ladder.errors import DatabaseError, StandingByError
from madang_ladder.store import diagnosis

_WRITER_LOCK = 0x6D6164616E67  # "madang"
_LEADER_LOCK = _WRITER_LOCK + 1
_BUSY_SECONDS = 10
_HEAD_START_SECONDS = 5
"""After the database was away, the process that led has this long to lead again."""
_POSTGRES = {
    "client_encoding": "utf8",  # Without this, a SQL_ASCII database would answer in bytes.
    "connect_timeout": _BUSY_SECONDS,
    # Without these, a network that falls silent would hold a query for a quarter of an hour.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}
_HOW_TO_WRITE = "Write the database as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
_PRAGMAS = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA synchronous = FULL",  # A result that a bot has been told must also survive a power cut.
    "PRAGMA fullfsync = ON",  # On macOS, a plain fsync stops at the disk's cache.
    "PRAGMA secure_delete = ON",  # What is erased must not stay in free pages. Not every build has this on.
    "PRAGMA journal_size_limit = 67108864",
)


def database_url(data: Path, url: str | None) -> URL:
    if url is None:
        return URL.create("sqlite", database=str(data / "madang.db"))
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed
    raise UsageError(_HOW_TO_WRITE)


def insert_row(db: Connection, statement: Insert) -> int:
    """Returns the new row's id. Use this and not RETURNING, which SQLite 3.34 (RHEL 9, Debian 11) lacks."""
    key = db.execute(statement).inserted_primary_key
    assert key is not None
    return int(key[0])


class _Snapshot(threading.local):
    stack: ExitStack | None = None
    db: Connection | None = None


class Database:
    """Writers take turns, across processes too, so a write transaction may act on what it has read."""

    def __init__(self, url: URL) -> None:
        self.sqlite = url.drivername == "sqlite"
        self.name = str(url.database) if self.sqlite else url.render_as_string(hide_password=True)
        self._writer = threading.Lock()
        self._snapshot = _Snapshot()
        self._leading: Connection | None = None
        self._standing_by = self._closed = False
        self._yield_until = 0.0
        self._file_lock = FileLock(f"{url.database}.lock", blocking=False, thread_local=False) if self.sqlite else None
        try:
            self.engine = create_engine(
                url,
                hide_parameters=True,  # Statements' parameters hold seeds and the hashes of tokens.
                pool_size=8,
                max_overflow=32,
                pool_pre_ping=not self.sqlite,
                connect_args={"timeout": _BUSY_SECONDS} if self.sqlite else _POSTGRES,
            )
        except ImportError:
            raise MadangError("PostgreSQL needs a driver: install Madang with its extra [postgres].") from None
        except (exc.ArgumentError, ValueError, TypeError):
            raise UsageError(_HOW_TO_WRITE) from None
        if self.sqlite:
            diagnosis.require_sqlite()
            event.listen(self.engine, "connect", _set_up_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """All reads within see the database at one moment."""
        if (snapshot := self._snapshot).stack is None:
            with self._reading() as db:
                yield db
        else:
            snapshot.db = snapshot.db or snapshot.stack.enter_context(self._reading())
            with _failures():
                yield snapshot.db

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Each `read` of this thread sees the moment of the first. It sees no later write, not even its own."""
        if (snapshot := self._snapshot).stack is not None:
            yield
            return
        try:
            with ExitStack() as snapshot.stack:
                yield
        finally:
            snapshot.stack = snapshot.db = None

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits at the end, or on an exception changes nothing. Do not nest."""
        if self._standing_by:
            raise StandingByError
        with self._writer, self._transaction() as db:
            self._take_turn(db)
            yield db

    @contextmanager
    def lead(self) -> Iterator[Connection]:
        """As `write`, for the one process that may start matches. Any other gets `StandingByError`.

        On PostgreSQL the lead is a lock of the very connection that writes, so it cannot be lost unnoticed.
        """
        with self._writer:
            try:
                with self._transaction(self._leading or self._take_lead()) as db:
                    self._take_turn(db)
                    yield db
            finally:
                if self._leading and self._leading.invalidated:
                    self._resign()

    def revision(self) -> str | None:
        """The last migration that this database has had. A database from a newer release is refused."""
        with diagnosis.explaining(self.engine.url, self.name), self.read() as db:
            found = MigrationContext.configure(db).get_current_revision()
        known = {script.revision for script in ScriptDirectory.from_config(_alembic()).walk_revisions()}
        if found is not None and found not in known:
            raise MadangError(f"The database {self.name} is from a newer release of Madang. Upgrade Madang to use it.")
        return found

    def migrate(self, to: str = "head") -> None:
        """Brings the tables up to date. Nothing is written to a database that `revision` refuses."""
        new = self.revision() is None
        with diagnosis.explaining(self.engine.url, self.name):
            if self.sqlite:
                with self._transaction() as db:
                    db.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.write() as db:
                if new and not self.sqlite:
                    diagnosis.require_unicode(db, self.name)
                config = _alembic()
                config.attributes["connection"] = db
                command.upgrade(config, to)

    def purge_deleted(self) -> None:
        """Empties SQLite's write-ahead log, which holds old copies of rows. PostgreSQL's vacuum works by itself."""
        if self.sqlite:
            with self._writer, self._transaction() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._writer:  # A cancelled task's thread may still be using the connection, and SQLite would crash.
            self._closed = True
            self._resign()
        self.engine.dispose()

    def _take_turn(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE" if self.sqlite else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")

    def _take_lead(self) -> Connection:
        if self._closed:  # A cancelled task's thread may come this late, and nothing would release its lock.
            raise StandingByError
        try:
            with _failures():
                self._leading = self.engine.connect()
                won = time.monotonic() >= self._yield_until and self._lock_as_leader(self._leading)
        except DatabaseError:
            self._resign()
            self._yield_until = time.monotonic() + _HEAD_START_SECONDS * self._standing_by
            raise
        self._standing_by = not won
        if not won:
            self._resign()
            raise StandingByError
        return self._leading

    def _lock_as_leader(self, db: Connection) -> bool:
        if self._file_lock:
            with suppress(Timeout):
                self._file_lock.acquire()
            return self._file_lock.is_locked
        with db.begin():
            # The server must notice a leader whose machine is gone, or nobody could take over.
            db.exec_driver_sql("SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5")
            return bool(db.exec_driver_sql(f"SELECT pg_try_advisory_lock({_LEADER_LOCK})").scalar())

    def _resign(self) -> None:
        if leading := self._leading:
            self._leading = None
            leading.invalidate()  # A connection that went back to the pool would keep its lock.
            leading.close()
        if self._file_lock:
            self._file_lock.release()

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._transaction() as db:
            db.exec_driver_sql("BEGIN" if self.sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield db

    @contextmanager
    def _transaction(self, connection: Connection | None = None) -> Iterator[Connection]:
        with _failures(), nullcontext(connection) if connection else self.engine.connect() as db, db.begin():
            yield db


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        if diagnosis.is_our_mistake(error):
            raise  # Waiting does not fix it.
        cause = diagnosis.cause_of(error) if isinstance(error, exc.DBAPIError) else "too many requests at once"
        raise DatabaseError(f"The database cannot be used: {cause}.") from error


def _alembic() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # The driver would begin transactions late, and never for a read.
    for pragma in _PRAGMAS:
        connection.execute(pragma)
