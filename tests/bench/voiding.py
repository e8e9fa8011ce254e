"""How long new results wait while a match of their season is voided, and the season is counted again.

    python -m tests.bench.voiding [MATCHES]

The season is that of `big_ladder.py`. A connected bot plays in it throughout, and the database is read every 5 ms.
"""

import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from tests.bench.big_ladder import SEATS, fill, timed
from tests.support.commands import wait_for
from tests.support.site import Site

BOTS = 1000


def waits_while_voiding(matches):
    """In seconds: the longest time in which no result was stored, and how long the call took."""
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        site.add_ladder("big", players=SEATS, house=["basic", "random"])
        token = site.add_user("ada")
        site.stop()
        fill(site.data / "madang.db", BOTS, matches)
        site.start().call("GetLeaderboard", ladder="big")
        site.connect("house:basic", token, "--name", "bot")
        site.start_round("big", 100_000).cancel()
        with closing(sqlite3.connect(site.data / "madang.db")) as db, ThreadPoolExecutor() as threads:

            def newest():
                return db.execute("SELECT number, id FROM matches ORDER BY number DESC LIMIT 1").fetchall()[0]

            def time_of_next_result():
                seen, began = newest(), time.perf_counter()
                while newest() == seen:
                    assert time.perf_counter() - began < 120, "No results are stored"
                    time.sleep(0.005)
                return time.perf_counter()

            wait_for(lambda: newest()[0] > matches + 10)
            stored, (_, voided) = [time_of_next_result()], newest()
            call = threads.submit(timed, lambda: site.call("VoidMatch", id=voided))
            while not call.done():
                stored.append(time_of_next_result())
            stored.append(time_of_next_result())
            assert site.call("GetMatch", id=voided).status == "void"
        return max(later - earlier for earlier, later in pairwise(stored)), call.result()[0]


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    wait, seconds = waits_while_voiding(size)
    print(f"Voiding in a season of {size:,}: results waited at most {wait:.2f} s, and the call took {seconds:.1f} s")
