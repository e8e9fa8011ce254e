"""Deletes bots' logs and notes when they are old. Records and ratings stay for good."""

import asyncio
import logging

from sqlalchemy import delete, select

from madang_ladder.errors import DatabaseError
from madang_ladder.site import Site
from madang_ladder.store.schema import diaries, matches

_SWEEP_SECONDS = 3600
_BATCH = 500  # Batches are small, since results wait for the same lock.

log = logging.getLogger(__name__)


async def keep_sweeping(site: Site) -> None:
    while site.settings.keep_logs_days:
        try:
            while await asyncio.to_thread(_sweep_some, site):
                await asyncio.sleep(0.1)
        except DatabaseError as error:
            log.warning("Old logs were not deleted. %s", error)
        await asyncio.sleep(_SWEEP_SECONDS)


def _sweep_some(site: Site) -> bool:
    too_old = matches.c.finished_at < site.now() - site.settings.keep_logs_days * 86_400
    with site.database.read() as db:
        numbers = db.scalars(select(diaries.c.match).join(matches).where(too_old).limit(_BATCH)).all()
    if numbers:
        with site.database.write() as db:
            db.execute(delete(diaries).where(diaries.c.match.in_(numbers)))
    return bool(numbers)
