"""A ladder of 1,000 bots and a million matches: how long a refit and a leaderboard take, and whether moves wait.

    python -m tests.bench.big_ladder [--bots N] [--matches N]

The matches are made up and written straight into the table that a fit reads, without their records and seats.
"""

import argparse
import sqlite3
import statistics
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from madang_ladder.standings.board import BoardCache
from madang_ladder.store.database import Database, database_url
from madang_ladder.store.packing import LINEUP_DTYPE
from tests.support.raw_bot import RawBot
from tests.support.site import Site

SEATS = 4
PLAY_SECONDS = 8


def fill(path, bots, matches):
    chance = np.random.default_rng(0)
    ids = np.arange(1000, 1000 + bots)
    lineups = chance.integers(bots, size=(2 * matches, SEATS))
    lineups = lineups[(np.diff(np.sort(lineups), axis=1) > 0).all(axis=1)][:matches]
    showing = chance.normal(0, 200, bots)[lineups] + chance.gumbel(0, 400 / np.log(10), lineups.shape)
    ranks = (1 + (-showing).argsort().argsort()).astype(np.uint8)
    rows = zip(range(1, matches + 1), map(bytes, ids[lineups].astype(LINEUP_DTYPE)), map(bytes, ranks), strict=True)
    with closing(sqlite3.connect(path)) as db, db:
        for table, columns, values in (
            ("users", "id, name, key, role, created_at", "?1, 'u' || ?1, 'u' || ?1, 'author', 0"),
            ("bots", "id, owner_id, name, key, created_at", "?1, ?1, 'bot', 'bot', 0"),
            (
                "versions",
                "id, bot_id, kind, number, status, created_at, activate, excused, reason, log",
                "?1, ?1, 'connected', 0, 'passed', 0, 1, 0, '', ''",
            ),
            (
                "entries",
                "ladder_id, bot_id, version_id, entered_at, withdrawn, chosen, forfeits_in_a_row, bench_reason",
                "1, ?1, ?1, 0, 0, 0, 0, ''",
            ),
            (
                "ratings",
                "season_id, version_id, start, running, matches, wins, strikes, forfeits",
                "1, ?1, 1500, 1500, 0, 0, 0, 0",
            ),
        ):
            db.executemany(f"INSERT INTO {table} ({columns}) VALUES ({values})", [(one,) for one in ids.tolist()])
        db.executemany(
            "INSERT INTO matches (number, id, season_id, status, lineup, ranks, finished_at, seconds, upset) "
            "VALUES (?1, printf('%012d', ?1), 1, 'rated', ?2, ?3, 0, 0.1, 0)",
            rows,
        )


def timed(action):
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - wall, time.process_time() - cpu


def refits(data):
    database = Database(database_url(data, None))
    ledger = BoardCache(database, 1)
    print("Refit from nothing, reading every match: {:.2f} s ({:.2f} s of CPU)".format(*timed(ledger.refresh)))
    with database.write() as db:
        db.exec_driver_sql(
            "INSERT INTO matches (number, id, season_id, status, lineup, ranks, finished_at, seconds, upset) "
            "SELECT number + (SELECT max(number) FROM matches), 'again' || id, 1, status, lineup, ranks, 0, 0.1, 0 "
            "FROM matches WHERE number <= 1000"
        )
    print("Refit after 1,000 more matches:          {:.2f} s ({:.2f} s of CPU)".format(*timed(ledger.refresh)))
    database.close()


def waits_for_turns(bot, seconds):
    """How long the bot waits for each next turn of a match. Its opponents are house bots, which take no time."""
    waits, moved, end = [], None, time.monotonic() + seconds
    while time.monotonic() < end or moved:
        kind, message = bot.next()
        if kind == "turn":
            if moved:
                waits.append(time.perf_counter() - moved)
            moved = time.perf_counter()
            bot.move(message)
        elif kind == "match_end":
            moved = None
    return waits


def repeat(action, stop, times):
    while not stop.is_set():
        times.append(timed(action)[0])


def spread(seconds):
    ms = sorted(1000 * one for one in seconds)
    return f"median {statistics.median(ms):.1f} ms, 99% {ms[len(ms) * 99 // 100]:.1f} ms, most {ms[-1]:.1f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000)
    parser.add_argument("--matches", type=int, default=1_000_000)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        for name in "big", "small":
            site.add_ladder(name, players=SEATS, house=["basic", "random"])
        token = site.add_user("ada")
        site.stop()
        fill(site.data / "madang.db", flags.bots, flags.matches)
        print(f"{flags.bots:,} bots, {flags.matches:,} matches of {SEATS} seats")
        refits(site.data)

        site.start()
        assert len(site.call("GetLeaderboard", ladder="big").standings) == flags.bots + 2
        reads = [timed(lambda: site.call("GetLeaderboard", ladder="big"))[0] for _ in range(50)]
        print(f"Leaderboard over gRPC:        {spread(reads)}")

        with RawBot(site, token, "small") as bot:
            bot.expect("welcome")
            site.start_round("small", 100_000).cancel()
            print(f"Wait for a turn, no refit:    {spread(waits_for_turns(bot, PLAY_SECONDS))}")
            site.call("StopRound", ladder="small")
        with RawBot(site, token, "big") as bot:
            bot.expect("welcome")
            site.start_round("big", 100_000).cancel()
            stop, fits, reads = threading.Event(), [], []

            def read_now_and_then():
                while not stop.wait(0.2):
                    reads.append(timed(lambda: site.call("GetLeaderboard", ladder="big"))[0])

            # Grades are always from a fresh fit, so asking without a pause keeps the ladder refitting.
            grades = threading.Thread(target=repeat, args=(lambda: site.call("GetGrades", ladder="big"), stop, fits))
            threads = [grades, threading.Thread(target=read_now_and_then)]
            for thread in threads:
                thread.start()
            waits = waits_for_turns(bot, PLAY_SECONDS)
            stop.set()
            for thread in threads:
                thread.join()
            site.call("StopRound", ladder="big")
        print(f"Wait for a turn, {len(fits):3} refits:  {spread(waits)}")
        print(f"Leaderboard during those:     {spread(reads)}")


if __name__ == "__main__":
    main()
