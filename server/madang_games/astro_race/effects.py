"""What the special cards and the joker do, in each of their variants."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from madang_games.astro_race.decks import Decks
from madang_games.astro_race.track import Track
from madang_games.options import Options

_LEADERS_ADVANCE = 5
_UNMARKED_ADVANCE = 7


class Use(NamedTuple):
    """A card taking effect."""

    track: Track
    decks: Decks
    mover: int
    callers: Sequence[int]
    """Round the table from the mover. The mover alone if it revealed the card."""

    @property
    def table(self) -> list[int]:
        return self.track.seats_from(self.mover)


Effect: TypeAlias = Callable[[Use], None]


def close_level(use: Use) -> None:
    lead = _leading_cell(use.track)
    _close_up(use, lead, leaders_to=lead + _LEADERS_ADVANCE, others_to=lead)


def close_behind(use: Use) -> None:
    lead = _leading_cell(use.track)
    _close_up(use, lead, leaders_to=use.track.finish - 1, others_to=lead - 1)


def black_hole_track(use: Use) -> None:
    # The mover is either the caller, or was caught and has lost a piece already.
    for seat in use.track.still_in(use.table):
        if seat not in use.callers and seat != use.mover:
            use.track.lose(seat, "black-hole")


def black_hole_reserve(use: Use) -> None:
    for seat in use.track.still_in(use.table):
        if seat not in use.callers:
            use.track.lose_from_reserve(seat, "black-hole")


def double_draw(use: Use) -> None:
    _draw_and_advance(use, times=1)


def double_draw_twice(use: Use) -> None:
    _draw_and_advance(use, times=2)


def double_twin(use: Use) -> None:
    for seat in use.track.still_in(use.callers):
        use.track.twin(seat)


def majority(use: Use) -> None:
    counts = [player.racing + player.arrived for player in use.track.players]
    highest = max(counts)
    for seat in use.track.still_in(use.table):
        if counts[seat] == highest:
            use.track.advance(seat, highest, "majority")


def retrograde(use: Use) -> None:
    for seat in use.track.still_in(use.table):
        use.track.turn_round(seat)


def joker(use: Use) -> None:
    for seat in use.callers:
        use.track.revive(seat)


def _leading_cell(track: Track) -> int:
    return max(player.position for player in track.players)


def _close_up(use: Use, lead: int, leaders_to: int, others_to: int) -> None:
    for seat in use.track.still_in(use.callers):
        cell = use.track.players[seat].position
        if steps := (leaders_to if cell == lead else others_to) - cell:
            use.track.advance(seat, steps, "close")


def _draw_and_advance(use: Use, times: int) -> None:
    for seat in use.track.still_in(use.callers):
        mark = use.decks.draw(seat).mark
        use.track.tell("drew_open", {"seat": seat, "card": use.decks.show()})
        use.track.advance(seat, mark * times if mark else _UNMARKED_ADVANCE, "double")


CLOSES: dict[str, Effect] = {"level": close_level, "behind": close_behind}
DOUBLES: dict[str, Effect] = {"draw": double_draw, "draw-twice": double_draw_twice, "twin": double_twin}
BLACK_HOLES: dict[str, Effect] = {"track": black_hole_track, "reserve": black_hole_reserve}
CAUGHT_JOKERS: dict[str, Effect | None] = {"revive": joker, "nothing": None}


def revealed_effects(options: Options) -> dict[str, Effect | None]:
    """By the card's kind."""
    return {
        "close": CLOSES[options["close"]],
        "black-hole": BLACK_HOLES[options["black_hole"]],
        "double": DOUBLES[options["double"]],
        "majority": majority,
        "retrograde": retrograde,
        "joker": joker,
    }


def caught_effects(options: Options) -> dict[str, Effect | None]:
    return revealed_effects(options) | {"joker": CAUGHT_JOKERS[options["caught_joker"]]}
