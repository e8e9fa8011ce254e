"""What a viewer points out in each built-in game: scores worth charting, and moments worth a mark."""

from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias

from madang_games import State, View
from madang_games.no_thanks.rules import points, round_score

Mark: TypeAlias = tuple[Literal["lie", "caught", "wrong-call"], int]
"""What happened, and to which seat."""


class Story:
    """A plug-in game's. Its scores and whose turn it is may be secret, so a match in play shows neither."""

    score_title: ClassVar[str] = "Score"
    public_turns: ClassVar[bool] = False

    def scores(self, table: View) -> list[int] | None:
        """By seat, from an observation alone."""
        return None

    def open_scores(self, state: State, table: View, secrets: View) -> list[int]:
        """By seat, with all cards open."""
        return state.scores()

    def secrets(self, state: State) -> View:
        """What the board draws with all cards open."""
        return state.secrets()

    def own_views(self, state: State, table: View, secrets: View) -> list[View]:
        """By seat, what it sees that a spectator does not. Observing from every seat is most of a replay's cost."""
        return [_beyond(table, state.observe(seat)) for seat in range(state.players)]

    def marks(self, event: View) -> list[Mark]:
        """Whoever saw the event sees these."""
        return []

    def interlude(self, before: View, after: View, events: Sequence[View]) -> tuple[int, View] | None:
        """For a step that clears the table: how many of its events come first, and the picture just after them.

        `before` and `after` are pictures, as `Reel` takes them.
        """
        return None


class NoThanksStory(Story):
    score_title = "Total so far"
    public_turns = True

    def scores(self, table: View) -> list[int]:
        return [player["total"] + (points(player["cards"]) if table["card"] else 0) for player in table["players"]]

    def open_scores(self, state: State, table: View, secrets: View) -> list[int]:
        return [
            player["total"] + (round_score(player["cards"], chips) if table["card"] else 0)
            for player, chips in zip(table["players"], secrets["chips"], strict=True)
        ]

    def interlude(self, before: View, after: View, events: Sequence[View]) -> tuple[int, View] | None:
        # The last take of a round also deals the next, so no observation ever shows the hands that were scored.
        if len(events) < 3 or "round_started" not in events[2]:
            return None
        took = events[0]["took"]
        taker = took["seat"]
        totals = [player["total"] for player in after["table"]["players"]]
        players = [{**player, "total": total} for player, total in zip(before["table"]["players"], totals, strict=True)]
        players[taker]["cards"] = sorted([*players[taker]["cards"], took["card"]])
        if "chips" in players[taker]:
            players[taker]["chips"] += took["chips"]
        table = {**before["table"], "card": 0, "chips_on_card": 0, "players": players}
        picture = {**before, "table": table, "to_act": [], "scores": totals}
        if "my_chips" in table and before["seat"] == taker:
            table["my_chips"] += took["chips"]
        if "secrets" in before:
            chips = list(before["secrets"]["chips"])
            chips[taker] += took["chips"]
            picture["secrets"] = {**before["secrets"], "chips": chips}
            picture["seats"] = [{"my_chips": count} for count in chips]
            picture["open_scores"] = totals
        return 2, picture


class AstroRaceStory(Story):
    public_turns = True

    def scores(self, table: View) -> list[int]:
        return [player["score"] for player in table["players"]]

    def secrets(self, state: State) -> View:
        # The mover's own events hold its card.
        return {}

    def own_views(self, state: State, table: View, secrets: View) -> list[View]:
        return [_beyond(table, state.observe(seat)) if seat == table["mover"] else {} for seat in range(state.players)]

    def marks(self, event: View) -> list[Mark]:
        match event:
            case {"decided": {"lie": True, "seat": seat}}:
                return [("lie", seat)]
            case {"shown": {"verdict": "caught", "seat": seat}}:
                return [("caught", seat)]
            case {"shown": {"verdict": "true", "callers": callers}}:
                return [("wrong-call", caller) for caller in callers]
        return []


def _beyond(table: View, observation: View) -> View:
    return {key: value for key, value in observation.items() if key not in table or table[key] != value}


_STORIES = {"no-thanks": NoThanksStory(), "astro-race": AstroRaceStory()}


def story_of(game_id: str) -> Story:
    return _STORIES.get(game_id) or Story()
