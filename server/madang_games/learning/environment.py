"""A match as a PettingZoo environment, in which agents take turns (AEC)."""

import secrets
from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from madang.errors import UsageError, quoted
from madang_games.actions import in_brief
from madang_games.chance import SEED_BYTES, seed_from_text
from madang_games.game import IllegalActionError
from madang_games.learning.encoder import MAX_ACTIONS, Observation
from madang_games.learning.table import RENDER_MODES, Table


class Environment(AECEnv):  # type: ignore[misc]
    """Each seat is an agent. In a simultaneous turn the agents act one by one, and see nothing until all have acted."""

    def __init__(
        self,
        game: str,
        players: int,
        preset: str | None,
        options: Mapping[str, object],
        render_mode: str | None,
        max_actions: int = MAX_ACTIONS,
    ) -> None:
        super().__init__()
        self._table = table = Table(game, players, preset, options, render_mode, max_actions)
        self.game, self.options, self.render_mode = table.game, table.options, render_mode
        name = f"{game.replace('-', '_')}_v0"
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "is_parallelizable": False}
        self.possible_agents = list(table.names)
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[table.seat_to_ask or 0]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._seed, self._episode = secrets.token_hex(SEED_BYTES), 0
        self.action_spaces = {agent: table.action_space() for agent in self.possible_agents}
        self.observation_spaces = {agent: table.observation_space() for agent in self.possible_agents}

    @property
    def actions(self) -> tuple[str, ...]:
        """The action that each number stands for. If the game lists none, those of the agent to act."""
        return self._table.actions(self._seats[self.agent_selection])

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """A seed starts the series of deals that `madang match --seed` plays. `options` is not used."""
        if seed is not None:
            self._seed, self._episode = str(seed), 0
        self._table.start(seed_from_text(self._seed, self._episode))
        self._episode += 1
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, float]] = {agent: {} for agent in self.agents}
        self._go_on()

    def observe(self, agent: str) -> Observation:
        return self._table.observe(self._seats[agent])

    def step(self, action: int | None) -> None:
        """Raises `IllegalActionError`, and changes nothing, if the action is masked out."""
        if not self.agents:
            raise UsageError("No match is in play. Call reset() first.")
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        if (chosen := self._table.read(self._seats[agent], action)) is None:
            actions, mask = self.actions, self.observe(agent)["action_mask"]
            allowed = in_brief([f"{number} ({actions[number]})" for number in mask.nonzero()[0]])
            raise IllegalActionError(f"{agent} may play {allowed}; not {quoted(action)}. Use action_mask.")
        self._table.answer(chosen)
        self._go_on()

    def render(self) -> str | None:
        """What a spectator saw since the last call, in words. `ansi` returns it, and `human` prints it."""
        return self._table.render()

    def close(self) -> None:
        """There is nothing to release."""

    def _go_on(self) -> None:
        seat = self._table.seat_to_ask
        self.agent_selection = self.possible_agents[seat or 0]
        if seat is None:
            for agent, (reward, info) in zip(self.agents, self._table.results(), strict=True):
                self.rewards[agent], self.terminations[agent], self.infos[agent] = reward, True, info
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()
