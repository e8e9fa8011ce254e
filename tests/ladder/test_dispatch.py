"""Every match is rated once, whatever happens to the arena, the link or the database."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from madang.v1 import host_pb2
from madang_games.chance import commitment
from madang_ladder.ratings.running import START, after_match
from tests.support.scripted_arena import until

FOUR = ("ada/a", "bob/b", "cat/c", "dan/d")


def names(spec):
    return [seat.bot for seat in spec.seats]


async def assert_ratings_are_a_recount(stage):
    board = await stage.board()
    running, played = dict.fromkeys(board, START), Counter()
    for record in await stage.records():
        bots = [seat["bot"] for seat in record["seats"]]
        running |= after_match(running, bots, [seat["rank"] for seat in record["seats"]])
        played.update(set(bots))
    assert {bot: row.running_elo for bot, row in board.items()} == pytest.approx(running)
    assert {bot: row.matches for bot, row in board.items()} == {bot: played[bot] for bot in board}


async def held_round(stage, matches=1, slots=1):
    await stage.add_ladder()
    await stage.arena.connect(*FOUR[:2], slots=slots)
    stage.arena.holding = True
    return await stage.begin(matches=matches)


async def test_a_run_plays_exactly_its_matches_and_the_ratings_are_a_recount(stage):
    await stage.add_ladder(players=4)
    await stage.arena.connect(*FOUR, slots=16)
    stage.arena.strength = {"cat/c": 300}
    assert (await stage.play(matches=101)).played == 101
    assert len({record["id"] for record in await stage.records()}) == len(stage.arena.specs) == 101
    assert next(iter(await stage.board())) == "cat/c"
    await assert_ratings_are_a_recount(stage)


async def test_a_result_reported_twice_counts_once(stage):
    reports = await held_round(stage)
    [outcome] = await stage.arena.finish()
    await stage.arena.send(outcomes=[outcome, outcome])
    await stage.settle()
    assert [receipt.stored for receipt in stage.arena.receipts] == [True, True]
    assert (await stage.end(reports)).played == len(await stage.records()) == 1
    await assert_ratings_are_a_recount(stage)


async def test_a_lost_attempt_is_played_with_a_new_seed_and_its_late_result_counts_for_nothing(stage):
    reports = await held_round(stage)
    for _ in range(4):  # Restarts are no fault of the match, however many.
        await stage.arena.unlink()
        stage.arena.held.clear()
        await stage.arena.link()
    first, *_, last = specs = stage.arena.specs
    assert len({spec.seed for spec in specs}) == 5
    assert (first.match_id, names(first)) == (last.match_id, names(last))
    await stage.arena.finish(first)
    await stage.arena.finish(last)
    assert [receipt.stored for receipt in stage.arena.receipts] == [False, True]
    await stage.end(reports)
    assert [record["commitment"] for record in await stage.records()] == [commitment(last.seed)]


async def test_a_round_and_its_matches_in_play_outlive_a_restart_of_the_ladder(stage):
    await held_round(stage, matches=10, slots=3)
    await stage.stop()
    await stage.start()
    await stage.arena.link()
    assert len(stage.arena.specs) == 3
    stage.arena.holding = False
    await stage.arena.finish()
    await until(lambda: len(stage.arena.receipts) == 10)
    assert len(await stage.records()) == len(stage.arena.specs) == 10
    assert not (await stage.status()).rounds
    await assert_ratings_are_a_recount(stage)


async def test_a_match_that_breaks_three_times_is_set_aside_until_the_admin_retries_it(stage):
    reports = await held_round(stage)
    for _ in range(3):
        await stage.arena.finish(void="The rules raised KeyError.")
    assert "set aside" in (await stage.end(reports)).note
    [aside] = (await stage.call("ListSetAside")).matches
    assert (aside.reason, len(stage.arena.specs)) == ("The rules raised KeyError.", 3)
    await stage.call("ResolveSetAside", ids=[aside.id])
    await stage.settle()
    await stage.arena.finish()
    assert [record["id"] for record in await stage.records()] == [aside.id]


async def test_a_damaged_record_is_played_again(stage):
    await held_round(stage)
    outcome = stage.arena.outcome(stage.arena.specs[0])
    outcome.record = outcome.record[:-9]
    await stage.arena.send(outcomes=[outcome])
    await stage.settle()
    assert ([receipt.stored for receipt in stage.arena.receipts], len(stage.arena.specs)) == ([False], 2)


@pytest.mark.parametrize("database", [None])  # test_outages.py kills a PostgreSQL server.
async def test_a_failing_database_pauses_play_and_loses_no_result(stage):
    reports = await held_round(stage, matches=6, slots=3)
    with closing(sqlite3.connect(stage.settings["data"] / "madang.db", isolation_level=None)) as raw:
        raw.execute("ALTER TABLE records RENAME TO away")
        await stage.arena.send(outcomes=map(stage.arena.outcome, stage.arena.specs))
        await until(lambda: stage.site.dispatcher.trouble)
        assert "database cannot be used" in (await stage.status()).waiting
        assert (stage.arena.receipts, len(stage.arena.specs)) == ([], 3)
        stage.arena.holding = False
        raw.execute("ALTER TABLE away RENAME TO records")
    assert (await stage.end(reports)).played == len(stage.arena.specs) == 6
    await assert_ratings_are_a_recount(stage)


async def test_a_bot_gets_no_more_seats_than_its_slots_over_all_its_ladders(stage):
    stage.arena.holding = True
    for ladder in "main", "other":
        await stage.add_ladder(ladder, house=["basic", "random"])
    await stage.arena.connect("ada/a", ladders=["main", "other"], slots=3)
    rounds = [await stage.begin(ladder, 10) for ladder in ("main", "other")]
    await stage.settle()
    assert len(stage.arena.held) == 3
    while stage.arena.held:
        assert sum("ada/a" in names(spec) for spec in stage.arena.held.values()) <= 3
        await stage.arena.finish(next(iter(stage.arena.held.values())))
    assert [(await stage.end(reports)).played for reports in rounds] == [10, 10]
    assert all("ada/a" in names(spec) for spec in stage.arena.specs)


async def test_connected_house_bots_fill_several_seats_within_their_slots(stage):
    await stage.add_ladder(players=4)
    await stage.arena.connect("house/basic", "house/random", slots=6)
    stage.arena.holding = True
    reports = await stage.begin(matches=8)
    assert Counter(bot for spec in stage.arena.specs for bot in names(spec)) == {"house/basic": 6, "house/random": 6}
    assert all(seat.connected for spec in stage.arena.specs for seat in spec.seats)
    stage.arena.holding = False
    await stage.arena.finish()
    await stage.end(reports)
    await assert_ratings_are_a_recount(stage)


async def test_checks_go_ahead_of_matches_for_the_hosted_slots(stage):
    await stage.add_ladder()
    await stage.upload("ada/a", "a" * 64)
    await stage.upload("bob/b", "b" * 64)
    arena, heard = stage.arena, []
    arena.holding = True
    stage.site.dispatcher.on_check_report.append(lambda db, report: heard.append(report.check_id))
    reports = await stage.begin(matches=9)
    stage.site.dispatcher.send_check(host_pb2.Check(check_id="7"))
    await stage.settle()
    assert (len(arena.held), arena.checks) == (2, [])
    assert {seat.archive for seat in arena.specs[0].seats} == {"a" * 64, "b" * 64}
    await arena.finish(arena.specs[0])
    assert (len(arena.held), len(arena.checks)) == (1, 1)
    await arena.unlink()
    await arena.link()
    assert (len(arena.held), len(arena.checks)) == (1, 2)
    await arena.send(checks=[host_pb2.CheckReport(check_id="7", stage=host_pb2.CHECK_STAGE_PASSED)])
    await stage.settle()
    assert (len(arena.held), heard) == (2, ["7"])
    reports.cancel()


async def test_a_run_with_nobody_to_play_says_why_and_ends_by_itself(stage):
    await stage.add_ladder(players=3)
    await stage.arena.connect("ada/a", "ada/b", "bob/b")
    await stage.arena.leave("bob/b")
    reports = stage.call("RunLadder", ladder="main", matches=5)
    waiting = (await reports.read()).progress.waiting
    assert "needs bots of 3 owners" in waiting
    assert "1 offline, 2 ready, of 1 owner." in waiting
    await stage.pass_time(601)
    assert (await stage.end(reports)).note == waiting


async def test_stopping_a_round_calls_off_its_matches(stage):
    reports = await held_round(stage, matches=9, slots=2)
    await stage.call("StopRound", ladder="main")
    await stage.settle()
    assert ([receipt.stored for receipt in stage.arena.receipts], stage.arena.held) == ([False, False], {})
    assert (await stage.end(reports)).note == "Stopped by admin."


async def test_a_draining_arena_gets_no_new_match_and_its_voids_are_nobodys_fault(stage):
    await held_round(stage, matches=5, slots=2)
    await stage.arena.send(draining=True)
    await stage.arena.finish(stage.arena.specs[0])
    await stage.arena.finish(void="Stopping.")
    assert (len(stage.arena.specs), len(await stage.records())) == (2, 1)


async def test_a_match_that_all_forfeit_is_stored_unrated_and_another_is_played(stage):
    reports = await held_round(stage)
    stage.arena.quitters = set(FOUR)
    [first] = await stage.arena.finish()
    stage.arena.quitters = set()
    [second] = await stage.arena.finish()
    await stage.end(reports)
    assert (await stage.call("GetMatch", id=first.match_id)).status == "unrated"
    assert [record["id"] for record in await stage.records()] == [second.match_id]


async def test_a_watcher_gets_each_decision_once_and_then_the_end(stage):
    await held_round(stage)
    [spec] = stage.site.live.matches()
    with stage.site.live.watch(spec.match_id) as watch:
        await until(lambda: stage.arena.watched)
        for first, decisions in (0, [1, 2]), (0, [1, 2, 3]), (3, [4]):
            told = host_pb2.Progress(match_id=spec.match_id, first=first, decisions=json.dumps(decisions).encode())
            await stage.arena.send(progress=[told])
        await stage.arena.finish()
        assert [decision async for batch in watch.follow() for decision in batch] == [1, 2, 3, 4]
    with stage.site.live.watch(spec.match_id) as watch:
        assert watch is None
