"""The checks of a finished match: its scores, its ranks, and what the game states about them."""

from collections.abc import Sequence
from itertools import combinations

from madang.errors import MadangError
from madang_games.conformance.trial import Trial
from madang_games.kind import Kind, game_kind, rank_seats

_SCORE_LIMIT = 2**31


def check_result(trial: Trial, directions: set[bool]) -> None:
    """`directions` gathers, over all matches, whether it is the higher score that ranks better."""
    setup, scores = trial.setup, trial.state.scores()
    if len(scores) != setup.players or not all(map(_is_score, scores)):
        raise trial.error(f"scores() must give each seat a whole number or a float, within 32 bits, not {scores}.")
    try:
        kind = game_kind(setup.game, setup.players, setup.options)
    except MadangError as error:
        raise trial.error(str(error)) from None
    _check_ranks(trial, scores, directions)
    _check_worst_score(trial, scores, kind)
    if not kind.has_rivals and setup.game.good_score == "neither":
        raise trial.error('With no rivals only the score counts, so good_score must be "high" or "low".')
    for seat in range(setup.players):
        rank_seats(setup.game, trial.state, kind.teams, forfeited=[seat])


def _is_score(score: object) -> bool:
    return isinstance(score, int | float) and not isinstance(score, bool) and -_SCORE_LIMIT <= score < _SCORE_LIMIT


def _check_ranks(trial: Trial, scores: Sequence[float], directions: set[bool]) -> None:
    game, state = trial.setup.game, trial.state
    # After forfeits, only the other seats are ranked. Where rank does not follow score, all seats always are.
    for first in range(1 if game.good_score == "neither" else len(scores) + 1):
        ranks = list(state.rank(scores[first:]))
        fault = _numbering_fault(scores[first:], ranks)
        if game.good_score != "neither":
            fault = fault or _order_fault(scores[first:], ranks, directions)
        if fault:
            raise trial.error(f"The ranks {ranks} do not agree with the scores {scores[first:]}: {fault}.")
    if game.good_score in ("high", "low"):
        ranks, sign = rank_seats(game, state, []), 1 if game.good_score == "high" else -1
        if ranks != [1 + sum(sign * other > sign * score for other in scores) for score in scores]:
            raise trial.error(f'good_score is "{game.good_score}", but the scores {scores} get the ranks {ranks}.')


def _numbering_fault(scores: Sequence[float], ranks: list[int]) -> str | None:
    if len(ranks) != len(scores) or ranks != [1 + sum(other < rank for other in ranks) for rank in ranks]:
        return "each rank must be 1 plus the number of better seats, as in 1, 1, 3"
    return None


def _order_fault(scores: Sequence[float], ranks: list[int], directions: set[bool]) -> str | None:
    cure = 'If rank does not follow score, say good_score="neither"'
    for (score, rank), (other_score, other_rank) in combinations(zip(scores, ranks, strict=True), 2):
        if rank != other_rank:
            if score == other_score:
                return f"equal scores must share a rank. {cure}"
            directions.add((score > other_score) == (rank < other_rank))
    return f"higher scores must always rank better, or always worse. {cure}" if len(directions) > 1 else None


def _check_worst_score(trial: Trial, scores: Sequence[float], kind: Kind) -> None:
    if (worst := kind.worst_score) is None:
        return
    if not _is_score(worst):
        raise trial.error(f"worst_score must be a number within 32 bits, not {worst!r}.")
    if (kind.good_score == "high" and min(scores) < worst) or (kind.good_score == "low" and max(scores) > worst):
        raise trial.error(f"worst_score is {worst}, but the scores {scores} hold a worse one, so a forfeit would pay.")
