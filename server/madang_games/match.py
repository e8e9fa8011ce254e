"""The course of a match, whatever the game: forced moves, sealed turns, decisions and ranks.

The referee adds clocks and bots to this. Replays and `verify` feed it a record's decisions.
"""

from collections.abc import Collection, Sequence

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
        actions = {decision["seat"]: decision["action"] for decision in decisions}
        if list(actions) != list(self.choices):
            raise IllegalActionError(f"Expected moves of seats {list(self.choices)}, got {list(actions)}.")
        self.state.apply(self._forced | actions)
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
            state.apply(self._forced)
