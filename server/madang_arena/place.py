"""The referee's side of a seat. Every message that a bot gets is built here, from that seat's view alone."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from madang_arena.clock import SeatClock
from madang_games import View
from madang_games.chance import bot_seed

if TYPE_CHECKING:
    from madang_arena.referee import Referee
    from madang_arena.seats.base import Seat

Message = dict[str, Any]
"""A message of the protocol in its JSON form."""


class Place:
    def __init__(self, referee: "Referee", number: int, seat: "Seat") -> None:
        self.referee = referee
        self.number = number
        self.seat = seat
        self.match_id = referee.spec.id
        self.clock = SeatClock(referee.spec.clock)
        self.strikes = 0
        self.forfeited_at: int | None = None
        self.notes: dict[int, str] = {}
        self.turn: Turn | None = None
        """The one that is open."""
        self._told = 0

    def forfeit(self, why: str) -> None:
        self.referee.forfeit(self, why)

    def start_message(self) -> Message:
        """The next turn or end after it holds all events from the beginning."""
        spec, self._told = self.referee.spec, 0
        return {
            "match_id": spec.id,
            "game": spec.game,
            "options": spec.options,
            "seat": self.number,
            "players": len(spec.bots),
            "clock": asdict(spec.clock),
            "commitment": self.referee.commitment,
            "bot_seed": bot_seed(spec.seed, self.number),
        }

    def end_message(self, void: bool) -> Message:
        return {
            "match_id": self.match_id,
            "events": [] if void else self.news(),
            "seats": [] if void else self.referee.results,
            "seat": self.number,
            "void": void,
        }

    def news(self) -> list[View]:
        """The events that this seat saw and has not been told."""
        match = self.referee.match
        field = match.game.proto_field
        events = [{field: event} for event in match.state.events(self.number, self._told)]
        self._told = len(match.state.history)
        return events

    def notify(self, code: str, text: str, turn: "Turn | None" = None) -> None:
        self.seat.log.remark(text)
        legal = turn.legal if turn and code == "ILLEGAL" else ()
        self.seat.notify(notice(code, text, self.match_id, turn.id if turn else 0, legal))


class Turn:
    """A question to a seat, from when it is asked until it is answered or too late."""

    __slots__ = ("allowed_ms", "began", "id", "legal", "place")

    def __init__(self, place: Place, legal: Sequence[str]) -> None:
        self.place = place
        self.legal = legal
        self.allowed_ms = place.clock.allowed_ms
        self.id = 0
        self.began: float | None = None

    def begin(self) -> None:
        """Starts the clock. A seat calls this as it hands the turn to its transport."""
        self.place.referee.start_clock(self)

    def answer(self, action: str, note: str = "") -> None:
        self.place.referee.answer(self, action, note)

    def message(self) -> Message:
        place = self.place
        referee = place.referee
        spent = 0 if self.began is None else referee.time.now() - self.began
        return {
            "turn_id": self.id,
            "match_id": place.match_id,
            "seat": place.number,
            "legal_actions": self.legal,
            "time_left_ms": max(0, int(self.allowed_ms - spent)),
            "options": referee.spec.options,
            "events": place.news(),
            referee.match.game.proto_field: referee.match.state.observe(place.number),
        }


def notice(code: str, text: str, match_id: str = "", turn_id: int = 0, legal: Sequence[str] = ()) -> Message:
    return {
        "code": f"NOTICE_CODE_{code}",
        "text": text,
        "match_id": match_id,
        "turn_id": turn_id,
        "legal_actions": legal,
    }
