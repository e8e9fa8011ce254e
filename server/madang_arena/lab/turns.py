"""The messages that the seats of a recorded match were sent, built again by the referee's own `Place`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, cast

from madang_arena.place import Message, Place, Turn
from madang_arena.spec import Spec
from madang_games.match import Match
from madang_games.record import ClockRules, Decision, Record
from madang_games.replay import replay

if TYPE_CHECKING:
    from madang_arena.referee import Referee
    from madang_arena.seats.base import Seat


class Sent(NamedTuple):
    seat: int
    message: Message
    """An ArenaMessage."""
    decision: Decision | None = None
    """For a turn, what was played."""


@dataclass
class _PastReferee:
    """All that a `Place` reads of its referee."""

    spec: Spec
    commitment: str
    results: list[Message]
    match: Match


def messages(record: Record, seats: Collection[int]) -> Iterator[Sent]:
    """Each seat's turn ids count from 1. Notices are not in a record, and so not here."""
    places: dict[int, Place] = {}
    turns = dict.fromkeys(seats, 0)
    for match, step in replay(record):
        if not places:
            referee = cast("Referee", _past_referee(record, match))
            places = {seat: Place(referee, seat, cast("Seat", None)) for seat in seats}
            yield from (Sent(seat, {"match_start": place.start_message()}) for seat, place in places.items())
        for decision in step:
            gone = record["seats"][seat := decision["seat"]]["forfeited_at"]
            if seat in places and (gone is None or len(match.decisions) <= gone):
                turn = Turn(places[seat], match.choices[seat])
                turn.id = turns[seat] = turns[seat] + 1
                yield Sent(seat, {"turn": turn.message()}, decision)
                if decision.get("reason") == "late":
                    turn.place.clock.time_out()
                else:
                    turn.place.clock.spend(decision["ms"])
    yield from (Sent(seat, {"match_end": place.end_message(void=False)}) for seat, place in places.items())


def _past_referee(record: Record, match: Match) -> _PastReferee:
    spec = Spec(
        id=record["id"],
        game=record["game"],
        options=match.state.options,
        seed=bytes.fromhex(record["seed"]),
        clock=ClockRules(**record["clock"]),
        bots=[seat["bot"] for seat in record["seats"]],
    )
    results = [
        {"score": seat["score"], "rank": seat["rank"], "strikes": seat["strikes"], "forfeited": seat["forfeited"]}
        for seat in record["seats"]
    ]
    return _PastReferee(spec, record["commitment"], results, match)
