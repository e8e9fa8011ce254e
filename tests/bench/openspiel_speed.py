"""Matches a second of OpenSpiel's games: `madang match` with random house bots, against a plain Python loop.

Both use one core, and are timed in CPU seconds. The command's start is measured apart, and taken off.
"""

import random
import resource
import subprocess
import sys
import time

import pyspiel

GAMES = ("kuhn_poker", "tic_tac_toe", "connect_four", "hanabi", "euchre", "backgammon", "othello", "chess", "go")
SECONDS = 0.5


def plain_loop(game):
    began, matches = time.process_time(), 0
    while time.process_time() - began < SECONDS:
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, weights = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(outcomes, weights)[0])
            else:
                state.apply_action(random.choice(state.legal_actions()))
        matches += 1
    return matches / (time.process_time() - began)


def command_seconds(name, players, matches):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, bots = used(), ["house:random"] * players
    command = [sys.executable, "-m", "madang_cli", "match", f"openspiel:{name}", *bots, "-n", str(matches), "--jobs=1"]
    subprocess.run(command, check=True, capture_output=True)
    return used() - before


def main():
    for name in sys.argv[1:] or GAMES:
        game = pyspiel.load_game(name)
        plain, players = plain_loop(game), game.num_players()
        matches = max(120, round(plain / 4))  # A shorter series would also load SciPy, which a single match does not.
        ours = matches / (command_seconds(name, players, matches + 1) - command_seconds(name, players, 1))
        print(f"{name:14} plain {plain:9,.0f}   madang {ours:8,.1f}   share {ours / plain:.3f}", flush=True)


if __name__ == "__main__":
    main()
