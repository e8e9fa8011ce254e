"""Tiny games, one of each kind. In most, every seat names a number once, and all at the same time."""

import os

from madang_games import Game, IllegalActionError, State
from tests.support.commands import ROOT, register_games


class Pick(State):
    """A seat scores the number that it picks."""

    def __init__(self, players, options, chance):
        super().__init__(players, options, chance)
        self.picks = None

    def to_act(self):
        return [] if self.picks else list(range(self.players))

    def legal_actions(self, seat):
        return ["1", "2", "3", "4"]

    def fallback(self, seat):
        return "4"

    def play(self, actions):
        self.picks = [actions[seat] for seat in range(self.players)]
        self.tell({"picks": list(self.picks)})

    def observe(self, seat):
        return {}

    def scores(self):
        return [int(pick) for pick in self.picks or [0] * self.players]


class Thirds(Pick):
    def scores(self):
        return [score / 3 for score in super().scores()]


class Crowded(Pick):
    ACTIONS = tuple(str(number) for number in range(100_000))

    def legal_actions(self, seat):
        return self.ACTIONS


class Say(Pick):
    """A seat scores the length of its text."""

    def action_hint(self, seat):
        return "Any text without a question mark."

    def legal_actions(self, seat):
        return ["Hello", "Good day"]

    def parse_action(self, seat, text):
        if "?" in text:
            raise IllegalActionError("No questions")
        return text.strip()[:20]

    def scores(self):
        return [len(pick) for pick in self.picks or [""] * self.players]


class Relay(State):
    """Twenty moves in turn. Only the eighth counts: it scores its number for seat 1, against 1.5 for seat 0."""

    def __init__(self, players, options, chance):
        super().__init__(players, options, chance)
        self.moves = []

    def to_act(self):
        return [len(self.moves) % self.players] if len(self.moves) < 20 else []

    def legal_actions(self, seat):
        return ["0", "1", "2", "3"]

    def fallback(self, seat):
        return "0"

    def play(self, actions):
        self.moves += actions.values()

    def observe(self, seat):
        return {"moves": list(self.moves)}

    def scores(self):
        return [1.5, int(self.moves[7]) if self.moves[7:] else 0, 0, 0][: self.players]

    def redeal(self, seat, chance):
        return self.copy()


def game_of(state=Pick, game_id="pick", **fields):
    fields.setdefault("players", range(1, 5))
    return Game(id=game_id, title="Pick", summary="A test.", state=state, **fields)


def two_sides(players, options):
    return [seat % 2 for seat in range(players)]


def one_side(players, options):
    return [0] * players


SIDES = game_of(Thirds, "sides", teams=two_sides)
TOGETHER = game_of(Thirds, "together", teams=one_side)
SAY = game_of(Say, "say")


def install_in(folder):
    """Offers the three games above to the commands. Returns their environment."""
    register_games(folder, "kinds", {name: f"{__name__}:{name.upper()}" for name in ("sides", "together", "say")})
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
