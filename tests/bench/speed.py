"""Prints the table of docs/speed.md. It takes about twenty minutes, and wants an idle Linux machine.

    python -m tests.bench.speed [ROW...] [--pairs 3] [--peer-python PATH]

Madang and its reference take turns. A row gives the median of each, and of their ratio pair by pair.
"""

import argparse
import os
import platform
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import psutil

from madang_arena import system
from tests.bench import big_ladder, hosted_setup, local
from tests.bench.crowd import crowd, megabytes
from tests.bench.echo import echo_rate
from tests.bench.throughput import ladder_of_four, rated_rate
from tests.support.site import Site

GAMES = {"no-thanks": "No Thanks!", "astro-race": "Astro Race"}
PEER = """
import time
from kaggle_environments import make
decisions, began = 0, None
while not began or time.perf_counter() - began < 5:
    steps = make("connectx").run(["random", "random"])
    decisions, began = (decisions + len(steps) - 1, began) if began else (0, time.perf_counter())
print(decisions / (time.perf_counter() - began))
"""


def paired(ours, theirs, compare=lambda one, other: one / other):
    runs = [(one := ours(), other := theirs(), compare(one, other)) for _ in range(flags.pairs)]
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def row(measure, ours, reference, result, target, met):
    print(f"| {measure} | {ours} | {reference} | {result} | {target} | {'met' if met else '**missed**'} |", flush=True)


def share_row(measure, reference, figures, target):
    ours, theirs, share = figures
    row(measure, f"{ours:,.0f}", f"{theirs:,.0f} ({reference})", f"{share:.0%}", f"{target:.0%}", share >= target)


@cache
def crowd_of(bots):
    return crowd(bots, 90)


def grpc():
    for game, title in GAMES.items():
        figures = paired(partial(rated_rate, game, 64, 800), partial(echo_rate, game, 64, 5))
        share_row(f"Rated decisions a second, 64 matches at a time, {title}", "gRPC echo", figures, 0.5)


def peer():
    def rate():
        return float(subprocess.check_output([flags.peer_python, "-c", PEER], stderr=subprocess.DEVNULL).split()[-1])

    if subprocess.run([flags.peer_python, "-c", "import kaggle_environments"], capture_output=True).returncode:
        print("| The same, against kaggle-environments | | not installed: see --peer-python | | 50 times | not run |")
        return
    for game, title in GAMES.items():
        ours, theirs, times = paired(partial(rated_rate, game, 64, 800), rate)
        reference = f"{theirs:,.0f} (kaggle-environments, at another game: connectx)"
        row(f"The same, {title}", f"{ours:,.0f}", reference, f"{times:.0f} times", "50 times", times >= 50)


def single():
    figures = paired(lambda: rated_rate("no-thanks", 1, 30), lambda: echo_rate("no-thanks", 1, 5))
    share_row("Rated decisions a second, one match at a time", "gRPC echo", figures, 0.7)


def lines():
    figures = paired(lambda: local.lines_rate(scratch, 500), lambda: local.pipe_echo_rate(scratch, 100_000))
    share_row("`madang match` with JSON-lines bots, decisions a second", "pipe echo", figures, 0.5)


def cores():
    def on(count):
        return lambda: local.run(*local.HOUSE_MATCH, "-n", 2000, cores=count).seconds

    two, one, gain = paired(on(2), on(1), lambda two, one: one / two)
    measure = "`madang match -n 2000` with house bots, on 2 cores"
    row(measure, f"{two:.1f} s", f"{one:.1f} s (1 core)", f"{gain:.2f} times", "1.7 times", gain >= 1.7)


def delay():
    ran = crowd_of(1000)
    assert not (ran.strikes or ran.drops)
    measure = f"Delay added to a move, 99th percentile: 1,000 bots, {len(ran.delays) / 90:,.0f} moves a second"
    row(measure, f"{ran.delay_ms(99):.1f} ms", "", f"median {ran.delay_ms(50):.1f} ms", "10 ms", ran.delay_ms(99) < 10)


def hosted():
    every = sorted(os.sched_getaffinity(0))
    for where, allowed in ("one core", every[:1]), ("two idle cores", every[:2]):
        os.sched_setaffinity(0, allowed)
        for name, (inside, bare) in system.run(hosted_setup.measure(scratch, rounds=15)).items():
            measure, more = f"A hosted seat's set-up on {where}: {name}", inside - bare
            row(measure, f"{inside:.0f} ms", f"{bare:.0f} ms (bare)", f"{more:.0f} ms more", "30 ms more", more < 30)
    os.sched_setaffinity(0, every)


def growth_row(measure, large, small, flat=False):
    """Each is (time in seconds, megabytes). Linear and flat both allow a tenth for noise."""
    time, memory = large[0] / small[0], large[1] / small[1]
    figures = (f"{seconds:.2f} s, {size:.0f} MB" for seconds, size in (large, small))
    target, met = "linear, memory flat" if flat else "linear", time <= 11 and memory <= (1.1 if flat else 11)
    row(measure, next(figures), f"{next(figures)} (a tenth)", f"{time:.1f} and {memory:.2f} times", target, met)


def growth():
    runs = (local.run(*local.HOUSE_MATCH, "-n", count) for count in (2000, 200))
    growth_row("2,000 local matches", *runs, flat=True)
    with ladder_of_four("no-thanks", 64) as site:
        rounds = [
            (big_ladder.timed(lambda n=n: list(site.start_round("bench", n)))[0], sum(megabytes(site)))
            for n in (300, 3000)
        ]
    growth_row("3,000 rated matches", *reversed(rounds), flat=True)
    crowds = ((ran.cpu_seconds, sum(ran.megabytes[-1])) for ran in map(crowd_of, (1000, 100)))
    growth_row("1,000 bots for 90 s: the server's CPU time", *crowds)
    growth_row("A million stored matches: the first leaderboard", *map(first_leaderboard, (1_000_000, 100_000)))


def first_leaderboard(matches):
    """From the server's start, which begins the refit, until the answer."""
    with Site(scratch / str(matches)) as site:
        site.add_ladder("big", players=4)
        site.stop()
        big_ladder.fill(site.data / "madang.db", 1000, matches)
        seconds, _ = big_ladder.timed(lambda: site.start().call("GetLeaderboard", ladder="big"))
        return seconds, sum(megabytes(site))


def small():
    seconds = statistics.median(local.run("--help").seconds for _ in range(15))
    row("`madang --help`", f"{seconds:.2f} s", "", "", "0.2 s", seconds < 0.2)
    for game, title in GAMES.items():
        with ladder_of_four(game, 64) as site, closing(sqlite3.connect(site.data / "madang.db")) as db:
            sizes = []
            for _ in range(2):
                list(site.start_round("bench", 200))
                sizes += db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        each = (sizes[1] - sizes[0]) / 200 / 1000
        row(f"A stored four-seat match with its indexes, {title}", f"{each:.1f} KB", "", "", "4 KB", each < 4)


ROWS = {rows.__name__: rows for rows in (grpc, peer, single, lines, cores, delay, hosted, growth, small)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has kaggle-environments")
    flags = parser.parse_args()
    if unknown := set(flags.rows) - ROWS.keys():
        parser.error(f"No such row: {', '.join(unknown)}")
    memory = psutil.virtual_memory().total / 2**30
    print(f"{system.cores()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Measure | Madang | Reference | Result | Target | |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in flags.rows:
            ROWS[name]()
