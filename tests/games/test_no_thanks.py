import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from madang.errors import UsageError
from madang_games import IllegalActionError
from madang_games.match import Match
from madang_games.no_thanks import GAME
from madang_games.no_thanks.rules import round_score


def start(players=3, preset=None, **options):
    return GAME.start(players, GAME.resolve(players, options, preset), bytes(32))


def play(state, *actions):
    for action in actions:
        state.apply({state.mover: action})


@pytest.mark.parametrize(
    ("cards", "chips", "score"),
    [
        ([34], 24, 10),
        ([10, 11], 0, 10),
        ([33, 34], 5, 28),
        ([27, 28, 29, 30], 29, -2),
        ([9, 10, 11, 12, 14, 16], 0, 39),
    ],
)
def test_a_run_counts_as_its_lowest_card_and_a_chip_as_minus_one(cards, chips, score):
    assert round_score(cards, chips) == score


@pytest.mark.parametrize(("players", "chips"), [(2, 11), (5, 11), (6, 9), (7, 7), (12, 4)])
def test_the_chips_are_shared_out(players, chips):
    assert start(players).chips == [chips] * players


def test_nine_cards_are_put_aside_and_24_played():
    state = start()
    assert (len(state.aside), state.observe(0)["cards_left"], state.to_act()) == (9, 23, (0,))
    assert sorted([*state.aside, *state.deck, state.card]) == list(range(3, 36))


def test_a_pass_costs_a_chip_and_a_take_wins_them():
    state = start()
    card = state.card
    play(state, "pass", "pass", "take")
    assert (state.chips, state.cards, state.chips_on_card) == ([10, 10, 13], [[], [], [card]], 0)


@pytest.mark.parametrize(("after_take", "mover"), [("next", 2), ("same", 1)])
def test_after_take_says_who_decides_on_the_new_card(after_take, mover):
    state = start(after_take=after_take)
    play(state, "pass", "take")
    assert state.to_act() == (mover,)


def test_with_no_chip_a_player_cannot_pass():
    state = start(2, chips=1)
    assert state.fallback(0) == "pass"
    play(state, "pass", "pass")
    assert (state.legal_actions(0), state.fallback(0)) == (("take",), "take")
    with pytest.raises(IllegalActionError, match="may play take"):
        play(state, "pass")


def test_a_forced_take_is_an_event_but_no_decision():
    match = Match(GAME, 2, GAME.resolve(2, {"chips": "1"}), bytes(32))
    card = match.state.card
    for seat in (0, 1):
        match.play([{"seat": seat, "action": "pass", "ms": 0, "fallback": False}])
    assert {"took": {"seat": 0, "card": card, "chips": 2}} in match.state.events(1)
    assert len(match.decisions) == 2


def test_rounds_begin_with_the_next_seat_and_new_chips_and_their_scores_add_up():
    state = start(2, rounds=3, removed=32)
    cards = []
    for first_seat in (0, 1, 0):
        assert (state.mover, state.chips, state.cards) == (first_seat, [11, 11], [[], []])
        cards.append(state.card)
        play(state, "pass", "take")
    assert len(set(cards)) > 1
    assert state.to_act() == ()
    assert state.scores() == [-10 + cards[1] - 12 - 10, cards[0] - 12 - 10 + cards[2] - 12]


@pytest.mark.parametrize(
    ("outcome", "totals", "ranks"),
    [
        ("lowest-wins", [5, 5, 9], [1, 1, 3]),
        ("lowest-wins", [7, -2, 9], [2, 1, 3]),
        ("highest-loses", [7, -2, 9], [1, 1, 3]),
        ("highest-loses", [9, 2, 9, 4], [3, 1, 3, 1]),
        ("highest-loses", [4, 4], [1, 1]),
    ],
)
def test_ranks(outcome, totals, ranks):
    assert start(outcome=outcome).rank(totals) == ranks


def test_others_chips_show_only_under_open_chips():
    assert all("chips" not in player for player in start().observe(0)["players"])
    assert "my_chips" not in start().observe(None)
    assert [player["chips"] for player in start(open_chips="true").observe(0)["players"]] == [11, 11, 11]


def test_the_boxed_preset_gives_way_to_an_option():
    assert GAME.resolve(3, preset="boxed") == GAME.resolve(3, {"after_take": "same", "rounds": "1"})
    assert GAME.resolve(3, {"rounds": " 2"}, "boxed")["rounds"] == "2"


@pytest.mark.parametrize(
    ("players", "options", "words"),
    [
        (1, {}, "2 to 12 players, not 1"),
        (13, {}, "2 to 12 players"),
        (2, {"round": "1"}, "Did you mean 'rounds'"),
        (2, {"rounds": "21"}, "from 1 to 20"),
        (2, {"removed": "many"}, "from 0 to 32"),
        (2, {"after_take": "sam"}, "Did you mean 'same'"),
    ],
)
def test_a_refusal_says_what_is_allowed(players, options, words):
    with pytest.raises(UsageError, match=words):
        GAME.resolve(players, options)


@given(st.integers(2, 12), st.integers(1, 55), st.integers(0, 32), st.integers())
def test_cards_and_chips_are_conserved(players, chips, removed, dice):
    state, choose = start(players, chips=chips, removed=removed, rounds=1), random.Random(dice).choice
    while state.to_act():
        held = [card for hand in state.cards for card in hand]
        assert sorted([*held, *state.deck, *state.aside, state.card]) == list(range(3, 36))
        assert sum(state.chips) + state.chips_on_card == players * chips
        play(state, choose(state.legal_actions(state.mover)))
    assert sum(map(len, state.cards)) == 33 - removed
