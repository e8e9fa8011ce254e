"""Refusals that the services and the web site tell apart. A plain `UsageError` is a malformed request."""

from collections.abc import Iterable

from madang.errors import MadangError, UsageError, unknown


class NotFoundError(UsageError):
    """The request names something that is not there."""


class TokenError(MadangError):
    """The token is missing, wrong or revoked."""


class DeniedError(MadangError):
    """The caller may not do this."""


class RefusedError(MadangError):
    """The request is well formed, but does not fit how things stand."""


class DatabaseError(MadangError):
    """The database is out of reach or full. Nothing was changed, and the same call may work later."""


class StandingByError(DatabaseError):
    def __init__(self) -> None:
        super().__init__(
            "Another ladder process leads this database. This one stands by, changes nothing, "
            "and takes over when the other stops."
        )


def not_found(kind: str, name: str, choices: Iterable[str]) -> NotFoundError:
    return NotFoundError(str(unknown(kind, name, choices)))
