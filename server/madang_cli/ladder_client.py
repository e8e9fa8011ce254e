"""What the commands that talk to LadderService share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from madang.errors import MadangError, UsageError
from madang.v1 import ladder_pb2 as pb
from madang.v1.ladder_pb2_grpc import LadderServiceStub
from madang_cli.remote import channel_to, find_server
from madang_cli.terminal import note, print_table, progress, say
from madang_ladder.schedule import show_time

__all__ = ["GaveUpError", "Remote", "bounded", "calling", "follow", "pb", "print_standings", "rank_range", "shown"]

_LARGEST = 2**31 - 1


class Remote(NamedTuple):
    stub: LadderServiceStub
    metadata: tuple[tuple[str, str], ...]

    def __call__(self, method: str, **fields: Any) -> Any:
        """Calls a method with the request that has these fields. Every request is named after its method."""
        try:
            request = getattr(pb, f"{method}Request")(**fields)
        except UnicodeError:
            raise UsageError("An argument is not valid text. Check the terminal's encoding.") from None
        return getattr(self.stub, method)(request, metadata=self.metadata)


class GaveUpError(MadangError):
    """A round has waited too long."""


@contextmanager
def calling(server: str | None, token: str | None, ca: Path | None, data: Path) -> Iterator[Remote]:
    endpoint = find_server(server, token, ca, data)
    with channel_to(endpoint) as channel:
        yield Remote(LadderServiceStub(channel), endpoint.metadata)


def bounded(**numbers: int | None) -> dict[str, int]:
    """Those that were given, if they fit the protocol. The server checks their real ranges."""
    for name, value in numbers.items():
        if value is not None and not 0 <= value <= _LARGEST:
            raise UsageError(f"--{name.replace('_', '-')} cannot be {value}.")
    return {name: value for name, value in numbers.items() if value is not None}


def shown(iso_time: str, zone: str) -> str:
    return show_time(datetime.fromisoformat(iso_time), zone) if iso_time else "none"


def rank_range(standing: pb.Standing) -> str:
    best, worst = standing.best_rank, standing.worst_rank
    return str(best) if best == worst else f"{best} to {worst}"


def print_standings(standings: Sequence[pb.Standing], title: str | None = None) -> None:
    rows = [
        (
            row.rank,
            rank_range(row),
            f"{row.bot} v{row.version}" if row.version else row.bot,
            f"{row.elo:.0f}{'?' * row.provisional}",
            f"{row.low:.0f} to {row.high:.0f}",
            f"{row.running_elo:.0f}",
            row.matches,
        )
        for row in standings
    ]
    print_table(("Rank", "Range", "Bot", "Elo", "95% interval", "Running", "Matches"), rows, title)
    if any(row.provisional for row in standings):
        say("? Provisional: it has played too few matches.", "dim")


def follow(first: pb.RoundProgress, later: Iterable[pb.RoundProgress], patience: float | None) -> pb.RoundProgress:
    """Shows a round until it ends. Raises `GaveUpError` if no match could start for `patience` seconds."""
    latest, told, since = first, "", time.monotonic()
    with progress(f"Round {first.round}", first.total) as show:
        for latest in later:
            show(latest.played)
            if not latest.waiting:
                since = time.monotonic()
            elif patience is not None and time.monotonic() - since >= patience:
                raise GaveUpError(f"No match could start for {patience:g} seconds. {latest.waiting}")
            elif latest.waiting != told:
                note(f"Waiting. {latest.waiting}", "yellow")
            told = latest.waiting
    return latest
