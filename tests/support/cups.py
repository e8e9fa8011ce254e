"""A `Campus` for cups. Its arena knows bots by their archives, since it is not told the names in a sealed match."""

import hashlib
import json

import pytest

from madang.v1 import host_pb2
from madang_cli.common.ladder_text import as_dict
from tests.support.campus import Campus
from tests.support.scripted_arena import ScriptedArena, until

ON_BOTH_DATABASES = pytest.mark.parametrize("stage", ["sqlite", "postgresql"], indirect=True)


def archive_of(bot):
    return hashlib.sha256(bot.encode()).hexdigest()


class ArchiveArena(ScriptedArena):
    """With `level`, every match is a tie."""

    level = False

    def outcome(self, spec):
        known = {archive_of(bot): bot for bot in self.strength}
        named = host_pb2.MatchSpec.FromString(spec.SerializeToString())
        for seat in named.seats:
            seat.bot = known.get(seat.archive, seat.bot)
        outcome = super().outcome(named)
        record = json.loads(outcome.record)
        for seat, told in zip(record["seats"], spec.seats, strict=True):
            seat |= {"bot": told.bot} | ({"rank": 1} if self.level else {})
        outcome.record = json.dumps(record).encode()
        return outcome


class CupStage(Campus):
    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self.arena = ArchiveArena(self)
        self.arena.hosted_slots = 64

    async def enter(self, count, ladder="main"):
        """Uploads bots, of which each always beats the next. With no rated match, they are seeded in this order."""
        bots = [f"u{number}/bot" for number in range(1, count + 1)]
        for at, bot in enumerate(bots):
            await self.upload(bot, archive_of(bot), ladder)
            self.arena.strength[bot] = -2000 * at
        return bots

    async def create(self, name="cup", ladder="main", top=64, matches=2, **fields):
        return await self.call("CreateCup", name=name, ladder=ladder, top=top, matches=matches, **fields)

    async def cup(self, name="cup"):
        return as_dict((await self.call("GetCup", cup=name)).cup)

    async def start_cup(self, name="cup"):
        reports = self.call("RunCup", cup=name)
        await reports.read()
        reports.cancel()
        await self.settle()

    async def played(self, name="cup"):
        async def ended():
            return (cup := await self.cup(name))["state"] != "playing" and cup

        return await until(ended)

    async def play_cup(self, name="cup"):
        await self.start_cup(name)
        return await self.played(name)

    async def release(self):
        """Ends the matches that are held, and holds no more."""
        self.arena.holding = False
        await self.arena.finish()

    async def record(self, match_id):
        return json.loads((await self.call("GetMatch", id=match_id)).record)


def tables(cup):
    return [table for one in cup["rounds"] for table in one["tables"]]


def match_ids(cup):
    return [match for table in tables(cup) for match in table["matches"]]
