"""A whole site in one zip: `madang.db`, which is SQLite whatever the site runs on, and `archives/HASH.zip`."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

from sqlalchemy import Connection, MetaData, Table, bindparam, event, func, insert, inspect, select, update
from sqlalchemy.engine import ExceptionContext

from madang import files
from madang.errors import MadangError, UsageError
from madang.words import count
from madang_ladder.store.database import Database, database_url
from madang_ladder.store.diagnosis import cause_of
from madang_ladder.store.schema import matches, users, versions
from madang_ladder.uploads.archives import archive_folder, archive_path

Show: TypeAlias = Callable[[int, str], None]
"""Reports progress. It takes a count, and the name of what was counted."""

_DATABASE = "madang.db"
_BATCH = 2000


@dataclass(frozen=True)
class BackupContents:
    users: int
    matches: int
    archives: list[str]

    def __str__(self) -> str:
        return f"{count(self.users, 'user')}, {count(self.matches, 'match')} and {count(len(self.archives), 'upload')}"


def back_up(data: Path, url: str | None, file: IO[bytes], path: Path, show: Show) -> BackupContents:
    """The site as it stood at one moment. It only reads, so the server may go on, and may be of an older release.

    `file` will be named `path`. A copy of the database is made beside it first.
    """
    address = database_url(data, url)
    if address.drivername == "sqlite" and not Path(address.database or "").is_file():
        raise UsageError(f"{address.database} does not exist. Name the site with --data, and --database if it has one.")
    with (
        closing(Database(address)) as source,
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".madang-") as folder,
    ):
        if not (revision := source.revision()):
            raise UsageError(f"The database {source.name} holds no Madang site.")
        with closing(Database(database_url(Path(folder), None))) as copy:
            _blame(copy, path, "Nothing was saved. Make room, or name a file on another disk.")
            copy.migrate(revision)
            with source.read() as read, copy.write() as write:
                _copy_rows(read, write, show)
                contents = _contents(write)
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as backup:
            backup.write(Path(folder, _DATABASE), _DATABASE, zipfile.ZIP_DEFLATED, 1)
            # An upload is on disk before its row is, and is never deleted.
            for done, digest in enumerate(contents.archives):
                if not (upload := archive_path(data, digest)).is_file():
                    raise MadangError(f"The upload {upload} is missing. Is --data the ladder's data folder?")
                backup.write(upload, _member(digest))
                show(done, "uploads")
    return contents


def restore(path: Path, data: Path, url: str | None, show: Show) -> BackupContents:
    """Restores a backup into a database that holds no site. The rows go in together or not at all."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with (
            zipfile.ZipFile(path) as backup,
            files.naming(data),
            tempfile.TemporaryDirectory(dir=data, prefix=".restore-") as folder,
            closing(Database(database_url(data, url))) as target,
            closing(Database(database_url(Path(folder), None))) as source,
        ):
            target.revision()
            with target.read() as db:
                _require_empty(db, target)
            source.name = f"in {path}"
            _extract(backup, _DATABASE, Path(folder, _DATABASE))
            if not source.revision():
                raise zipfile.BadZipFile("its database holds no site")
            source.migrate()
            with source.read() as read:
                contents = _contents(read)
                _restore_archives(backup, contents.archives, Path(folder), data, show)
                target.migrate()
                _blame(target, target.name, "Nothing was restored.")
                with target.write() as write:
                    _require_empty(write, target)
                    _copy_rows(read, write, show)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError) as error:
        cause = str(error).strip('"').rstrip(".")
        raise UsageError(f"{path} is not a whole file from madang backup: {cause}. Nothing was restored.") from None
    return contents


def _blame(database: Database, name: object, advice: str) -> None:
    """While two databases are open, a failure must say which of them it belongs to."""

    def fail(context: ExceptionContext) -> None:
        if context.sqlalchemy_exception and not context.is_pre_ping:
            raise MadangError(f"Cannot write {name}: {cause_of(context.original_exception)}. {advice}")

    event.listen(database.engine, "handle_error", fail)


def _member(digest: str) -> str:
    return f"archives/{digest}.zip"


def _contents(db: Connection) -> BackupContents:
    counts = (db.execute(select(func.count()).select_from(table)).scalar_one() for table in (users, matches))
    digests = db.scalars(select(versions.c.archive).where(versions.c.archive.is_not(None)).distinct())
    return BackupContents(next(counts), next(counts), sorted(digests))


def _require_empty(db: Connection, database: Database) -> None:
    if inspect(db).has_table(users.name) and db.scalar(select(users.c.id).limit(1)):
        raise UsageError(f"{database.name} holds a site already. Restore into a new --data folder or --database.")


def _extract(backup: zipfile.ZipFile, member: str, path: Path) -> None:
    if (size := backup.getinfo(member).file_size) > shutil.disk_usage(path.parent).free:
        raise MadangError(f"{path.parent.parent} has no room for {size:,} bytes more. Nothing was restored.")
    with backup.open(member) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)


def _restore_archives(backup: zipfile.ZipFile, digests: list[str], scratch: Path, data: Path, show: Show) -> None:
    archive_folder(data).mkdir(exist_ok=True)
    draft = scratch / "upload"
    for done, digest in enumerate(digests):
        _extract(backup, _member(digest), draft)
        with draft.open("r+b") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                raise zipfile.BadZipFile(f"the upload {digest} is damaged")
            files.sync(file)
        files.rename(draft, archive_path(data, digest))
        show(done, "uploads")


def _copy_rows(source: Connection, target: Connection, show: Show) -> None:
    """The tables are read off the target, since a backup may be of an older schema than this release's."""
    tables = MetaData()
    tables.reflect(target, only=lambda name, _: name != "alembic_version")
    done = 0
    for table in tables.sorted_tables:
        # A row may point at a later one of its own table, so such columns are filled in afterwards.
        own = [key.parent for key in table.foreign_keys if key.column.table is table]
        query = select(*(column for column in table.c if not any(column is later for later in own)))
        query = query.order_by(*table.primary_key).execution_options(yield_per=_BATCH)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
            show(done := done + len(rows), "rows")
        for column in own:
            links = source.execute(select(table.c.id, column).where(column.is_not(None)))
            if values := [{"row": row, column.name: link} for row, link in links]:
                target.execute(update(table).where(table.c.id == bindparam("row")), values)
        _go_on_counting(target, table)


def _go_on_counting(db: Connection, table: Table) -> None:
    """Moves PostgreSQL's sequences past the restored ids. A sequence does not notice ids that it did not give out."""
    if db.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))))
