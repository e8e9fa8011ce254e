"""The course of a match, whatever the game: forced moves, sealed turns, decisions and ranks.

The referee adds clocks and bots to this. Replays and `verify` feed it a record's decisions.
"""

from collections.abc import Collection, Sequence

from madang.errors import quoted
from madang_games.game import Game, IllegalActionError
from madang_games.options import Options
from madang_games.record import Decision


class Match:
    def __init__(self, game: Game, players: int, options: Options, seed: bytes) -> None:
        self.game = game
        self.state = game.start(players, options, seed)
        self.decisions: list[Decision] = []
        self.choices: dict[int, Sequence[str]] = {}
        """The legal actions of each seat that has a choice now, in rising order of seat. Empty at the end."""
        self._forced: dict[int, str] = {}
        self._run_to_a_choice()

    def play(self, decisions: Sequence[Decision]) -> None:
        """Plays one decision for each seat in `choices`, in that order, and all forced moves that follow."""
        if len(decisions) != len(self.choices) or not decisions:
            raise IllegalActionError(f"Expected a move of each of the seats {list(self.choices)}.")
        actions = self._forced.copy()
        for decision in decisions:
            seat, action = decision["seat"], decision["action"]
            if seat in actions or action not in self.choices.get(seat, ()):
                raise IllegalActionError(f"Seat {seat} cannot play {quoted(action)} now.")
            actions[seat] = action
        self.state.play(actions)
        self.decisions += decisions
        self._run_to_a_choice()

    def ranks(self, forfeited: Collection[int] = ()) -> list[int]:
        """Those who stayed are ranked among themselves, and those who forfeited share the next rank."""
        scores = self.state.scores()
        stayed = [seat for seat in range(len(scores)) if seat not in forfeited]
        ranks = dict(zip(stayed, self.state.rank([scores[seat] for seat in stayed]), strict=True))
        return [ranks.get(seat, len(stayed) + 1) for seat in range(len(scores))]

    def _run_to_a_choice(self) -> None:
        state = self.state
        while True:
            self.choices, self._forced = {}, {}
            for seat in state.to_act():
                legal = state.legal_actions(seat)
                if len(legal) == 1:
                    self._forced[seat] = legal[0]
                else:
                    self.choices[seat] = legal
            if self.choices or not self._forced:
                return
            state.play(self._forced)
