"""Reads results: leaderboards, records, rounds, rating history and head-to-head."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, exists, select

from madang.errors import quoted
from madang_ladder.contests.match_lists import in_play
from madang_ladder.errors import NotFoundError
from madang_ladder.ratings.tally import HeadToHead
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import Board, Standing, last_match
from madang_ladder.standings.bot_states import bot_states
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Ladder, Season
from madang_ladder.store.packing import unpack_record
from madang_ladder.store.schema import history, matches, records, rounds, seats, versions

_PAGE = 100


def leaderboard(
    site: Site, caller: Caller, ladder_name: str, season: str = "", before_final: bool = False, fresh: bool = False
) -> tuple[Ladder, Board]:
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name)
        found = lookup.find_season(db, ladder.id, season, before_final)
    board = site.standings.board(found.id, fresh)
    return ladder, board if board.season == found else site.standings.board(found.id, fresh=True)


def states(site: Site, season: Season) -> dict[str, str]:
    """By full name, the season's bots that are disqualified, withdrawn or benched."""
    with site.database.read() as db:
        return bot_states(db, season, site.now())


def is_behind(site: Site, board: Board) -> bool:
    """Whether there are matches that the board does not count yet, as may be on a large ladder."""
    with site.database.read() as db:
        return board.through < last_match(db, board.season.id)


def get_match(site: Site, caller: Caller, match_id: str) -> tuple[bytes, str]:
    """A stored match's record, as JSON, and its status."""
    with site.database.read() as db:
        if found := access.find_match(db, caller, match_id):
            stored = db.execute(select(records.c.record).where(records.c.match == found[0].number)).scalar_one()
            return unpack_record(stored), found[0].status
    if any(match.id == match_id for match in in_play(site, caller)):
        raise NotFoundError(f"Match {match_id} is still in play. Its record comes when it is over.")
    raise NotFoundError(f"There is no match {quoted(match_id)}. List them with: madang matches LADDER")


def list_records(
    site: Site, caller: Caller, ladder_name: str, season: str = "", bot: str = "", last: int = 0
) -> Iterator[list[bytes]]:
    """Pages of rated matches' records, in the order rated. No transaction stays open while a slow reader reads."""
    wanted: list[ColumnElement[bool]] = [matches.c.status == "rated"]
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name)
        number = lookup.find_season(db, ladder.id, season).number if season else None
        season_ids = [one.id for one in lookup.seasons_of(db, ladder.id) if number in (None, one.number)]
        if bot:
            its = select(versions.c.id).where(versions.c.bot_id == access.find_bot(db, caller, bot))
            wanted.append(exists().where(seats.c.match == matches.c.number, seats.c.version_id.in_(its)))
        newest: list[int] = []
        for season_id in reversed(season_ids):
            query = select(matches.c.number).where(matches.c.season_id == season_id, *wanted)
            newest += db.scalars(query.order_by(matches.c.number.desc()).limit(max(last, 1) - len(newest)))
    if not newest:
        return
    after = newest[-1] - 1 if last else 0
    page = select(matches.c.number, records.c.record).join(records).where(matches.c.number <= newest[0], *wanted)
    for season_id in season_ids:
        while True:
            query = page.where(matches.c.season_id == season_id, matches.c.number > after)
            with site.database.read() as db:
                rows = db.execute(query.order_by(matches.c.number).limit(_PAGE)).all()
            if not rows:
                break
            after = rows[-1].number
            yield [unpack_record(row.record) for row in rows]


def rating_history(site: Site, season_id: int, bot_id: int) -> Sequence[Row[Any]]:
    """Rows of `history` for all of a bot's versions, oldest first, each with its `version` number."""
    query = select(history, versions.c.number.label("version")).join(versions).where(history.c.season_id == season_id)
    with site.database.read() as db:
        # Given the ids, the database reads only this bot's part of the index.
        ids = db.scalars(select(versions.c.id).where(versions.c.bot_id == bot_id)).all()
        return db.execute(query.where(history.c.version_id.in_(ids)).order_by(history.c.id)).all()


def seasons_and_rounds(
    site: Site, season: Season, limit: int, skip: int = 0
) -> tuple[list[Season], Sequence[Row[Any]]]:
    """All seasons of that season's ladder, and its own newest rounds."""
    query = select(rounds).filter_by(ladder_id=season.ladder_id, season_id=season.id).order_by(rounds.c.number.desc())
    with site.database.read() as db:
        return lookup.seasons_of(db, season.ladder_id), db.execute(query.offset(skip).limit(limit)).all()


def head_to_head(board: Board, version_id: int) -> list[tuple[Standing, HeadToHead]]:
    """A version's results against those on the board that it has met, in the board's order."""
    results = board.tally.head_to_head(version_id)
    return [(other, results[other.version.id]) for other in board.standings if other.version.id in results]
