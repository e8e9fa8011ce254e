"""Flags of the commands that run a server."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

_PUBLIC = "Serving other machines"
_LIMITS = "Limits and logs"
_APART = "Running the parts apart"
_SHORTEST_HOST_TOKEN = 16


class Half(StrEnum):
    ARENA = "arena"
    LADDER = "ladder"


class LogStyle(StrEnum):
    TEXT = "text"
    JSON = "json"


class Level(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


Port = Annotated[int, Option(min=0, max=65535, help="For bots and commands. 0 picks a free one.")]
WebPort = Annotated[int, Option(min=0, max=65535, help="For browsers. 0 picks a free one.")]
Database = Annotated[
    str | None,
    Option(envvar="MADANG_DATABASE", metavar="URL", help="A PostgreSQL database.", show_default="SQLite in --data"),
]
Broker = Annotated[
    str | None, Option(envvar="MADANG_BROKER", metavar="URL", help="Valkey or Redis, to give matches to workers.")
]

WorkerPort = Annotated[int, Option(min=1, max=65535, help="With --broker, where workers find the ladder.")]
DrainSeconds = Annotated[float, Option(min=0, help="How long matches and uploads may go on once told to stop.")]
PublicUrl = Annotated[
    str,
    Option(envvar="MADANG_PUBLIC_URL", metavar="URL", help="The web site, as users reach it.", rich_help_panel=_PUBLIC),
]
PublicAddress = Annotated[
    str,
    Option(
        envvar="MADANG_PUBLIC_ADDRESS",
        metavar="ADDRESS",
        help="What users give as --server.",
        show_default="by --public-url",
        rich_help_panel=_PUBLIC,
    ),
]
TlsCert = Annotated[
    Path | None, Option(envvar="MADANG_TLS_CERT", help="A certificate chain, as PEM.", rich_help_panel=_PUBLIC)
]
TlsKey = Annotated[Path | None, Option(envvar="MADANG_TLS_KEY", help="Its private key.", rich_help_panel=_PUBLIC)]
Ca = Annotated[
    Path | None,
    Option(envvar="MADANG_CA", help="The private CA of that certificate, or the ladder's.", rich_help_panel=_PUBLIC),
]
TrustedProxy = Annotated[
    list[str] | None,
    Option(metavar="IP[/BITS]", help="A proxy that names its callers. May be repeated.", rich_help_panel=_PUBLIC),
]

RequestsAMinute = Annotated[
    int, Option(min=0, help="For each user, or address without one. 0 is no limit.", rich_help_panel=_LIMITS)
]
FailedSignInsAMinute = Annotated[int, Option(min=0, help="For each address. 0 is no limit.", rich_help_panel=_LIMITS)]
KeepLogsDays = Annotated[
    int, Option(min=0, max=36_500, help="Bots' logs and notes. 0 keeps them for good.", rich_help_panel=_LIMITS)
]
LogFormat = Annotated[LogStyle, Option(envvar="MADANG_LOG_FORMAT", help="Of its own log.", rich_help_panel=_LIMITS)]
LogLevel = Annotated[Level, Option(envvar="MADANG_LOG_LEVEL", help="The least that it logs.", rich_help_panel=_LIMITS)]

Only = Annotated[Half | None, Option(help="Run one half.", rich_help_panel=_APART)]
LadderAddress = Annotated[str, Option(metavar="HOST:PORT", help="Where the ladder is.", rich_help_panel=_APART)]
HostToken = Annotated[
    str, Option(envvar="MADANG_HOST_TOKEN", help="A secret that the parts share.", rich_help_panel=_APART)
]


def check_host_token(token: str) -> None:
    from madang.errors import UsageError

    if len(token) < _SHORTEST_HOST_TOKEN:
        raise UsageError(f"Set MADANG_HOST_TOKEN to one secret of {_SHORTEST_HOST_TOKEN} or more characters for all.")
