"""Transactions, on SQLite or PostgreSQL. All of this blocks, so none of it runs on the event loop."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

from madang.errors import MadangError, UsageError
from madang_ladder.errors import DatabaseError

_WRITER_LOCK = 0x6D6164616E67  # "madang"
_BUSY_SECONDS = 10
_PRAGMAS = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA synchronous = FULL",  # A result that a bot has seen outlives a power cut too.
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
    raise UsageError("Write the database as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


class Database:
    """Writers take turns, across processes too, so a write transaction may act on what it has read."""

    def __init__(self, url: URL) -> None:
        self.sqlite = url.drivername == "sqlite"
        self.name = str(url.database) if self.sqlite else url.render_as_string(hide_password=True)
        self._writer = threading.Lock()
        try:
            self.engine = create_engine(
                url,
                hide_parameters=True,  # They hold seeds and the hashes of tokens.
                pool_size=8,
                max_overflow=32,
                pool_pre_ping=not self.sqlite,
                connect_args={"timeout" if self.sqlite else "connect_timeout": _BUSY_SECONDS},
            )
        except ImportError:
            raise MadangError("PostgreSQL needs a driver: install Madang with its extra [postgres].") from None
        if self.sqlite:
            event.listen(self.engine, "connect", _set_up_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """All reads within see the database at one moment."""
        with self._transaction() as db:
            db.exec_driver_sql("BEGIN" if self.sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits at the end, or on an exception changes nothing. Do not nest."""
        with self._writer, self._transaction() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE" if self.sqlite else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
            yield db

    def migrate(self) -> None:
        """Brings the tables up to date. A database from a newer release is refused before anything is written."""
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.read() as db:
            found = MigrationContext.configure(db).get_current_revision()
        if found is not None and found not in known:
            raise MadangError(f"The database {self.name} is from a newer release of Madang. Upgrade Madang to use it.")
        if self.sqlite:
            with self._transaction() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.write() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self.engine.begin() as db:
                yield db
        except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
            raise  # Our own mistakes, which waiting does not mend.
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", None) or "too many requests at once").splitlines()[0].rstrip(".")
            raise DatabaseError(f"The database cannot be used: {cause}.") from error


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # The driver would begin transactions late, and never for a read.
    for pragma in _PRAGMAS:
        connection.execute(pragma)
