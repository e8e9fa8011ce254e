"""Prints the figures of docs/speed.md. It wants an idle Linux machine.

    python -m tests.bench.speed [ROW...] [--pairs 3] [--scale 1] [--peer-python PATH] [--older-python PATH]

Madang and its reference take turns. A row gives the median of each, and of their ratio pair by pair.
"""

import argparse
import filecmp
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
from tests.bench import big_ladder, comprl_peer, hosted_setup, local
from tests.bench.crowd import crowd, megabytes
from tests.bench.echo import BOTS, echo_rate
from tests.bench.throughput import NOTHING, NOTHING_STEPS, ladder_of_four, rated_rate
from tests.support.site import Site

GAMES = {"no-thanks": "No Thanks!", "astro-race": "Astro Race"}
AT_ONCE = 64
CROWD_SECONDS = 90


def scaled(count):
    return max(1, round(count * flags.scale))


def row(measure, ours, reference="", ratio=""):
    print(f"| {measure} | {ours} | {reference} | {ratio} |", flush=True)


def paired_row(measure, ours, theirs, reference, form="{:,.0f}"):
    if not theirs:
        row(measure, form.format(statistics.median(ours() for _ in range(flags.pairs))))
        return
    runs = [(one := ours(), other := theirs(), one / other) for _ in range(flags.pairs)]
    ones, others, ratios = zip(*runs, strict=True)
    one, other = (form.format(statistics.median(column)) for column in (ones, others))
    ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    row(measure, one, f"{other} ({reference})", ratio)


def echo_row(measure, game, at_once, matches):
    with ladder_of_four(game, at_once) as site:
        ours, echo = partial(rated_rate, site, scaled(matches)), partial(echo_rate, game, at_once, scaled(3))
        paired_row(f"Rated decisions a second, {measure}", ours, echo, "gRPC echo")


def grpc():
    for game, title in GAMES.items():
        echo_row(title, game, AT_ONCE, 400)


def single():
    echo_row("No Thanks!, one match at a time", "no-thanks", 1, 30)


def peer():
    def theirs():
        sizes = map(str, (NOTHING_STEPS, at_once, matches))
        return float(subprocess.check_output([flags.peer_python, comprl_peer.__file__, *sizes]))

    at_once, matches = max(BOTS, scaled(AT_ONCE)), scaled(2 * AT_ONCE)
    with ladder_of_four(NOTHING, at_once) as site:
        measure = "Rated decisions a second, a game that does nothing"
        paired_row(measure, partial(rated_rate, site, matches), flags.peer_python and theirs, "comprl")


def lines():
    ours = partial(local.lines_rate, scratch, scaled(200))
    echo = partial(local.pipe_echo_rate, scratch, scaled(40_000))
    paired_row("`madang match` with JSON-lines bots, decisions a second", ours, echo, "pipe echo")


def cores():
    def rate(count):
        return matches / local.run(*local.HOUSE_MATCH, "-n", matches, cores=count).seconds

    measure = f"`madang match -n {(matches := scaled(2000))}` on 2 cores, matches a second"
    paired_row(measure, partial(rate, 2), partial(rate, 1), "1 core")


def export():
    def rate(python, records, out):
        out.unlink(missing_ok=True)
        seconds = local.run("export", records, "--out", out, python=python).seconds
        with out.open("rb") as rows:
            return sum(1 for _ in rows) / seconds

    for game, title in GAMES.items():
        records, new, old = (scratch / f"{name}.jsonl" for name in (game, "new", "old"))
        local.run("match", game, *["house:basic"] * BOTS, "--seed", "bench", "-n", scaled(1000), "--out", records)
        older = flags.older_python and partial(rate, flags.older_python, records, old)
        measure = f"`madang export`, {title}, decisions a second"
        paired_row(measure, partial(rate, sys.executable, records, new), older, "older")
        assert not older or filecmp.cmp(new, old, shallow=False), "The two exports differ"


def start():
    pythons = [python for python in (sys.executable, flags.older_python) if python]
    runs = [[local.run("--help", python=python) for python in pythons] for _ in range(scaled(15))]
    medians = (map(statistics.median, zip(*column, strict=True)) for column in zip(*runs, strict=True))
    row("`madang --help`", *("{:.3f} s, {:.1f} MB".format(*figures) for figures in medians))


def hosted():
    for name, (inside, bare) in system.run(hosted_setup.measure(scratch, rounds=scaled(15))).items():
        row(f"A hosted seat's set-up: {name}", f"{inside:.0f} ms", f"{bare:.0f} ms (no sandbox)")


def size():
    for game, title in GAMES.items():
        with ladder_of_four(game, AT_ONCE) as site, closing(sqlite3.connect(site.data / "madang.db")) as db:
            sizes = []
            for _ in range(2):
                list(site.start_round("bench", matches := scaled(200)))
                sizes += db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        row(f"A stored four-seat match with its indexes, {title}", f"{(sizes[1] - sizes[0]) / matches / 1000:.1f} KB")


@cache
def crowd_of(bots):
    return crowd(bots, scaled(CROWD_SECONDS))


def delay():
    ran = crowd_of(bots := scaled(1000))
    assert not (ran.strikes or ran.drops)
    measure = f"Delay added to a move: {bots:,} bots, {len(ran.delays) / scaled(CROWD_SECONDS):,.0f} moves a second"
    row(measure, f"median {ran.delay_ms(50):.1f} ms, 99th percentile {ran.delay_ms(99):.1f} ms")


def growth_row(measure, count, run):
    """`run` takes a count, and gives a time in seconds and a size in megabytes."""
    small, large = run(scaled(count / 10)), run(scaled(count))
    ours, tenth = ("{:.2f} s, {:.0f} MB".format(*figures) for figures in (large, small))
    ratios = f"{large[0] / small[0]:.1f} and {large[1] / small[1]:.2f}"
    row(f"{scaled(count):,} {measure}", ours, f"{tenth} (a tenth)", ratios)


def growth():
    def rated(matches):
        return big_ladder.timed(lambda: list(site.start_round("bench", matches)))[0], sum(megabytes(site))

    def connected(bots):
        return crowd_of(bots).cpu_seconds, sum(crowd_of(bots).megabytes[-1])

    growth_row("local matches", 2000, partial(local.run, *local.HOUSE_MATCH, "-n"))
    with ladder_of_four("no-thanks", AT_ONCE) as site:
        growth_row("rated matches", 3000, rated)
    growth_row(f"bots for {scaled(CROWD_SECONDS)} s: the server's CPU time", 1000, connected)
    growth_row("stored matches: the first leaderboard", 1_000_000, first_leaderboard)


def first_leaderboard(matches):
    """From the server's start, which begins the refit, until the answer."""
    with Site(scratch / str(matches)) as site:
        site.add_ladder("big", players=4)
        site.stop()
        big_ladder.fill(site.data / "madang.db", 1000, matches)
        seconds, _ = big_ladder.timed(lambda: site.start().call("GetLeaderboard", ladder="big"))
        return seconds, sum(megabytes(site))


ROWS = {rows.__name__: rows for rows in (grpc, single, peer, lines, cores, export, start, hosted, size, delay, growth)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count and time")
    parser.add_argument("--peer-python", help="a Python that has comprl")
    parser.add_argument("--older-python", help="a Python that has another Madang, as the reference of export and start")
    flags = parser.parse_args()
    if unknown := set(flags.rows) - ROWS.keys():
        parser.error(f"No such row: {', '.join(unknown)}")
    memory = psutil.virtual_memory().total / 2**30
    print(f"{system.cores()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Measure | Madang | Reference | Ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in flags.rows:
            ROWS[name]()
