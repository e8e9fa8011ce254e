"""Matches that are drawn, and have no result yet."""

from sqlalchemy import select

from madang_ladder.site import Caller, Site
from madang_ladder.store import lookup
from madang_ladder.store.schema import PENDING_SEALED, pending, seasons


def will_be_played(site: Site, caller: Caller, match_id: str) -> bool:
    """So it is with a match that a restart of the arena has cut short."""
    query = select(seasons.c.ladder_id).join(pending).where(pending.c.id == lookup.key_of(match_id))
    with site.database.read() as db:
        ladder_id = db.scalar(query.where(~pending.c.set_aside, ~PENDING_SEALED))
        return ladder_id is not None and caller.sees(lookup.ladder_by_id(db, ladder_id).course)
