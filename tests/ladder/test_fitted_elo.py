import math
from itertools import combinations

import choix
import numpy as np
import pytest

from madang_ladder.ratings import fitted, model
from madang_ladder.ratings.fitted import fit
from madang_ladder.ratings.model import ELO_PER_LOGIT
from madang_ladder.ratings.tally import HeadToHead, Tally
from tests.support.simulation import held, matchmade_season, play, random_season, random_tables


def tally_of(*matches):
    """Each match is its players in finishing order."""
    tally = Tally()
    for players in matches:
        tally.add(players, range(1, len(players) + 1))
    return tally


def elos(result):
    return {player: rating.elo for player, rating in result.ratings.items()}


@pytest.mark.parametrize("seats", [2, 4])
def test_the_fit_agrees_with_choix(seats):
    chance = np.random.default_rng(1)
    tables = random_tables(12, seats, 300, chance)
    orders = np.take_along_axis(tables, np.argsort(play(chance.normal(0, 200, 12), tables, chance)), 1).tolist()
    pairs = [pair for order in orders for pair in combinations(order, 2)]
    theirs = choix.opt_pairwise(12, pairs, alpha=(ELO_PER_LOGIT / 400) ** 2 / 2, tol=1e-9)
    assert elos(fit(tally_of(*orders), range(12))) == pytest.approx(
        dict(enumerate(1500 + ELO_PER_LOGIT * theirs)), abs=0.01
    )


@pytest.mark.parametrize(("bots", "seats", "matches"), [(20, 2, 600), (20, 4, 300), (6, 4, 100)])
def test_intervals_hold_the_truth_95_times_in_100(bots, seats, matches):
    intervals, ranges = np.mean([held(*random_season(bots, seats, matches, seed)) for seed in range(250)], axis=(0, 1))
    assert 0.93 <= intervals <= 0.97
    assert ranges >= 0.95


def test_intervals_hold_at_the_tables_that_the_matchmaker_chooses():
    intervals, _ = np.mean([held(*matchmade_season(100, 4, 500, seed)) for seed in range(10)], axis=(0, 1))
    assert 0.93 <= intervals <= 0.97


def test_the_order_of_matches_and_the_way_they_are_added_leave_no_trace():
    chance = np.random.default_rng(2)
    tables, ranks = chance.integers(9, size=(200, 4)) * 1000, chance.integers(1, 4, (200, 4))
    at_once, singly = Tally(), Tally()
    at_once.add_many(tables, ranks)
    for at in chance.permutation(200):
        singly.add(tables[at].tolist(), ranks[at].tolist())
        singly.pairs()
    assert fit(at_once, at_once.players()).ratings == fit(singly, singly.players()).ratings


def test_a_voided_match_leaves_no_trace_and_a_copy_keeps_it():
    tally = tally_of((1, 2), (3, 1, 2))
    copy = tally.copy()
    tally.remove((3, 1, 2), (1, 2, 3))
    assert fit(tally, [1, 2]).ratings == fit(tally_of((1, 2)), [1, 2]).ratings
    assert (tally.players(), copy.players(), copy.head_to_head(1)[2].wins) == ([1, 2], [1, 2, 3], 2)
    with pytest.raises(ValueError, match="had not been added"):
        tally.remove((2, 1), (1, 2))


def test_head_to_head_counts_each_seat_of_a_house_bot_and_the_match_once():
    tally = Tally()
    tally.add((7, 3, 7, 7), (1, 2, 2, 4))
    tally.add((3, 7), (1, 2))
    assert tally.head_to_head(3) == {7: HeadToHead(wins=2, draws=1, losses=1)}
    assert tally.head_to_head(7)[3].score == 0.375
    assert tally.matches(7) == 2


@pytest.mark.parametrize("matches", [1, 50, 100_000])
def test_a_bot_that_wins_or_loses_every_match_is_finite(matches):
    tally = Tally()
    tally.add_many(np.tile([1, 2, 3], (matches, 1)), np.tile([1, 2, 3], (matches, 1)))
    result = fit(tally, [3, 2, 1])
    assert list(result.ratings) == [1, 2, 3]
    assert all(math.isfinite(r.low) and r.low < r.elo < r.high < 5000 for r in result.ratings.values())
    upside_down = fit(tally_of(*[(3, 2, 1)] * 500), [1, 2, 3])
    assert elos(fit(tally, [1, 2, 3], start=upside_down)) == pytest.approx(elos(result), abs=1e-3)


def test_bots_without_a_match_share_1500_and_every_rank():
    result = fit(Tally(), [1, 2, 3])
    assert {(r.elo, round(r.high), r.rank, r.best_rank, r.worst_rank) for r in result.ratings.values()} == {
        (1500, 2284, 1, 1, 3)
    }
    assert not result.settled
    assert fit(Tally(), []).ratings == {}


def test_a_newcomer_does_not_widen_the_intervals_of_others():
    tally = tally_of(*[(1, 2), (2, 1)] * 50)
    assert fit(tally, [1, 2, 3]).ratings[1].low == pytest.approx(fit(tally, [1, 2]).ratings[1].low)


def test_a_new_version_starts_from_the_last_that_played():
    tally = tally_of(*[(1, 2)] * 30, *[(2, 1)] * 10)
    result = fit(tally, [2, 4], predecessors={4: 3, 3: 1})
    assert list(result.ratings) == [4, 2]
    assert result.ratings[4].elo == pytest.approx(fit(tally, [1, 2]).ratings[1].elo)
    assert (result.ratings[4].provisional, result.ratings[2].provisional) == (True, False)
    assert result.ratings[2].deviation > 10


def test_ranks_settle_only_when_every_neighbour_is_apart():
    close = [(1, 2, 3)] * 52 + [(1, 3, 2)] * 48
    result = fit(tally_of(*close), [1, 2, 3])
    assert [(r.best_rank, r.worst_rank) for r in result.ratings.values()] == [(1, 1), (2, 3), (2, 3)]
    assert not result.settled
    assert fit(tally_of(*close, *[(1, 2, 3)] * 100), [1, 2, 3]).settled


def test_the_sparse_way_for_very_many_versions_gives_the_same_ratings(monkeypatch):
    chance = np.random.default_rng(3)
    tables = random_tables(60, 4, 1000, chance)
    tally = Tally()
    tally.add_many(tables, play(chance.normal(0, 200, 60), tables, chance))
    predecessors = {player: player + 20 for player in range(40)}
    dense = fit(tally, range(20), predecessors)
    for module in fitted, model:
        monkeypatch.setattr(module, "DENSE_PLAYERS", 30)
    sparse = fit(tally, range(20), predecessors)
    assert elos(sparse) == pytest.approx(elos(dense), abs=1e-3)
    assert [r.deviation for r in sparse.ratings.values()] == pytest.approx(
        [r.deviation for r in dense.ratings.values()], rel=0.02
    )
