"""Luck terms for any game, from random play-outs.

Each step is played again a few times with other luck. A term is the value of what really came less the mean value of
all that came. The real outcome is one draw among equals, so the term has a mean of 0 however poor the values are.
"""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

import numpy as np

from madang_arena.lab.judge import Pair
from madang_games import Game, State
from madang_games.chance import Chance
from madang_games.game import forced_action
from madang_games.kind import Kind
from madang_games.record import Record
from madang_games.sampling import leads, new_chance, play_at_random, points, sample
from madang_house.luck import Floats

OTHER_OUTCOMES = 3
PLAYOUTS = 16
"""How many play-outs value each outcome."""
FIRST_WEIGHTS = (0.5, 0.0, 0.0)
"""A first guess at what each term is worth."""


class _SwitchableChance(Chance):
    """The match's own luck for the labels drawn so far, and other luck for new labels while `prefix` is set.

    A state and all its copies share the one object, so this reaches parts of a state that keep their own reference.
    """

    def __init__(self, seed: bytes) -> None:
        super().__init__(seed)
        self.prefix = ""
        self.prefixes: dict[str, str] = {}

    def __deepcopy__(self, memo: object) -> "_SwitchableChance":
        return self

    def words(self, label: str) -> Iterator[int]:
        return super().words(self.prefixes.setdefault(label, self.prefix) + label)


@dataclass
class PlayoutTerms:
    game: Game
    kind: Kind
    deadline: float = math.inf
    """A time of `time.monotonic`. After it, `terms` raises `TimeoutError`."""
    _random: Random = field(default_factory=Random)

    def difference(self, pair: Pair) -> Floats:
        """NEW's terms minus OLD's. Before the first decision that differs, both matches have the same luck."""
        if (since := pair.parting) is None:
            return np.zeros(len(FIRST_WEIGHTS))
        new, old = pair.means(lambda record, seat: self.terms(record, seat, since))
        return new - old

    def terms(self, record: Record, seat: int, since: int) -> Floats:
        """How the luck from decision `since` on favoured the seat: in rivals beaten, in final lead, and in lead now."""
        self._random.seed(record["seed"])
        chance = _SwitchableChance(bytes.fromhex(record["seed"]))
        state = self.game.state(len(record["seats"]), record["options"], chance)
        total, played = np.zeros(len(FIRST_WEIGHTS)), 0
        while seats := state.to_act():
            actions = {}
            for actor in seats:
                if (action := forced_action(state, actor)) is None:
                    action, played = record["decisions"][played]["action"], played + 1
                actions[actor] = action
            if played > since:
                total += self._surprise(state, chance, actions, seat)
            state.play(actions)
            _views(state)  # A game may roll a die only when it is first looked at.
        return total

    def _surprise(self, state: State, chance: _SwitchableChance, actions: Mapping[int, str], seat: int) -> Floats:
        drawn, label, seed = chance.prefixes, self._random.random(), self._random.random()
        redealt = self._redealt(state)
        # Each outcome with the labels that it has drawn. The real one is first.
        outcomes = []
        for number in range(1 + OTHER_OUTCOMES):
            twin = redealt[number - 1] if redealt and number else state.copy()
            chance.prefixes, chance.prefix = dict(drawn), f"{label} {number} " if number else ""
            twin.play(actions)
            outcomes.append((_views(twin), twin, chance.prefixes))
            if not redealt and chance.prefixes == drawn:
                break  # The step has no luck in it.
        values: dict[str, Floats] = {}
        if len({views for views, _, _ in outcomes}) > 1:
            for views, twin, prefixes in outcomes:
                if views not in values:
                    values[views] = self._value(twin, chance, prefixes, bool(redealt), seat, Random(seed))
        chance.prefixes, chance.prefix = drawn, ""
        if not values:
            return np.zeros(len(FIRST_WEIGHTS))
        real, *others = (values[views] for views, _, _ in outcomes)
        return real - sum(others) / len(others)

    def _redealt(self, state: State) -> list[State]:
        """Copies of the state with the undrawn cards in other orders. There are none if a seat may know a card."""
        if any(only is not None for _, only in state.history):
            return []
        try:
            twins = [sample(state, None, new_chance(self._random)) for _ in range(OTHER_OUTCOMES)]
        except NotImplementedError:
            return []
        return twins if len(set(map(_views, [state, *twins]))) == 1 else []

    def _value(
        self, state: State, chance: _SwitchableChance, drawn: dict[str, str], redeal: bool, seat: int, random: Random
    ) -> Floats:
        """All outcomes of a step get the same `random`, so that the noise of their play-outs mostly cancels."""
        results = []
        for _ in range(PLAYOUTS):
            if time.monotonic() > self.deadline:
                raise TimeoutError
            dice = Random(random.random())
            chance.prefixes, chance.prefix = dict(drawn), f"{dice.random()} "
            end = play_at_random(sample(state, None, new_chance(dice)) if redeal else state.copy(), dice)
            results.append((points(self.game, self.kind, end)[seat], leads(self.kind, end)[seat]))
        return np.array([*np.mean(results, axis=0), leads(self.kind, state)[seat]])


def _views(state: State) -> str:
    """All that the seats can see."""
    return repr([state.to_act(), [state.observe(seat) for seat in range(state.players)]])
