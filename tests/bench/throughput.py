"""Rated decisions a second, beside a bare gRPC echo of the same shape.

    python -m tests.bench.throughput [--game G] [--at-once 64] [--matches 1000] [--pairs 3]

Four SDK bots with house:basic's policy connect to `madang serve` from their own processes. The time runs from asking
for the round until its last match is stored and rated.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench.echo import BOTS, echo_rate
from tests.support.commands import write
from tests.support.site import Site

BOT = """
    import madang
    from madang_house import house_bot

    madang.run(house_bot("basic", {game!r}))
"""


@contextmanager
def ladder_of_four(game, at_once):
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        site.add_ladder("bench", game, BOTS)
        bot = write(Path(folder, "bot.py"), BOT.format(game=game))
        for number in range(BOTS):
            site.connect(bot, site.add_user(f"user{number}"), "--concurrency", at_once)
        site.play("bench", max(5, at_once))
        yield site


def rated_rate(game, at_once, matches):
    with ladder_of_four(game, at_once) as site:
        began = time.perf_counter()
        list(site.start_round("bench", matches))
        seconds = time.perf_counter() - began
        records = site.records("bench")[-matches:]
    assert len(records) == matches and not any(d["fallback"] for record in records for d in record["decisions"])
    return sum(len(record["decisions"]) for record in records) / seconds


def paired(game, at_once, matches, pairs):
    """The medians of our rate, the echo's, and their ratio pair by pair."""
    runs = [(rated_rate(game, at_once, matches), echo_rate(game, at_once, seconds=4)) for _ in range(pairs)]
    return [
        statistics.median(column) for column in zip(*((ours, echo, ours / echo) for ours, echo in runs), strict=True)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--game", default="no-thanks")
    parser.add_argument("--at-once", type=int, default=64)
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--pairs", type=int, default=3)
    ours, echo, ratio = paired(**vars(parser.parse_args()))
    print(f"Madang {ours:,.0f} decisions/s, echo {echo:,.0f}, ratio {ratio:.2f}")
