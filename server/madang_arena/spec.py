"""What goes into the referee, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from madang_games import Options
from madang_games.record import ClockRules, Record


@dataclass(frozen=True, kw_only=True)
class Spec:
    id: str
    game: str
    options: Options
    """Resolved."""
    seed: bytes = field(repr=False)
    clock: ClockRules
    bots: Sequence[str]
    """Names for the record, by seat."""
    versions: Sequence[int] = ()
    ladder: str | None = None
    round: int | None = None


@dataclass(frozen=True, repr=False)  # asyncio.Runner takes the repr of a result, which would be slow.
class Outcome:
    record: Record
    logs: list[str]
    """By seat. Like the notes, only for that seat's owner."""
    notes: list[dict[int, str]]
    """By seat, then by index in the record's decisions."""
