"""What the referee needs of a seat."""

import asyncio
from abc import ABC, abstractmethod

from madang_arena.log import Log
from madang_arena.place import Message, Place, Turn


class Seat(ABC):
    """One bot's way into one match.

    No method blocks, and none calls `Turn.answer` or `Place.forfeit` before it returns: those come later, from the
    event loop. An exception from a seat voids the match.
    """

    place: Place

    def __init__(self) -> None:
        self.log = Log()

    def start(self, place: Place) -> None:
        self.place = place

    @abstractmethod
    def ask(self, turn: Turn) -> None:
        """Sends `turn.message()` and calls `turn.begin()`, now or when the bot can run."""

    def turn_over(self, turn: Turn) -> None:  # noqa: B027
        """The turn was answered, timed out or called off."""

    def why_late(self) -> str:
        """The likely cause of a time-out, and its cure."""
        return "Answer within time_left_ms, less the network's delay."

    def notify(self, notice: Message) -> None:  # noqa: B027
        """Passes a Notice on. Its text is in the log already."""

    def end(self, match_end: Message) -> None:  # noqa: B027
        """The last call, for a void match too."""

    def discard(self) -> None:  # noqa: B027
        """The only call, if the match is given up before this seat starts."""


class AbsentSeat(Seat):
    """A bot that forfeits at the start."""

    def __init__(self, why: str) -> None:
        super().__init__()
        self._why = why

    def start(self, place: Place) -> None:
        super().start(place)
        asyncio.get_running_loop().call_soon(place.forfeit, self._why)

    def ask(self, turn: Turn) -> None:
        pass
