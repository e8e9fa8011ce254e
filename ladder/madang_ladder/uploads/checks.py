"""Has the arena check each upload, and makes those that pass active. The queue is the database, so none is lost."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy import Connection, select, update

from madang.backoff import Backoff
from madang.errors import MadangError
from madang.v1 import host_pb2 as pb
from madang_ladder.contests import entries, trials
from madang_ladder.errors import DatabaseError, RefusedError
from madang_ladder.site import Site
from madang_ladder.store import lookup
from madang_ladder.store.schema import UNCHECKED, versions
from madang_ladder.uploads.versions import VersionStatus, make_active, statuses

MAX_LOG_CHARACTERS = 256 * 1024
"""Of a longer log, the start and the end are kept."""
FIRST_RETRY_SECONDS = 2.0
MAX_RETRY_SECONDS = 600.0

_STATUS = {
    pb.CHECK_STAGE_BUILDING: "building",
    pb.CHECK_STAGE_PLAYING: "playing",
    pb.CHECK_STAGE_PASSED: "passed",
    pb.CHECK_STAGE_FAILED: "failed",
    pb.CHECK_STAGE_BROKEN: "queued",
}
_LOOK_SECONDS = 2.0
_BROKEN = "The server could not check it, and will try again. This uses none of your quota."

log = logging.getLogger(__name__)


class Checker:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._due: dict[int, float] = {}
        """By version, when to send its check again. While the dispatcher has the check, that is never."""
        self._backoffs: dict[int, Backoff] = {}
        self._interrupted = True
        """Whether checks may have been cut short with no report. This is true when the ladder starts."""
        self._news = asyncio.Event()
        loop = asyncio.get_running_loop()
        site.on_upload = lambda: loop.call_soon_threadsafe(self._news.set)
        site.dispatcher.on_check_report.append(self._hear)

    def interrupt(self) -> None:
        """The arena is gone, and with it the checks that it was running."""
        self._interrupted = True
        self._news.set()

    async def run(self) -> None:
        while True:
            self._news.clear()
            with suppress(DatabaseError):  # The dispatcher reports the database's failures.
                if self._interrupted:
                    await asyncio.to_thread(self._excuse_those_begun)
                    self._interrupted = False
                await asyncio.to_thread(self._send_those_due)
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await self._news.wait()

    def _excuse_those_begun(self) -> None:
        begun = update(versions).where(versions.c.status.in_(("building", "playing")))
        with self._site.database.lead() as db:  # A ladder that stands by must leave the leader's checks alone.
            db.execute(begun.values(status="queued", reason=f"{_BROKEN} The check was cut short.", excused=True))

    def _send_those_due(self) -> None:
        with self._site.database.read() as db:
            waiting = list(db.scalars(select(versions.c.id).where(UNCHECKED).order_by(versions.c.id)))
            for done in self._due.keys() - waiting:
                self._due.pop(done), self._backoffs.pop(done, None)
            for version_id in waiting:
                if self._due.get(version_id, 0) <= time.monotonic():
                    self._send(db, statuses(db, versions.c.id == version_id)[0])

    def _send(self, db: Connection, status: VersionStatus) -> None:
        version = status.version
        check = pb.Check(check_id=str(version.id), archive=version.archive or "")
        try:
            for name in status.ladders:
                game, players, options, clock = trials.trial_of(lookup.find_ladder(db, name).settings)
                trial = pb.Check.Trial(game=game, options=options, players=players, clock=asdict(clock))  # type: ignore[arg-type]
                if trial not in check.trials:
                    check.trials.append(trial)
        except MadangError as error:
            log.warning("%s v%d cannot be checked: %s", version.bot, version.number, error)
            self._retry_later(version.id)
        else:
            self._due[version.id] = float("inf")
            self._site.dispatcher.send_check(check)

    def _retry_later(self, version_id: int) -> None:
        backoff = self._backoffs.setdefault(version_id, Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS))
        self._due[version_id] = time.monotonic() + backoff.next_pause()

    def _hear(self, db: Connection, report: pb.CheckReport) -> None:
        its = versions.c.id == int(report.check_id)
        if report.stage not in _STATUS or not (found := statuses(db, its, UNCHECKED, with_log=True)):
            return
        status, reason = found[0], report.reason
        text = status.log + report.log
        values: dict[str, object] = {"status": _STATUS[report.stage]}
        if report.stage == pb.CHECK_STAGE_BROKEN:
            self._retry_later(status.version.id)
            reason = f"{_BROKEN} {reason}"
            values["excused"] = True
        elif report.stage in (pb.CHECK_STAGE_PASSED, pb.CHECK_STAGE_FAILED):
            values["checked_at"] = self._site.now()
        if report.stage == pb.CHECK_STAGE_PASSED and not status.candidate:
            reason = " ".join(filter(None, (self._activate(db, status, name) for name in status.ladders)))
        if len(text) > MAX_LOG_CHARACTERS:
            text = (
                f"{text[: MAX_LOG_CHARACTERS // 2]}\n[madang] The middle was cut.\n{text[-MAX_LOG_CHARACTERS // 4 :]}"
            )
        db.execute(update(versions).where(its).values(**values, log=_storable(text), reason=_storable(reason[:2000])))

    def _activate(self, db: Connection, status: VersionStatus, ladder_name: str) -> str:
        """Makes the version active in that ladder, or returns why not. Deadlines apply as of the upload's arrival."""
        ladder, version = lookup.find_ladder(db, ladder_name), status.version
        entry = entries.entry_of(db, ladder, version)
        if entry and entry.version.number > version.number:
            return f"In {ladder.name}, the later version {entry.version.number} is active."
        try:
            make_active(self._site, db, ladder, version, status.created_at)
        except RefusedError as error:
            return str(error)
        return ""


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL takes no NUL.
