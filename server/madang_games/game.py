"""The one interface that every game has. Its docstrings are the contract."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any, Literal, Self, TypeAlias

from madang.errors import UsageError, quoted, unknown
from madang_games.actions import IllegalActionError as IllegalActionError
from madang_games.actions import in_brief, is_free_action
from madang_games.chance import Chance
from madang_games.options import Number, Option, Options

View: TypeAlias = dict[str, Any]
"""An observation or an event, as JSON data. It is never changed once handed out, so it shares no list or dict
that the state goes on to change. For a game with messages in the protocol it is exactly their JSON form, with
zeros and empty lists written out."""

History: TypeAlias = list[tuple[View, int | None]]

GoodScore: TypeAlias = Literal["high", "low", "neither"]


class State(ABC):
    """A match in play. The same seed and the same actions always lead to the same state."""

    why_no_redeal = ""
    """A sentence for those who ask for house:search, if the state has no `redeal` for a reason."""

    def __init__(self, players: int, options: Options, chance: Chance) -> None:
        self.players = players
        self.options = options
        self.chance = chance
        self.history: History = []
        """Each event, and the one seat that saw it, or None if everyone did."""

    @abstractmethod
    def to_act(self) -> Sequence[int]:
        """The seats that must act now, in rising order. Several act at once, sealed. Empty at the end."""

    @abstractmethod
    def legal_actions(self, seat: int) -> Sequence[str]:
        """For a seat in `to_act`: never empty, in lower case, and known from what that seat has seen.

        In a turn with an `action_hint` they are two or more legal examples, in any letter case.
        """

    @abstractmethod
    def fallback(self, seat: int) -> str:
        """The legal action played for a seat that fails to move. It must give nothing hidden away."""

    @abstractmethod
    def play(self, actions: Mapping[int, str]) -> None:
        """Plays a legal action for each seat in `to_act`, and `tell`s what happens. Called by `apply`."""

    @abstractmethod
    def observe(self, seat: int | None) -> View:
        """The table as a seat sees it, or with None a spectator, who sees what every seat knows.

        Build it from what the seat may know. Never cut it down from the full state.
        """

    @abstractmethod
    def scores(self) -> Sequence[float]:
        """By seat, as the match stands: whole numbers, or floats if the game's scores can have fractions."""

    def action_hint(self, seat: int) -> str:
        """For a turn whose actions cannot be listed: what the seat may answer, in words. Empty for any other turn."""
        return ""

    def parse_action(self, seat: int, text: str) -> str:
        """For a turn with an `action_hint`: the action as it is recorded, or raises `IllegalActionError` with why not.

        It changes nothing, goes only by what the seat knows, and returns its own results unchanged.
        """
        raise NotImplementedError("A state with action_hint() needs parse_action() too")

    def redeal(self, seat: int | None, chance: Chance) -> Self:
        """A copy in which all that is hidden from `seat` is dealt anew from `chance`, future shuffles too.

        The seat's observation, events and legal actions stay the same, and the new deal agrees with all of them.
        Optional: without it, nothing can search the game or check it for leaks. It may raise `NotImplementedError`
        for a spectator, who is None, and then the check says that it left spectators out.
        """
        raise NotImplementedError("This game has no redeal()")

    def secrets(self) -> View:
        """What no observation of a spectator holds, for replays with all cards open."""
        return {f"seat {seat}": self.observe(seat) for seat in range(self.players)}

    def rank(self, scores: Sequence[float]) -> list[int]:
        """Ranks for these final scores, which may be those of only some seats. By default the highest wins.

        If `Game.good_score` is "neither", they are those of all seats, and the ranks may come from the state.
        """
        return [1 + sum(other > score for other in scores) for score in scores]

    def copy(self) -> Self:
        """An independent state, for search."""
        return copy.deepcopy(self, {id(self.history): list(self.history)})

    def apply(self, actions: Mapping[int, str]) -> None:
        """Plays one action for each seat in `to_act`, or raises `IllegalActionError`."""
        seats = self.to_act()
        if not seats or len(actions) != len(seats):
            raise IllegalActionError(f"Expected actions of seats {list(seats)}, got seats {list(actions)}.")
        for seat in seats:
            action = actions.get(seat)
            if action not in self.legal_actions(seat) and not is_unlisted_action(self, seat, action):
                legal = self.action_hint(seat) or in_brief(self.legal_actions(seat))
                raise IllegalActionError(f"Seat {seat} may play {legal}; not {quoted(action)}.")
        self.play(actions)

    def tell(self, event: View, only: int | None = None) -> None:
        """Records an event, which everyone sees unless it is `only` for one seat."""
        self.history.append((event, only))

    def events(self, seat: int | None, since: int = 0) -> list[View]:
        """What a seat, or with None a spectator, saw of `history[since:]`."""
        return [event for event, only in self.history[since:] if only is None or only == seat]


def has_redeal(state: State) -> bool:
    return type(state).redeal is not State.redeal


def forced_action(state: State, seat: int) -> str | None:
    """The action that is played without asking the seat, or None if the seat has a choice."""
    legal = state.legal_actions(seat)
    return legal[0] if len(legal) == 1 and not state.action_hint(seat) else None


def is_unlisted_action(state: State, seat: int, action: object) -> bool:
    """Whether the seat's turn has an `action_hint`, and this is one of its actions as they are recorded."""
    if not isinstance(action, str) or not state.action_hint(seat):
        return False
    return is_free_action(action, partial(state.parse_action, seat))


def _no_teams(players: int, options: Options) -> Sequence[int]:
    return list(range(players))


def _no_roles(players: int, options: Options) -> Sequence[str]:
    return []


def _unknown_option(game_id: str, name: str, known: Collection[str]) -> UsageError:
    """Names every option, however many there are."""
    text = str(unknown(f"{game_id} option", name, known))
    names = ", ".join(known)
    return UsageError(text if names in text else f"{text} Choose from: {names}.")


def _plain_words(event: View, names: Sequence[str]) -> str:
    return ", ".join(f"{key}: {value}" for key, value in event.items())


@dataclass(frozen=True, kw_only=True)
class Game:
    """A game's description. A package offers one under the entry-point group `madang.games`."""

    id: str
    title: str
    summary: str
    """A sentence on what the game is and whose."""
    players: range
    state: Callable[[int, Options, Chance], State]
    options: tuple[Option, ...] = ()
    added_options: Collection[str] = ()
    """Names of options that came after matches were recorded. `resolve` leaves such an option out while it has its
    default, so those matches keep the same records and messages. Read it with `options.get`."""
    presets: Mapping[str, Options] = field(default_factory=lambda: {"standard": {}})
    check: Callable[[int, Options], None] | None = None
    """Raises `UsageError` for resolved options that do not go together, or not with that many players."""
    teams: Callable[[int, Options], Sequence[int]] = _no_teams
    """Each seat's team number, given the players and the options. One team for all makes the game cooperative."""
    roles: Callable[[int, Options], Sequence[str]] = _no_roles
    """Each seat's role, such as "hunter", for a game whose seats have unequal tasks. Roles are public."""
    good_score: GoodScore | None = None
    """Which scores win; "neither" if rank does not follow score. None leaves it to `State.rank`."""
    worst_score: float | Callable[[int, Options], float] | None = None
    """The worst score that a seat can end with. A rating by score counts a forfeit as this."""
    describe: Callable[[View, Sequence[str]], str] = _plain_words
    """An event in words, given the seats' names."""
    restore: Callable[[int, Options, int, Sequence[View], View], State] | None = None
    """For search bots: any state that agrees with a seat's turn, given the players, the options, the seat, all its
    events and its observation. It is redealt before use. Raises `ValueError` for events that do not fit."""
    rules_version: int = 1
    """Goes up whenever a seed and its decisions could give another match."""
    earlier_rules: Sequence["Game"] = ()
    """This game as it was under each lower `rules_version`. Old records are replayed with these."""
    engine: str = ""
    """The name and version of a library that holds the rules. Records name it."""
    proto_field: str = "custom"
    """The field of Turn and Event that carries this game's views."""
    view_script: Traversable | None = None
    """An ES module that draws the game in the replay viewer; see docs/web.md."""
    view_style: Traversable | None = None
    """A CSS file for what `view_script` draws, and for the game's cards on the web site."""
    layout: Callable[[View, int | None, Sequence[str]], object] | None = None
    """Lays out the table with `madang_games.layout`, from an observation, its seat or None, and the seats' names."""
    picture: Traversable | None = None
    """A small SVG file, shown beside the game's title on the web site."""
    rules: str = ""
    """The rules for people, in Markdown. Where there is little room, only the text before a `---` line is shown."""
    story: str | None = None
    """The `module:name` of a `madang_games.story.Story`. It is imported when a replay first needs it."""
    encoding: str | None = None
    """The `module:name` of a `madang_games.encoding.Encoding`. It is imported when learning first needs it."""
    actions: Callable[[int, Options], Sequence[str]] | None = None
    """Every action that can be legal, given the players and the options. Learning numbers them in this order."""

    def __post_init__(self) -> None:
        if self.good_score not in (None, "high", "low", "neither"):
            raise ValueError(f'good_score must be "high", "low" or "neither", not {self.good_score!r}')
        versions = [game.rules_version for game in self.earlier_rules]
        if len(set(versions)) < len(versions) or any(version >= self.rules_version for version in versions):
            raise ValueError(f"earlier_rules need different versions below {self.rules_version}, not {versions}")

    def resolve(self, players: int, options: Options | None = None, preset: str | None = None) -> dict[str, str]:
        """Every option's value: the given one, else the preset's, else the default. Raises `UsageError`."""
        if players not in self.players:
            low, high = self.players[0], self.players[-1]
            allowed = str(low) if low == high else f"{low} to {high}"
            raise UsageError(f"{self.id} is for {allowed} player{'' if high == 1 else 's'}, not {players}.")
        if preset and preset not in self.presets:
            raise unknown(f"{self.id} preset", preset, self.presets)
        known = {option.name: option for option in self.options}
        values = {}
        for name, text in {**(self.presets[preset] if preset else {}), **(options or {})}.items():
            if name not in known:
                raise _unknown_option(self.id, name, known)
            values[name] = known[name].parse(str(text))
        values = self.with_defaults(players, values)
        if self.check:
            self.check(players, values)
        unchanged = [name for name in self.added_options if values[name] == known[name].default_for(players, values)]
        return {name: value for name, value in values.items() if name not in unchanged}

    def with_defaults(self, players: int, options: Options) -> dict[str, str]:
        """The given values, and the default of every other option. Nothing is checked."""
        values = dict(options)
        for option in sorted(self.options, key=lambda option: isinstance(option, Number)):
            values.setdefault(option.name, option.default_for(players, values))
        return {option.name: values[option.name] for option in self.options}

    def start(self, players: int, options: Options, seed: bytes) -> State:
        """A new match under resolved options."""
        return self.state(players, options, Chance(seed))
