"""Small games whose true figures can be worked out on paper."""

import os

from madang_games import Game, Number, State
from tests.support.commands import ROOT, register_games


class Coins(State):
    """The seats call a coin in turn, and a right call scores. With `bias`, heads is that many times as likely."""

    def __init__(self, players, options, chance):
        super().__init__(players, options, chance)
        self.points, self.calls = [0] * players, 0

    def to_act(self):
        return [self.calls % self.players] if self.calls < self.players * int(self.options["rounds"]) else []

    def legal_actions(self, seat):
        return ["heads", "tails"]

    def fallback(self, seat):
        return "tails"

    def play(self, actions):
        [(seat, call)] = actions.items()
        heads = self.chance.below(1 + int(self.options["bias"]), f"coin {self.calls}") > 0
        self.points[seat] += heads == (call == "heads")
        self.calls += 1

    def observe(self, seat):
        return {"points": list(self.points)}

    def scores(self):
        return list(self.points)

    def redeal(self, seat, chance):
        twin = self.copy()
        twin.chance = chance
        return twin


class BadRedeal(Coins):
    """Its scores show no lead, so `madang balance` asks for the chances to win."""

    def scores(self):
        return [0] * self.players

    def redeal(self, seat, chance):
        raise KeyError("deck")


def coins(game_id, state=Coins, **fields):
    options = (Number("rounds", 1, 9, 2, "Calls for each seat."), Number("bias", 1, 99, 1, "The odds of heads."))
    return Game(
        id=game_id, title="Coins", summary="A test.", players=range(1, 5), state=state, options=options, **fields
    )


COINS = coins("coins")
PAIRS = coins("pairs", teams=lambda players, options: [seat % 2 for seat in range(players)])
FEWEST = coins("fewest", teams=lambda players, options: [0] * players, good_score="low")
BROKEN = coins("broken", BadRedeal)


def install_in(folder):
    """Offers these games to the commands. Returns their environment."""
    names = ("coins", "pairs", "fewest", "broken")
    register_games(folder, "coins", {name: f"{__name__}:{name.upper()}" for name in names})
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
