"""What the commands that talk to the ladder share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial

import grpc

from madang.errors import MadangError, UsageError
from madang.v1 import courses_pb2 as courses_pb
from madang.v1 import cups_pb2 as cups_pb
from madang.v1 import ladder_pb2 as pb
from madang.v1 import submissions_pb2 as submissions_pb
from madang.v1.courses_pb2_grpc import CourseServiceStub
from madang.v1.cups_pb2_grpc import CupServiceStub
from madang.v1.games_pb2_grpc import GameServiceStub
from madang.v1.ladder_pb2_grpc import LadderServiceStub
from madang.v1.sign_in_pb2_grpc import SignInServiceStub
from madang.v1.submissions_pb2_grpc import SubmissionServiceStub
from madang_cli.common.flags import ServerFlags
from madang_cli.common.remote import channel_to, find_server
from madang_cli.common.terminal import note, print_table, progress, say
from madang_ladder.schedule import show_time
from madang_ladder.standing_text import TITLES, figure

__all__ = [
    "GaveUpError",
    "Remote",
    "calling",
    "courses_pb",
    "cups_pb",
    "follow",
    "in_range",
    "only_ladder",
    "own_ladders",
    "pb",
    "print_standings",
    "rank_range",
    "shown",
    "submissions_pb",
]

_LARGEST = 2**31 - 1


class Remote(
    LadderServiceStub, SubmissionServiceStub, CourseServiceStub, CupServiceStub, GameServiceStub, SignInServiceStub
):
    """The stubs of the ladder's services as one, with the caller's token added to every call."""

    def __init__(self, channel: grpc.Channel, metadata: tuple[tuple[str, str], ...]) -> None:
        for stub in Remote.__bases__:
            for name, method in vars(stub(channel)).items():
                setattr(self, name, partial(method, metadata=metadata))


class GaveUpError(MadangError):
    """A round has waited too long."""


@contextmanager
def calling(where: ServerFlags) -> Iterator[Remote]:
    endpoint = find_server(where)
    with channel_to(endpoint) as channel:
        yield Remote(channel, endpoint.metadata)


def own_ladders(remote: Remote) -> list[pb.Ladder]:
    """All ladders except those of courses that the caller is not in."""
    ladders = list(remote.ListLadders(pb.ListLaddersRequest()).ladders)
    if any(ladder.course for ladder in ladders):
        joined = {course.name for course in remote.ListCourses(courses_pb.ListCoursesRequest()).courses if course.role}
        ladders = [ladder for ladder in ladders if not ladder.course or ladder.course in joined] or ladders
    return ladders


def only_ladder(remote: Remote) -> str:
    """For a command that was given no --ladder."""
    names = [ladder.name for ladder in own_ladders(remote)]
    if not names:
        raise MadangError("The server has no ladder yet. Its organiser makes one with: madang ladder create")
    if len(names) > 1:
        raise UsageError(f"Say which ladder to play in, with --ladder: {', '.join(names)}.")
    return names[0]


def in_range(field: str, value: int | None) -> int:
    """The value of a field's flag, or 0 for none, if it fits the protocol. The server checks its real range."""
    if value and not 0 <= value <= _LARGEST:
        raise UsageError(f"--{field.replace('_', '-')} cannot be {value}.")
    return value or 0


def shown(iso_time: str, zone: str) -> str:
    return show_time(datetime.fromisoformat(iso_time), zone) if iso_time else "none"


def rank_range(standing: pb.Standing) -> str:
    best, worst = standing.best_rank, standing.worst_rank
    return str(best) if best == worst else f"{best} to {worst}"


def _figures(row: pb.Standing, rating: str) -> list[str]:
    shown = figure(row, rating)
    cells = [shown.text + "?" * row.provisional, shown.interval]
    if rating == "score":
        return cells if row.matches else ["?", ""]
    return [*cells, f"{row.running_elo:.0f}"]


def print_standings(standings: Sequence[pb.Standing], title: str | None = None) -> None:
    rating = "score" if any(row.HasField("score") for row in standings) else "fitted"
    rows = [
        (
            row.rank,
            rank_range(row),
            f"{row.bot} v{row.version}" if row.version else row.bot,
            *_figures(row, rating),
            row.matches,
        )
        for row in standings
    ]
    running = ["Running"] * (rating != "score")
    print_table(("Rank", "Range", "Bot", TITLES[rating], "95% interval", *running, "Matches"), rows, title)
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
