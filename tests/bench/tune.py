"""How near `tune` comes to the best of a grid, and how often it claims a gain of nothing: python -m tests.bench.tune

The grid, and the strength of whatever is found, come from the simulation in tune.c, which needs gcc. `--real` runs are
`madang tune` itself, on tests/lab/tunable.py. `--simulated` runs are its search, with the simulation for a referee.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from madang.params import join_params
from madang_arena.lab.bounds import read_bounds
from tests.lab.simulated import BASIC, BOUNDS, POOR_START, RIVAL, Simulation, decks, elo, ignoring_its_parameters, tuned
from tests.support.commands import MADANG, ROOT

STEPS, MATCHES_A_POINT = 11, 100
BUDGET = STEPS**3 * MATCHES_A_POINT // 10
LOWS, HIGHS = np.array([(bounds.low, bounds.high) for bounds in BOUNDS]).T
GRID = np.array(list(itertools.product(*np.linspace(LOWS, HIGHS, STEPS).T)))
OPPONENTS = {"basic": BASIC, "rival": RIVAL}


def best_of(simulation, points, rounds, chance):
    """Each round plays so many deals at each point, and keeps so many points."""
    for deals, kept in rounds:
        dealt = decks(chance, deals)
        points = points[np.argsort([-simulation.results(dealt, point).mean() for point in points])[:kept]]
    return points[0]


def bot_with(values):
    params = {bounds.name: str(value) for bounds, value in zip(BOUNDS, values, strict=True)}
    return join_params(str(ROOT / "tests/lab/tunable.py"), params)


def by_the_command(opponent, seed, matches, jobs):
    against = "house:basic" if opponent == BASIC else bot_with(opponent)
    command = [*MADANG, "tune", bot_with(POOR_START), "--game=no-thanks", "--players=4", f"--against={against}"]
    command += [f"--param={bounds}" for bounds in BOUNDS] + [f"--jobs={jobs}"] * bool(jobs)
    command += [f"--max-matches={matches}", f"--seed={seed}", "--move-ms=60000", "--startup-ms=60000", "--json"]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(f"  {found}", flush=True)
    return list(found["params"].values())


def against(opponent, folder, arguments):
    simulation, chance = Simulation(folder, opponent), np.random.default_rng(2026)
    best = best_of(simulation, GRID, [(400, 150), (4000, 12), (80_000, 1)], chance)
    judging = decks(chance, 100_000)
    top, start = (elo(simulation.results(judging, point).mean()) for point in (best, POOR_START))
    print(f"  The grid's best is {best.round(2)}, at {top:+.0f} Elo. The start is {top - start:.0f} below it.")

    def report(name, points):
        if len(short := np.array([top - elo(simulation.results(judging, point).mean()) for point in points])):
            print(
                f"  {name}: Elo below the grid's best, mean {short.mean():.1f}, worst {short.max():.1f}; "
                f"within 15 in {(short <= 15).sum()} of {len(short)}",
                flush=True,
            )

    seeds = range(arguments.simulated)
    report("Simulated", [list(tuned(BOUNDS, simulation.player(seed), BUDGET, seed).best.values()) for seed in seeds])
    report("The grid's own pick", [best_of(simulation, GRID, [(MATCHES_A_POINT, 1)], chance) for _ in seeds])
    real = [by_the_command(opponent, seed, arguments.matches, arguments.jobs) for seed in range(arguments.real)]
    report("madang tune", real)


def on_nothing(runs):
    tunings = [tuned(read_bounds(["x=0.0:1.0"]), ignoring_its_parameters(seed), 400, seed) for seed in range(runs)]
    claims, told = sum(each.gain(1).low > 0 for each in tunings), sum(bool(each.without_effect) for each in tunings)
    print(f"A parameter that does nothing: a gain claimed in {claims}, and no effect reported in {told}, of {runs}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", nargs="*", choices=OPPONENTS, default=list(OPPONENTS))
    parser.add_argument("--real", type=int, default=1, help="Runs for each opponent.")
    parser.add_argument("--matches", type=int, default=BUDGET, help="In each real run.")
    parser.add_argument("--simulated", type=int, default=20, help="Runs for each opponent.")
    parser.add_argument("--idle", type=int, default=1000, help="Runs on a parameter that does nothing.")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    print(f"The grid takes {10 * BUDGET:,} matches, and tune {BUDGET:,}.")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.against:
            print(f"Against {name}:")
            against(OPPONENTS[name], Path(folder), arguments)
    if arguments.idle:
        on_nothing(arguments.idle)
