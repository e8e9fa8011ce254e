"""What the replay viewer points out in a match: the rules, scores worth charting, moments worth a mark, and reasons."""

from collections.abc import Sequence
from random import Random
from typing import ClassVar, Literal, TypeAlias

from madang_games.game import Game, State, View
from madang_games.options import Options
from madang_games.registry import load_part

Mark: TypeAlias = tuple[Literal["lie", "caught", "wrong-call"], int]
"""What happened, and to which seat."""


class Story:
    """The default story, which suits any game.

    Scores and whose turn it is may be secret, so a match in play shows neither. A game that can show more names a
    subclass in `Game.story`.
    """

    score_title: ClassVar[str] = "Score"
    """The title of the chart of scores."""
    public_turns: ClassVar[bool] = False
    """Whether every seat knows whose turn it is."""

    def goal(self, options: Options) -> str:
        """A sentence or two on how to win under these options. If empty, it is worded from `Game.good_score`."""
        return ""

    def ranking(self, options: Options) -> str:
        """Two or three words on how scores become ranks, if not "highest wins" or "lowest wins"."""
        return ""

    def rules(self, options: Options) -> str:
        """The rules under these options, in Markdown. If empty, `Game.rules` is shown."""
        return ""

    def explain(self, event: View, options: Options) -> str:
        """The rule behind an event that would puzzle a newcomer. It is shown in every view that saw the event."""
        return ""

    def why(self, state: State, winners: Sequence[int], names: Sequence[str]) -> str:
        """How a finished match came to its result, beyond who has the best score. Use only what every seat knows."""
        return ""

    def quick_action(self, state: State, seat: int, random: Random) -> str:
        """A likely action, found in microseconds from what the seat knows. Winning chances are played out with it."""
        return random.choice(state.legal_actions(seat))

    def scores(self, table: View) -> Sequence[float] | None:
        """Each seat's score, from one observation alone. None if the observation does not tell."""
        return None

    def open_scores(self, state: State, table: View, secrets: View) -> Sequence[float]:
        """Each seat's score with all cards open."""
        return state.scores()

    def secrets(self, state: State) -> View:
        """What the board draws with all cards open."""
        return state.secrets()

    def own_views(self, state: State, table: View, secrets: View) -> list[View]:
        """By seat, what it sees that a spectator does not. Observing from every seat is most of a replay's cost."""
        return [private_part(table, state.observe(seat)) for seat in range(state.players)]

    def marks(self, event: View) -> list[Mark]:
        """Marks for the timeline. They are shown in every view that saw the event."""
        return []

    def interlude(self, before: View, after: View, events: Sequence[View]) -> tuple[int, View] | None:
        """For a step that clears the table: how many of its events come first, and the scene just after them.

        A scene is a dict of `seat`, `table`, `scores` and `to_act`. With all cards open it also has `secrets`,
        `open_scores` and `seats`, which is from `own_views`. `before` and `after` are the scenes around the step.
        """
        return None


def private_part(table: View, observation: View) -> View:
    """The entries of a seat's observation that the spectator's `table` lacks, or has another value for."""
    return {key: value for key, value in observation.items() if key not in table or table[key] != value}


def story_of(game: Game) -> Story:
    story: type[Story] = load_part(game.id, game.story) if game.story else Story
    return story()
