"""What one step of the dispatcher decides, gathered so that each kind of write is one statement."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, insert, update

from madang.v1 import host_pb2
from madang_games.chance import commitment
from madang_ladder.store.lookup import Version
from madang_ladder.store.packing import pack_lineup
from madang_ladder.store.results import Pending
from madang_ladder.store.schema import pending

NO_ATTEMPT: dict[str, Any] = {"commitment": None, "spec": None, "started_at": None}
"""The values of these columns of `pending` for a match that is not in play."""

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_ID_LENGTH = 12  # 60 bits. One site in 20,000 with ten million matches draws an id twice, and loses one step.
_INSERT = insert(pending)
_UPDATE = update(pending).where(pending.c.id == bindparam("match"))


def new_match_id() -> str:
    return "".join(_ID_LETTERS[byte % 32] for byte in secrets.token_bytes(_ID_LENGTH))


@dataclass(slots=True, eq=False)
class Attempt:
    """A match that the arena has now. Its spec holds the seed, which no spectator may see."""

    match: Pending
    spec: host_pb2.MatchSpec
    players: list[Version]
    """The versions that take up a slot: all in the lineup but the absent."""
    sealed: bool = False

    @property
    def commitment(self) -> str:
        return commitment(self.spec.seed)

    def columns(self) -> dict[str, Any]:
        spec = self.spec.SerializeToString()
        return {"commitment": self.commitment, "spec": spec, "started_at": self.match.started_at}


@dataclass
class Step:
    db: Connection
    now: float
    frame: host_pb2.HostResponse = field(default_factory=host_pb2.HostResponse)
    drawn: list[Pending] = field(default_factory=list)
    started: list[Attempt] = field(default_factory=list)
    voids: int = 0
    """Attempts that gave no result."""
    refits: list[tuple[int, int | None]] = field(default_factory=list)
    """Seasons to refit at once, each with the round that has ended, if one has."""
    reload: bool = False
    """Whether the step made what is in memory out of date, so that it must be read again."""
    alarm: float = float("inf")
    """When the next step is due, if nothing happens before."""

    def wake_at(self, time: float) -> None:
        self.alarm = min(self.alarm, time)

    def write(self) -> None:
        """Inserts the matches that were drawn, and marks those that were started."""
        attempts = {attempt.match.id: attempt.columns() for attempt in self.started}
        rows = [
            {"id": match.id, "season_id": match.season_id, "round_id": match.round_id, "created_at": self.now}
            | {"rated": match.rated, "lineup": pack_lineup(match.lineup), **attempts.pop(match.id, NO_ATTEMPT)}
            for match in self.drawn
        ]
        if rows:
            self.db.execute(_INSERT, rows)
        if attempts:
            self.db.execute(_UPDATE, [{"match": match_id} | row for match_id, row in attempts.items()])
