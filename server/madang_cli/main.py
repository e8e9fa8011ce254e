"""Runs a command, and turns errors into one line and an exit status."""

import errno
import os
import re
import sys
from typing import Annotated

import typer

from madang.errors import MadangError, UsageError
from madang_cli.overview import Overview

app = typer.Typer(
    cls=Overview,
    help="A bot-tournament server for hidden-information games. Start with: madang demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from madang import __version__

        print(f"madang {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC's own log lines repeat, less clearly, what we report.
    # On a system with no vfork, gRPC's fork support crashes bots as they start.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    _open_closed_streams()
    try:
        app(prog_name="madang")
    except Exception as error:
        from madang_cli.common.terminal import complain

        if (problem := _for_the_user(error)) is None:
            raise
        complain(str(problem))
        sys.exit(2 if isinstance(problem, UsageError) else 1)


def _open_closed_streams() -> None:
    """Some schedulers start a program without them. A file or a socket would then be given their descriptor."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, nothing := open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
            os.set_inheritable(nothing.fileno(), True)


def _for_the_user(error: Exception) -> MadangError | None:
    """The error as a message for the user. None for a bug in Madang, whose traceback is worth seeing."""
    from madang_games.registry import UnknownGameError

    match error:
        case UnknownGameError(game_id=game_id):
            name = game_id if re.fullmatch(r"\w[\w-]{0,59}", game_id) else "GAME"  # It may come from anyone's file.
            return UsageError(f"{error} To get a game from your server: madang games {name} --install")
        case MadangError():
            return error
        # Surrogates stand for bytes that Python cannot decode.
        case UnicodeEncodeError(reason="surrogates not allowed"):
            return UsageError("An argument is not valid text. Check the terminal's encoding.")
        case OSError(strerror=str(why), filename=file):
            return MadangError(f"{file}: {why}." if file else f"{why}.")
        case RuntimeError(__context__=OSError(errno=errno.ELOOP) as cause):  # Path.resolve, before Python 3.13.
            return _for_the_user(cause)
    return None
