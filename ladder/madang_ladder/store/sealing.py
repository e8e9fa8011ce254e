"""Keeps the matches of a private cup secret until their round is revealed.

A sealed match is not where readers of matches look:

- Its outcome, with its record and its bots' logs, waits in `cup_matches`. It enters `matches` when it is revealed.
- While it is played it is not in `Dispatcher.in_play`, and while it waits it is not `QUEUED`. Code that
  shows a row of `pending` in any other way must test it for `PENDING_SEALED`.
- The arena and the workers are not told its bots' names, so no log and no reason for a void can hold them.
"""

import orjson
from sqlalchemy import Connection, delete, insert, select, update

from madang.v1 import host_pb2
from madang_ladder.store import lookup, results
from madang_ladder.store.cups import Cup
from madang_ladder.store.packing import compress, decompress, pack_lineup, unpack_lineup
from madang_ladder.store.results import Pending, Result
from madang_ladder.store.schema import cup_matches, cups, pending

SEALED_NAME = "(sealed)"

_BATCH = 100


def without_names(spec: host_pb2.MatchSpec) -> host_pb2.MatchSpec:
    for seat in spec.seats:
        seat.bot, seat.version = SEALED_NAME, 0
    return spec


def seal(db: Connection, result: Result, now: float) -> bool:
    """Stores it if it is its match's current attempt, and returns whether it was."""
    if not db.execute(delete(pending).where(pending.c.commitment == result.outcome.commitment)).rowcount:
        return False
    values = {"outcome": compress(result.outcome.SerializeToString()), "seconds": now - result.match.started_at}
    db.execute(update(cup_matches).where(cup_matches.c.id == result.match.id).values(values))
    return True


def reveal_round(db: Connection, cup: Cup, now: float) -> None:
    """Stores the next round's matches as any others are stored, as if they had just ended."""
    number, season_id = cup.revealed + 1, lookup.find_season(db, cup.ladder_id).id
    sealed = (cup_matches.c.cup_id == cup.id, cup_matches.c.round == number, cup_matches.c.outcome.is_not(None))
    some = select(cup_matches).where(*sealed).order_by(cup_matches.c.table_number, cup_matches.c.number).limit(_BATCH)
    while rows := db.execute(some).all():
        opened = []
        for row in rows:
            players = cup.lineup(unpack_lineup(row.seeds))
            lineup = tuple(version.id for version in players)
            outcome = host_pb2.Outcome.FromString(decompress(row.outcome))
            record = orjson.loads(outcome.record)
            for seat, version in zip(record["seats"], players, strict=True):
                seat |= {"bot": version.bot, "version": version.number}
            outcome.record = orjson.dumps(record)
            match = Pending(row.id, season_id, None, lineup, rated=False, started_at=now - row.seconds)
            opened.append(results.read_result(match, outcome))
            attempt = {"id": row.id, "lineup": pack_lineup(lineup), "commitment": outcome.commitment}
            db.execute(insert(pending).values(**attempt, season_id=season_id, rated=False, created_at=now))
        results.store(db, list(filter(None, opened)), now)
        done = cup_matches.c.id.in_([row.id for row in rows])
        db.execute(update(cup_matches).where(done).values(outcome=None, seconds=None))
    db.execute(update(cups).where(cups.c.id == cup.id).values(revealed=number))
