"""The rules that a season was played under. They are read from its matches, since a ladder's settings change."""

from dataclasses import dataclass

import orjson
from sqlalchemy import func, select

from madang_games.record import Record
from madang_ladder.contests.match_lists import match_lines, side_names
from madang_ladder.site import Site
from madang_ladder.store.lookup import Season
from madang_ladder.store.packing import unpack_record
from madang_ladder.store.schema import matches, records

_SIZES_READ = 2000
_SIDES_READ = 20


@dataclass(frozen=True)
class PastRules:
    first: Record
    last: Record
    min_players: int
    max_players: int
    partners: str
    """`mixed`, `copies`, or "" if no seats were partners."""


def past_rules(site: Site, season: Season) -> PastRules | None:
    """None if it had no rated match."""
    rated = select(matches.c.number, func.length(matches.c.ranks)).filter_by(season_id=season.id, status="rated")
    with site.database.read() as db:
        if not (newest := db.execute(rated.order_by(matches.c.number.desc()).limit(_SIZES_READ)).all()):
            return None
        oldest = db.execute(rated.order_by(matches.c.number).limit(1)).one()
        first, last = (
            orjson.loads(unpack_record(db.execute(select(records.c.record).filter_by(match=number)).scalar_one()))
            for number, _ in (oldest, newest[0])
        )
        lines = match_lines(db, (number for number, _ in newest[:_SIDES_READ]))
    teams = [side for line in lines for side in line.sides if len(side) > 1]
    partners = "mixed" if any(len(side_names(side)) > 1 for side in teams) else "copies" * bool(teams)
    sizes = [size for _, size in (oldest, *newest)]
    return PastRules(first, last, min(sizes), max(sizes), partners)
