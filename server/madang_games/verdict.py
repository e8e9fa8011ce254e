"""A match's goal, and why it ended as it did, in words that are right for any game."""

from collections.abc import Collection, Sequence
from statistics import fmean

from madang.words import listed
from madang_games.game import Game, State
from madang_games.kind import Kind, game_kind, rank_seats
from madang_games.options import Options
from madang_games.record import score_text
from madang_games.story import story_of

_BEST = {"high": "highest", "low": "lowest"}


def goal(game: Game, kind: Kind, options: Options) -> str:
    if own := story_of(game).goal(options):
        return own
    if not (best := _BEST.get(kind.good_score)):
        return "The game's rules decide who wins, not the score alone." if kind.has_rivals else "Reach a good score."
    if not kind.has_rivals:
        return f"{'Together, reach' if kind.has_partners else 'Reach'} the {best} score that you can."
    return f"The {'side' if kind.has_partners else 'seat'} with the {best} score wins."


def ranking(game: Game, kind: Kind, options: Options) -> str:
    """Such as "lowest wins". Empty if scores do not tell."""
    best = _BEST.get(kind.good_score)
    return story_of(game).ranking(options) or (f"{best} {'wins' if kind.has_rivals else 'is best'}" if best else "")


def verdict(game: Game, state: State, forfeited: Collection[int], names: Sequence[str]) -> list[str]:
    """Sentences on a finished match: who won, by which rule, and what the game's `Story` adds."""
    kind = game_kind(game, state.players, state.options)
    ranks = rank_seats(game, state, kind.teams, forfeited)
    sides = [[seat for seat, own in enumerate(kind.teams) if own == team] for team in dict.fromkeys(kind.teams)]
    stayed = sorted((side for side in sides if set(side).isdisjoint(forfeited)), key=lambda side: ranks[side[0]])
    first = [side for side in stayed if ranks[side[0]] == 1]
    words = _Words(kind, state.scores(), names)
    sentences = [words.outcome(first, stayed[len(first) :]) if kind.has_rivals else words.joint_score()]
    if forfeited:
        loser = "a side with a forfeit" if kind.has_partners else "a seat that forfeits"
        cost = f"{loser} ranks last, whatever its score" if kind.has_rivals else "the match counts as lost"
        sentences.append(f"{listed([names[seat] for seat in sorted(forfeited)])} forfeited, and {cost}.")
    sentences.append(story_of(game).why(state, [seat for side in first for seat in side], names))
    return [sentence for sentence in sentences if sentence]


class _Words:
    def __init__(self, kind: Kind, scores: Sequence[float], names: Sequence[str]) -> None:
        self._kind, self._scores, self._names = kind, scores, names

    def joint_score(self) -> str:
        scores = listed(list(dict.fromkeys(map(score_text, self._scores))))
        how = "The seats played together" if self._kind.has_partners else "The seat played alone"
        return f"{how}, so only the score counts: {scores}."

    def outcome(self, first: list[list[int]], behind: list[list[int]]) -> str:
        """From the sides in first place, and the other sides without a forfeit, best first."""
        if not first:
            return "Nobody wins."
        winners = self._named([seat for side in first for seat in side])
        verb = "share first place" if len(first) > 1 else "win" if len(first[0]) > 1 else "wins"
        if len(first) == 1 and not behind:
            return f"{winners} {verb}, as every rival forfeited."
        if not (best := _BEST.get(self._kind.good_score)):
            return f"{winners} {verb}."
        if not behind:
            return f"{winners} {verb}, with equal scores of {self._score(first[0])}."
        score = (
            "mean score" if any(len({self._scores[seat] for seat in side}) > 1 for side in first + behind) else "score"
        )
        rival = f"{self._score(behind[0])} for {self._named(behind[0])}"
        among = " of those who did not forfeit" if len(first + behind) < len(set(self._kind.teams)) else ""
        return f"{winners} {verb} with the {best} {score}{among}: {self._score(first[0])}, against {rival}."

    def _named(self, seats: Sequence[int]) -> str:
        return listed([self._names[seat] for seat in seats])

    def _score(self, side: Sequence[int]) -> str:
        return score_text(fmean(self._scores[seat] for seat in side))
