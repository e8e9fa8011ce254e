"""Rated decisions a second.

Four SDK bots with house:basic's policy connect to `madang serve` from their own processes. The time runs from asking
for the round until its last match is stored and rated.
"""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench.echo import BOTS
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
