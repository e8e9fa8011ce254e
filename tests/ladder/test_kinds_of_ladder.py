"""Ladders of score, team, cooperative and one-seat games. The arena plays their real rules, with bots as functions."""

import asyncio
import csv
import io
import json
import random
from collections import Counter
from functools import partial
from uuid import uuid4

import pytest

from madang.v1 import host_pb2
from madang_arena.serving.conversions import spec_from
from madang_games import find_game, registry
from madang_games.chance import seed_from_text
from madang_games.match import Match
from madang_games.turns import SeatState, make_record
from madang_ladder.contests import ladders
from madang_ladder.people.accounts import authenticate
from madang_ladder.uploads import challenges
from tests.support.kinds import Thirds, game_of, one_side, two_sides
from tests.support.scripted_arena import Stage, refusal, until
from tests.web.plug_ins import Offer, plug_in
from tests.web.visitor import Visitor

PICKERS = ["d/4", "c/3", "b/2", "a/1"]
"""Each picks about the number that is its name, and higher is better."""


def picker(bot, view, legal, dice):
    return dice.choice(legal) if bot.startswith("house/") or dice.random() < 0.1 else bot[-1]


def really_play(arena, policy, spec, seed=None):
    """With a `seed`, the deal and the bots' luck come from it, and not from the ladder's."""
    seed = seed or spec.seed
    dice, players = random.Random(seed), len(spec.seats)
    match = Match(find_game(spec.game), players, dict(spec.options), seed)
    while match.choices:
        moves = {
            seat: policy(spec.seats[seat].bot, match.state.observe(seat), legal, dice)
            for seat, legal in match.choices.items()
        }
        match.play([{"seat": seat, "action": move, "ms": 0, "fallback": False} for seat, move in moves.items()])
    played = spec_from(spec)
    seats = [SeatState(played, match, seat) for seat in range(players)]
    for state, seat in zip(seats, spec.seats, strict=True):
        if seat.absent or seat.bot in arena.quitters:
            state.forfeited_at = len(match.decisions)
    record = make_record(played, match, seats, "2027-03-01T12:00:00Z")
    return host_pb2.Outcome(match_id=spec.match_id, commitment=record["commitment"], record=json.dumps(record).encode())


@pytest.fixture
def offer(stage, monkeypatch):
    stage.arena.outcome = partial(really_play, stage.arena, picker)

    def offer(**fields):
        game = game_of(Thirds, f"kind-{uuid4().hex}", **fields)
        monkeypatch.setitem(registry.entry_points_by_game("madang.games"), game.id, [Offer(game)])
        return game.id

    return offer


def caller(stage, name):
    return authenticate(stage.site, stage.tokens[name])


async def page(stage, path):
    def read():
        with Visitor(stage.ladder.web) as visitor:
            return visitor.get(path).text if path.endswith(".csv") else visitor.words(path)

    return await asyncio.to_thread(read)


@pytest.fixture
async def stage(tmp_path, database):
    async with Stage(tmp_path, database=database, web_port=0) as stage:
        yield stage


def kuhn(bot, view, legal, dice):
    """One bot always bets or calls. The other plays an equilibrium."""
    card, actions = view["card"], view["actions"]
    if "bet" in actions:
        chance = {"jack": 0, "queen": 1 / 3, "king": 1}[card]
    else:
        chance = {"jack": 1 / 3, "queen": 0, "king": 1}[card] if actions else 0
    return legal[1 if bot == "bob/always-bet" or dice.random() < chance else 0]


@pytest.mark.long
async def test_in_one_hand_of_kuhn_poker_only_the_score_finds_the_equilibrium_bot(stage, monkeypatch):
    hands = Counter()

    def next_hand(spec):
        """Each seating has its own fixed run of hands, so the totals are the same in any order of play."""
        opener = spec.seats[0].bot
        hands[opener] += 1
        return really_play(stage.arena, kuhn, spec, seed_from_text(opener, hands[opener]))

    stage.arena.outcome = next_hand
    await stage.add_ladder(game=plug_in(monkeypatch, "kuhn-by-score").id, preset="one-hand", rating="score")
    await stage.arena.connect("ada/equilibrium", "bob/always-bet", slots=16)
    await stage.play(matches=3000)
    first, second = (await stage.board()).values()
    assert (first.bot, first.score) == ("ada/equilibrium", pytest.approx(1 / 9, abs=0.1))
    assert first.score == pytest.approx(-second.score, abs=1e-3)
    assert first.elo < second.elo


@pytest.mark.long
async def test_a_one_seat_ladder_goes_by_score_from_its_first_round_to_its_grades(stage, offer):
    created = await stage.add_ladder(game=offer(worst_score=-5), players=1, house=["random"], matches_per_bot=40)
    assert created.settings.rating == "score"
    stage.arena.quitters = {"e/2"}
    await stage.arena.connect("d/4", "a/1")
    await stage.play()
    await stage.arena.connect("e/2")
    stage.now += 60
    await stage.play(matches=20)
    board, records = await stage.board(), await stage.records()
    assert list(board) == ["d/4", "house/random", "a/1", "e/2"]
    assert board["e/2"].score == -5
    own = [record for record in records if record["seats"][0]["bot"] == "a/1"]
    scores = [record["seats"][0]["exact_score"] for record in own]
    assert board["a/1"].score == pytest.approx(sum(scores) / len(scores), abs=1e-3)

    await stage.call("VoidMatch", id=own[0]["id"])
    after = (await stage.board())["a/1"]
    assert (after.score, after.matches) == (pytest.approx(sum(scores[1:]) / len(own[1:]), abs=1e-3), len(own) - 1)
    interval = f"95% interval {after.score_low:.2f} to {after.score_high:.2f}"
    assert f"Mean score {after.score:.2f} {interval} Matches {after.matches}" in await page(stage, "/bots/a/1")
    assert "Head to head" not in await page(stage, "/ladders/main")
    assert "The best scores A score of 1.333" in await page(stage, "/ladders/main/rounds/1")
    rows = csv.DictReader(io.StringIO((await page(stage, "/ladders/main/standings.csv")).lstrip("\ufeff")))
    assert {row["bot"]: float(row["score"]) for row in rows}["a/1"] == after.score
    history = await stage.call("GetBotResults", ladder="main", bot="d/4")
    assert history.history and all(point.score_low < point.score < point.score_high for point in history.history)

    reports = stage.call("RunFinal", ladder="main", max_matches=800)
    assert (await stage.end(reports)).note == "The ranks are settled."
    grades = await stage.call("GetGrades", ladder="main")
    assert [(grade.owner, grade.standing.rank) for grade in grades.grades] == [("d", 1), ("a", 3), ("e", 4)]
    assert (grades.rating, grades.grades[-1].standing.score) == ("score", -5)


@pytest.mark.long
async def test_a_cooperative_ladder_follows_the_games_direction_and_outlives_its_plug_in(stage, offer):
    game = offer(teams=one_side, good_score="low")
    await stage.add_ladder(game=game, continuous=True)
    await stage.arena.connect(*PICKERS)
    await until(lambda: len(stage.arena.receipts) >= 100)
    await stage.call("PauseLadder", ladder="main", paused=True)
    assert list(await stage.board()) == PICKERS[::-1]
    registry.entry_points_by_game("madang.games")[game] = []
    find_game.cache_clear()
    await stage.stop()
    await stage.start()
    assert list(await stage.board()) == PICKERS[::-1]
    assert "lower is better" in await page(stage, "/ladders/main")


async def test_mixed_partners_are_rated_for_what_they_add_and_not_for_a_partners_forfeit(stage, offer):
    await stage.add_ladder(game=offer(teams=two_sides), players=4)
    await stage.arena.connect(*PICKERS)
    await stage.play(matches=150)
    before = await stage.board()
    # The middle two win about equally often: with the best as a partner, either is nearly sure to.
    assert list(before)[::3] == ["d/4", "a/1"]
    met = (await stage.call("GetBotResults", ladder="main", bot="d/4")).head_to_head
    assert sum(one.wins + one.draws + one.losses for one in met) == 2 * 150

    stage.arena.quitters = {"d/4"}
    await stage.play(matches=1)
    record, after = (await stage.records())[-1], await stage.board()
    bots = [seat["bot"] for seat in record["seats"]]
    partner = bots[bots.index("d/4") - 2]
    for bot in PICKERS:
        change = after[bot].running_elo - before[bot].running_elo
        assert (after[bot].matches, (change > 0) - (change < 0)) == {partner: (150, 0), "d/4": (151, -1)}.get(
            bot, (151, 1)
        )
    assert f"{partner} not counted" in await page(stage, f"/matches/{record['id']}")

    for undo, expected in (False, before), (True, after):
        await stage.call("VoidMatch", id=record["id"], undo=undo)
        for bot, row in (await stage.board()).items():
            assert (row.elo, row.running_elo) == pytest.approx((expected[bot].elo, expected[bot].running_elo), abs=0.01)


async def test_copies_fill_each_side_and_a_bot_that_connects_is_told_why_it_cannot(stage, offer):
    game = offer(teams=lambda players, _: [0, 1, 1], roles=lambda players, _: ["fox", "hound", "hound"])
    await stage.add_ladder(game=game, players=3, partners="copies", matches_per_bot=12)
    assert "would see its partners' hands" in await refusal(stage.arena.admit("e/live"), "FAILED_PRECONDITION")
    for bot in PICKERS:
        await stage.upload(bot, archive=bot)
    reports = await stage.begin()
    assert (await stage.end(reports)).played == 24
    assert Counter(spec.seats[0].bot for spec in stage.arena.specs) == pytest.approx(dict.fromkeys(PICKERS, 6), abs=1)
    assert [row.matches for row in (await stage.board()).values()] == [12] * 4
    words = await page(stage, "/bots/d/4")
    assert all(text in words for text in ("By role", "fox", "hound"))

    challenge = await asyncio.to_thread(challenges.start, stage.site, caller(stage, "d"), "4", 0, "main", ["a/1"], 2)
    assert list(challenge.seats.values()) == [0, 1]
    await until(lambda: len(stage.arena.receipts) == 26)
    await stage.end(stage.call("RunFinal", ladder="main", max_matches=8))
    assert len(stage.arena.specs) == 34
    assert all(spec.seats[0] != spec.seats[1] == spec.seats[2] for spec in stage.arena.specs)


async def test_a_stand_in_takes_the_whole_side(stage, offer):
    await stage.add_ladder(game=offer(teams=two_sides), players=4, partners="copies", matches_per_bot=6)
    for bot in PICKERS:
        await stage.upload(bot, archive=bot)
    stage.arena.holding = True
    reports = await stage.begin()
    await stage.upload("d/4", archive="newer")
    stage.arena.holding = False
    await stage.arena.finish()
    assert (await stage.end(reports)).played == 12
    assert any(seat.archive == "newer" for spec in stage.arena.specs for seat in spec.seats)
    assert all(spec.seats[:2] == spec.seats[2:] for spec in stage.arena.specs)


async def test_settings_that_do_not_fit_the_game_are_refused_with_the_cure(stage, offer, tmp_path):
    together = offer(teams=one_side)
    for settings, cure in [
        ({"game": together, "rating": "fitted"}, "Use --rating score"),
        ({"options": {"outcome": "highest-loses"}, "rating": "score"}, "rank does not follow score"),
        ({"partners": "copies"}, "has no teams"),
        ({"game": together, "partners": "copies", "entry": "connected"}, "partners' hands"),
    ]:
        assert cure in await refusal(stage.add_ladder(**settings), "INVALID_ARGUMENT")
    (config := tmp_path / "ladders.toml").write_text(f'[ladders.main]\ngame = "{together}"\nplayers = 2\n')
    for _ in range(2):
        ladders.apply_config(stage.site, caller(stage, "admin"), config)
        assert (await stage.status()).settings.rating == "score"
