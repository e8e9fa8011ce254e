from itertools import count

import pytest

from madang_games.winning_chances import MOVER, NoChancesError, winning_chances
from tests.support.kinds import Pick, Relay, game_of, one_side, two_sides
from tests.support.openspiel import play
from tests.web.plug_ins import offer, plug_in
from tests.web.records import random_record, scripted_record


def relay(monkeypatch, name, players=2, choose=lambda match, seat: "3", **fields):
    offer(monkeypatch, game_of(Relay, name, **fields))
    return scripted_record(name, players, choose)


def test_the_turning_point_is_the_one_move_that_mattered(monkeypatch):
    chances = winning_chances(relay(monkeypatch, "relay"), positions=3, playouts=100)
    (turn,) = chances.turning_points
    assert (turn.seat, turn.before.decisions, turn.after.decisions) == (1, 7, 8)
    assert turn.before.values == pytest.approx([0.5, 0.5], abs=0.15)
    assert turn.after.values == chances.points[-1].values == [0, 1]


def test_partners_share_their_chance_and_a_cooperative_match_has_an_expected_score(monkeypatch):
    sides = winning_chances(relay(monkeypatch, "relay-sides", 4, teams=two_sides), positions=2, playouts=20)
    assert all(values[:2] == values[2:] and sum(values) == pytest.approx(2) for _, values in sides.points)
    together = winning_chances(relay(monkeypatch, "relay-together", teams=one_side), positions=2, playouts=60)
    assert together.measure == "score"
    assert [together.points[at].values[1] for at in (0, -1)] == pytest.approx([1.5, 3], abs=0.4)


def test_a_forfeit_ends_a_seats_chances_but_other_seats_learn_of_it_only_at_the_end(monkeypatch):
    record = relay(monkeypatch, "relay-forfeit", choose=lambda match, seat: None if seat == 1 else "3")
    assert record["seats"][1]["forfeited_at"] == 5
    public, own = (dict(winning_chances(record, seat, positions=10, playouts=20).points) for seat in (None, 0))
    assert public[4][1] > 0 and public[6][1] == 0 and own[6][1] > 0


def test_chances_use_only_what_their_basis_knew(monkeypatch):
    plug_in(monkeypatch, "chance-poker")
    records = [random_record("chance-poker", 2, options={"hands": "1"}, number=number) for number in range(10)]

    def first_chances(seat):
        return {winning_chances(record, seat, positions=1, playouts=30).points[0].values[0] for record in records}

    assert len(first_chances(None)) == 1
    assert len(first_chances(0)) == 3  # One for each card that the seat can hold.


def test_the_work_stops_with_its_budget_and_too_little_is_refused():
    record, looks = random_record("no-thanks", 2, "boxed", {"removed": "28"}), count()
    assert 16 <= winning_chances(record, positions=2, spent=lambda: next(looks) / 100).playouts <= 25
    with pytest.raises(NoChancesError, match="takes too long"):
        winning_chances(record, spent=lambda: 1)


def test_a_game_without_redeal_says_why_it_has_no_chances(monkeypatch):
    offer(monkeypatch, game_of(Pick, "no-redeal"))
    with pytest.raises(NoChancesError, match="cannot be dealt anew"):
        winning_chances(random_record("no-redeal", 2))


@pytest.mark.long
@pytest.mark.parametrize(("name", "basis"), [("tic_tac_toe", None), ("backgammon", None), ("universal_poker", MOVER)])
def test_openspiels_games_have_chances(name, basis):
    record, _ = play(name)
    chances = winning_chances(record, positions=2, playouts=4)
    assert chances.basis == basis
    assert [value > 0 for value in chances.points[-1].values] == [seat["rank"] == 1 for seat in record["seats"]]
