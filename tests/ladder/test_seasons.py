"""Deadlines, finals, fixed standings and an admin's rulings."""

import math
from collections import Counter

import pytest

from madang_ladder.errors import RefusedError
from madang_ladder.ratings.running import START, after_match
from tests.support.scripted_arena import refusal, until

DAY = 86_400


async def final(stage, **fields):
    reports = stage.call("RunFinal", ladder="main", **fields)
    return (await reports.read()).finalists, reports


async def test_a_deadline_bars_new_bots_but_for_an_extension_and_names_its_zone(stage):
    await stage.add_ladder(timezone="Asia/Seoul")
    await stage.call("EditSeason", ladder="main", name="spring", deadline="2027-03-02 18:00")
    await stage.arena.connect("ada/a")
    await stage.token("bob")
    await stage.call("ExtendDeadline", ladder="main", owner="bob", deadline="2027-03-04")
    await stage.pass_time(DAY)
    assert "2027-03-02 18:00 KST" in await refusal(stage.arena.admit("ada/late"), "FAILED_PRECONDITION")
    await refusal(stage.call("ChangeEntry", "ada", ladder="main", bot="a", change="withdraw"), "FAILED_PRECONDITION")
    await stage.arena.connect("ada/a", "bob/b")
    assert (await stage.play(matches=2)).played == 2
    assert "2027-03-04 23:59" in await refusal(final(stage), "FAILED_PRECONDITION")
    for user, seen in ("ada", []), ("bob", ["bob"]), ("admin", ["bob"]):
        [season] = (await stage.call("ListSeasons", user, ladder="main")).seasons
        assert (season.state, [extension.owner for extension in season.extensions]) == ("past deadline", seen)


async def test_nothing_is_played_before_a_seasons_start(stage):
    await stage.add_ladder(house=["basic", "random"], cron="0 * * * *", matches_per_bot=1)
    await stage.call("EditSeason", ladder="main", starts_at="2027-03-03")
    await stage.pass_time(DAY)
    assert (stage.arena.specs, (await stage.status()).waiting) == (
        [],
        "Season 1 of main starts at 2027-03-03 00:00 UTC.",
    )
    await stage.pass_time(DAY)
    assert len(stage.arena.specs) == 1


async def test_a_ladder_limits_how_many_bots_enter_and_of_which_kind(stage):
    await stage.add_ladder(bots_per_owner=1)
    await stage.add_ladder("uploads", entry="hosted")
    await stage.arena.connect("ada/a")
    assert "entry withdraw a" in await refusal(stage.arena.admit("ada/b"), "FAILED_PRECONDITION")
    await stage.call("ChangeEntry", "ada", ladder="main", bot="a", change="withdraw")
    assert "madang submit" in await refusal(stage.arena.admit("ada/b", ["main", "uploads"]), "FAILED_PRECONDITION")
    assert await stage.board() == {}
    await stage.upload("ada/b", "b" * 64)
    assert "another name" in await refusal(stage.arena.admit("ada/b"), "FAILED_PRECONDITION")


async def test_a_new_version_starts_near_the_old_with_a_wide_interval(stage):
    await stage.add_ladder(house=["basic", "random"])
    await stage.upload("ada/a", "1" * 64)
    stage.arena.strength = {"ada/a": 150}
    await stage.play(matches=60)
    old = (await stage.board())["ada/a"]
    await stage.upload("ada/a", "2" * 64)
    new = (await stage.board())["ada/a"]
    assert (new.version, new.matches, new.provisional, new.running_elo) == (2, 0, True, old.running_elo)
    assert new.elo == pytest.approx(old.elo, abs=1)
    assert new.high - new.low > 3 * (old.high - old.low)


async def test_a_final_has_one_entry_for_each_owner_equally_in_every_seat_and_then_stands(stage):
    await stage.add_ladder(players=3, house=["basic"])
    await stage.arena.connect("ada/good", "ada/poor", "bob/good", "bob/poor", slots=4)
    await stage.upload("cat/c", "1" * 64)
    stage.arena.strength = {"ada/good": 200, "bob/good": 200}
    await stage.play(matches=80)
    before = await stage.board()
    await stage.call("ChangeEntry", "bob", ladder="main", bot="poor", change="choose")
    stage.arena.specs.clear()
    finalists, reports = await final(stage, max_matches=23)
    assert [one.bot for one in finalists] == ["ada/good", "bob/poor", "cat/c", "house/basic"]
    with pytest.raises(RefusedError, match="no new bots or versions"):
        await stage.upload("cat/c", "2" * 64)
    last = await stage.end(reports)
    assert (last.played, last.note) == (20, "The budget is spent.")
    seats = Counter((seat.bot, at) for spec in stage.arena.specs for at, seat in enumerate(spec.seats))
    assert (len(seats), set(seats.values())) == (12, {5})
    assert {seat.archive for spec in stage.arena.specs for seat in spec.seats if seat.bot == "cat/c"} == {"1" * 64}
    standings = await stage.board()
    assert {row.matches for row in standings.values()} == {15}
    assert "has ended" in await refusal(stage.begin(matches=1), "FAILED_PRECONDITION")

    await stage.call("StartSeason", ladder="main", name="autumn")
    await stage.upload("cat/c", "2" * 64)
    await stage.play(matches=5)
    await stage.stop()
    await stage.start()
    assert await stage.board(season="1") == standings
    assert await stage.board(season="1", before_final=True) == before
    assert len(await stage.board(season="Autumn")) == 6
    assert [len(await stage.records(season=name)) for name in ("1", "autumn", "")] == [100, 5, 105]


@pytest.mark.long
async def test_a_final_stops_when_the_ranks_are_settled_and_a_restart_does_not_unbalance_it(stage):
    await stage.add_ladder()
    await stage.arena.connect("ada/a", "bob/b", "cat/c")
    stage.arena.strength = {"ada/a": 400, "bob/b": 200}
    stage.arena.holding = True
    await final(stage)
    await until(lambda: stage.arena.held)
    await stage.stop()
    stage.arena.holding, stage.arena.held = False, {}
    await stage.start()
    _, reports = await final(stage)
    await stage.arena.link()
    last = await stage.end(reports)
    assert (last.note, last.played < last.total / 4) == ("The ranks are settled.", True)
    standings = await stage.board()
    assert [(bot, row.best_rank, row.worst_rank) for bot, row in standings.items()] == [
        ("ada/a", 1, 1),
        ("bob/b", 2, 2),
        ("cat/c", 3, 3),
    ]
    assert len({row.matches for row in standings.values()}) == 1


async def test_a_connected_bot_that_is_absent_from_a_final_forfeits_and_its_rating_is_finite(stage):
    await stage.add_ladder()
    await stage.arena.connect("ada/a", "bob/b")
    await stage.arena.leave("bob/b")
    finalists, reports = await final(stage, max_matches=30)
    assert [one.absent for one in finalists] == [False, True]
    await stage.pass_time(21)
    await stage.end(reports)
    assert all(seat.absent == (seat.bot == "bob/b") for spec in stage.arena.specs for seat in spec.seats)
    winner, loser = (await stage.board()).values()
    assert (winner.bot, loser.matches >= 10) == ("ada/a", True)
    assert all(map(math.isfinite, (winner.high, loser.low)))


async def test_a_void_match_leaves_the_ratings_as_if_it_was_never_played(stage):
    await stage.add_ladder(players=3)
    await stage.arena.connect("ada/a", "bob/b", "cat/c")
    await stage.play(matches=12)
    await stage.call("CloseSeason", ladder="main")
    whole, records = await stage.board(), await stage.records()
    gone = records.pop(3)["id"]
    await stage.call("VoidMatch", id=gone, reason="The room lost power.")
    assert await stage.records() == records
    assert (await stage.call("GetMatch", id=gone)).status == "void"
    board = await stage.board()
    assert {bot: row.running_elo for bot, row in board.items()} == pytest.approx(recounted(records, board))
    assert all(row.matches == 11 for row in board.values())
    assert [row.elo for row in board.values()] != [row.elo for row in whole.values()]
    await stage.call("VoidMatch", id=gone, undo=True)
    for bot, row in (await stage.board()).items():
        assert (row.elo, row.running_elo) == pytest.approx((whole[bot].elo, whole[bot].running_elo), abs=0.01)
    newest, void = (await stage.call("ListAdminLog", last=2)).actions
    assert (newest.action, void.by, void.details) == ("unvoid", "admin", f"{gone} The room lost power.")


async def test_a_disqualified_bot_leaves_and_the_others_are_rated_among_themselves(stage):
    await stage.add_ladder(players=3, house=["basic"])
    await stage.arena.connect("ada/a", "bob/b", "cat/c")
    await stage.play(matches=20)
    stage.arena.holding = True
    reports = await stage.begin(matches=5)
    cheat = next(seat.bot for seat in stage.arena.specs[-1].seats if seat.connected)
    stage.arena.holding = False
    await stage.call("Disqualify", ladder="main", bot=cheat, reason="It is a copy.")
    await stage.end(reports)
    records, board = await stage.records(), await stage.board()
    assert cheat not in {seat["bot"] for record in records[20:] for seat in record["seats"]} | board.keys()
    assert {bot: row.running_elo for bot, row in board.items()} == pytest.approx(recounted(records, board))
    assert "It is a copy." in await refusal(stage.arena.admit(cheat), "FAILED_PRECONDITION")


async def test_history_and_head_to_head_agree_with_the_records(stage):
    await stage.add_ladder(rating="running", house=["basic"])
    await stage.arena.connect("ada/a", "bob/b")
    await stage.play(matches=30)
    board = await stage.board()
    assert [row.running_elo for row in board.values()] == sorted(
        (row.running_elo for row in board.values()), reverse=True
    )

    async def up_to_date():
        found = await stage.call("GetBotResults", ladder="main", bot="ada/a")
        return found if found.history and found.history[-1].matches == board["ada/a"].matches else None

    found = await until(up_to_date)
    assert found.history[-1].elo == pytest.approx(board["ada/a"].elo, abs=0.01)
    own = await stage.records(bot="ada/a")
    wins = Counter(
        other["bot"] for record in own for other in record["seats"] if other["rank"] == 2 and other["bot"] != "ada/a"
    )
    assert Counter({pair.opponent: pair.wins for pair in found.head_to_head}) == wins
    assert len(own) == board["ada/a"].matches
    assert await stage.records(bot="ada/a", last=3) == own[-3:]


def recounted(records, bots):
    running = dict.fromkeys(bots, START)
    for record in records:
        seats = [seat for seat in record["seats"] if seat["bot"] in bots]
        running |= after_match(running, [seat["bot"] for seat in seats], [seat["rank"] for seat in seats])
    return running
