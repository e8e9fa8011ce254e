"""The spec of a match, and its record: one JSON object, from which the whole match can be played again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

from madang.errors import UsageError
from madang_games.options import Options

FORMAT = 1

Reason: TypeAlias = Literal["late", "illegal", "forfeit"]

_A_DAY_MS = 86_400_000
_MAX_STRIKES = 1000
_MAX_SCORE = 2**31 - 1


@dataclass(frozen=True)
class ClockRules:
    """The clock of a match. The protocol's Clock has the same fields, and says what they mean."""

    move_ms: int = 1000
    bank_ms: int = 5000
    startup_ms: int = 10_000
    strikes: int = 3

    def __post_init__(self) -> None:
        ranges = {"move_ms": (1, _A_DAY_MS), "strikes": (1, _MAX_STRIKES)}
        for setting in fields(self):
            low, high = ranges.get(setting.name, (0, _A_DAY_MS))
            if not low <= (value := getattr(self, setting.name)) <= high:
                raise UsageError(f"{setting.name.replace('_', '-')} must be from {low} to {high}, not {value}.")


@dataclass(frozen=True, kw_only=True)
class Spec:
    """Everything about a match that is fixed before it starts."""

    id: str
    game: str
    options: Options
    """A value for every option, as `Game.resolve` gives them."""
    seed: bytes = field(repr=False)
    clock: ClockRules
    bots: Sequence[str]
    """The bots' names, by seat."""
    versions: Sequence[int] = ()
    params: Sequence[Mapping[str, str]] = ()
    """Each bot's parameters, by seat. Empty if no bot has any."""
    ladder: str | None = None
    round: int | None = None


class Decision(TypedDict):
    seat: int
    action: str
    ms: float
    fallback: bool
    reason: NotRequired[Reason]
    """Only on a fallback."""


class Score(TypedDict):
    """The part of a `SeatRecord` that holds its score."""

    score: int
    exact_score: NotRequired[float]


class SeatRecord(TypedDict):
    bot: str
    version: int
    """The number of an uploaded version, else 0."""
    score: int
    exact_score: NotRequired[float]
    """Only where the game's scores are floats. `score` is then the nearest whole number of 32 bits."""
    rank: int
    strikes: int
    forfeited: bool
    forfeited_at: int | None
    """How many decisions had been played when the seat forfeited."""


class Record(TypedDict):
    format: int
    id: str
    game: str
    rules_version: int
    engine: NotRequired[str]
    """Only where a library holds the rules: its name and version."""
    options: dict[str, str]
    clock: dict[str, int]
    seed: str
    commitment: str
    played_at: str
    """When the match began: ISO 8601, in UTC."""
    ladder: str | None
    round: int | None
    teams: NotRequired[list[int]]
    """Each seat's team. Only where some seats are partners."""
    roles: NotRequired[list[str]]
    """Each seat's role. Only where the game names roles."""
    seats: list[SeatRecord]
    decisions: list[Decision]
    """Every turn that was not a forced move, in order. Simultaneous ones go by seat."""


def recorded_scores(scores: Sequence[float]) -> list[Score]:
    """A state's final scores as a record holds them."""
    if not all(map(math.isfinite, scores)):
        raise ValueError(f"scores() must give finite numbers, not {list(scores)}")
    whole = [min(max(round(score), -_MAX_SCORE), _MAX_SCORE) for score in scores]
    if whole == list(scores) and all(isinstance(score, int) for score in scores):
        return [{"score": score} for score in whole]
    return [{"score": score, "exact_score": float(exact)} for score, exact in zip(whole, scores, strict=True)]


def exact_score(seat: Score) -> float:
    """A seat's score, with its fraction if it has one."""
    return seat.get("exact_score", seat["score"])


def teams_in(record: Record) -> Sequence[int]:
    """Each seat's team. Where there are no teams, each seat has a number of its own."""
    return record.get("teams") or range(len(record["seats"]))


def first_places(record: Record) -> dict[int, float]:
    """By team, its share of first place. Teams that tie split it."""
    ranks = {team: seat["rank"] for team, seat in zip(teams_in(record), record["seats"], strict=True)}
    first = [team for team, rank in ranks.items() if rank == min(ranks.values())]
    return {team: (team in first) / len(first) for team in ranks}


def result(record: Record, seat: int) -> float:
    """The share of its rivals that the seat finished above, with a tie as half: what a ladder rates."""
    ranks = [entry["rank"] for entry in record["seats"]]
    teams = teams_in(record)
    rivals = [rank for rank, team in zip(ranks, teams, strict=True) if team != teams[seat]]
    return sum((ranks[seat] < rank) + (ranks[seat] <= rank) for rank in rivals) / (2 * max(1, len(rivals)))


def has_rivals(record: Record) -> bool:
    """False for a cooperative or one-seat match, whose ranks say nothing."""
    return len(set(teams_in(record))) > 1


def score_text(score: float) -> str:
    """For people: 12, or 0.333."""
    return f"{score:z.3f}".rstrip("0").rstrip(".")
