"""Seats NEW and OLD on the same deals, among the same opponents, and notices a bot that fails."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from madang.errors import UsageError
from madang_arena.entrants import LocalBot, bot_name
from madang_arena.lab.broken_bots import KEEPS_TIMING_OUT, BrokenBotError, fault_of
from madang_arena.lab.judge import NEW, OLD, seating
from madang_arena.referee import Outcome
from madang_arena.series import Plan
from madang_games import Game, Options, find_game
from madang_games.kind import Kind, game_kind
from madang_games.record import ClockRules, Spec
from madang_house import default_opponent

_USUAL_PLAYERS = 4
_MIN_LATE_MATCHES = 3
_MIN_LATE_SHARE = 0.01
"""A bot keeps timing out when it was late in that many matches, and in that share of the deals."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    game: str
    options: Options
    clock: ClockRules
    bots: Sequence[LocalBot]
    """NEW, OLD, and an opponent for each other seat."""
    seed: str
    margin: float | None
    """In Elo, or by score in points."""
    error: float
    max_matches: int
    jobs: int
    by_score: bool = False
    """A game without rivals is always compared by score."""
    copies: bool = False
    """Whether copies of NEW and OLD take their partners' seats."""
    same_table: bool = False
    """Whether NEW and OLD play in the same match, and then again in each other's seats."""
    playouts: bool | None = False
    """Whether a game with no luck terms of its own gets them from play-outs. None: if that saves time."""

    @property
    def players(self) -> int:
        return len(self.bots) - 1


def check_fit(game: str, kind: Kind, *, by_score: bool, copies: bool) -> None:
    """Refuses a --rating or --partners that this kind of game cannot have."""
    if copies and not kind.has_partners:
        raise UsageError(f"{game} has no teams at a table of {len(kind.teams)}. Leave out --partners.")
    if by_score and kind.good_score == "neither":
        raise UsageError(f"With these options, rank does not follow score in {game}. Leave out --rating.")


class Pairing:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.kind = kind = game_kind(find_game(setup.game), setup.players, setup.options)
        self.by_score = setup.by_score or not kind.has_rivals
        check_fit(setup.game, kind, by_score=self.by_score, copies=setup.copies)
        if setup.same_table and (self.by_score or kind.has_partners):
            raise UsageError("--same-table compares by Elo, in a game where each seat plays for itself. Leave it out.")
        self.share = 1 if setup.copies else fmean(1 / kind.teams.count(team) for team in kind.teams)
        """The tested bot's share of its side's seats."""
        # OLD meets its own copies of the opponents, so that no process sees a deal twice.
        self.bots = [*setup.bots, *setup.bots[2:]]
        self.bots += [setup.bots[bot] for bot in (NEW, OLD) for _ in range(setup.players - 1)] * setup.copies
        self.bots += [setup.bots[NEW], setup.bots[OLD]] * setup.same_table
        self._late: Counter[int] = Counter()

    def order(self, number: int) -> tuple[int, int]:
        """Which of the two bots plays this deal first.

        Workers take plans in turn, so swapping shares out the slower bot.
        """
        jobs = self.setup.jobs
        return (OLD, NEW) if jobs % 2 == 0 and 2 * number // jobs % 2 else (NEW, OLD)

    def plan(self, number: int, bot: int, seed: bytes) -> Plan:
        setup = self.setup
        names = [bot_name(setup.bots[index]) for index in self.seating(number, bot)]
        spec = Spec(
            id=secrets.token_hex(5), game=setup.game, options=setup.options, seed=seed, clock=setup.clock, bots=names
        )
        return Plan(spec, self._processes(number, bot))

    def other_seat(self, number: int) -> int | None:
        """At the same table, the second of the two seats. It goes round, so that each opponent sits out in turn."""
        players = self.setup.players
        return (number + 1 + number // players % (players - 1)) % players if self.setup.same_table else None

    def seating(self, number: int, bot: int) -> list[int]:
        """By seat, the index of its bot in the setup."""
        teams, seat = self.kind.teams, number % self.setup.players
        seated = zip(seating(len(teams), seat, bot, self.other_seat(number)), teams, strict=True)
        return [bot if self.setup.copies and team == teams[seat] else index for index, team in seated]

    def _processes(self, number: int, bot: int) -> list[int]:
        """By seat, the index of its bot in `bots`. Each copy is a bot of its own there, so none sees two hands."""
        players = self.setup.players
        if self.setup.same_table:
            seated = self.seating(number, bot)
            return [index + bot * (2 * players if index <= OLD else players - 1) for index in seated]
        places = zip(seating(players, number % players, bot), self.seating(number, bot), strict=True)
        return [
            place if place <= OLD else place + (bot if index > OLD else 2 + bot) * (players - 1)
            for place, index in places
        ]

    def check(self, outcome: Outcome, number: int, tested: int) -> None:
        """Raises `BrokenBotError`."""
        record = outcome.record
        for seat, bot in enumerate(self.seating(number, tested)):
            entry = record["seats"][seat]
            if not entry["strikes"] and not entry["forfeited"]:
                continue
            self._late[bot] += 1
            often_late = self._late[bot] >= max(_MIN_LATE_MATCHES, _MIN_LATE_SHARE * number)
            if not (fault := fault_of(record, seat) or (KEEPS_TIMING_OUT if often_late else "")):
                continue
            who = {NEW: "NEW", OLD: "OLD"}.get(bot, "The opponent")
            text = f"{who} ({entry['bot']}) {fault}, so there is no verdict. Its log is above."
            raise BrokenBotError(text, fault, outcome, seat, bot)


def opponents(game: Game, players: int | None, against: Sequence[str]) -> list[str]:
    """A BOT for each other seat. Too few are repeated in turn."""
    if players is None:
        players = len(against) + 1 if against else _USUAL_PLAYERS
        players = min(max(players, game.players[0]), game.players[-1])
    if players not in game.players:
        game.resolve(players)  # This raises the usual error for a wrong number of players.
    if len(against) >= players:
        raise UsageError(f"--against names {len(against)} opponents, but {players} players leave {players - 1} seats.")
    against = against or [f"house:{default_opponent(game.id)}"]
    return [against[seat % len(against)] for seat in range(players - 1)]
