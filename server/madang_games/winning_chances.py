"""Each seat's chances to win over the course of a finished match, and the turning points among them.

A position's chances come from play-outs: what is hidden is dealt anew, and the match is played to its end.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from random import Random
from statistics import fmean, pvariance
from typing import Final, Literal, NamedTuple, TypeAlias

from madang.errors import MadangError
from madang_games.game import Game, State, has_redeal
from madang_games.kind import Kind, game_kind, rank_seats
from madang_games.record import Record
from madang_games.replay import replay
from madang_games.sampling import new_chance, sample
from madang_games.story import story_of

MOVER: Final = "mover"

Basis: TypeAlias = int | Literal["mover"] | None
"""Whose knowledge the samples keep: a seat's, a spectator's (None), or that of the first seat that must act."""

MAX_POSITIONS = 32
MAX_PLAYOUTS = 400
MIN_PLAYOUTS = 16
MAX_TURNING_POINTS = 3

_MAX_PLAYOUT_STEPS = 5000
_SHARE_FOR_THE_CHART = 0.75
"""The share of the budget that the chart gets. The rest finds the exact steps of the turning points."""
_MIN_SWING = 0.12
"""The smallest turning point, as a share of the chart's height."""
_MIN_STANDARD_ERRORS = 3
_SHARE_TO_NARROW = 0.6
"""A turning point is narrowed to one half of its stretch if that half holds this much of the swing."""


class NoChancesError(MadangError):
    """The message says why a match has no chances, and may be shown to anybody."""


class Point(NamedTuple):
    decisions: int
    """How many of the record's decisions had been played."""
    values: list[float]
    """By seat. Partners have the same chance."""


class TurningPoint(NamedTuple):
    seat: int
    """The seat whose value changed most."""
    before: Point
    after: Point


@dataclass(frozen=True)
class Chances:
    measure: Literal["wins", "score"]
    """The share of first places, with ties split. In a match without rivals, the mean final score."""
    basis: Basis
    playouts: int
    """From each position."""
    points: list[Point]
    """In order. The last is the real result."""
    turning_points: list[TurningPoint]


def winning_chances(
    record: Record,
    seat: int | None = None,
    *,
    positions: int = MAX_POSITIONS,
    playouts: int = MAX_PLAYOUTS,
    turning_points: int = MAX_TURNING_POINTS,
    spent: Callable[[], float] = float,
) -> Chances:
    """From what the seat knew at each point, or with None from what every seat knew. Raises `NoChancesError`.

    `spent()` is the share of a budget that is used up; at 1 all work stops. With no budget the result is always the
    same. A game that cannot be sampled for a spectator gets the basis `MOVER`.
    """
    match = _SampledMatch(record, seat, spent)
    last = len(match.moments) - 1
    chosen = sorted({round(last * part / positions) for part in range(positions + 1)})
    results = match.play_from(chosen, playouts, _SHARE_FOR_THE_CHART if turning_points else 1)
    done = len(results[0])
    if done < min(playouts, MIN_PLAYOUTS):
        raise NoChancesError("This match takes too long to play out, so it has no chart of chances.")
    means = [value for rows in results.values() for value in _means(rows)]
    least = _MIN_SWING * (1 if match.kind.has_rivals else max(means) - min(means))
    swings = [swing for pair in pairwise(chosen) if (swing := _clear_swing(results, *pair)) and swing.size >= least]
    widest = [_narrowed(match, results, swing) for swing in sorted(swings, reverse=True)[:turning_points]]
    points = {at: Point(match.moments[at], _means(results[at])) for at in sorted(results)}
    return Chances(
        measure="wins" if match.kind.has_rivals else "score",
        basis=match.basis,
        playouts=done,
        points=list(points.values()),
        turning_points=[
            TurningPoint(swing.seat, points[swing.start], points[swing.end])
            for swing in sorted(widest, key=lambda swing: swing.start)
        ],
    )


def final_values(game: Game, kind: Kind, state: State, forfeited: Collection[int] = ()) -> list[float]:
    """By seat, its side's share of first place as the match stands. With no rivals, its score."""
    if not kind.has_rivals:
        return list(state.scores())
    unranked = kind.good_score == "neither" and state.to_act()
    ranks = [1] * state.players if unranked else rank_seats(game, state, kind.teams, forfeited)
    first = {team for team, rank in zip(kind.teams, ranks, strict=True) if rank == min(ranks)}
    return [(team in first) / len(first) for team in kind.teams]


_Results: TypeAlias = dict[int, list[list[float]]]
"""By index in `moments`: each play-out's values."""


class _SampledMatch:
    def __init__(self, record: Record, seat: int | None, spent: Callable[[], float]) -> None:
        self._record, self._seat, self._spent = record, seat, spent
        first, _ = next(replay(record))
        self._game, self._story, state = first.game, story_of(first.game), first.state
        if not has_redeal(state):
            why = "This game's hidden cards cannot be dealt anew, so it has no chart of chances."
            raise NoChancesError(f"{why} {state.why_no_redeal}".strip())
        self.kind = game_kind(first.game, state.players, state.options)
        self.basis: Basis = seat
        try:
            sample(state, seat, new_chance(Random(0)))
        except NotImplementedError:
            self.basis = MOVER
        self.moments = list(self._moments())
        """The numbers of decisions after which the basis saw something new, and that of the end."""

    def play_from(self, chosen: Sequence[int], playouts: int, until: float) -> _Results:
        """Every position gets the same number of play-outs, with the same luck, so that they compare well."""
        wanted = {self.moments[at]: at for at in chosen}
        states = {
            wanted[played]: match.state.copy()
            for match, _ in replay(self._record)
            if (played := len(match.decisions)) in wanted
        }
        results: _Results = {at: [] for at in chosen}
        for number in range(playouts):
            values = {}
            for at, state in states.items():
                values[at] = self._play_out(state, self.moments[at], Random(number), until)
                if self._spent() >= until:
                    return results
            for at, row in values.items():
                results[at].append(row)
        return results

    def _moments(self) -> Iterator[int]:
        told, table = 0, None
        for match, step in replay(self._record):
            state, before = match.state, table
            table = state.observe(self._seat)
            if not step or table != before or state.events(self._seat, told) or self.basis == MOVER:
                yield len(match.decisions)
            told = len(state.history)

    def _play_out(self, state: State, played: int, random: Random, until: float) -> list[float]:
        forfeited = self._known_forfeits(played)
        if seats := state.to_act():
            state = sample(state, seats[0] if self.basis == MOVER else self._seat, new_chance(random))
        choose = self._story.quick_action
        for step in range(1, _MAX_PLAYOUT_STEPS):
            if not (seats := state.to_act()) or (step % 64 == 0 and self._spent() >= until):
                break
            state.play({seat: choose(state, seat, random) for seat in seats})
        return final_values(self._game, self.kind, state, forfeited)

    def _known_forfeits(self, played: int) -> list[int]:
        """A seat learns of the others' forfeits only at the end."""
        seats = list(enumerate(self._record["seats"]))
        if played == len(self._record["decisions"]):
            return [number for number, seat in seats if seat["forfeited"]]
        return [
            number
            for number, seat in seats
            if seat["forfeited_at"] is not None and seat["forfeited_at"] < played and self._seat in (None, number)
        ]


class _Swing(NamedTuple):
    size: float
    gain: float
    seat: int
    start: int
    end: int


def _means(rows: Sequence[Sequence[float]]) -> list[float]:
    return [fmean(column) for column in zip(*rows, strict=True)]


def _clear_swing(results: _Results, start: int, end: int) -> _Swing | None:
    """The largest change of one seat between two positions, of those that the luck of the play-outs cannot explain."""
    swings = []
    for seat in range(len(results[start][0])):
        changes = [after[seat] - before[seat] for before, after in zip(results[start], results[end], strict=True)]
        gain = fmean(changes)
        if abs(gain) > _MIN_STANDARD_ERRORS * sqrt(pvariance(changes) / len(changes)):
            swings.append(_Swing(abs(gain), gain, seat, start, end))
    return max(swings, default=None)


def _narrowed(match: _SampledMatch, results: _Results, swing: _Swing) -> _Swing:
    """Halves the swing's stretch while one half holds most of it. The new positions are added to `results`."""
    playouts = len(results[swing.start])
    while swing.end - swing.start > 1:
        middle = (swing.start + swing.end) // 2
        rows = match.play_from([middle], playouts, 1)[middle]
        if len(rows) < playouts:
            break
        results[middle] = rows
        early = _means(rows)[swing.seat] - _means(results[swing.start])[swing.seat]
        if early / swing.gain >= _SHARE_TO_NARROW:
            swing = swing._replace(size=abs(early), gain=early, end=middle)
        elif (late := swing.gain - early) / swing.gain >= _SHARE_TO_NARROW:
            swing = swing._replace(size=abs(late), gain=late, start=middle)
        else:
            break
    return swing
