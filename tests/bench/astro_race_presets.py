"""Match length and first-seat advantage of each preset of Astro Race, as the table of docs/astro-race.md.

Every seat is house:basic, and the seeds are fixed, so the figures are the same on any machine.
"""

import argparse
import statistics

from madang_games.astro_race import GAME
from madang_games.chance import seed_from_text
from tests.support.astro_race_bots import play


def row(preset, players, matches):
    rounds, decisions, wins, cut_off = [], [], [], 0
    for number in range(matches):
        state = GAME.start(players, GAME.resolve(players, preset=preset), seed_from_text("presets", number))
        decisions.append(play(state, ["basic"] * players))
        rounds.append(state.round + 1)
        cut_off += state.events(None)[-1]["ended"]["reason"] == "max-rounds"
        ranks = state.rank(state.scores())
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
