"""house:basic takes a card when it costs little."""

from collections.abc import Collection

from madang import Turn

THRESHOLD = 10


def added_points(card: int, hand: Collection[int]) -> int:
    """What the card adds to a hand: nothing on top of a run, and less than nothing just below one."""
    own = 0 if card - 1 in hand else card
    saved = card + 1 if card + 1 in hand else 0
    return own - saved


def play(turn: Turn) -> str:
    table = turn.no_thanks
    cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
    return "take" if cost <= THRESHOLD else "pass"
