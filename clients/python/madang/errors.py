"""Errors that the user can fix. Each message is one line that names the cause and the cure."""

import difflib
from collections.abc import Iterable

_MAX_LISTED = 12
_MAX_QUOTED = 60


class MadangError(Exception):
    """Something failed. A command exits with 1."""


class UsageError(MadangError):
    """The call itself was wrong. A command exits with 2."""


def quoted(text: object) -> str:
    """Someone's input, short and without control characters, to go in a message."""
    shown = repr(text)
    return shown if len(shown) <= _MAX_QUOTED else f"{shown[:_MAX_QUOTED]}..."


def unknown(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is not among the choices, with the nearest one."""
    names = list(choices)
    text = f"Unknown {kind} {quoted(name)}."
    if nearest := difflib.get_close_matches(name[:_MAX_QUOTED].lower(), names, n=1):
        text += f" Did you mean '{nearest[0]}'?"
    if not names:
        text += " There are none."
    elif len(names) <= _MAX_LISTED:
        text += f" Choose from: {', '.join(names)}."
    return UsageError(text)
