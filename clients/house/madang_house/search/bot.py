"""house:search as a bot: where its samples come from, and how long it may think."""

import time
from random import Random

from madang import Answer, MatchStart, Turn
from madang.errors import UsageError
from madang_games import State
from madang_games.dealer import SampleBot
from madang_games.kind import game_kind
from madang_games.messages import read_start
from madang_games.search import Sampler
from madang_house.search.settings import read_playouts
from madang_house.search.tree import Search

_SHARE_OF_BANK = 0.25
"""The share that a turn may use of the time that it has beyond the free time of a move."""
_SAFE_SHARE = 0.7
"""The share of a turn's time that the search may use. The rest is for the move's way back, and for a busy machine."""


class SearchBot(SampleBot):
    def start(self, match: MatchStart) -> None:
        self._playouts = read_playouts(match.params)
        self._game, players, options, _ = read_start(match)
        self._kind = game_kind(self._game, players, options)
        self._sampler: Sampler | None = None

    def play(self, turn: Turn) -> Answer:
        free_ms = min(self.match.clock.move_ms, turn.time_left_ms)
        think_ms = _SAFE_SHARE * (free_ms + _SHARE_OF_BANK * (turn.time_left_ms - free_ms))
        until = time.perf_counter() + think_ms / 1000
        # Each turn has its own dice, so that one that the clock cuts short changes no later one.
        random = Random(self.random.getrandbits(64))
        start = self._restored(turn, random) if self.sample is None else self.sample
        search = Search(self._game, self._kind, start, turn.seat, stop=lambda: time.perf_counter() > until)
        action = search.best_action(self._playouts, random)
        if search.playouts < self._playouts and time.perf_counter() > until:
            return action, f"The clock stopped the search after {search.playouts} of {self._playouts} playouts."
        return action

    def _restored(self, turn: Turn, random: Random) -> State:
        """A bot that connects has no referee beside it, so it works a state out from its turns."""
        if self._game.restore is None:
            raise UsageError(
                f"house:search cannot play {self._game.id} over a connection, because the game has no `restore`. "
                "Let the server run it: madang ladder edit LADDER --house search"
            )
        self._sampler = self._sampler or Sampler(self.match)
        self._sampler.update(turn)
        return self._sampler.sample(random)
