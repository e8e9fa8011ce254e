"""Plays a round while each part of a site is killed with kill -9 and started again, and then audits it.

    python -m tests.bench.faults [--matches 10000] [--kills 50] [--seed 1]

The parts are PostgreSQL, Redis, the ladder, the arena and two workers. Three connected bots, two uploaded ones and two
house bots play two-seat No Thanks! of one round, on the default clock. The seed sets which part dies after which match,
and how long it stays down. A kill does not wait for the last part to be back.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import grpc

from madang.endpoint import Endpoint
from tests.support.commands import wait_for, write
from tests.support.hosted import python_bot
from tests.support.recount import audit
from tests.support.services import Postgres, Redis, free_port
from tests.support.site import Site

PARTS = ("database", "broker", "ladder", "arena", "worker")
SECRET = {"MADANG_HOST_TOKEN": "one secret for all the parts"}
STALL_SECONDS = 120
"""With no new match for this long, the run has failed."""


class Part:
    """One of Madang's own processes. Only it is killed: what it started must go by itself."""

    def __init__(self, site, *arguments, process=None):
        self.start = lambda wait=False: setattr(self, "process", site.spawn(*arguments))
        self.process = process or site.spawn(*arguments)

    def kill(self):
        assert self.process.poll() is None, f"It had died by itself:\n{self.process.output()}"
        self.process.kill()
        self.process.wait()


def set_up(site, postgres, redis):
    ladder = ("--ladder-address", site.address)
    arena_port = free_port()
    parts = {
        "database": [postgres],
        "broker": [redis],
        "ladder": [Part(site, *site.arguments(), process=site.process)],
        "arena": [
            Part(site, "serve", "--only", "arena", *ladder, "--port", arena_port, "--data", site.folder / "arena")
        ],
        "worker": [
            Part(site, "worker", *ladder, "--broker", redis.url, "--data", site.folder / name, "--hosted-slots", 1)
            for name in ("one", "two")
        ],
    }
    site.add_ladder("main", house=["basic", "random"], options={"rounds": "1"})
    uploaded = write(site.folder / "uploaded.py", python_bot()["bot.py"])
    for owner in "ada", "bob":
        site.run("submit", uploaded, token=site.add_user(owner))
    with Endpoint(arena := f"127.0.0.1:{arena_port}").channel() as channel:
        grpc.channel_ready_future(channel).result(60)
    for owner in "cho", "dev", "eve":
        site.connect("house:basic", site.add_user(owner), "--name", "bot", "--server", arena, "--concurrency", 2)
    return parts


def play_until(site, wanted):
    """Returns once that many are rated, or the round is over."""
    seen = 0

    def played():
        with suppress(grpc.RpcError):
            rounds = site.call("GetLadder", ladder="main").ladder.rounds
            if (count := rounds[0].played if rounds else wanted) > seen:
                return count
        time.sleep(0.1)
        return 0

    while seen < wanted:
        seen = wait_for(played, f"a match after the first {seen}", STALL_SECONDS)


def fault_run(folder, matches, kills, seed, say=print):
    """Returns the records, once they have passed the audit."""
    dice = random.Random(seed)
    victims = [PARTS[number % len(PARTS)] for number in range(kills)]
    dice.shuffle(victims)
    moments = sorted(dice.sample(range(1, matches * 9 // 10), kills))
    with Postgres() as postgres, Redis() as redis:
        site = Site(folder, "--only", "ladder", "--database", postgres.url, "--broker", redis.url, env=SECRET)
        with site:
            parts = set_up(site, postgres, redis)
            site.start_round("main", matches).cancel()
            for moment, name in zip(moments, victims, strict=True):
                play_until(site, moment)
                say(f"After match {moment}: the {name}")
                (victim := dice.choice(parts[name])).kill()
                time.sleep(dice.uniform(0, 1))
                victim.start(wait=True)
            play_until(site, matches)
            assert not site.call("ListSetAside").matches
            assert postgres.execute("SELECT count(*) FROM matches") == [(matches,)]
            assert not (crashes := [log for log in folder.glob("*.log") if "Traceback" in log.read_text()]), crashes
            return audit(site, "main", matches)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments, began = parser.parse_args(), time.monotonic()
    print(f"The logs are in {(logs := Path(tempfile.mkdtemp(prefix='madang-faults-')))}")
    records = fault_run(logs, **vars(arguments))
    hosted = Counter(sum(bool(seat["version"]) for seat in record["seats"]) > 0 for record in records)[True]
    print(
        f"{len(records):,} matches, {hosted:,} of them with an uploaded bot, and {arguments.kills} kills in "
        f"{time.monotonic() - began:.0f} s. Each is rated once and passes verify, the ratings equal a recount, "
        "and no bot has a strike."
    )
