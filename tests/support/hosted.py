"""Uploads small bots to a real `Hosting`, and plays them."""

import asyncio
import hashlib
import io
import json
import secrets
import sys
import textwrap
import time
import zipfile
from contextlib import asynccontextmanager

import psutil
import pytest

from madang.v1 import host_pb2
from madang_arena.clock import ArenaTime
from madang_arena.hosting import Hosting, HostingSettings
from madang_arena.referee import play_match
from madang_arena.seats.in_process import InProcessSeat
from madang_games import find_game
from madang_games.record import ClockRules, Spec
from madang_house import house_bot

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="The sandbox needs Linux.")

PATIENT = ClockRules(move_ms=30_000)

_BOT = """
import json, os, sys, time

def tell(**facts):
    print("FACTS", json.dumps(facts), flush=True)

def error_of(act, *arguments):
    try:
        act(*arguments)
    except OSError as error:
        return error.errno
    return None

{start}

for line in sys.stdin:
    if turn := json.loads(line).get("turn"):
{each_turn}
        print(json.dumps({{"turn_id": turn["turn_id"], "action": turn["legal_actions"][0]}}), flush=True)
"""


def python_bot(start="", each_turn=""):
    """The files of a bot that runs this code and then plays. It may call `tell` and `error_of`."""
    each_turn = textwrap.indent(textwrap.dedent(each_turn), " " * 8)
    return {"bot.py": _BOT.format(start=textwrap.dedent(start), each_turn=each_turn)}


def built_by(script, bot=None):
    """The files of a bot whose build is this shell script."""
    manifest = 'build = "sh build.sh"\nrun = "python3 bot.py"\n'
    return {**(bot or python_bot()), "build.sh": textwrap.dedent(script), "madang.toml": manifest}


def facts(log):
    """What a bot has passed to `tell`."""
    told = [json.loads(line.removeprefix("FACTS")) for line in log.splitlines() if line.startswith("FACTS")]
    assert told, log
    return {name: value for each in told for name, value in each.items()}


def marked(mark):
    """The live processes that have this word in their command line."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if any(mark in word for word in process.info["cmdline"] or ())
    ]


async def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        await asyncio.sleep(0.01)
    return result


class Host:
    def __init__(self, settings):
        self.archives, self.fetches = {}, []
        self.time = ArenaTime()
        self.hosting = Hosting(settings, self._fetch, self.time)

    async def _fetch(self, archive):
        self.fetches.append(archive)
        data = self.archives[archive]
        for start in range(0, len(data), 1 << 20):
            yield data[start : start + (1 << 20)]

    def upload(self, bot):
        """Takes files by name, or a zip's bytes."""
        if isinstance(bot, dict):
            data = io.BytesIO()
            with zipfile.ZipFile(data, "w") as archive:
                for name, content in bot.items():
                    archive.writestr(zipfile.ZipInfo(name), content)
            bot = data.getvalue()
        digest = hashlib.sha256(bot).hexdigest()
        self.archives[digest] = bot
        return digest

    async def play(self, *bots, game="no-thanks", players=3, clock=PATIENT):
        """Each bot is an upload or a seat. house:random fills the table."""
        seats = [await self.hosting.seat(self.upload(bot)) if isinstance(bot, dict | bytes) else bot for bot in bots]
        seats += [InProcessSeat(house_bot("random", game)) for _ in range(players - len(seats))]
        options = find_game(game).resolve(len(seats), {"rounds": "1"} if game == "no-thanks" else {})
        names = [f"test/bot{number}" for number in range(len(seats))]
        spec = Spec(id="test", game=game, options=options, seed=secrets.token_bytes(32), clock=clock, bots=names)
        return await play_match(spec, seats, self.time)

    def fork_servers(self):
        return [entry.server for entry in self.hosting._working[1]._entries.values() if entry.server]

    def snapshots(self):
        entries = self.hosting._working[1]._entries.values()
        return [entry.head_start.start.__self__ for entry in entries if entry.head_start and not entry.server]

    async def facts_of(self, start):
        """Plays a bot that runs this code, and returns what it told."""
        outcome = await self.play(python_bot(start))
        assert not outcome.record["seats"][0]["forfeited"], outcome.logs[0]
        return facts(outcome.logs[0])

    async def check(self, bot, games=("no-thanks",), clock=PATIENT):
        """Returns the last report, with the whole log in it."""
        archive = bot if isinstance(bot, str) else self.upload(bot)
        trials = [{"game": game, "players": 3, "clock": vars(clock)} for game in games]
        self.reports = reports = []
        await self.hosting.check(host_pb2.Check(check_id="c1", archive=archive, trials=trials), reports.append)
        last = reports[-1]
        log = "".join(report.log for report in reports)
        return host_pb2.CheckReport(check_id=last.check_id, stage=last.stage, reason=last.reason, log=log)


@asynccontextmanager
async def hosting(folder, **settings):
    host = Host(HostingSettings(cache=folder / "cache", **settings))
    await host.hosting.start()
    try:
        yield host
    finally:
        await host.hosting.close()
