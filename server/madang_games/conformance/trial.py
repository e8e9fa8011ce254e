"""One match under test, which knows how to say where it went wrong."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from madang.errors import MadangError
from madang_games.chance import SEED_BYTES, Chance, seed_from_text
from madang_games.game import Game, State
from madang_games.options import Options

_ACTIONS_QUOTED = 8
_MAX_ACTIONS_TEXT = 1000
_MAX_QUOTED = 100


class ConformanceError(MadangError):
    """A game breaks the contract. The message says how, and in which match."""


@dataclass(frozen=True)
class Setup:
    game: Game
    players: int
    options: Options
    label: str
    longest_match: int

    @property
    def viewers(self) -> list[int | None]:
        return [None, *range(self.players)]


class Trial:
    state: State

    def __init__(self, setup: Setup, number: int) -> None:
        self.setup = setup
        self.seed = seed_from_text("conformance", number)
        self.dice = random.Random(number)
        self.played: list[dict[int, str]] = []
        with self.running():
            self.state = self.start()

    def start(self) -> State:
        return self.setup.game.start(self.setup.players, self.setup.options, self.seed)

    def random_actions(self) -> dict[int, str]:
        return {seat: self.dice.choice(self.state.legal_actions(seat)) for seat in self.state.to_act()}

    def play(self, actions: dict[int, str]) -> None:
        self.played.append(actions)
        self.state.apply(actions)

    def redeal(self, viewer: int | None) -> State:
        return self.state.redeal(viewer, Chance(self.dice.randbytes(SEED_BYTES)))

    def redealt_viewers(self) -> list[int | None]:
        """The viewers for whom the game can redeal. It need not do so for a spectator."""
        try:
            self.state.redeal(None, Chance(bytes(SEED_BYTES)))
        except NotImplementedError:
            return [*range(self.setup.players)]
        return self.setup.viewers

    def error(self, fault: str) -> ConformanceError:
        last = f", the last being {self.played[-_ACTIONS_QUOTED:]!r:.{_MAX_ACTIONS_TEXT}}" if self.played else ""
        where = f"{self.setup.label}; seed {self.seed.hex()}; after {len(self.played)} steps{last}"
        return ConformanceError(f"{self.setup.game.id}: {fault} ({where})")

    @contextmanager
    def running(self) -> Iterator[None]:
        """The game's own exceptions become failures, with the match that brings them about."""
        try:
            yield
        except ConformanceError:
            raise
        except Exception as error:
            raise self.error(f"The game raised {error!r}.") from error


def viewer_name(viewer: int | None) -> str:
    return "a spectator" if viewer is None else f"seat {viewer}"


def seen_by(state: State, viewer: int | None) -> dict[str, Any]:
    """All that reaches a seat or a spectator."""
    seen = {"observation": state.observe(viewer), "events": state.events(viewer), "to_act": list(state.to_act())}
    if viewer is not None and viewer in state.to_act():
        seen["legal_actions"] = list(state.legal_actions(viewer))
        seen["action_hint"] = state.action_hint(viewer)
    return seen


def snapshot(state: State) -> str:
    """What a state can be asked, as text that later changes cannot touch. Past events are only counted."""
    turns = [(seat, state.legal_actions(seat), state.fallback(seat)) for seat in state.to_act()]
    views = [state.observe(viewer) for viewer in (None, *range(state.players))]
    return json.dumps([turns, views, state.secrets(), state.scores(), len(state.history)])


def difference(one: Any, other: Any, path: str = "") -> str:
    """The first place where two unequal pieces of JSON data differ."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        key = next(key for key in one if one[key] != other[key])
        return difference(one[key], other[key], f"{path}.{key}" if path else key)
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        index = next(index for index in range(len(one)) if one[index] != other[index])
        return difference(one[index], other[index], f"{path}[{index}]")
    return f"{path} is {one!r:.{_MAX_QUOTED}} in one and {other!r:.{_MAX_QUOTED}} in the other"
