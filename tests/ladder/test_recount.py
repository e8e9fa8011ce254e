"""Results are stored while a ruling counts a season again, and the ratings are exact all the same."""

import asyncio
import queue

import pytest
from sqlalchemy import update

from madang_ladder.errors import DatabaseError
from madang_ladder.store.recount import Recount
from madang_ladder.store.schema import seasons
from tests.ladder.test_seasons import recounted
from tests.support.scripted_arena import refusal


class Pauses:
    """Stops a ruling after each of the two passes that it makes before it writes."""

    def __init__(self, monkeypatch):
        self._reached, self._resume, self._passes = queue.SimpleQueue(), queue.SimpleQueue(), 0
        catch_up = Recount.catch_up

        def pausing(recount, db):
            catch_up(recount, db)
            self._passes += 1
            if self._passes <= 2:
                self._reached.put(True)
                self._resume.get(timeout=60)

        monkeypatch.setattr(Recount, "catch_up", pausing)

    async def during_each(self, ruling, work):
        ruled = asyncio.ensure_future(ruling)
        for number in range(2):
            await asyncio.to_thread(self._reached.get, timeout=60)
            await work(number)
            self._resume.put(True)
        await ruled


@pytest.fixture
async def first(stage):
    """The record of the first of six matches."""
    await stage.add_ladder(players=3)
    await stage.arena.connect("ada/a", "bob/b", "cat/c")
    await stage.play(matches=6)
    return (await stage.records())[0]


async def assert_exact(stage, matches):
    records, board = await stage.records(), await stage.board()
    assert len(records) == matches
    assert {bot: row.running_elo for bot, row in board.items()} == pytest.approx(recounted(records, board))


@pytest.mark.parametrize("ruling", ["void", "disqualify"])
async def test_matches_that_are_stored_during_a_recount_count_once(stage, first, monkeypatch, ruling):
    async def newcomer_plays(number):
        await stage.arena.connect(f"new{number}/bot")
        await stage.play(matches=4)

    if ruling == "void":
        call = stage.call("VoidMatch", id=first["id"])
    else:
        call = stage.call("Disqualify", ladder="main", bot="ada/a")
    await Pauses(monkeypatch).during_each(call, newcomer_plays)
    await assert_exact(stage, 13 if ruling == "void" else 14)
    assert ("ada/a" in await stage.board()) == (ruling == "void")


async def test_a_count_is_dropped_if_another_process_has_ruled_meanwhile(stage, first, monkeypatch):
    second = (await stage.records())[1]

    async def void_directly(number):
        with stage.site.database.write() as db:
            db.exec_driver_sql(f"UPDATE matches SET status = 'void' WHERE id = '{second['id']}'")
            db.execute(update(seasons).values(revision=seasons.c.revision + 1))

    await Pauses(monkeypatch).during_each(stage.call("VoidMatch", id=first["id"]), void_directly)
    await assert_exact(stage, 4)


async def test_a_ruling_that_is_cut_short_changes_nothing(stage, first, monkeypatch):
    def cut_short(recount, db):
        raise DatabaseError("The power is off.")

    monkeypatch.setattr(Recount, "save", cut_short)
    await refusal(stage.call("VoidMatch", id=first["id"]), "UNAVAILABLE")
    await assert_exact(stage, 6)
    assert (await stage.call("GetMatch", id=first["id"])).status == "rated"
