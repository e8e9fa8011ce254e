"""Matches that `compare` needs, beside independent deals with a fixed-size test: python -m tests.bench.compare

Each case is played once, by the referee. Comparisons are then run, by the command's own judge, on deals drawn from that
recording. `equal` instead plays every match of 400 comparisons between bots of the same strength.
It needs the example plug-in: pip install docs/examples/liars-dice
"""

import argparse
import math
import pickle
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from madang_arena.lab.judge import EloStanding, Reading, read
from madang_arena.lab.playout_luck import PlayoutLuck
from madang_arena.lab.playout_terms import PlayoutTerms
from madang_arena.lab.sequential import Sample
from madang_games import find_game
from madang_games.kind import game_kind
from madang_games.record import result
from madang_house.luck import luck_model
from tests.lab.tables import caller, doubter, holder, judged, pairs, taker, waverer

ERROR, MARGIN = 0.05, 20
FORGET_AFTER = 250
"""Deals. A comparison starts with no knowledge of the bots' habits, so the recording must not pile that up."""


class Case(NamedTuple):
    game: str
    new: type
    old: type
    opponents: list
    options: dict | None = None
    same_table: bool = False
    deals: int = 3000


CASES = {
    "no-thanks-15-16": Case("no-thanks", taker(16), taker(15), [taker(15)] * 3),
    "no-thanks-10-11": Case("no-thanks", taker(11), taker(10), [taker(10)] * 3),
    "astro-race": Case("astro-race", doubter(0.05), doubter(0), [doubter(0)]),
    "liars-dice": Case("liars-dice", caller(1), caller(0.6), [caller(0.6)], {"dice": "2"}),
    "pig": Case("openspiel:pig", holder(14), holder(9), [holder(9)], {"winscore": "30"}, deals=600),
}
CASES |= {
    f"{name}-same-table": CASES[name]._replace(same_table=True, deals=2000)
    for name in ("no-thanks-15-16", "astro-race", "liars-dice")
}


def new_reader(game, players, options=None):
    return luck_model(game, players, find_game(game).resolve(players, options))


def record(name):
    """NEW's results, OLD's, the luck terms, and the variance of the difference of two matches on other deals."""
    case, readings, results = CASES[name], [], []
    game, players = find_game(case.game), len(case.opponents) + 1
    playouts = PlayoutTerms(game, game_kind(game, players, game.resolve(players, case.options)))
    for pair in pairs(*case[:4], case.deals, f"benchmark {name}", case.options, case.same_table):
        if pair.number % FORGET_AFTER == 0:
            reader = new_reader(case.game, players, case.options)
        reading = read(pair, reader)
        readings.append(reading if reader.weights else reading._replace(luck=playouts.difference(pair)))
        results.append((result(pair.new, pair.seat), result(pair.old, pair.seat)))
    return *map(np.array, zip(*readings, strict=True)), np.var(results, axis=0).sum()


def drawn(new, old, luck, dice):
    readings = [Reading(*each) for each in zip(new.tolist(), old.tolist(), luck, strict=True)]
    while True:
        yield from (readings[index] for index in dice.integers(len(readings), size=256))


def after_trial(readings, wanted):
    """As the command takes luck from play-outs off the results."""
    luck = PlayoutLuck(SimpleNamespace(difference=lambda reading: reading.luck), 1, wanted)
    for reading in readings:
        half = luck.luck_in(reading, reading.new - reading.old) / 2
        yield Reading(reading.new - half, reading.old + half, np.zeros(0))


def report(name, new, old, luck, apart, runs):
    case = CASES[name]
    weights = new_reader(case.game, len(case.opponents) + 1, case.options).weights
    direct = case.same_table / len(case.opponents)
    paired = (new - old).var()
    fit, *_ = np.linalg.lstsq(np.column_stack([np.ones(len(new)), luck]), new - old)
    gap, left = fit[0], (new - old - luck @ fit[1:]).var()
    if gap < 0:
        new, old, luck, gap = old, new, -luck, -gap
    varying = luck[:, luck.any(axis=0)]
    drift = np.abs(varying.mean(axis=0) / varying.std(axis=0)).max() * math.sqrt(len(new))
    luck = luck - luck.mean(axis=0)  # Its true mean, which a finite recording only comes near.
    separate = EloStanding(MARGIN, ERROR, Sample(len(new)), (new + old).sum())
    level = replace(separate, direct=direct)
    elo = level.elo_of(gap)
    print(
        f"\n{name}: {len(new):,} deals; the {'first' if fit[0] > 0 else 'second'} bot is stronger by {elo:.0f}", end=""
    )
    print(f" ± {level.elo_of(2 * math.sqrt(left / len(new))):.0f} Elo.")
    print(f"Pairing divides the variance by {apart / paired:.2f}, and luck terms by {paired / left:.2f} more at best.")
    print(f"No term's mean is more than {drift:.1f} standard errors from 0.")
    print("play-outs  margin  true Elo  fixed size  ours  saving  better  interval holds")
    rows = (elo, elo), (MARGIN, MARGIN), (MARGIN, MARGIN / 2), (MARGIN, 0)
    for playouts, (margin, truth) in product([False] if weights else [False, True], rows):
        if not 5 <= margin <= 200:
            continue
        shift = (level.gain_of(truth) - (new - old).mean()) / 2
        deals = drawn(new + shift, old - shift, luck, np.random.default_rng(1))
        ends = [
            judged(deals if weights else after_trial(deals, playouts), margin, weights, ERROR, direct)
            for _ in range(runs)
        ]
        fixed = 2 * apart * (2 * ndtri(1 - ERROR) / separate.gain_of(margin)) ** 2
        ours = np.mean([2 * end.sample.count for end in ends])
        better = np.mean([end.verdict == "better" for end in ends])
        holds = np.mean([low <= truth <= high for _, low, high in (end.elo for end in ends)])
        row = f"{margin:6.0f}{truth:10.0f}{fixed:12,.0f}{ours:6,.0f}{fixed / ours:7.1f}x{better:8.1%}{holds:16.1%}"
        print(f"{playouts!s:11}{row}", flush=True)


def equal(runs):
    """Short matches and a wide margin, so that every match can really be played."""
    options, margin = {"rounds": "1", "removed": "27", "chips": "5"}, 100
    verdicts, matches, holds = Counter(), 0, 0
    for run in range(runs):
        reader = new_reader("no-thanks", 3, options)
        played = pairs("no-thanks", waverer(1), waverer(2), [taker(14)] * 2, 10**6, f"equal {run}", options)
        end = judged((read(pair, reader) for pair in played), margin, reader.weights, ERROR)
        played.close()
        verdicts[end.verdict] += 1
        matches += 2 * end.sample.count
        holds += end.elo.low <= 0 <= end.elo.high
    print(f"\nequal: {dict(verdicts)} in {matches:,} matches; the interval holds 0 in {holds} of {runs}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES, "equal"], help=", ".join([*CASES, "equal"]))
    parser.add_argument("--runs", type=int, default=400, help="comparisons for each row")
    parser.add_argument("--keep", type=Path, help="a folder to keep the recordings in, and to take them from")
    arguments = parser.parse_args()
    for case in arguments.cases:
        if case == "equal":
            equal(arguments.runs)
            continue
        kept = arguments.keep and arguments.keep / f"{case}.pickle"
        recording = pickle.loads(kept.read_bytes()) if kept and kept.exists() else record(case)
        if kept:
            kept.write_bytes(pickle.dumps(recording))
        report(case, *recording, arguments.runs)


if __name__ == "__main__":
    main()
