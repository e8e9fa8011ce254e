"""Plays records of every preset of both games with `madang match`, and has `madang verify` play them again."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from madang_games import find_game

PRESETS = [(game, preset) for game in ("no-thanks", "astro-race") for preset in find_game(game).presets]
BOTS = ["house:basic", "house:random", "house:basic"]


def madang(*arguments):
    done = subprocess.run([sys.executable, "-m", "madang_cli", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout.strip()


def play_and_verify(game, preset, matches):
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "records.jsonl")
        madang(
            "match", game, *BOTS, "--preset", preset, "-n", matches, "--seed", "verify", "--jobs", 1, "--out", records
        )
        return madang("verify", records)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=1000)
    matches = parser.parse_args().matches
    for game, preset in PRESETS:
        print(f"{game} {preset}: {play_and_verify(game, preset, matches)}", flush=True)


if __name__ == "__main__":
    main()
