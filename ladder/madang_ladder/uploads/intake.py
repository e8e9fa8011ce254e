"""Takes an upload in: refuses what it can before the first byte, then stores the zip and queues its check."""

import asyncio
import hashlib
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, func, insert, select

from madang import archive, files
from madang.errors import UsageError
from madang_ladder.contests import entries
from madang_ladder.errors import DatabaseError, RefusedError
from madang_ladder.names import check_name, name_key
from madang_ladder.site import Caller, Site, access
from madang_ladder.site.caller import Owner
from madang_ladder.store.lookup import Ladder, Version
from madang_ladder.store.schema import UNCHECKED, bots, versions
from madang_ladder.uploads.archives import INCOMING, archive_folder, archive_path
from madang_ladder.uploads.versions import HOSTED, ReadableBot, VersionStatus, find_version

A_DAY = 86_400
MAX_AT_ONCE = 4
"""How many uploads one owner may be sending at a time."""
MAX_UNCHECKED = 10
"""How many of one owner's uploads may wait for their check."""

_in_transit = defaultdict[Path, Counter[int]](Counter)
"""By data folder and owner. Only the event loop uses it."""


class Upload:
    """One upload as it arrives. Its methods block."""

    def __init__(
        self, site: Site, caller: Caller, name: str, ladders: Sequence[str], activate: bool, draft: IO[bytes]
    ) -> None:
        self._site, self._caller, self._name, self._ladders, self._activate = site, caller, name, ladders, activate
        self._draft = draft
        self._digest = hashlib.sha256()
        self.size = 0
        self.folder = Path(draft.name).parent
        """For this upload's temporary files."""

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        _check_size(self._site, self.size)
        self._digest.update(chunk)
        self._draft.write(chunk)

    def accept(self) -> VersionStatus:
        site, digest = self._site, self._digest.hexdigest()
        arrived = site.now()
        files.sync(self._draft)
        self._draft.close()
        try:
            archive.inspect(Path(self._draft.name), site.settings.upload_limits)
        except archive.ArchiveError as error:
            raise UsageError(str(error)) from None
        try:
            status = self._store(digest, arrived)
        except DatabaseError:
            _delete_if_unused(site, digest)
            raise
        site.on_upload()
        return status

    def _store(self, digest: str, arrived: float) -> VersionStatus:
        site = self._site
        with site.database.write() as db:
            owner, ladders = _admitting(site, db, self._caller, self._name, self._ladders, arrived)
            bot_id = entries.ensure_bot(site, db, owner.id, self._name)
            number = (db.scalar(select(func.max(versions.c.number)).where(versions.c.bot_id == bot_id)) or 0) + 1
            db.execute(
                insert(versions).values(
                    bot_id=bot_id,
                    kind="hosted",
                    number=number,
                    status="queued",
                    created_at=arrived,
                    archive=digest,
                    size=self.size,
                    ladders=json.dumps([ladder.name for ladder in ladders]),
                    activate=self._activate,
                    uploaded_by=self._caller.user_id,
                )
            )
            # Before the commit, so that the database never names a file that is not there.
            files.rename(Path(self._draft.name), archive_path(site.settings.data, digest))
            return find_version(db, ReadableBot(bot_id), number)


@asynccontextmanager
async def receiving(
    site: Site, caller: Caller, name: str, ladders: Sequence[str], size: int = 0, activate: bool = True
) -> AsyncIterator[Upload]:
    """Nothing is kept unless `accept` is called within. `size` may be 0 if it is not known."""
    caller.require("author")
    name = check_name("bot", name)
    _check_size(site, size)
    if (hello := site.dispatcher.availability.pool) and hello.hosting_refused:
        raise RefusedError(f"This server runs no uploads; use madang connect. {hello.hosting_refused}")
    with _counted_in_transit(site, caller):
        await asyncio.to_thread(_check_admitted, site, caller, name, ladders)
        try:
            with _new_draft(site.settings.data) as draft:
                yield Upload(site, caller, name, ladders, activate, draft)
        except OSError as error:
            if error.errno is None:
                raise
            raise DatabaseError(f"The server cannot store the upload: {error.strerror}. Try again later.") from error


async def wait_for_uploads(site: Site) -> None:
    """Returns when no upload is in transit."""
    while _in_transit[site.settings.data].total():
        await asyncio.sleep(0.1)


@contextmanager
def _counted_in_transit(site: Site, caller: Caller) -> Iterator[None]:
    counts = _in_transit[site.settings.data]
    if counts[caller.user_id] >= MAX_AT_ONCE:
        raise RefusedError(f"You have {MAX_AT_ONCE} uploads under way. Wait for one to end.")
    counts[caller.user_id] += 1
    try:
        yield
    finally:
        counts[caller.user_id] -= 1


@contextmanager
def _new_draft(data: Path) -> Iterator[IO[bytes]]:
    """A file in a folder of its own. Both are deleted at the end, or after a crash at the next start."""
    archive_folder(data).mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=archive_folder(data), prefix=INCOMING))
    try:
        with files.create(folder / "upload.zip", private=True) as draft:
            yield draft
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _delete_if_unused(site: Site, digest: str) -> None:
    """After a failed commit. If the database cannot say whether a version has this archive, the file stays."""
    # A write transaction, so that no upload of the same bytes is stored between the query and the deletion.
    with suppress(DatabaseError), site.database.write() as db:
        if db.scalar(select(versions.c.id).where(versions.c.archive == digest).limit(1)) is None:
            archive_path(site.settings.data, digest).unlink(missing_ok=True)


def _check_size(site: Site, size: int) -> None:
    if size > (limit := site.settings.upload_limits.size):
        raise UsageError(f"The upload is over the limit of {limit / archive.MB:g} MB. Remove its largest files.")


def _check_admitted(site: Site, caller: Caller, name: str, ladders: Sequence[str]) -> None:
    with site.database.read() as db:
        _admitting(site, db, caller, name, ladders, site.now())


def _admitting(
    site: Site, db: Connection, caller: Caller, name: str, ladder_names: Sequence[str], at: float
) -> tuple[Owner, list[Ladder]]:
    """The upload's owner and ladders. Refuses unless the ladders and the owner's quota take one more version."""
    if not 1 <= len(ladder_names) <= entries.MAX_LADDERS_AT_ONCE:
        raise UsageError(f"Name 1 to {entries.MAX_LADDERS_AT_ONCE} ladders to submit to, not {len(ladder_names)}.")
    owner, ladders = access.ladders_to_enter(db, caller, ladder_names)
    bot_id = db.scalar(select(bots.c.id).where(bots.c.owner_id == owner.id, bots.c.key == name_key(name)))
    newcomer = Version(0, bot_id or 0, owner.id, owner.name, name, "hosted", 0, None, None)
    for ladder in ladders:
        entries.check_entry(db, ladder, newcomer, at)
    theirs = select(versions.c.created_at).join(bots).where(bots.c.owner_id == owner.id, HOSTED)
    recent = sorted(db.scalars(theirs.where(versions.c.created_at > at - A_DAY, ~versions.c.excused)))
    if len(recent) >= (limit := site.settings.submissions_a_day):
        when = f" The next may come at {ladders[0].show(recent[-limit] + A_DAY)}." if limit else ""
        raise RefusedError(f"An owner may submit {limit} times in 24 hours.{when}")
    if len(db.scalars(theirs.where(UNCHECKED)).all()) >= MAX_UNCHECKED:
        raise RefusedError(f"{MAX_UNCHECKED} of your uploads are waiting for their checks. Wait for those first.")
    return owner, ladders
