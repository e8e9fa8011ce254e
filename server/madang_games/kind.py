"""What kind of contest a game is at one table: its teams, its roles, and how scores become ranks."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from madang.errors import MadangError
from madang_games.chance import SEED_BYTES
from madang_games.game import Game, GoodScore, State
from madang_games.options import Options

_SAMPLE_SCORES = (-(10**6), -1000, -100, -10, -2, -1, 0, 1, 2, 3, 5, 10, 20, 21, 22, 50, 100, 1000, 10**6)


@dataclass(frozen=True)
class Kind:
    """All of this is public, and fixed by the number of players and the options."""

    teams: tuple[int, ...]
    """Each seat's team. Where there are no teams, each seat has a number of its own."""
    roles: tuple[str, ...]
    """Each seat's role. Empty if the game names none."""
    good_score: GoodScore
    worst_score: float | None
    """None if the game states none."""

    @property
    def has_partners(self) -> bool:
        return len(set(self.teams)) < len(self.teams)

    @property
    def has_rivals(self) -> bool:
        """False for cooperative and one-seat games, in which only the score tells how well a match went."""
        return len(set(self.teams)) > 1

    @property
    def low_wins(self) -> bool:
        return self.good_score == "low"

    def merit(self, score: float) -> float:
        """The score, with its sign turned where low scores win, so that higher is always better."""
        return -score if self.low_wins else score


def game_kind(game: Game, players: int, options: Options) -> Kind:
    """For resolved options. It may start a state, so keep the answer where you need it often."""
    worst = game.worst_score
    return Kind(
        teams=tuple(teams_of(game, players, options) or range(players)),
        roles=tuple(roles_of(game, players, options)),
        good_score=game.good_score or _good_score_by_rank(game.start(players, options, bytes(SEED_BYTES))),
        worst_score=worst(players, options) if callable(worst) else worst,
    )


def teams_of(game: Game, players: int, options: Options) -> list[int]:
    """Each seat's team, as records and messages have it: empty if every seat plays for itself."""
    teams = list(game.teams(players, options))
    if len(teams) != players or not all(type(team) is int and 0 <= team < 2**32 for team in teams):
        raise MadangError(f"teams() of {game.id} must give each of {players} seats a number from 0, not {teams}.")
    return teams if len(set(teams)) < players else []


def roles_of(game: Game, players: int, options: Options) -> list[str]:
    roles = list(game.roles(players, options))
    if len(roles) not in (0, players) or not all(isinstance(role, str) and role for role in roles):
        raise MadangError(f"roles() of {game.id} must give each of {players} seats a name, not {roles}.")
    return roles


def rank_seats(game: Game, state: State, teams: Sequence[int], forfeited: Collection[int] = ()) -> list[int]:
    """Each seat's rank. Partners share one, and the sides with a forfeit share the rank after all the others."""
    scores: Sequence[float] = state.scores()
    seats = range(len(scores))
    sides = [[other for other in seats if teams[other] == team] for team in teams] or [[seat] for seat in seats]
    stayed = [seat for seat in seats if not any(member in forfeited for member in sides[seat])]
    if game.good_score == "neither":
        of_all = state.rank(scores)
        ranks = _lowest_first([min(of_all[member] for member in sides[seat]) for seat in stayed])
    else:
        kept = [_side_score([scores[member] for member in sides[seat]]) for seat in stayed]
        ranks = _lowest_first(kept) if game.good_score == "low" and not _has_own_rank(state) else state.rank(kept)
    by_seat = dict(zip(stayed, ranks, strict=True))
    return [by_seat.get(seat, len(stayed) + 1) for seat in seats]


def _side_score(scores: Sequence[float]) -> float:
    return scores[0] if len(set(scores)) == 1 else math.fsum(scores) / len(scores)


def _lowest_first(values: Sequence[float]) -> list[int]:
    return [1 + sum(other < value for other in values) for value in values]


def _has_own_rank(state: State) -> bool:
    return type(state).rank is not State.rank


def _good_score_by_rank(state: State) -> GoodScore:
    """For a game that does not say. Its `rank` must put a wide range of scores in exact order, one way or the other."""
    if not _has_own_rank(state):
        return "high"
    try:
        ranks = list(state.rank(_SAMPLE_SCORES))
    except Exception:  # It needs more than scores, such as a finished match.
        return "neither"
    rising = _lowest_first(_SAMPLE_SCORES)
    return "low" if ranks == rising else "high" if ranks == rising[::-1] else "neither"
