"""How often the 95% intervals and the rank ranges hold the truth in seeded simulations, as in docs/ratings.md.

Exits with 1 if the intervals at two or four seats are outside 93 to 97%.
"""

import argparse
import sys

import numpy as np

from tests.support.simulation import held, matchmade_season, random_season

# Bots, seats, and matches for each bot.
CASES = [(6, 2, 100), (30, 2, 20), (30, 2, 200), (6, 4, 100), (30, 4, 20), (30, 4, 200), (150, 4, 40), (30, 12, 50)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=1500, help="for each row")
    args = parser.parse_args()
    print("| Bots | Seats | Matches each | Random tables | Matchmaker's tables | Rank ranges |\n|" + " --- |" * 6)
    outside = False
    for bots, seats, each in CASES:
        shares = [
            np.mean(
                [held(*season(bots, seats, bots * each // seats, seed)) for seed in range(args.intervals // bots)],
                (0, 1),
            )
            for season in (random_season, matchmade_season)
        ]
        (random, _), (matchmade, ranges) = shares
        print(f"| {bots} | {seats} | {each} | {random:.1%} | {matchmade:.1%} | {ranges:.1%} |", flush=True)
        outside |= seats <= 4 and not all(0.93 <= share <= 0.97 for share in (random, matchmade))
    sys.exit(int(outside))


if __name__ == "__main__":
    main()
