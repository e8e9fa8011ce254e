"""What an arrival is worth, and what else that changes: the option `scoring`."""

from collections.abc import Callable
from typing import NamedTuple

_LAST_ARRIVAL = 15


class Scoring(NamedTuple):
    points: Callable[[int, int], int]
    """For one piece, given which arrival of the match it is (from 1) and its player's removed pieces."""
    is_race: bool = False
    """Speed decides: it needs penalty=return, and the last player left in is credited with nothing."""
    last_arrival: int | None = None
    """The arrival that ends the match at once."""
    ends_when_home: bool = False
    """The match ends with the turn in which a player's last piece arrives."""


def _one(arrival: int, removed: int) -> int:
    return 1


def _place_in_order(arrival: int, removed: int) -> int:
    # A stack can carry pieces over the finish behind the one that ends the match.
    return arrival if arrival <= _LAST_ARRIVAL else 0


def _removed_plus_one(arrival: int, removed: int) -> int:
    return removed + 1


SCORINGS = {
    "count": Scoring(_one),
    "arrival-order": Scoring(_place_in_order, is_race=True, last_arrival=_LAST_ARRIVAL),
    "removed-plus-one": Scoring(_removed_plus_one),
    "first-home": Scoring(_one, is_race=True, ends_when_home=True),
}
