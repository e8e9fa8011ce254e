"""A cup plays each table's series as soon as its entries are known. Its matches are not rated."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from madang.errors import MadangError
from madang_ladder.dispatch.format import Format
from madang_ladder.dispatch.ladder_state import LadderState
from madang_ladder.dispatch.step import Step, new_match_id
from madang_ladder.matchmaking.knockout import TableKey, due_matches, work_out
from madang_ladder.matchmaking.series import Played, seating
from madang_ladder.store import cups, schema
from madang_ladder.store.packing import pack_lineup, unpack_lineup
from madang_ladder.store.results import Pending, Result
from madang_ladder.store.schema import cup_matches, pending, seasons


class _Drawn(NamedTuple):
    table: TableKey
    number: int
    seeds: tuple[int, ...]


def load_cups(db: Connection, state: LadderState) -> None:
    playing = cups.load(db, seasons.c.ladder_id == state.ladder.id, schema.cups.c.state == "playing")
    state.queue.cups = [CupFormat(db, state, cup) for cup in reversed(playing)]


class CupFormat(Format):
    """It is made again at every reload, from the results alone. A match that has gone missing is drawn again."""

    pinned = True
    if_absent = "forfeit"
    in_season = False

    def __init__(self, db: Connection, state: LadderState, cup: cups.Cup) -> None:
        self._state, self._cup = state, cup
        self._results = cups.read_results(db, cup)
        self._drawn: dict[str, _Drawn] = {}
        """By id, the matches that have no result yet."""
        self._open_at_table = Counter[TableKey]()
        self._misfit = self._describe_misfit()
        self.barred = {
            version.bot_id
            for seed, version in enumerate(cup.entries, 1)
            if seed in cup.rules.out_from or version.kind == "erased"
        }
        state.queue.versions |= {version.id: version for version in (*cup.entries, cup.filler)}
        self._look_ahead()
        self._take_over_drawn(db)

    def plan(self, step: Step) -> str:
        availability = self._state.availability
        if self._misfit:
            return self._misfit
        self._draw_due(step)
        # These depend on all the entries, not on those still in the cup, because who is still in may be secret.
        if any(version.archive for version in self._cup.entries):
            if not availability.can_host:
                refusal = availability.arena.hosting_refused if availability.arena else ""
                return f"{self._cup.name} has uploaded bots, and the arena cannot run them. {refusal}".strip()
            if not availability.pool_slots:
                return "No worker is linked, so uploaded bots wait. Start one: madang worker"
        if self.set_aside:
            return f"Matches of {self._cup.name} kept breaking. See why, and play them again: madang admin broken"
        return ""

    def is_sealed(self, match: Pending) -> bool:
        return self._cup.is_sealed(self._drawn[match.id].table.round)

    def on_result(self, step: Step, result: Result) -> None:
        match_id, ranks = result.match.id, bytes(seat.rank for seat in result.seats)
        step.db.execute(update(cup_matches).where(cup_matches.c.id == match_id).values(ranks=ranks))
        table, number, seeds = self._drawn.pop(match_id)
        del self._state.queue.cup_of[match_id]
        self._results[table][number] = Played(match_id, seeds, ranks)
        self._open_at_table[table] -= 1
        if not self._open_at_table[table]:
            self._look_ahead()

    def end_if_done(self, step: Step) -> None:
        if not self._drawn and not self._to_draw:
            cups.set_state(step.db, self._cup, "played")
            self._state.queue.cups.remove(self)

    def _look_ahead(self) -> None:
        drawn = {(one.table, one.number) for one in self._drawn.values()}
        due = due_matches(work_out(self._cup.rules, self._results))
        self._to_draw = [match for match in due if match not in drawn]

    def _take_over_drawn(self, db: Connection) -> None:
        """Keeps the drawn matches that are still due and still pending. The end of a season drops its pending ones."""
        wanted = set() if self._misfit else set(self._to_draw)
        in_this_season = select(pending).filter_by(id=cup_matches.c.id, season_id=self._state.season.id).exists()
        unplayed = cups.MATCH_ROWS.where(cup_matches.c.cup_id == self._cup.id, cup_matches.c.ranks.is_(None))
        for row in db.execute(unplayed.add_columns(in_this_season.label("is_pending"))).all():
            if row.is_pending and (cups.table_of(row), row.number) in wanted:
                self._note_drawn(row.id, _Drawn(cups.table_of(row), row.number, unpack_lineup(row.seeds)))
            else:
                cups.drop_matches(db, cup_matches.c.id == row.id)
        drawn = {(one.table, one.number) for one in self._drawn.values()}
        self._to_draw = [match for match in self._to_draw if match not in drawn]

    def _note_drawn(self, match_id: str, drawn: _Drawn) -> None:
        self._drawn[match_id] = drawn
        self._open_at_table[drawn.table] += 1
        self._state.queue.cup_of[match_id] = self

    def _draw_due(self, step: Step) -> None:
        cup, state, rows = self._cup, self._state, []
        # Tables take turns, so that all get on together, and a bot that is away holds up only its own.
        for table, number in sorted(self._to_draw, key=lambda match: match[1]):
            seeds = seating(cup.rules.lineups, table.seeds, number)
            lineup = tuple(version.id for version in cup.lineup(seeds))
            match = Pending(new_match_id(), state.season.id, None, lineup, rated=False)
            self._note_drawn(match.id, _Drawn(table, number, seeds))
            state.queue.add(step, match, self)
            place = {"round": table.round, "table_number": table.table, "number": number}
            rows.append({"id": match.id, "cup_id": cup.id, "seeds": pack_lineup(seeds), **place})
        if rows:
            step.db.execute(insert(cup_matches), rows)
        self._to_draw = []

    def _describe_misfit(self) -> str:
        """Why the ladder's present settings cannot seat this cup's tables, or ""."""
        ladder, lineups = self._state.ladder, self._cup.rules.lineups
        try:
            teams = ladder.settings.teams()
        except MadangError:
            return f"{ladder.name} cannot play its game, {ladder.settings.game}. The server's log says why."
        if all(size in ladder.settings.sizes and teams.get(size) == lineups.copies.get(size) for size in lineups.sizes):
            return ""
        return (
            f"The table sizes or the teams of {ladder.name} have changed since {self._cup.name} was created. "
            "Change them back, or create another cup."
        )
