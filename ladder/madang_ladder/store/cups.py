"""Reads cups and their results, and applies an admin's rulings to them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from madang_ladder.matchmaking.knockout import CupRules, RoundState, TableKey, next_round_of, winner, work_out
from madang_ladder.matchmaking.lineups import Lineups
from madang_ladder.matchmaking.series import FILLER, Played
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Season, Version
from madang_ladder.store.packing import unpack_lineup
from madang_ladder.store.schema import cup_entries, cup_matches, cups, pending, seasons, voided_cup_matches

StoredState = Literal["new", "playing", "stopped", "played"]

MATCH_ROWS = select(*cup_matches.c["id", "round", "table_number", "number", "seeds", "ranks"])


@dataclass(frozen=True)
class Cup:
    id: int
    name: str
    ladder_id: int
    season_id: int
    rules: CupRules
    entries: Sequence[Version]
    """The first seed first."""
    filler: Version
    private: bool
    state: StoredState
    revealed: int
    created_at: float

    def lineup(self, seeds: Sequence[int]) -> list[Version]:
        return [self.filler if seed == FILLER else self.entries[seed - 1] for seed in seeds]

    def is_sealed(self, round_number: int) -> bool:
        return self.private and round_number > self.revealed


def lineups_json(lineups: Lineups) -> str:
    return json.dumps({size: lineups.copies.get(size) for size in lineups.sizes})


def load(db: Connection, *which: ColumnElement[bool], limit: int | None = None) -> list[Cup]:
    """Newest first. A condition may name columns of `cups` and of `seasons`."""
    found = []
    for row in db.execute(
        select(cups, seasons.c.ladder_id).join(seasons).where(*which).order_by(cups.c.id.desc()).limit(limit)
    ).all():
        entered = db.execute(select(cup_entries).filter_by(cup_id=row.id).order_by(cup_entries.c.seed)).all()
        versions = lookup.versions_by_id(db, [row.filler_id, *(entry.version_id for entry in entered)])
        teams = {int(size): its for size, its in json.loads(row.lineups).items()}
        lineups = Lineups(list(teams), {size: its for size, its in teams.items() if its})
        out_from = {entry.seed: entry.out_from for entry in entered if entry.out_from}
        found.append(
            Cup(
                **{name: getattr(row, name) for name in ("id", "name", "ladder_id", "season_id", "private", "state")},
                rules=CupRules(len(entered), lineups, row.double, row.matches, out_from),
                entries=[versions[entry.version_id] for entry in entered],
                filler=versions[row.filler_id],
                revealed=row.revealed,
                created_at=row.created_at,
            )
        )
    return found


def of_match(db: Connection, match_id: str) -> Cup | None:
    """Call it only for a match that the caller has found, which a sealed one never is."""
    its = select(cup_matches.c.cup_id).where(cup_matches.c.id == match_id)
    return next(iter(load(db, cups.c.id.in_(its))), None)


def table_of(match: Row[Any]) -> TableKey:
    return TableKey(match.round, match.table_number, frozenset(unpack_lineup(match.seeds)) - {FILLER})


def read_results(db: Connection, cup: Cup) -> dict[TableKey, dict[int, Played]]:
    """The sealed results too."""
    results = defaultdict[TableKey, dict[int, Played]](dict)
    for row in db.execute(MATCH_ROWS.where(cup_matches.c.cup_id == cup.id, cup_matches.c.ranks.is_not(None))):
        results[table_of(row)][row.number] = Played(row.id, unpack_lineup(row.seeds), row.ranks)
    return results


def public_rounds(db: Connection, cup: Cup) -> list[RoundState]:
    """The cup as anybody may know it."""
    return work_out(cup.rules, read_results(db, cup), cup.revealed if cup.private else None)


def is_over(db: Connection, cup: Cup) -> bool:
    """Whether its winner is public."""
    return cup.state == "played" and winner(public_rounds(db, cup)) is not None


def set_state(db: Connection, cup: Cup, state: StoredState) -> Cup:
    db.execute(update(cups).where(cups.c.id == cup.id).values(state=state))
    return replace(cup, state=state)


def drop_matches(db: Connection, *which: ColumnElement[bool]) -> None:
    """The cup forgets them, and those without a result are called off."""
    db.execute(delete(pending).where(pending.c.id.in_(select(cup_matches.c.id).where(*which))))
    db.execute(delete(cup_matches).where(*which))


def play_again(db: Connection, cup: Cup, match_id: str) -> None:
    drop_matches(db, cup_matches.c.id == match_id)
    db.execute(insert(voided_cup_matches).values(id=match_id))
    _reopen(db, cup)


def was_voided(db: Connection, match_id: str) -> bool:
    return db.execute(select(voided_cup_matches).filter_by(id=match_id)).first() is not None


def note_disqualification(db: Connection, season: Season, bot_id: int, undo: bool) -> None:
    """It holds in the cups that are not over, of that season and of earlier ones. Public results stand."""
    for cup in load(db, seasons.c.ladder_id == season.ladder_id, seasons.c.number <= season.number):
        seed = next((seed for seed, version in enumerate(cup.entries, 1) if version.bot_id == bot_id), None)
        if seed and (seed in cup.rules.out_from) == undo and (undo or not is_over(db, cup)):
            out_from = None if undo else next_round_of(public_rounds(db, cup), seed)
            db.execute(update(cup_entries).filter_by(cup_id=cup.id, seed=seed).values(out_from=out_from))
            _reopen(db, cup)


def _reopen(db: Connection, cup: Cup) -> None:
    if cup.state == "played":
        set_state(db, cup, "playing")
