"""A state from what one seat has seen."""

from collections.abc import Sequence

from madang_games.chance import SEED_BYTES, Chance
from madang_games.game import View
from madang_games.no_thanks.rules import CARDS, NoThanks
from madang_games.options import Options


def restore(players: int, options: Options, seat: int, events: Sequence[View], observation: View) -> NoThanks:
    """The round is played again from its events, with a deck stacked to turn up the same cards."""
    start = max(place for place, event in enumerate(events) if "round_started" in event)
    turned = [event["card_turned"]["card"] for event in events[start:] if "card_turned" in event]
    state = NoThanks(players, options, Chance(bytes(SEED_BYTES)))
    state.round = events[start]["round_started"]["round"]
    state.mover = events[start]["round_started"]["first_seat"]
    state.totals = [player["total"] for player in observation["players"]]
    cards = [*sorted(set(CARDS) - set(turned)), *reversed(turned)]
    state.aside, state.deck, state.card = cards[: len(state.aside)], cards[len(state.aside) : -1], cards[-1]
    for event in events[start:]:
        if move := event.get("passed") or event.get("took"):
            if move["seat"] != state.mover:
                raise ValueError(f"Seat {move['seat']} moves out of turn")
            state.play({state.mover: "pass" if "passed" in event else "take"})
    state.history = [(event, None) for event in events]
    return state
