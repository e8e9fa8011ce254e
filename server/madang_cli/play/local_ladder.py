"""A tournament on this machine: the ladder's matchmaker and ratings, fed by the arena's local matches."""

import math
import secrets
from collections import Counter, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import psutil

from madang.errors import UsageError
from madang_arena.entrants import LocalBot
from madang_arena.lab.pairing import check_fit
from madang_arena.referee import Outcome
from madang_arena.series import Plan, play_series
from madang_games import Options, find_game
from madang_games.chance import seed_from_text
from madang_games.kind import Kind, game_kind
from madang_games.record import ClockRules, Record, Spec
from madang_ladder.matchmaking import Candidate, Lineups, Matchmaker, round_matches
from madang_ladder.ratings.fitted import Fit, fit
from madang_ladder.ratings.running import START, after_match, after_sides
from madang_ladder.ratings.side_tally import SideTally
from madang_ladder.ratings.sides import counted_sides, rated_seats
from madang_ladder.ratings.tally import Tally

BENCH_FORFEITS = 10
"""A bot is benched after this many forfeits in a row.

One that hangs would otherwise use its whole clock in every match.
"""

_USUAL_MATCHES_EACH = 200
_MIN_BATCH = 32
_BATCH_DIVISOR = 8
"""The ratings are fitted after each batch, which is at least the matches so far divided by this."""
_BOTS_ALWAYS_KEPT = 16
_MIN_FREE_MEMORY = 0.2


@dataclass(frozen=True, kw_only=True)
class TournamentRules:
    game: str
    players: int
    options: Options
    clock: ClockRules
    by_score: bool
    copies: bool
    seed: str

    def __post_init__(self) -> None:
        check_fit(self.game, self.kind, by_score=self.rating == "score", copies=self.copies)

    @cached_property
    def kind(self) -> Kind:
        return game_kind(find_game(self.game), self.players, self.options)

    @property
    def rating(self) -> str:
        """As a ladder's setting."""
        return "score" if self.by_score or not self.kind.has_rivals else "fitted"


class LocalLadder:
    """A bot is known by its place in `names`."""

    def __init__(self, rules: TournamentRules, bots: Mapping[str, LocalBot], matches: int | None) -> None:
        self.rules, self.names, self.bots = rules, list(bots), list(bots.values())
        self._lineups = Lineups([rules.players], {rules.players: rules.kind.teams} if rules.copies else {})
        self._entries = self._lineups.entry_counts[0]
        if len(bots) < min(2, self._entries):
            raise UsageError(
                "A tournament needs at least two bots. Name another, such as house:random, or a folder of bots."
            )
        self.planned = matches or round_matches(len(bots), self._lineups, _USUAL_MATCHES_EACH)
        self.played = 0
        self.tally = SideTally() if rules.kind.has_partners or rules.rating == "score" else Tally()
        self.running = dict.fromkeys(range(len(bots)), START)
        self.benched: set[int] = set()
        self.most_seats = 1
        """The most places that one bot has taken at a table. It is above 1 only if there were too few bots."""
        self._forfeits_in_a_row: Counter[int] = Counter()

    @property
    def bots_share_scores(self) -> bool:
        """In a cooperative game with no more bots than seats, the same bots play together again and again."""
        return not self.rules.kind.has_rivals and 1 < len(self.bots) <= self._entries

    def fit(self, start: Fit | None = None) -> Fit:
        return fit(self.tally, range(len(self.bots)), start=start)

    def play(self, jobs: int) -> Generator[tuple[Sequence[int], Outcome], None, None]:
        """Gives each match with its seating, once it is counted. Close the generator to stop early."""
        plans, seatings = self._plans(), deque[Sequence[int]]()

        def while_memory_lasts() -> Iterator[Plan | None]:
            """Each worker keeps a process for each bot that it has met. A new series lets go of them all."""
            met: set[int] = set()
            for plan in plans:
                if plan:
                    seatings.append(plan.seating)
                yield plan
                if plan and not met.issuperset(plan.seating):
                    met.update(plan.seating)
                    if len(met) > _BOTS_ALWAYS_KEPT and _memory_is_short():
                        return

        while self.played < self.planned:
            with closing(play_series(self.rules.game, self.bots, while_memory_lasts(), jobs)) as outcomes:
                for outcome in outcomes:
                    self._count(seating := seatings.popleft(), outcome.record)
                    yield seating, outcome

    def _plans(self) -> Iterator[Plan | None]:
        """Tables follow only from the results of whole batches, so the number of cores does not change them."""
        rules, fitted = self.rules, None
        matchmaker = Matchmaker(self._lineups, int.from_bytes(seed_from_text(f"tables {rules.seed}", 0)))
        while (start := self.played) < self.planned:
            field = self._field()
            # With too few bots they all count as house bots, which the matchmaker may seat more than once.
            candidates = [Candidate(bot, bot, house=len(field) < self._entries) for bot in field]
            self.most_seats = max(self.most_seats, math.ceil(self._entries / len(field)))
            matchmaker.update(candidates, fitted := self.fit(fitted), by_strength=rules.rating != "score")
            for number in range(start, min(start + max(_MIN_BATCH, len(field), start // _BATCH_DIVISOR), self.planned)):
                table = matchmaker.next_table(field)
                assert table
                spec = Spec(
                    id=secrets.token_hex(5),
                    game=rules.game,
                    options=rules.options,
                    seed=seed_from_text(rules.seed, number),
                    clock=rules.clock,
                    bots=[self.names[bot] for bot in table],
                )
                yield Plan(spec, table)
            yield None

    def _field(self) -> list[int]:
        failing = {bot for bot, forfeits in self._forfeits_in_a_row.items() if forfeits >= BENCH_FORFEITS}
        if len(self.bots) - len(failing | self.benched) >= min(2, self._entries):
            self.benched |= failing
        return [bot for bot in range(len(self.bots)) if bot not in self.benched]

    def _count(self, seating: Sequence[int], record: Record) -> None:
        seats = rated_seats(record, seating)
        ranks = [seat.rank for seat in seats]
        if isinstance(self.tally, Tally):
            self.tally.add(seating, ranks)
        else:
            self.tally.add(seats)
        self.played += 1
        if self.rules.kind.has_partners:
            self.running |= after_sides(self.running, counted_sides(seats))
        else:
            self.running |= after_match(self.running, seating, ranks)
        forfeited = {seat.player for seat in seats if seat.forfeited}
        for bot in set(seating):
            self._forfeits_in_a_row[bot] = self._forfeits_in_a_row[bot] + 1 if bot in forfeited else 0


def _memory_is_short() -> bool:
    memory = psutil.virtual_memory()
    return bool(memory.available < _MIN_FREE_MEMORY * memory.total)
