"""Opens and ends rounds and seasons. Both the dispatcher and organisers' commands do that."""

import json

from sqlalchemy import Connection, delete, func, insert, select, update

from madang_ladder.store import lookup
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Season
from madang_ladder.store.schema import pending, rounds, seasons

OPEN = rounds.c.finished_at.is_(None)


def open_round(
    db: Connection, season: Season, kind: str, now: float, matches: int | None = None, due_at: float | None = None
) -> int:
    last = db.scalar(select(func.max(rounds.c.number)).where(rounds.c.ladder_id == season.ladder_id)) or 0
    row = {"ladder_id": season.ladder_id, "season_id": season.id, "number": last + 1, "kind": kind}
    return insert_row(db, insert(rounds).values(**row, matches=matches, due_at=due_at, started_at=now))


def end_round(db: Connection, round_id: int, now: float, note: str = "") -> None:
    """Ends a round, and drops its unfinished matches. Those that were set aside stay for the admin to see."""
    db.execute(delete(pending).where(pending.c.round_id == round_id, ~pending.c.set_aside))
    db.execute(update(rounds).where(rounds.c.id == round_id, OPEN).values(finished_at=now, note=note))


def close_season(db: Connection, season: Season, now: float) -> None:
    """Nothing more is rated in it, and its field is fixed."""
    if season.closed_at is not None:
        return
    db.execute(delete(pending).where(pending.c.season_id == season.id))
    db.execute(
        update(rounds).where(rounds.c.season_id == season.id, OPEN).values(finished_at=now, note="The season closed.")
    )
    entered = [entry.version.id for entry in lookup.entries_of(db, season.ladder_id) if not entry.withdrawn]
    field = json.dumps(entered if season.field is None else season.field)
    db.execute(update(seasons).where(seasons.c.id == season.id).values(closed_at=now, field=field))
