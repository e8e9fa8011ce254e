"""The standard game. Seat 0 moves, and every expected cell is worked out from the manual."""

from collections import Counter

import pytest

from madang_games import IllegalActionError
from tests.support.astro_race import EVERY_CARD, cells, column, give, player, start, table, told, turn

A, B, C = range(3)


@pytest.mark.parametrize(
    ("card", "action", "callers", "after", "removed", "scores"),
    [
        (3, "move 5", [], [11, 2, 11], [0, 0, 0], [0, 0, 0]),
        (7, "move 4", [B, C], [10, 0, 0], [0, 1, 1], [0, 0, 0]),
        (7, "move 3", [B, C], [0, 9, 0], [1, 0, 0], [0, 0, 1]),
        ("close", "move 2", [B, C], [0, 11, 0], [1, 0, 0], [0, 0, 1]),
        ("close", "move 2 reveal", [], [11, 2, 11], [0, 0, 0], [0, 0, 0]),
        ("close", "move 5 reveal", [], [0, 2, 11], [0, 0, 0], [1, 0, 0]),
        ("black-hole", "move 1", [B], [0, 2, 0], [1, 0, 1], [0, 0, 0]),
        ("black-hole", "move 1 reveal", [], [7, 0, 0], [0, 1, 1], [0, 0, 0]),
        ("double", "move 3", [B], [0, 6, 11], [1, 0, 0], [0, 0, 0]),
        ("majority", "move 3", [B], [0, 12, 0], [1, 0, 0], [0, 0, 1]),
        ("retrograde", "move 3", [C], [0, 12, 3], [1, 0, 0], [0, 0, 0]),
        ("retrograde", "move 3 reveal", [], [5, 12, 3], [0, 0, 0], [0, 0, 0]),
    ],
)
def test_the_examples_of_the_rules(card, action, callers, after, removed, scores):
    state = turn(table(6, 2, 11), card, action, callers, then=[4])
    assert (cells(state), column(state, "removed"), state.scores()) == (after, removed, scores)
    assert bool(told(state, "shown")) == (bool(callers) or "reveal" in action)


def test_set_up():
    state = start()
    view = state.observe(None)
    waiting = {"position": 0, "groups": [{"cell": 0, "size": 1}], "reserve": 9, "arrived": 0, "removed": 0, "score": 0}
    assert view["players"] == [waiting] * 3
    assert (view["round"], view["phase"], view["mover"], view["cards_left"], view["finish"]) == (0, "claim", 0, 39, 14)
    deck = Counter([*state.secrets()["decks"][0], str(state.card)])
    assert [deck.pop(str(mark)) for mark in range(2, 9)] == [2, 4, 4, 4, 4, 4, 5]
    assert deck == {"close": 2, "black-hole": 2, "double": 2, "majority": 2, "retrograde": 2, "joker": 3}


def test_a_seed_deals_the_same_cards_for_good():
    """Stored records depend on it."""
    assert start().secrets()["decks"][0][:6] == ["7", "6", "majority", "7", "7", "2"]
    assert [deck[:3] for deck in start(2, deck="personal").secrets()["decks"]] == [
        ["7", "4", "6"],
        ["3", "majority", "majority"],
    ]


def test_a_number_allows_every_claim_and_no_reveal():
    assert give(start(), 5).legal_actions(A) == tuple(f"move {move}" for move in (-1, 0, 1, 2, 3, 4, 5))


@pytest.mark.parametrize("card", ["close", "joker"])
def test_any_other_card_must_claim_a_gain_and_may_be_revealed(card):
    state = give(start(), card)
    assert set(state.legal_actions(A)) == {f"move {move}{end}" for move in range(1, 6) for end in ("", " reveal")}
    with pytest.raises(IllegalActionError):
        state.apply({A: "move 0"})


@pytest.mark.parametrize("card", EVERY_CARD)
def test_the_fallback_is_the_same_for_every_card(card):
    state = give(start(), card)
    assert state.fallback(A) == "move 1"
    state.apply({A: "move 1"})
    assert state.fallback(B) == "pass"


def test_a_special_that_is_not_revealed_does_nothing():
    state = turn(table(6, 2, 11), "black-hole", "move 2")
    assert (cells(state), state.observe(None)["shown"]) == ([8, 2, 11], [])


def test_a_move_backwards_stops_at_the_sun():
    assert cells(turn(table(0, 2), 2, "move -1")) == [0, 2]
    assert cells(turn(table(4, 2), 2, "move -1")) == [3, 2]


def test_a_claim_that_would_arrive_can_be_called():
    state = turn(table(13, 2), 3, "move 1", [B])
    assert (cells(state), state.scores()) == ([0, 5], [0, 0])


def test_a_player_who_is_out_has_no_turn_and_no_call():
    state = give(table(1, player(reserve=0, removed=10), 3), 5)
    state.apply({A: "move 2"})
    assert state.to_act() == (C,)
    state.apply({C: "pass"})
    assert (state.mover, cells(state)) == (C, [3, -1, 3])


def test_close_finds_the_lead_once_and_tied_leaders_both_advance():
    assert cells(turn(table(12, 5, 5, 1), "close", "move 1", [1, 2, 3])) == [0, 10, 10, 5]


def test_double_advances_seven_for_a_special_which_has_no_effect():
    state = turn(table(6, 2, 3), "double", "move 1", [B, C], then=["black-hole", 8])
    assert (cells(state), column(state, "removed")) == ([0, 9, 11], [1, 0, 0])
    assert [card["kind"] for card in state.observe(None)["shown"]] == ["double", "black-hole", "number"]


def test_effects_go_round_the_table_from_the_mover():
    state = turn(table(0, 6, 0), 3, "move 0")
    turn(state, "double", "move 1", [A, C], then=[2, 5])
    assert cells(state) == [5, 0, 2]


def test_majority_counts_a_player_who_is_out():
    home = player(reserve=0, arrived=10)
    assert cells(turn(table(6, player(2, reserve=8, removed=1), home), "majority", "move 1", [B])) == [0, 2, -1]


def test_a_caught_joker_revives_only_its_callers():
    worn = player(2, reserve=7, removed=2)
    state = turn(table(worn, worn, worn, 2), "joker", "move 1", [1, 3])
    assert (column(state, "removed"), column(state, "reserve")) == ([3, 1, 2, 0], [6, 8, 7, 9])


def test_a_revealed_joker_brings_a_mover_back_in():
    state = turn(table(player(13, reserve=0, removed=9), 2), "joker", "move 1 reveal")
    assert (cells(state), column(state, "removed"), state.scores(), state.mover) == ([0, 2], [8, 0], [1, 0], B)


def test_other_effects_skip_a_mover_who_has_just_gone_out():
    state = turn(table(player(13, reserve=0, removed=9), 2, 4), "double", "move 1 reveal")
    assert (cells(state), told(state, "drew_open")) == ([-1, 2, 4], [])


def test_the_match_ends_when_no_piece_is_left():
    last = player(13, reserve=0, arrived=4, removed=5)
    state = turn(table(last, last), 4, "move 1", [B])
    assert told(state, "ended") == [{"reason": "no-pieces", "scores": [5, 4]}]
    assert (state.to_act(), state.rank([5, 4, 5])) == ((), [1, 3, 1])


def test_an_empty_deck_is_made_anew_of_all_forty_cards():
    state = start(2)
    for _ in range(39):
        turn(state, 3, "move 0")
    assert state.observe(None)["cards_left"] == 0
    turn(state, "joker", "move 1 reveal")
    view = state.observe(None)
    assert (told(state, "shuffled"), view["cards_left"], view["shown"]) == ([{"cards": 40}] * 2, 39, [])


def test_the_events_of_a_caught_lie():
    state = table(6, 2, 11)
    since = len(state.history)
    turn(state, 7, "move 3", [B])
    kinds = [kind for event in state.events(A, since) for kind in event]
    assert kinds == ["decided", "claimed", "called", "shown", "lost", "moved", "turn_started"]
    assert told(state, "decided", A) == [{"seat": A, "lie": True, "reveal": False}]
    assert told(state, "called") == [{"callers": [B], "passers": [C], "phase": "call"}]
    seven = {"kind": "number", "mark": 7, "move": 4}
    assert told(state, "shown") == [{"seat": A, "card": seven, "verdict": "caught", "callers": [B]}]
