"""Rated decisions a second.

Four SDK bots with house:basic's policy connect to `madang serve` from their own processes. The time runs from asking
for the round until its last match is stored and rated.
"""

import json
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench.echo import BOTS
from tests.support.commands import write
from tests.support.packages import place_game
from tests.support.site import Site

BOT = """
    import madang
    from madang_house import house_bot

    madang.run(house_bot("basic", {game!r}))
"""
NOTHING = "nothing"
"""A plug-in game for two, who both move in each of its steps. Its bots always give the same move."""
NOTHING_STEPS = 250
NOTHING_GAME = f"""
from madang_games import Game, State

class Nothing(State):
    step = 0

    def to_act(self):
        return (0, 1) if self.step < {NOTHING_STEPS} else ()

    def legal_actions(self, seat):
        return ("a", "b")

    def fallback(self, seat):
        return "b"

    def play(self, actions):
        self.step += 1

    def observe(self, seat):
        return {{"step": self.step}}

    def scores(self):
        return [0, 0]

GAME = Game(id="{NOTHING}", title="Nothing", summary="It does nothing.", players=range(2, 3), state=Nothing)
"""
NOTHING_BOT = """
    import madang

    madang.run(lambda turn: "a")
"""


@contextmanager
def ladder_of_four(game, at_once):
    seats, source = (2, NOTHING_BOT) if game == NOTHING else (BOTS, BOT.format(game=game))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Site(folder, env=place_game(folder / "games", NOTHING, NOTHING_GAME)) as site:
            site.add_ladder("bench", game, seats)
            bot = write(folder / "bot.py", source)
            for number in range(BOTS):
                site.connect(bot, site.add_user(f"user{number}"), "--concurrency", at_once * seats // BOTS)
            site.play("bench", max(5, at_once))
            yield site


def rated_rate(site, matches):
    began = time.perf_counter()
    list(site.start_round("bench", matches))
    seconds = time.perf_counter() - began
    pages = site.call("ListMatches", ladder="bench", last=matches)
    records = [json.loads(record) for page in pages for record in page.records]
    assert len(records) == matches and not any(d["fallback"] for record in records for d in record["decisions"])
    return sum(len(record["decisions"]) for record in records) / seconds
