"""The shape of a cup: its rounds, their tables, and where each table's entries come from. It knows no result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from math import ceil
from typing import Literal, NamedTuple

Part = Literal["winners", "losers", "final"]


class Source(NamedTuple):
    """Whoever takes a place at an earlier table. Rounds count from 1; tables and places count from 0."""

    round: int
    table: int
    place: int


@dataclass(frozen=True)
class TablePlan:
    entries: tuple[int | Source, ...]
    """Seeds in the first round, counted from 1, and sources after that. A table of one is a bye."""
    advancing: int = 1


@dataclass(frozen=True)
class RoundPlan:
    name: str
    part: Part
    tables: tuple[TablePlan, ...]
    if_needed: bool = False
    """A second final, played only if the first gave the winners' side its first loss."""


@lru_cache(maxsize=64)
def single_elimination(entries: int, size: int) -> Sequence[RoundPlan]:
    """The first round takes out just so many entries that every later table is full. The top seeds get the byes.

    It is drawn from the final backwards, as if the higher seed always won. Whoever wins instead takes that seed's way.
    """
    draws, fields = [[list(range(1, min(entries, size) + 1))]], [min(entries, size), 1]
    while fields[0] < entries:
        fields.insert(0, min(entries, fields[0] * _tables_merged(size)))
        places = {seed: at for at, seed in enumerate(chain.from_iterable(draws[0]))}
        draws.insert(0, sorted(_draw(fields[0], fields[1], size), key=lambda table: places[table[0]]))
    names = ("Final", "Semi-finals", "Quarter-finals") if size == 2 else ("Final", "Semi-finals")
    rounds: list[RoundPlan] = []
    holders: dict[int, int | Source] = {seed: seed for seed in range(1, entries + 1)}
    for number, tables in enumerate(draws, 1):
        plans = [
            TablePlan(tuple(holders[seed] for seed in table), sum(seed <= fields[number] for seed in table))
            for table in tables
        ]
        later = len(draws) - number
        name = names[later] if later < len(names) else f"Round {number}"
        rounds.append(RoundPlan(name, "winners" if later else "final", tuple(plans)))
        holders = {seed: Source(number, at, place) for at, one in enumerate(tables) for place, seed in enumerate(one)}
    return rounds


@lru_cache(maxsize=64)
def double_elimination(entries: int) -> Sequence[RoundPlan]:
    """For tables of two. An entry is out when it has lost twice."""
    rounds: list[RoundPlan] = []
    winners = single_elimination(entries, 2)
    lost_once: list[Source | None] = []
    last = 0
    for number, plan in enumerate(winners, 1):
        name = "Winners' final" if number == len(winners) else f"Winners' round {number}"
        rounds.append(RoundPlan(name, "winners", tuple(_fed_by(table, last) for table in plan.tables)))
        last = len(rounds)
        losers = [Source(last, at, 1) if len(table.entries) == 2 else None for at, table in enumerate(plan.tables)]
        if lost_once:
            # Every other round's losers come in from the far end, so that two bots seldom meet twice in a row.
            lost_once = _add_losers_round(rounds, zip(losers[:: 1 if number % 2 else -1], lost_once, strict=True))
        else:
            lost_once = losers
        if len(lost_once) > 1:
            lost_once = _add_losers_round(rounds, zip(lost_once[::2], lost_once[1::2], strict=True))
    if rounds[-1].part == "losers":
        rounds[-1] = replace(rounds[-1], name="Losers' final")
    rounds.append(RoundPlan("Final", "final", (TablePlan((Source(last, 0, 0), *filter(None, lost_once))),)))
    again = TablePlan((Source(len(rounds), 0, 1), Source(len(rounds), 0, 0)))
    return [*rounds, RoundPlan("Second final", "final", (again,), if_needed=True)]


def _tables_merged(size: int) -> int:
    """How many full tables fill one in the next round. Tables of 2, 4 and 6 send on half, and of 3 and 5 one."""
    return next(factor for factor in range(2, size + 1) if size % factor == 0)


def _draw(entries: int, left: int, size: int) -> list[list[int]]:
    """The seeds at each table of a round that takes the field from `entries` down to `left`."""
    count = ceil((entries - left) / (size - size // _tables_merged(size)))
    byes = max(0, entries - count * size)
    tables: list[list[int]] = [[] for _ in range(count)]
    for row, first in enumerate(range(byes + 1, entries + 1, count)):
        seeds = range(first, min(first + count, entries + 1))
        # Seeds are dealt forth and back, so that the tables are equally strong. Empty places are with the top seeds.
        for seed, table in zip(seeds, tables[count - len(seeds) :][:: -1 if row % 2 else 1], strict=True):
            table.append(seed)
    return [[seed] for seed in range(1, byes + 1)] + tables


def _fed_by(table: TablePlan, round_number: int) -> TablePlan:
    return TablePlan(
        tuple(one._replace(round=round_number) if isinstance(one, Source) else one for one in table.entries)
    )


def _add_losers_round(
    rounds: list[RoundPlan], pairs: Iterable[tuple[Source | None, Source | None]]
) -> list[Source | None]:
    """Returns who is left of each pair. A bye has no loser, so a pair may need no table."""
    tables: list[TablePlan] = []
    left: list[Source | None] = []
    for one, other in pairs:
        if one and other:
            left.append(Source(len(rounds) + 1, len(tables), 0))
            tables.append(TablePlan((one, other)))
        else:
            left.append(one or other)
    if tables:
        number = 1 + sum(earlier.part == "losers" for earlier in rounds)
        rounds.append(RoundPlan(f"Losers' round {number}", "losers", tuple(tables)))
    return left
