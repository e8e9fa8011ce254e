"""Where every card is: face down in a deck, drawn and hidden, shown, or not dealt."""

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self, TypeAlias

from madang_games.astro_race.cards import Card, all_cards, faces
from madang_games.chance import Chance
from madang_games.game import History, View
from madang_games.options import Options

PERSONAL_NUMBERS = 12

_Deal: TypeAlias = tuple[list[list[Card]], list[Card]]
"""The decks, each with its top card last, and the cards left over."""


def _deal_shared(cards: Sequence[Card], players: int, chance: Chance, label: str) -> _Deal:
    return [chance.shuffled(cards, label)], []


def _deal_personal(cards: Sequence[Card], players: int, chance: Chance, label: str) -> _Deal:
    numbers, specials = _by_sort(chance.shuffled(cards, label))
    share = sum(not card.mark for card in cards) // players
    decks = [
        chance.shuffled([*islice(numbers, PERSONAL_NUMBERS), *islice(specials, share)], f"{label} seat {seat}")
        for seat in range(players)
    ]
    return decks, [*numbers, *specials]


def _by_sort(cards: Sequence[Card]) -> tuple[Iterator[Card], Iterator[Card]]:
    """The number cards, and the others."""
    return (card for card in cards if card.mark), (card for card in cards if not card.mark)


DEALS: dict[str, Callable[[Sequence[Card], int, Chance, str], _Deal]] = {
    "shared": _deal_shared,
    "personal": _deal_personal,
}


class Drawn(NamedTuple):
    """A card that only the seat that drew it has seen."""

    seat: int
    card: Card
    surely_number: bool = False
    """Everyone knows that much, since the claim was one that no other card allows."""


class Decks:
    decks: list[list[Card]]
    """One for all, or one for each seat. The top card is last."""
    undealt: list[Card]
    hidden: list[Drawn]
    """Drawn since the last shuffle and not shown. While a turn is open, the mover's card is last."""
    shown: list[View]
    """Since the last shuffle. Replaced and never changed, so views and copies can share it."""

    def __init__(self, players: int, options: Options, chance: Chance, history: History) -> None:
        self.faces = faces(options["step"])
        self._cards = all_cards(options)
        self._deal = DEALS[options["deck"]]
        self._players = players
        self._chance = chance
        self._history = history
        self._shuffles = 0
        self._shuffle()

    def deck_of(self, seat: int) -> list[Card]:
        return self.decks[seat % len(self.decks)]

    def draw(self, seat: int) -> Card:
        if not self.deck_of(seat):
            self._shuffle()
        card = self.deck_of(seat).pop()
        self.hidden.append(Drawn(seat, card))
        return card

    def note_number(self) -> None:
        """Everyone can tell that the card drawn last is a number card."""
        self.hidden[-1] = self.hidden[-1]._replace(surely_number=True)

    def show(self) -> View:
        """Turns up the card drawn last. It is used from now on, so every shuffle is of all the cards."""
        face = self.faces[self.hidden.pop().card]
        self.shown = [*self.shown, face]
        return face

    def copy(self, history: History) -> Self:
        twin = copy.copy(self)
        twin._history, twin.decks, twin.hidden = history, [list(deck) for deck in self.decks], list(self.hidden)
        return twin

    def redeal(self, seat: int | None, chance: Chance) -> None:
        """Deals anew each card that the seat has not seen. All ways that agree with what it saw are equally likely."""
        self._chance = chance
        unseen = [place for place, drawn in enumerate(self.hidden) if drawn.seat != seat]
        pool = [*self.undealt, *(self.hidden[place].card for place in unseen)]
        for deck in self.decks:
            pool += deck
        # Sorting first leaves no trace of where the cards really are.
        numbers, others = _by_sort(chance.shuffled(sorted(pool), "unseen"))
        for index, deck in enumerate(self.decks):
            places = [place for place in unseen if self.deck_of(self.hidden[place].seat) is deck]
            old = deck + [self.hidden[place].card for place in places]
            sure = [place for place in places if self.hidden[place].surely_number]
            # How many of a deck's unseen cards are numbers follows from the deal and the cards seen.
            count = sum(card.mark > 0 for card in old)
            new = [*islice(numbers, count - len(sure)), *islice(others, len(old) - count)]
            deck[:] = chance.shuffled(new, f"unseen {index}")
            for place in places:
                card = next(numbers) if place in sure else deck.pop()
                self.hidden[place] = self.hidden[place]._replace(card=card)
        self.undealt = [*numbers, *others]

    def _shuffle(self) -> None:
        self.decks, self.undealt = self._deal(self._cards, self._players, self._chance, f"deck {self._shuffles}")
        self.hidden, self.shown = [], []
        self._shuffles += 1
        self._history.append(({"shuffled": {"cards": len(self.decks[0])}}, None))
