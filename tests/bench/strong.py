"""How strong house:strong is: python -m tests.bench.strong [--matches N] [--seed TEXT] [--all] [NAME...]

One bot plays a table of opponents, from each seat in turn. Every match has a deal of its own, from a new random seed
unless one is given. Exits with 1 if a target is missed.
"""

import argparse
import secrets
import statistics
import sys
import time
from typing import NamedTuple

from madang.bot import BotSource
from madang_games import find_game
from madang_games.chance import seed_from_text
from madang_house import house_bot
from tests.bench import opponents
from tests.support.bot_table import play


class Table(NamedTuple):
    game: str
    players: int
    against: BotSource | str
    target: float | None = None
    """The share of outright wins in No Thanks!, and of match points in Astro Race."""
    preset: str = "standard"
    bot: BotSource | str = "strong"


TABLES = {
    "no-thanks/basic": Table("no-thanks", 4, "basic", 0.70),
    "no-thanks/thresholds": Table("no-thanks", 4, opponents.DrawnThreshold, 0.55),
    "astro-race/basic": Table("astro-race", 2, "basic", 0.65),
    "astro-race/always-lie": Table("astro-race", 2, opponents.AlwaysLie, 0.5),
    "astro-race/never-lie": Table("astro-race", 2, opponents.NeverLie, 0.5),
    "astro-race/always-call": Table("astro-race", 2, opponents.AlwaysCall, 0.5),
    "astro-race/never-call": Table("astro-race", 2, opponents.NeverCall, 0.5),
    "no-thanks/chip-counter": Table("no-thanks", 4, opponents.ChipCounter),
    "no-thanks/chip-counter-2": Table("no-thanks", 2, opponents.ChipCounter),
    "no-thanks/chip-counter-7": Table("no-thanks", 7, opponents.ChipCounter),
    "no-thanks/chip-counter-boxed": Table("no-thanks", 4, opponents.ChipCounter, preset="boxed"),
    "no-thanks/basic-12": Table("no-thanks", 12, "basic"),
    "astro-race/careful": Table("astro-race", 2, opponents.Careful),
    "astro-race/basic-4": Table("astro-race", 4, "basic"),
    "astro-race/basic-12-quick": Table("astro-race", 12, "basic", preset="quick"),
    **{
        f"astro-race/basic-{preset}": Table("astro-race", 2, "basic", preset=preset)
        for preset in ("quick", "original", "ciao", "yut", "tails")
    },
    "basic/no-thanks": Table("no-thanks", 4, "random", bot="basic"),
    "basic/astro-race": Table("astro-race", 2, "random", bot="basic"),
}


def measure(table, matches, seed):
    """For each match: whether the bot won outright, and its match points, which count a tie with a seat as half."""
    game = find_game(table.game)
    options = game.resolve(table.players, preset=table.preset)
    bot, other = (house_bot(b, game.id) if isinstance(b, str) else b for b in (table.bot, table.against))
    wins, points = [], []
    for number in range(matches):
        seat = number % table.players
        sources = [bot if place == seat else other for place in range(table.players)]
        ranks = play(game, sources, options, seed_from_text(seed, number)).ranks()
        mine = ranks.pop(seat)
        wins.append(float(mine < min(ranks)))
        points.append(statistics.fmean((mine < rank) + (mine == rank) / 2 for rank in ranks))
    return wins, points


def _share(results):
    return f"{statistics.fmean(results):6.1%} +-{196 * statistics.pstdev(results) / len(results) ** 0.5:4.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(TABLES)}")
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--seed", default=secrets.token_hex(4))
    parser.add_argument("--all", action="store_true", help="also the tables that have no target")
    flags = parser.parse_args()
    if flags.matches < 1 or set(flags.names) - TABLES.keys():
        parser.error("Give at least one match, and names that --help lists.")
    print(f"{flags.matches} matches a table, seed {flags.seed}, 95% intervals")
    missed = False
    for name in flags.names or [name for name, table in TABLES.items() if flags.all or table.target]:
        table, began = TABLES[name], time.process_time()
        wins, points = measure(table, flags.matches, f"{flags.seed} {name}")
        ms = 1000 * (time.process_time() - began) / flags.matches
        line = f"{name:30} wins {_share(wins)}  points {_share(points)}  {ms:4.0f} CPU ms a match"
        if table.target:
            met = statistics.fmean(wins if table.game == "no-thanks" else points) > table.target
            line, missed = f"{line}  target {table.target:.0%} {'met' if met else 'MISSED'}", missed or not met
        print(line, flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
