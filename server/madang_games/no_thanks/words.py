"""The events of No Thanks! in words."""

from collections.abc import Sequence

from madang.words import count
from madang_games.game import View


def describe(event: View, names: Sequence[str]) -> str:
    match event:
        case {"round_started": {"round": number, "first_seat": seat, "chips": chips}}:
            return f"Round {number + 1}: everyone gets {count(chips, 'chip')}, and {names[seat]} begins."
        case {"card_turned": {"card": card}}:
            return f"The {card} is turned up."
        case {"passed": {"seat": seat}}:
            return f"{names[seat]} passes."
        case {"took": {"seat": seat, "card": card, "chips": chips}}:
            return f"{names[seat]} takes the {card} with {count(chips, 'chip')}."
        case {"round_ended": {"round": number, "scores": scores}}:
            results = ", ".join(f"{name} {score}" for name, score in zip(names, scores, strict=True))
            return f"Round {number + 1} ends: {results}."
    raise ValueError(f"Not an event of No Thanks!: {event}")
