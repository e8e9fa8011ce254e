"""Turns a policy for the PettingZoo environments into a bot. It needs NumPy, but not PettingZoo."""

import numpy as np

import madang
from madang_games.learning import Encoder


def policy(observation):
    """Put your trained policy here. This one is a single layer of fixed random weights, for either game."""
    vector, mask = observation["observation"], observation["action_mask"]
    weights = np.random.default_rng(0).normal(size=(len(mask), len(vector)))
    return int(np.argmax(np.where(mask, weights @ vector, -np.inf)))


class PolicyBot(madang.Bot):
    def start(self, match):
        self.encoder = Encoder.for_match(match)

    def play(self, turn):
        return self.encoder.actions[policy(self.encoder.read(turn))]


if __name__ == "__main__":
    madang.run(PolicyBot)
