"""Cups with real bots, on a server that is killed, and on workers."""

import json
import re
import shlex
import sys
from contextlib import closing
from sqlite3 import connect

import pytest

from madang_cli.common.ladder_text import as_dict
from madang_games.replay import verify
from tests.operations.test_workers import SiteWithWorkers
from tests.support.commands import ROOT, wait_for, write
from tests.support.cups import match_ids, tables
from tests.support.hosted import python_bot
from tests.support.services import Redis
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = pytest.mark.long

HOUSE = [f"{bot}{number}={bot}" for bot in ("basic", "random") for number in range(16)]
CONNECTED = """
import asyncio, madang

async def play(turn):
    return turn.legal_actions[0]

async def main():
    await asyncio.gather(*(madang.connect_async(play, name=f"c{n}", ladders="main", concurrency=8) for n in range(32)))

asyncio.run(main())
"""
"""A ladder has at most 32 house bots, so as many again connect."""
CUPS = [(2, 64, False), (2, 7, True), (3, 10, False), (4, 7, False), (5, 26, False), (6, 2, False), (6, 64, False)]
"""Seats, entries, and whether it is double elimination."""


def get(site, name):
    return as_dict(site.call("GetCup", cup=name).cup)


def counts(site):
    """Of the cups' results, the stored matches and the pending ones."""
    queries = ("cup_matches WHERE ranks IS NOT NULL", "matches", "pending")
    with closing(connect(site.data / "madang.db")) as db:
        return [db.execute(f"SELECT count(*) FROM {query}").fetchone()[0] for query in queries]


def test_cups_end_with_one_winner_through_kills_of_the_server(tmp_path):
    with Site(tmp_path) as site:
        site.add_ladder("main", house=HOUSE, max_players=6, options={"rounds": "1"})
        site.add_ladder("six", players=6, house=HOUSE[:2], options={"rounds": "1"})
        bots = site.spawn("-c", CONNECTED, token=site.call("IssueToken", name="house").token, command=[sys.executable])
        wait_for(lambda: bots.output().count("Connected as") == 32, bots.output)
        names = [f"cup{at}" for at in range(len(CUPS))]
        for at, (seats, top, double) in enumerate(CUPS):
            fields = {"ladder": "six" if top == 2 else "main", "players": seats, "double": double, "private": at == 2}
            site.call("CreateCup", name=names[at], top=top, matches=seats, **fields)
        for name in names:
            next(site.call("RunCup", cup=name))
        seen = set()
        for _ in range(2):
            before = counts(site)[0]
            wait_for(lambda before=before: counts(site)[0] > before)
            seen |= {match for name in names[:2] for match in match_ids(get(site, name))}
            site.arena().kill()
            site.kill()
            assert counts(site)[2], "The cups were over before the kill."
            site.start()

        for name in names:
            list(site.call("RunCup", cup=name))
        site.call("RevealCup", cup=names[2], all=True)
        played = []
        for cup, (seats, top, _) in zip((get(site, name) for name in names), CUPS, strict=True):
            assert len(cup["entries"]) == top and [cup["winner"]] == tables(cup)[-1]["advancing"]
            for table in (table for table in tables(cup) if table["decided_by"] != "bye"):
                assert seats <= len(table["matches"]) <= 2 * seats
                points = dict.fromkeys(table["bots"], 0)
                for match in table["matches"]:
                    verify(record := json.loads(site.call("GetMatch", id=match).record))
                    ranks = {seat["bot"]: seat["rank"] for seat in record["seats"] if seat["bot"] in points}
                    for bot, rank in ranks.items():
                        points[bot] += sum((rank < other) + (rank == other) / 2 for other in ranks.values()) - 0.5
                assert table["points"] == list(points.values()) == sorted(table["points"], reverse=True)
            played += match_ids(cup)
        assert seen <= set(played) and counts(site) == [len(played), len(set(played)), 0]


def test_the_guides_private_cup_is_played_by_a_worker_and_no_log_names_a_bot(tmp_path):
    require("bwrap")
    guide = "".join(re.findall("```sh\n(.*?)```", (ROOT / "docs" / "cups.md").read_text("utf-8"), re.DOTALL))
    with Redis() as redis, SiteWithWorkers(tmp_path, redis) as site:
        site.add_ladder("main", house=["basic", "random"], options={"rounds": "1"}, move_ms=600_000)
        worker = site.worker()
        site.run("submit", write(tmp_path / "bot.py", python_bot()["bot.py"]), token=site.add_user("ada"))
        logs = [len(process.output()) for process in (site.process, worker)]
        printed = {}
        for line in (line for line in guide.splitlines() if "gala" in line):
            arguments = shlex.split(line, comments=True)[1:]
            done = site.run(*arguments, *(["--matches", 2] * (arguments[1] == "create")))
            printed[arguments[1]] = done.stdout + done.stderr
        assert "not revealed" in printed["run"] and "madang replay" not in printed["run"]
        assert "madang replay" in printed["reveal"] and "Winner" not in printed["reveal"]
        assert json.loads(site.run("cup", "show", "gala", "--json").stdout)["winner"] is None
        cup = json.loads(site.run("cup", "reveal", "gala", "--all", "--json").stdout)
        assert cup["winner"] in site.run("cup", "list").stdout
        ada = next(table for table in tables(cup) if "ada/bot" in table["bots"] and table["matches"])
        assert "ada/bot" in site.run("replay", ada["deciding_match"]).stdout
        for process, start in zip((site.process, worker), logs, strict=True):
            assert not re.search("ada/|house/", process.output()[start:])
        assert "--yes" in site.run("cup", "delete", "gala", status=2).stderr
        site.run("cup", "delete", "gala", "--yes")
        assert site.run("cup", "list", "--json").stdout.strip() == "[]"
