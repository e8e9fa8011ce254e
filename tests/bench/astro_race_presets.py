"""Match length and first-seat advantage of each preset of Astro Race, as the table of docs/astro-race.md.

Every seat is house:basic, and the matches are those of `madang match`, so the figures are the same on any machine.
"""

import argparse
import json
import statistics
import subprocess
import sys

from madang_games.astro_race import GAME
from madang_games.replay import replay


def records(preset, players, matches):
    command = ["match", GAME.id, *["house:basic"] * players, "--preset", preset, "-n", str(matches)]
    command += ["--seed", "presets", "--jobs", "1", "--json"]
    with subprocess.Popen([sys.executable, "-m", "madang_cli", *command], stdout=subprocess.PIPE) as process:
        yield from map(json.loads, process.stdout)
    if process.returncode:
        sys.exit(process.returncode)


def row(preset, players, matches):
    rounds, decisions, wins, cut_off = [], [], [], 0
    for record in records(preset, players, matches):
        *_, (match, _) = replay(record)
        rounds.append(match.state.round + 1)
        decisions.append(len(record["decisions"]))
        cut_off += match.state.events(None)[-1]["ended"]["reason"] == "max-rounds"
        ranks = [seat["rank"] for seat in record["seats"]]
        wins.append(100 * (ranks[0] == 1) / ranks.count(1))
    low, *_, high = statistics.quantiles(rounds, n=20)
    share, margin = statistics.mean(wins), 1.96 * statistics.stdev(wins) / len(wins) ** 0.5
    return (
        f"| `{preset}` | {players} | {statistics.mean(rounds):.1f} ({low:.0f} to {high:.0f}) "
        f"| {statistics.mean(decisions):.0f} | {cut_off} | {share:.1f}% | {share - 100 / players:+.1f} ± {margin:.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=2000)
    parser.add_argument("--players", type=int, nargs="+", default=[2, 4])
    arguments = parser.parse_args()
    print("| Preset | Seats | Rounds | Decisions | Cut off | First seat wins | Advantage |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for preset in GAME.presets:
        for players in arguments.players:
            print(row(preset, players, arguments.matches), flush=True)


if __name__ == "__main__":
    main()
