"""The cards, and the move that each stands for."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from madang_games.game import View
from madang_games.options import Options

MARKS = range(2, 9)
EARTH = 8
SPECIAL_KINDS = ("close", "black-hole", "double", "majority", "retrograde")


class Card(NamedTuple):
    kind: str
    mark: int = 0
    """0 on all but number cards."""

    def __str__(self) -> str:
        return str(self.mark or self.kind)


JOKER = Card("joker")
FACES = (*(Card("number", mark) for mark in MARKS), *map(Card, SPECIAL_KINDS), JOKER)
"""One of each kind of card. Trained policies depend on this order."""
USUAL_NUMBERS = {"shared": "2-4-4-4-4-4-5", "personal": "2-4-6-8-10-12-7"}
"""The copies of each mark, by the option `deck`."""
USUAL_SPECIALS = "2-2-2-2-2"

STEPS: dict[str, Callable[[int], int]] = {
    "minus-3": lambda mark: mark - 3,
    "minus-4": lambda mark: mark - 4,
    "half": lambda mark: mark // 2,
    "mark": lambda mark: mark,
    "earth-1": lambda mark: 1 if mark == EARTH else mark,
}


def all_cards(options: Options) -> tuple[Card, ...]:
    """What the deck is made of; under deck=personal, what the decks are dealt from."""
    numbers = options.get("numbers", USUAL_NUMBERS[options["deck"]])
    return _cards(f"{numbers}-{options.get('specials', USUAL_SPECIALS)}-{options['jokers']}")


@lru_cache
def _cards(copies: str) -> tuple[Card, ...]:
    return tuple(face for face, count in zip(FACES, copies.split("-"), strict=True) for _ in range(int(count)))


@cache
def faces(step: str) -> Mapping[Card, View]:
    """Each card as observations and events show it."""
    return {
        card: {"kind": card.kind, "mark": card.mark, "move": STEPS[step](card.mark) if card.mark else 0}
        for card in FACES
    }
