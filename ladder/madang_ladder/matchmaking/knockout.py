"""How a cup stands, worked out afresh from its results.

Nothing else is stored about who went on. So a restart, a void match and a disqualification need no repair: a result
counts if it is of the entries that now sit at its table.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from madang_ladder.matchmaking.bracket import RoundPlan, Source, TablePlan, double_elimination, single_elimination
from madang_ladder.matchmaking.lineups import Lineups
from madang_ladder.matchmaking.series import Played, Series, judge


class TableKey(NamedTuple):
    round: int
    table: int
    seeds: frozenset[int]


Results = Mapping[TableKey, Mapping[int, Played]]
"""For each table, its matches by their number in the series."""


@dataclass(frozen=True)
class CupRules:
    entries: int
    lineups: Lineups
    double: bool = False
    matches: int = 0
    """Of each series. 0 asks for the default."""
    out_from: Mapping[int, int] = field(default_factory=dict)
    """By seed, the round from which a disqualified entry is placed last."""

    @property
    def table_size(self) -> int:
        """In entries. In a team game, each has several seats."""
        return self.lineups.entry_counts[-1]

    def plan(self) -> Sequence[RoundPlan]:
        return double_elimination(self.entries) if self.double else single_elimination(self.entries, self.table_size)


@dataclass(frozen=True)
class TableState:
    plan: TablePlan
    seeds: Sequence[int | None]
    """None where an earlier table is not decided."""
    series: Series | None = None

    @property
    def order(self) -> Sequence[int]:
        return self.series.order if self.series else ()


@dataclass(frozen=True)
class RoundState:
    number: int
    plan: RoundPlan
    tables: Sequence[TableState]

    @property
    def decided(self) -> bool:
        return all(table.order for table in self.tables)


def work_out(rules: CupRules, results: Results, last_round: int | None = None) -> list[RoundState]:
    """With `last_round`, as the cup stood when that round was over and no later one had begun."""
    rounds: list[RoundState] = []

    def seed_at(entry: int | Source) -> int | None:
        if not isinstance(entry, Source):
            return entry
        order = rounds[entry.round - 1].tables[entry.table].order
        return order[entry.place] if order else None

    for number, plan in enumerate(rules.plan(), 1):
        if plan.if_needed and (final := rounds[-1].tables[0]).order and final.order[0] == final.seeds[0]:
            break
        tables = []
        disqualified = {seed for seed, first in rules.out_from.items() if first <= number}
        for at, table in enumerate(plan.tables):
            seeds = [seed_at(entry) for entry in table.entries]
            known, series = list(filter(None, seeds)), None
            if len(seeds) == 1:
                series = Series(0, (), {}, order=known, decided_by="bye")
            elif known == seeds and (last_round is None or number <= last_round):
                played = results.get(TableKey(number, at, frozenset(known)), {})
                series = judge(rules.lineups, rules.matches, known, table.advancing, played, disqualified)
            tables.append(TableState(table, seeds, series))
        rounds.append(RoundState(number, plan, tables))
    return rounds


def winner(rounds: Sequence[RoundState]) -> int | None:
    """A seed."""
    return next(iter(rounds[-1].tables[0].order), None)


def due_matches(rounds: Sequence[RoundState]) -> Iterator[tuple[TableKey, int]]:
    """The matches that can be played now: each one's table, and its number in the series."""
    for round_ in rounds:
        for at, table in enumerate(round_.tables):
            key = TableKey(round_.number, at, frozenset(filter(None, table.seeds)))
            yield from ((key, number) for number in (table.series.due if table.series else ()))


def next_round_of(rounds: Sequence[RoundState], seed: int) -> int:
    """The round after the last in which that entry's table is decided."""
    return 1 + max((one.number for one in rounds for table in one.tables if seed in table.order), default=0)
