"""Seeded random play, under random options and with 2 to 12 players."""

from collections import Counter
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from madang_games import Chance
from madang_games.astro_race import GAME
from madang_games.astro_race.cards import all_cards
from madang_games.conformance.trial import seen_by
from tests.support.astro_race import give, matches, random_play, start, told, turn

SEEDS = st.integers(0, 2**32)
CALL_RATES = st.sampled_from([0, 0.05, 0.2, 0.5])


def check_cards(state):
    secrets = state.secrets()
    names = [name for deck in (*secrets["decks"], secrets["undealt"]) for name in deck]
    names += [drawn["card"] for drawn in secrets["hidden"]]
    names += [str(card["mark"] or card["kind"]) for card in state.observe(None)["shown"]]
    assert Counter(names) == Counter(map(str, all_cards(state.options)))


def check_pieces(state):
    view, comets = state.observe(None), state.options["comets"]
    for player in view["players"]:
        groups = [(group["cell"], group["size"]) for group in player["groups"]]
        counts = [player["reserve"], player["arrived"], player["removed"], *(size for _, size in groups)]
        assert (sum(counts), min(counts) >= 0) == (int(state.options["pieces"]), True)
        assert player["position"] == (groups[0][0] if groups else 0 if player["reserve"] else -1)
        assert all(size > 0 and cell < view["finish"] for cell, size in groups)
        if comets == "one":
            assert len(groups) == (player["position"] >= 0)
        elif comets == "stacks":
            assert all(ahead > behind for (ahead, _), (behind, _) in pairwise([*groups, (0, 0)]))
        else:
            assert all(head - size > behind for (head, size), (behind, _) in pairwise([*groups, (-1, 0)]))


def check_whole_match(state, seed, call_rate):
    most_steps = 3 * state.players * int(state.options["max_rounds"])
    for steps, _ in enumerate(random_play(state, seed, call_rate)):
        assert steps <= most_steps
        check_pieces(state)
        if state.phase in ("claim", "over"):
            check_cards(state)
    [ended] = told(state, "ended")
    assert ended["scores"] == state.scores()
    table = list(told(state, "started")[0]["players"])
    for event, _ in state.history:
        [fields] = event.values()
        if "player" in fields:
            table[fields["seat"]] = fields["player"]
        assert GAME.describe(event, "ABCDEFGHIJKL"[: state.players]).endswith(".")
    assert table == state.observe(None)["players"]


@settings(max_examples=120)
@given(matches(), SEEDS, CALL_RATES)
def test_pieces_and_cards_are_conserved_and_the_match_ends(state, seed, call_rate):
    check_whole_match(state, seed, call_rate)


@pytest.mark.long
@pytest.mark.timeout(600)
@settings(max_examples=700)
@given(matches(most_rounds=1000), SEEDS, CALL_RATES)
def test_the_same_over_many_long_matches(state, seed, call_rate):
    check_whole_match(state, seed, call_rate)


@settings(max_examples=120)
@given(matches(), SEEDS, st.integers(0, 120), st.data())
def test_a_redeal_agrees_with_all_that_the_seat_saw_and_with_nothing_else(state, seed, steps, data):
    list(islice(random_play(state, seed, 0.1), steps))
    seat = data.draw(st.sampled_from([None, *range(state.players)]))
    one, other = Chance(b"1" * 32), Chance(b"2" * 32)
    twin = state.redeal(seat, one)
    assert seen_by(twin, seat) == seen_by(state, seat)
    check_cards(twin)
    mine = [[drawn for drawn in each.secrets()["hidden"] if drawn["seat"] == seat] for each in (state, twin)]
    assert mine[0] == mine[1]
    # Whatever the hidden cards were, the same chance deals the same state.
    again = state.redeal(seat, other).redeal(seat, one)
    assert (again.secrets(), again.history) == (twin.secrets(), twin.history)
    for _ in zip(random_play(twin, seed, 0.1), random_play(again, seed, 0.1), strict=True):
        pass
    assert again.history == twin.history
    check_cards(twin)


def redeals(state, seat):
    return [state.redeal(seat, Chance(bytes([number]) * 32)) for number in range(200)]


def test_a_redeal_changes_the_open_card_and_its_reveal_but_not_for_the_mover():
    state = give(start(), "close")
    state.apply({0: "move 2 reveal"})
    secrets = [twin.secrets() for twin in redeals(state, 1)]
    assert {(each["card"]["kind"] == "number", each["reveal"]) for each in secrets} == {
        (True, False),
        (False, False),
        (False, True),
    }
    assert {(twin.card.kind, twin.reveal) for twin in redeals(state, 0)} == {("close", True)}
    twin = redeals(state, 1)[0]
    assert [kind for event in twin.events(0)[-3:] for kind in event] == ["drew", "decided", "claimed"]
    assert told(twin, "drew", 0)[-1]["card"] == twin.observe(0)["card"]


def test_a_redeal_knows_that_only_a_number_card_claims_no_gain():
    state = turn(turn(start(), 5, "move 0"), 5, "move 1")
    hidden = [[drawn["card"] for drawn in twin.secrets()["hidden"]] for twin in redeals(state, 2)]
    assert {cards[0] for cards in hidden} == set("2345678")
    assert "joker" in {cards[1] for cards in hidden}


def test_a_redeal_keeps_each_personal_deck_at_twelve_numbers():
    state = start(3, deck="personal")
    list(islice(random_play(state, 1, call_rate=0), 12))
    for twin in redeals(state, 1):
        secrets = twin.secrets()
        for seat, deck in enumerate(secrets["decks"]):
            deck += [drawn["card"] for drawn in secrets["hidden"] if drawn["seat"] == seat]
            assert sum(name.isdigit() for name in deck) == 12
