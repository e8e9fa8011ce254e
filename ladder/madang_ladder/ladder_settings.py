"""What an organiser decides about a ladder. `LadderSettings` in ladder.proto says what each field means.

The config file's keys, the stored JSON and the protocol's message all follow from the model here. A new setting also
needs a field in ladder.proto, and a flag in the commands' `SettingFlags`.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Strict,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from madang.errors import UsageError, quoted, unknown
from madang_games import find_game
from madang_games.faults import blaming_game
from madang_games.kind import Kind, game_kind, teams_of
from madang_games.record import ClockRules
from madang_games.registry import EXAMPLE_GAME
from madang_ladder.house_setting import check_items
from madang_ladder.schedule import Cron, check_zone

MIN_SEATS = 1
MAX_SEATS = 12

_COPIES_REASON = "Copies of one bot fill each side, and a bot that connects would see its partners' hands."

_EXPECTED = {
    "int_type": "a whole number",
    "string_type": "text in quotes",
    "bool_type": "true or false without quotes",
    "tuple_type": 'a list, such as ["random", "basic"]',
    "dict_type": "words or numbers by name, such as { rounds = 3 }",
}
"""By the type of pydantic's error, what the value should have been."""


class SettingError(UsageError):
    """One setting has a bad value."""

    def __init__(self, setting: str, message: str) -> None:
        super().__init__(message)
        self.setting = setting


def parse_players(text: str) -> range:
    """Table sizes, from "4", "3-5" or "3 to 5"."""
    if found := re.fullmatch(r"(\d{1,2})(?:\s*(?:-|\u2013|~|\.\.|to)\s*(\d{1,2}))?", text.strip()):
        low, high = int(found[1]), int(found[2] or found[1])
        if MIN_SEATS <= low <= high <= MAX_SEATS:
            return range(low, high + 1)
    raise UsageError(
        f"Players must be a number from {MIN_SEATS} to {MAX_SEATS}, or a range such as 3-5, not {quoted(text)}."
    )


def _from_text(convert: Callable[[str], object]) -> BeforeValidator:
    """Converts a value that is text. Any other is left for pydantic to take or refuse."""
    return BeforeValidator(lambda value: convert(value.strip()) if isinstance(value, str) else value)


def _up_to(high: int) -> AfterValidator:
    def check(value: int, info: ValidationInfo) -> int:
        if not 1 <= value <= high:
            raise UsageError(f"{str(info.field_name).replace('_', '-')} must be from 1 to {high:,}, not {value}.")
        return value

    return AfterValidator(check)


def _check_clock(value: int, info: ValidationInfo) -> int:
    ClockRules(**{str(info.field_name): value})
    return value


def _house_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.removeprefix("house:").removeprefix("house/") for name in names))


Text = Annotated[str, _from_text(str)]
_Number = Annotated[int, _from_text(lambda text: int(text) if re.fullmatch("[0-9]{1,10}", text) else text)]
_ClockNumber = Annotated[_Number, AfterValidator(_check_clock)]
_OptionValue = Annotated[str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, int) else value)]
_House = Annotated[
    tuple[Text, ...],
    Strict(False),  # A list is accepted too.
    _from_text(lambda text: list(filter(str.strip, text.split(",")))),
    AfterValidator(_house_names),
]


class LadderSettings(BaseModel, frozen=True, strict=True):
    game: Text = ""
    min_players: int = 0
    max_players: int = 0
    preset: Text = ""
    options: dict[str, _OptionValue] = {}
    house: _House = ()
    cron: Annotated[Text, AfterValidator(lambda text: text and Cron(text).expression)] = ""
    timezone: Annotated[str, AfterValidator(check_zone)] = "UTC"
    continuous: bool = False
    matches_per_bot: Annotated[_Number, _up_to(1000)] = 20
    matches_per_hour: Annotated[_Number, _up_to(10_000_000)] = 360  # A term of 100 days then stores about 2 GB.
    rating: Annotated[Literal["fitted", "running", "score"], _from_text(str.lower)] = "fitted"
    partners: Annotated[Literal["mixed", "copies"], _from_text(str.lower)] = "mixed"
    bots_per_owner: Annotated[_Number, _up_to(200)] = 10
    entry: Annotated[Literal["connected", "hosted", "either"], _from_text(str.lower)] = "either"
    move_ms: _ClockNumber = ClockRules.move_ms
    bank_ms: _ClockNumber = ClockRules.bank_ms
    startup_ms: _ClockNumber = ClockRules.startup_ms
    strikes: _ClockNumber = ClockRules.strikes

    @field_validator("*", mode="wrap")
    @classmethod
    def _explain(cls, value: Any, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
        """Stops at the first bad value, with a message for a user in place of pydantic's."""
        name = str(info.field_name)
        try:
            return validate(value)
        except UsageError as error:
            message = str(error)
        except ValidationError as error:
            fault = error.errors()[0]
            if choices := fault["type"] == "literal_error" and get_args(cls.model_fields[name].annotation):
                message = str(unknown(f"{name} setting", str(value), choices))
            else:
                message = f"Expected {_EXPECTED.get(fault['type'], 'another value')}, not {quoted(fault['input'])}."
        raise SettingError(name, message)

    @property
    def sizes(self) -> range:
        return range(self.min_players, self.max_players + 1)

    @property
    def clock(self) -> ClockRules:
        return ClockRules(self.move_ms, self.bank_ms, self.startup_ms, self.strikes)

    @property
    def schedule(self) -> Cron | None:
        return Cron(self.cron, self.timezone) if self.cron else None

    @blaming_game()
    def resolved_options(self, players: int) -> dict[str, str]:
        return find_game(self.game).resolve(players, self.options, self.preset)

    @blaming_game()
    def kind(self, players: int) -> Kind:
        return game_kind(find_game(self.game), players, self.resolved_options(players))

    @blaming_game()
    def teams(self) -> dict[int, list[int]]:
        """By table size, each seat's team. A size at which nobody has a partner is left out."""
        every = {size: teams_of(find_game(self.game), size, self.resolved_options(size)) for size in self.sizes}
        return {size: teams for size, teams in every.items() if teams}

    def sizes_without_rivals(self) -> list[int]:
        """The table sizes at which the game is cooperative or for one seat."""
        teams = self.teams()
        return [size for size in self.sizes if len(set(teams.get(size, range(size)))) == 1]

    def admits(self, kind: str) -> bool:
        """Whether a version of that kind may play."""
        return not self.why_not_admitted(kind)

    def why_not_admitted(self, kind: str) -> str:
        """The end of a sentence that begins with the ladder's name, or "" if a version of that kind may play."""
        if kind == "erased":
            return "keeps an erased person's bot on its leaderboard only until the season ends."
        if kind == "connected" and self.partners == "copies":
            return f"takes only uploaded bots. {_COPIES_REASON}"
        return "" if kind == "house" or self.entry in (kind, "either") else f"takes only {self.entry} bots."

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some fields replaced, and checked. `options` are laid over the present ones."""
        new = dict(changes)
        if self.game and new.get("game", self.game) != self.game:
            raise UsageError(f"A ladder's game cannot change from {self.game}. Create another ladder.")
        if new.get("cron") and new.get("continuous"):
            raise UsageError("A ladder is continuous or has a cron schedule, not both.")
        if new.get("cron") or new.get("continuous"):
            new = {"cron": "", "continuous": False} | new
        if "min_players" in new:
            new.setdefault("max_players", new["min_players"])
        options = self.options | dict(new.get("options", {}))
        new["options"] = {name: value for name, value in options.items() if value or name not in self.options}
        settings = self.model_validate(dict(self) | new)
        settings._check_against_game()
        if not self.min_players and "rating" not in new and settings.sizes_without_rivals():
            settings = settings.model_copy(update={"rating": "score"})
        settings._check_against_kind()
        return settings

    def to_json(self) -> str:
        return json.dumps(dict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Stored settings are not checked again: a ladder must open even if its time zone or a limit has changed."""
        stored = json.loads(text)
        return cls.model_construct(**stored | {"house": tuple(stored["house"])})

    def _check_against_game(self) -> None:
        if not self.game:
            raise UsageError(f"A ladder needs a game, such as {EXAMPLE_GAME}.")
        if self.min_players > self.max_players:
            raise UsageError(f"Write the smaller table size first, not {self.min_players}-{self.max_players}.")
        for players in self.sizes:
            self.resolved_options(players)
            if not MIN_SEATS <= players <= MAX_SEATS:
                raise UsageError(f"A ladder's tables have {MIN_SEATS} to {MAX_SEATS} seats, not {players}.")
        check_items(self.house, self.game)

    def _check_against_kind(self) -> None:
        if self.rating == "score":
            if {self.kind(players).good_score for players in self.sizes} not in ({"high"}, {"low"}):
                raise UsageError(
                    f"With these options, rank does not follow score in {self.game}, so a mean score would not tell "
                    "which bot is better. Use --rating fitted, or other options."
                )
        elif sizes := self.sizes_without_rivals():
            raise UsageError(
                f"At tables of {sizes[0]}, {self.game} has no rivals to finish above, so Elo cannot rate it. "
                "Use --rating score."
            )
        if self.partners == "copies":
            if not self.teams():
                raise UsageError(f"{self.game} has no teams at these tables. Use --partners mixed.")
            if self.entry == "connected":
                raise UsageError(f"{_COPIES_REASON} Use --entry hosted, or --partners mixed.")
