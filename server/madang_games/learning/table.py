"""What both environments do with a match: numbered actions, vectors, sealed turns and rewards."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from madang.errors import unknown
from madang_games.chance import SEED_BYTES
from madang_games.kind import game_kind
from madang_games.learning.encoder import Encoder, Observation
from madang_games.match import Match
from madang_games.record import Decision
from madang_games.registry import find_game

RENDER_MODES = ["ansi", "human"]


class Table:
    """Where seats act at once they are asked one by one, and nothing is played or shown until all have answered."""

    def __init__(
        self,
        game: str,
        players: int,
        preset: str | None,
        options: Mapping[str, object],
        render_mode: str | None,
        max_actions: int,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render mode", render_mode, RENDER_MODES)
        self.game = find_game(game)
        self.options = self.game.resolve(players, {name: str(value) for name, value in options.items()}, preset)
        self.names = [f"seat_{seat}" for seat in range(players)]
        self._kind = game_kind(self.game, players, self.options)
        self._render_mode, self._max_actions = render_mode, max_actions
        self.start(bytes(SEED_BYTES))
        self._shapes = {name: array.shape for name, array in self.observe(0).items()}

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(self._shapes["action_mask"][0])

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Dict(
            observation=spaces.Box(-1, 1, self._shapes["observation"], np.float32),
            action_mask=spaces.Box(0, 1, self._shapes["action_mask"], np.int8),
        )

    def start(self, seed: bytes) -> None:
        players = len(self.names)
        self.match = Match(self.game, players, self.options, seed)
        self._encoders = [Encoder(self.game, players, self.options, seat, self._max_actions) for seat in range(players)]
        self._sealed: list[Decision] = []
        self._told, self._rendered = [0] * players, 0

    @property
    def seat_to_ask(self) -> int | None:
        """The seat that must answer next. None at the end of the match."""
        return list(self.match.choices)[len(self._sealed)] if self.match.choices else None

    def observe(self, seat: int) -> Observation:
        state = self.match.state
        events, self._told[seat] = state.events(seat, self._told[seat]), len(state.history)
        legal = self.match.choices[seat] if seat == self.seat_to_ask else ()
        return self._encoders[seat].encode(events, state.observe(seat), legal)

    def actions(self, seat: int) -> tuple[str, ...]:
        """The action that each number stands for now."""
        return self._encoders[seat].numbered(self.match.choices.get(seat, ()))

    def read(self, seat: int, action: object) -> str | None:
        """The action with that number, or None if it is not legal."""
        number = int(action) if isinstance(action, int | np.integer | np.ndarray) and np.ndim(action) == 0 else -1
        actions = self.actions(seat)
        return actions[number] if 0 <= number < len(actions) and actions[number] in self.match.choices[seat] else None

    def answer(self, action: str) -> None:
        """Takes the action of the `seat_to_ask`."""
        assert self.seat_to_ask is not None
        self._sealed.append({"seat": self.seat_to_ask, "action": action, "ms": 0, "fallback": False})
        if len(self._sealed) == len(self.match.choices):
            self.match.play(self._sealed)
            self._sealed = []

    def results(self) -> list[tuple[float, dict[str, float]]]:
        """By seat, the reward of a finished match, and its score and rank."""
        ranks, kind, results = self.match.ranks(), self._kind, []
        for team, rank, score in zip(kind.teams, ranks, self.match.state.scores(), strict=True):
            # Ratings count a match as all its pairs of rivals, or else by its score, and so does the reward.
            if rivals := [other for other, its_team in zip(ranks, kind.teams, strict=True) if its_team != team]:
                reward = sum((rank < other) - (rank > other) for other in rivals) / len(rivals)
            else:
                reward = float(kind.merit(score))
            results.append((reward, {"score": score, "rank": rank}))
        return results

    def render(self) -> str | None:
        state = self.match.state
        events, self._rendered = state.events(None, self._rendered), len(state.history)
        text = "\n".join(self.game.describe(event, self.names) for event in events)
        if self._render_mode != "human":
            return text
        if text:
            print(text)
        return None
