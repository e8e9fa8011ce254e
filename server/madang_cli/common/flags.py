"""Flags that several commands share."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from madang.errors import MadangError, UsageError, quoted

if TYPE_CHECKING:
    from madang_games.record import ClockRules

_SERVER = "Finding the server"
_CLOCK = "Clock"

Json = Annotated[bool, Option("--json", help="Print only JSON.")]


def _typed_data_wins(context: Context, data: Path) -> Path:
    """A typed --data comes before the login, and before a server that only the environment names."""

    def source(flag: str) -> str:
        return found.name if (found := context.get_parameter_source(flag)) else ""

    if source("data") != "COMMANDLINE":
        return data
    if source("server") != "COMMANDLINE" and not (data / "server.json").exists():
        raise no_server(data)
    if source("server") == "ENVIRONMENT":
        context.params |= {flag: None for flag in ("server", "token", "ca") if source(flag) == "ENVIRONMENT"}
    return data.absolute()  # A typed path is never equal to the default.


def no_server(data: Path) -> MadangError:
    return MadangError(
        f"No server is known: {data / 'server.json'} does not exist. Pass --server HOST:PORT, "
        "or start one with: madang serve"
    )


_before_data = partial(Option, is_eager=True, rich_help_panel=_SERVER)

Server = Annotated[str | None, _before_data(envvar="MADANG_SERVER", metavar="HOST:PORT", help="The server's address.")]
Token = Annotated[str | None, _before_data(envvar="MADANG_TOKEN", help="Your token.")]
Ca = Annotated[Path | None, _before_data(envvar="MADANG_CA", help="A private CA to trust for https://, as PEM.")]
Data = Annotated[
    Path,
    Option(envvar="MADANG_DATA", help="The server's data folder.", callback=_typed_data_wins, rich_help_panel=_SERVER),
]
DEFAULT_DATA = Path("madang-data")

BOT_HELP = 'house:basic, a file, a folder, a zip or "a command".'
OwnBot = Annotated[str, Argument(help="Your bot's name. An admin may write OWNER/NAME.")]
Season = Annotated[str, Option(help="A season's name or number.", show_default="the newest")]
VersionNumber = Annotated[int, Option(min=0, max=2**31, help="See madang versions.", show_default="the newest")]

Preset = Annotated[str | None, Option(help="A named set of options; see madang games GAME.")]
GameOptions = Annotated[
    list[str] | None, Option("--option", "-o", metavar="KEY=VALUE", help="A game option. May be repeated.")
]
Seats = Annotated[int | None, Option(help="Seats at the table.", show_default="one more than --against, or else 4")]
Against = Annotated[
    list[str] | None,
    Option(
        metavar="BOT", help="An opponent, or in a team game a partner. May be repeated.", show_default="house:basic"
    ),
]
Rating = Annotated[
    Literal["elo", "score"],
    Option(case_sensitive=False, help="What counts. Cooperative and one-seat games go by score."),
]
Partners = Annotated[
    Literal["mixed", "copies"],
    Option(case_sensitive=False, help="In a team game: partners are other bots, or copies of the same bot."),
]
Seed = Annotated[str | None, Option(help="Any text. The same seed gives the same deals.")]
Jobs = Annotated[int | None, Option(min=1, max=256, help="Matches at a time.", show_default="all cores")]

MoveMs = Annotated[int | None, Option(help="Free time for each move.", show_default="1000", rich_help_panel=_CLOCK)]
BankMs = Annotated[int | None, Option(help="A reserve for the match.", show_default="5000", rich_help_panel=_CLOCK)]
StartupMs = Annotated[
    int | None, Option(help="Added to each seat's first turn.", show_default="10000", rich_help_panel=_CLOCK)
]
Strikes = Annotated[int | None, Option(help="Strikes that forfeit.", show_default="3", rich_help_panel=_CLOCK)]


@dataclass(frozen=True, kw_only=True)
class ServerFlags:
    server: Server = None
    token: Token = None
    ca: Ca = None
    data: Data = DEFAULT_DATA


@dataclass(frozen=True, kw_only=True)
class TimeFlags:
    move_ms: MoveMs = None
    bank_ms: BankMs = None
    startup_ms: StartupMs = None

    def given(self) -> dict[str, int]:
        """The flags that were typed, by their names in `ClockRules`."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class ClockFlags(TimeFlags):
    strikes: Strikes = None

    def rules(self) -> "ClockRules":
        from madang_games.record import ClockRules

        return ClockRules(**self.given())


def seed_or_random(seed: str | None) -> str:
    return os.urandom(6).hex() if seed is None else seed  # `secrets` would load OpenSSL for every command.


def game_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"Write an option as KEY=VALUE, such as -o rounds=1, not {quoted(pair)}.")
        options[name.strip()] = value
    return options
