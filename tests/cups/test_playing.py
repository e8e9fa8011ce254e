"""Cups on a real ladder, with a scripted arena."""

from collections import Counter
from contextlib import suppress

import grpc
import pytest

from madang_games import registry
from madang_ladder.dispatch.availability import GRACE_SECONDS
from tests.support.campus import whole
from tests.support.cups import ON_BOTH_DATABASES, archive_of, match_ids, tables
from tests.support.kinds import SIDES, TOGETHER
from tests.support.scripted_arena import refusal
from tests.web.plug_ins import Offer


@pytest.fixture
def kinds(monkeypatch):
    for game in SIDES, TOGETHER:
        monkeypatch.setitem(registry.entry_points_by_game("madang.games"), game.id, [Offer(game)])


async def begin_held(stage, entries, players=2, **fields):
    await stage.add_ladder(players=players)
    bots = await stage.enter(entries)
    await stage.create(**fields)
    stage.arena.holding = True
    await stage.start_cup()
    return bots


async def code_of(call):
    with suppress(grpc.RpcError):
        await (whole(call) if hasattr(call, "read") else call)
    return await call.code()


async def finish_round(stage):
    await stage.arena.finish()
    await stage.settle()


@pytest.mark.long
async def test_a_cup_is_seeded_from_the_standings_pins_versions_and_moves_no_rating(stage):
    await stage.add_ladder()
    bots = await stage.enter(6)
    stage.arena.strength = {bot: 200 * at for at, bot in enumerate(bots)}
    await stage.play(matches=30)
    board = await stage.board()
    created = (await stage.create(top=5)).cup
    assert [entry.bot for entry in created.entries] == list(board)[:5] != bots[:5]
    await stage.upload(created.entries[0].bot, "f" * 64)
    await stage.call("ChangeEntry", ladder="main", bot=created.entries[1].bot, change="withdraw")
    stage.arena.specs.clear()
    board = await stage.board()

    cup = await stage.play_cup()
    assert (cup["state"], [cup["winner"]]) == ("over", tables(cup)[-1]["advancing"])
    assert [table["decided_by"] == "bye" for table in cup["rounds"][0]["tables"]] == [True, False, True, True]
    assert sorted(match_ids(cup)) == sorted(spec.match_id for spec in stage.arena.specs)
    assert all(seat.archive == archive_of(seat.bot) for spec in stage.arena.specs for seat in spec.seats)
    for table in tables(cup):
        firsts = Counter([(await stage.record(match))["seats"][0]["bot"] for match in table["matches"]])
        assert {firsts[bot] for bot in table["bots"]} == {len(table["matches"]) // 2}
    assert await stage.board() == board


async def test_a_level_series_is_played_again_once_and_then_the_higher_seed_goes_on(stage):
    await stage.add_ladder()
    first, _ = await stage.enter(2)
    stage.arena.level = True
    await stage.create(matches=4)
    [final] = tables(cup := await stage.play_cup())
    assert (cup["winner"], final["decided_by"], final["points"], len(final["matches"])) == (first, "seed", [4, 4], 8)


@pytest.mark.long
@pytest.mark.parametrize(("stage", "private"), [("sqlite", False), ("postgresql", True)], indirect=["stage"])
async def test_a_restart_loses_no_match_and_counts_none_twice(stage, private):
    bots = await begin_held(stage, 5, double=True, private=private)
    stored = []
    while (await stage.cup())["state"] == "playing":
        [outcome] = await stage.arena.finish(next(iter(stage.arena.held.values())))
        stored.append(outcome.match_id)
        if len(stored) % 3 == 0:
            await stage.stop()
            if len(stored) % 2:  # The arena died too.
                stage.arena.held.clear()
            await stage.start()
            await stage.arena.link()
        await stage.arena.send(outcomes=[outcome])
        await stage.settle()
    if private:
        await stage.call("RevealCup", cup="cup", all=True)
    cup = await stage.cup()
    assert (cup["winner"], sorted(match_ids(cup)), len(stored)) == (bots[0], sorted(stored), 2 * 8)
    assert [(await stage.record(match))["id"] for match in stored] == stored


@pytest.mark.long
@ON_BOTH_DATABASES
async def test_a_cup_outlasts_its_season_and_waits_while_it_is_paused_or_stopped(stage):
    bots = await begin_held(stage, 8)
    await finish_round(stage)
    first_round = match_ids(await stage.cup())
    for call in "CloseSeason", "RunFinal", "CloseSeason", "StartSeason", "CloseSeason":
        sent = stage.call(call, ladder="main")
        await (sent.read() if call == "RunFinal" else sent)
        await stage.settle()
    assert len(stage.arena.held) == 4

    assert (await stage.call("StopCup", cup="cup")).cup.state == "stopped"
    await stage.call("PauseLadder", ladder="main", paused=True)
    await stage.start_cup()
    assert not stage.arena.held and "madang ladder resume" in (await stage.cup())["waiting"]
    await stage.call("EditLadder", ladder="main", settings={"min_players": 3})
    await stage.call("PauseLadder", ladder="main", paused=False)
    await stage.settle()
    assert not stage.arena.held and "Change them back" in (await stage.cup())["waiting"]

    stage.arena.holding = False
    await stage.call("EditLadder", ladder="main", settings={"min_players": 2})
    cup = await stage.played()
    assert (cup["winner"], match_ids(cup)[:8], len(match_ids(cup))) == (bots[0], first_round, 14)


@pytest.mark.long
async def test_a_bot_that_stays_away_forfeits_and_a_private_cup_leaves_it_out(stage):
    await stage.add_ladder()
    await stage.arena.connect("ada/a")
    first, second = await stage.enter(2)
    await stage.arena.leave("ada/a")
    private = await stage.create("secret", top=2, private=True)
    assert [entry.bot for entry in private.cup.entries] == [first, second] and "Left out: ada/a" in private.notes[0]
    assert "Not connected now: ada/a" in (await stage.create(top=2)).notes[-1]
    await stage.start_cup()
    assert not stage.arena.specs
    await stage.pass_time(GRACE_SECONDS)
    assert (await stage.played())["winner"] == first
    assert {seat.bot for spec in stage.arena.specs for seat in spec.seats if seat.absent} == {"ada/a"}


@pytest.mark.long
async def test_a_disqualified_bot_is_placed_last_from_its_open_table_on(stage):
    bots = await begin_held(stage, 8, players=4, matches=4)
    await finish_round(stage)
    await stage.arena.finish(*list(stage.arena.held.values())[:3])
    await stage.call("Disqualify", ladder="main", bot=bots[0])
    await stage.settle()
    [last] = stage.arena.held.values()
    assert [seat.bot for seat in last.seats if seat.absent] == bots[:1]
    await stage.release()
    cup = await stage.played()
    assert tables(cup)[0]["advancing"][0] == tables(cup)[-1]["bots"][-1] == bots[0] and cup["winner"] == bots[1]

    await stage.call("Disqualify", ladder="main", bot=bots[1])
    assert (await stage.cup())["winner"] == bots[1]  # The cup is over.
    await stage.call("Disqualify", ladder="main", bot=bots[0], undo=True)
    assert (await stage.played())["winner"] == bots[0]


@pytest.mark.long
@ON_BOTH_DATABASES
async def test_a_void_match_is_played_again_and_the_later_rounds_follow(stage):
    await stage.add_ladder()
    bots = await stage.enter(4)
    await stage.create(matches=1)
    before = tables(await stage.play_cup())
    await stage.call("VoidMatch", id=before[1]["matches"][0])
    assert tables(await stage.played())[-1] == before[-1]

    stage.arena.strength[bots[3]] = 10_000
    await stage.call("VoidMatch", id=(void := before[0]["matches"][0]))
    cup = await stage.played()
    assert (cup["winner"], tables(cup)[-1]["bots"]) == (bots[3], [bots[3], bots[1]])
    assert not {void, *before[-1]["matches"]} & set(match_ids(cup))
    await stage.call("DeleteCup", cup="cup")
    assert "stays void" in await refusal(stage.call("VoidMatch", id=void, undo=True), "FAILED_PRECONDITION")
    assert [(await stage.call("GetMatch", id=one)).status for one in (void, match_ids(cup)[0])] == ["void", "unrated"]


@pytest.mark.long
async def test_a_match_that_keeps_breaking_holds_up_its_table_until_an_admin_acts(stage):
    bots = await begin_held(stage, 2, matches=1)
    for _ in range(3):
        await stage.arena.finish(void="The sandbox broke.")
        await stage.settle()
    assert "madang admin broken" in (await stage.cup())["waiting"]
    stage.arena.holding = False
    await stage.call("ResolveSetAside", drop=True)
    assert (await stage.played())["winner"] == bots[0]


@pytest.mark.long
async def test_an_entry_fills_its_side_and_a_game_without_rivals_is_refused(stage, kinds):
    await stage.add_ladder(game="sides", players=4)
    await stage.arena.connect("ada/a")
    bots = await stage.enter(3)
    assert "partners' hands" in " ".join((await stage.create(double=True)).notes)
    assert (await stage.play_cup())["winner"] == bots[0]
    for spec in stage.arena.specs:
        seats = [seat.bot for seat in spec.seats]
        assert seats[:2] == seats[2:] and seats[0] != seats[1]
    for name, players, words in ("alone", 1, "for one seat"), ("together", 3, "cooperative"):
        await stage.add_ladder(name, game="together", players=players, house=["random"])
        assert words in await refusal(stage.create(name, name), "FAILED_PRECONDITION")


@pytest.mark.long
async def test_what_is_wrong_with_a_new_cup_is_said(stage):
    await stage.add_ladder(players=3, max_players=4)
    await stage.enter(1)
    await stage.upload("u1/other", "e" * 64)
    assert "one bot of each owner" in await refusal(stage.create(), "FAILED_PRECONDITION")
    await stage.upload("u2/bot", "f" * 64)
    for fields, words in (
        ({"top": 1}, "2 to 256 entries"),
        ({"matches": 501}, "1 to 500 matches"),
        ({"players": 5}, "tables of 3, 4"),
        ({"double": True}, "Leave out --double"),
        ({"name": "a b"}, "holds a space"),
    ):
        assert words in await refusal(stage.create(**fields), "INVALID_ARGUMENT")
    assert (await stage.create("Finals")).cup.rounds[0].tables[0].fillers == 1
    assert "is taken" in await refusal(stage.create("FINALS"), "FAILED_PRECONDITION")
    assert "Finals" in await refusal(stage.call("GetCup", cup="final"), "NOT_FOUND")
    assert "not private" in await refusal(stage.call("RevealCup", cup="finals"), "FAILED_PRECONDITION")


@pytest.mark.long
async def test_each_call_is_for_the_roles_of_the_ladders_course(stage):
    await stage.add_course("ai", "name\nAda\n", "main", "organiser")
    await stage.token("tom")
    await stage.call("AddPerson", course="ai", person="tom", role="staff")
    await stage.create(private=True)
    await stage.play_cup()
    anyone, staff = {"GetCup", "ListCups"}, {"RunCup", "StopCup", "RevealCup"}
    fields = {"CreateCup": {"name": "new", "ladder": "main", "top": 2}, "ListCups": {}}
    every = [*anyone, *staff, "CreateCup", "DeleteCup"]
    for user, allowed in ("", anyone), ("Ada", anyone), ("tom", anyone | staff), ("organiser", set(every)):
        codes = {name: await code_of(stage.call(name, user, **fields.get(name, {"cup": "cup"}))) for name in every}
        refused = "PERMISSION_DENIED" if user else "UNAUTHENTICATED"
        assert {name for name, code in codes.items() if code.name != refused} == allowed
