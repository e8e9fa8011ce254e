"""Luck terms from play-outs, and NEW and OLD at the same table."""

import json
import math
from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from madang.errors import MadangError
from madang_arena.lab import playout_terms
from madang_arena.lab.judge import EloStanding, Pair
from madang_arena.lab.playout_luck import TRIAL_DEALS, PlayoutLuck
from madang_arena.lab.playout_terms import PlayoutTerms
from madang_arena.lab.sequential import Sample
from madang_games import find_game
from madang_games.chance import seed_from_text
from madang_games.kind import game_kind
from tests.lab.bots import spy_bot
from tests.lab.chance_games import COINS, install_in
from tests.lab.tables import pairs, taker
from tests.support.commands import json_lines, madang, refusal, write


def terms_for(game, players, options):
    return PlayoutTerms(game, game_kind(game, players, game.resolve(players, options)))


def is_about_nothing(terms):
    """Whether every term's mean is within three standard errors of 0."""
    return (np.abs(terms.mean(axis=0)) <= 3 * terms.std(axis=0) / math.sqrt(len(terms))).all()


@pytest.mark.long
def test_the_luck_of_dice_has_a_mean_of_nothing_and_explains_the_result(monkeypatch):
    monkeypatch.setattr(playout_terms, "PLAYOUTS", 4)
    options, calls = COINS.resolve(2, {"bias": "3"}), ["heads", "tails"] * 2
    terms, found, leads = terms_for(COINS, 2, {}), [], []
    for number in range(500):
        state = COINS.start(2, options, seed := seed_from_text("coins", number))
        for turn, call in enumerate(calls):
            state.apply({turn % 2: call})
        decisions = [{"action": call} for call in calls]
        found.append(
            terms.terms({"seed": seed.hex(), "seats": [0, 1], "options": options, "decisions": decisions}, 0, 0)
        )
        leads.append(state.points[0] - state.points[1])
    assert is_about_nothing(np.array(found))
    assert np.corrcoef(np.array(found)[:, 2], leads)[0, 1] > 0.8


@pytest.mark.long
def test_the_luck_of_a_shuffled_deck_has_a_mean_of_nothing(monkeypatch):
    monkeypatch.setattr(playout_terms, "PLAYOUTS", 1)
    options = {"rounds": "1", "removed": "30", "chips": "2"}
    terms = terms_for(find_game("no-thanks"), 2, options)
    played = pairs("no-thanks", taker(20), taker(20), [taker(10)], 300, "deck", options)
    found = np.array([terms.terms(pair.new, pair.seat, 0) for pair in played])
    assert found[:, :2].any(axis=0).all() and is_about_nothing(found)


def luck_taken_off(terms_of, move_ms, wanted=None):
    """In each of some deals whose differences are 1 and -1 in turn."""
    record = {"decisions": [{"ms": move_ms}]}
    luck = PlayoutLuck(SimpleNamespace(difference=terms_of), 2, wanted)
    return [luck.luck_in(Pair(n, 0, record, record), (-1) ** n) for n in range(TRIAL_DEALS + 2)]


def telling(pair):
    return np.array([(-1) ** pair.number, 0, 0])


def test_play_outs_count_only_after_a_trial_in_which_they_saved_time():
    assert luck_taken_off(telling, 1000) == pytest.approx([0] * TRIAL_DEALS + [1, -1], abs=0.05)
    assert not any(luck_taken_off(telling, 0))
    assert not any(luck_taken_off(lambda pair: np.array([(-1) ** (pair.number // 2), 0, 0]), 1000))
    assert any(luck_taken_off(telling, 0, wanted=True))
    assert not any(luck_taken_off(telling, 1000, wanted=False))


def test_a_game_that_fails_in_a_play_out_is_compared_without_them():
    assert not any(luck_taken_off(lambda pair: 1 / 0, 1000))
    with pytest.raises(MadangError, match="Add --no-playouts"):
        luck_taken_off(lambda pair: 1 / 0, 1000, wanted=True)


@pytest.mark.long
def test_with_a_seed_play_outs_are_used_only_if_asked_for_and_narrow_the_interval(tmp_path):
    source = "import madang\nmadang.run(lambda turn: {!r})"
    new, old = (write(tmp_path / f"{call}.py", source.format(call)) for call in ("heads", "tails"))
    flags = ("--game", "fewest", "--players", 1, "-o", "rounds=1", "--max-matches", 120, "--jobs", 1, "--json")
    env = install_in(tmp_path)
    asked, plain = (
        json.loads(madang("compare", new, old, *flags, "--seed", 1, *more, env=env).stdout)
        for more in (["--playouts"], [])
    )
    assert (asked["playouts"], plain["playouts"]) == (True, False)
    assert asked["score_high"] - asked["score_low"] < plain["score_high"] - plain["score_low"]


@pytest.mark.parametrize(("players", "opponents_elo"), list(product([2, 3, 6], [0, -150])))
def test_elo_at_the_same_table_is_on_the_ladders_scale(players, opponents_elo):
    def expected(own, other):
        return np.mean([1 / (1 + 10 ** ((rival - own) / 400)) for rival in [other] + [opponents_elo] * (players - 2)])

    new, old = expected(40, -40), expected(-40, 40)
    standing = EloStanding(20, 0.05, Sample(10**6), results=(new + old) * 10**6, direct=1 / (players - 1))
    assert standing.elo_of(new - old) == pytest.approx(80, rel=1e-3)
    assert standing.elo_of(5) > 1000


@pytest.mark.long
def test_at_the_same_table_the_two_swap_seats_and_no_process_sees_a_deal_twice(tmp_path):
    new, old = spy_bot(tmp_path / "new.py"), spy_bot(tmp_path / "old.py")
    flags = ("--game", "no-thanks", "-o", "rounds=1", "--players", 3, "--max-matches", 12, "--jobs", 1, "--json")
    assert json.loads(madang("compare", new, old, "--same-table", *flags).stdout)["deals_differing"] == 0
    seats = Counter()
    for file in tmp_path.glob("*.seen"):
        starts = [line["match_start"] for line in json_lines(file.read_text()) if "match_start" in line]
        assert len({start["commitment"] for start in starts}) == len(starts) == 6
        seats.update((start["commitment"], start["seat"]) for start in starts)
    assert len(seats) == 6 * 2 and set(seats.values()) == {2}


@pytest.mark.long
def test_the_same_table_finds_the_stronger_bot_and_is_refused_where_it_has_no_meaning(tmp_path):
    bots, flags = ("compare", "house:basic", "house:random", "--same-table"), ("--seed", 1, "--jobs", 1, "--json")
    found = json.loads(madang(*bots, "--game", "no-thanks", "-o", "rounds=1", *flags).stdout)
    assert found["verdict"] == "better" and 0 < found["low"] < found["elo"] < found["high"]
    assert "compares by Elo" in refusal(*bots, "--game", "no-thanks", "--rating", "score")
    assert "fill both seats" in refusal(*bots, "--game", "no-thanks", "--against", "house:basic")
