"""Finds three players that no ranking can put in one line: A beats B, B beats C, and C beats A. See docs/ratings.md.

If the players do have an order, any cycle needs a pair whose weaker player seems to win. So each pair that has met
gets an equal part of the false-alarm rate, which then holds for all triples at once. The evidence for a pair is a
likelihood ratio. By Ville's inequality, the rate therefore also holds however often a growing season is looked at.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from madang_ladder.ratings.tally import HeadToHead, Ints, Tally

if TYPE_CHECKING:
    from madang_ladder.ratings.side_tally import SideTally

FALSE_ALARM_RATE = 0.05

_WINNING_CHANCES = np.array([0.53, 0.57, 0.65, 0.85])
"""What the evidence weighs against an even chance: from a slight edge to a large one."""


class Edge(NamedTuple):
    winner: int
    loser: int
    results: HeadToHead
    """From the winner's side."""


def find_cycle(
    tally: "Tally | SideTally", players: Collection[int], seats_each: Mapping[int, int] | None = None
) -> list[Edge]:
    """The surest cycle among the players, as three edges that follow on from each other. Empty if there is none.

    `seats_each` lists those that can be on several sides of one match, such as house bots, with the most sides.
    Such a match gives a pair several results, which are worth only one.
    """
    winner, loser, wins, losses = _decided(tally)
    kept = np.isin(winner, list(players)) & np.isin(loser, list(players))
    pairs = int(np.count_nonzero(kept & (winner < loser)))
    winner, loser, wins, losses = (column[kept & (wins > losses)] for column in (winner, loser, wins, losses))
    repeats = np.ones(len(wins))
    for player, seats in (seats_each or {}).items():
        repeats[(winner == player) | (loser == player)] *= seats
    ratios = np.outer(wins, np.log(2 * _WINNING_CHANCES)) + np.outer(losses, np.log(2 - 2 * _WINNING_CHANCES))
    evidence = np.logaddexp.reduce(ratios / repeats[:, None], axis=1) - np.log(len(_WINNING_CHANCES))
    sure = np.flatnonzero(evidence >= np.log(max(pairs, 1) / FALSE_ALARM_RATE))
    surest_first = sure[np.argsort(-evidence[sure], kind="stable")]

    beats: defaultdict[int, set[int]] = defaultdict(set)
    beaten_by: defaultdict[int, set[int]] = defaultdict(set)
    for a, b in zip(winner[surest_first].tolist(), loser[surest_first].tolist(), strict=True):
        if third := beats[b] & beaten_by[a]:
            c = min(third)
            return [Edge(one, other, tally.head_to_head(one)[other]) for one, other in ((a, b), (b, c), (c, a))]
        beats[a].add(b)
        beaten_by[b].add(a)
    return []


def _decided(tally: "Tally | SideTally") -> Ints:
    """The rows are a player, its rival, its wins and its losses. Each pair has a column from either side."""
    if isinstance(tally, Tally):
        one, other, wins, _, losses, _ = tally.pairs()
    else:
        sides, players = tally.sides(), np.array(tally.players(), np.int64)
        present = (sides.shares(tally.players()) > 0).astype(np.int64)
        left, right = sides.rivals
        own, rival = np.concatenate([left, right]), np.concatenate([right, left])
        won = sides.rank[own] < sides.rank[rival]
        above = (present[own[won]].T @ present[rival[won]]).toarray()
        rows, columns = np.nonzero(np.triu(above + above.T, 1))
        one, other, wins, losses = players[rows], players[columns], above[rows, columns], above[columns, rows]
    return np.hstack([[one, other, wins, losses], [other, one, losses, wins]])
