"""The ladders that take somebody's uploads now, and for how long."""

from dataclasses import dataclass, replace

from madang_ladder.contests.deadlines import closes_at
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Ladder


@dataclass(frozen=True)
class OpenLadder:
    ladder: Ladder
    deadline: float | None
    """The caller's own, with any extension."""
    closes_at: float | None
    """Later than the deadline, if there is a late window."""


def open_ladders(site: Site, caller: Caller) -> list[OpenLadder]:
    caller.require("author")
    found = []
    with site.database.read() as db:
        for ladder in access.all_ladders(db, caller):
            if not caller.may_enter(ladder.course) or not ladder.settings.admits("hosted"):
                continue
            season, owner = lookup.find_season(db, ladder.id), caller.owner_in(ladder.course)
            closes = closes_at(db, season, owner.id)
            if not season.final and season.closed_at is None and (closes is None or site.now() <= closes):
                found.append(OpenLadder(ladder, closes_at(db, replace(season, late_until=None), owner.id), closes))
    return found
