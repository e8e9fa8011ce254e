"""Card counting for house:strong. Arrays over cards are in the order of `FACES`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from madang.v1.astro_race_pb2 import AstroRaceCard
from madang_games import Options
from madang_games.astro_race.actions import positive_moves
from madang_games.astro_race.cards import FACES, MARKS, STEPS, Card, all_cards

Floats: TypeAlias = NDArray[np.float64]

NUMBER, SPECIAL = slice(len(MARKS)), slice(len(MARKS), None)
_PLACES = {face: place for place, face in enumerate(FACES)}
_FITTING_STEPS = 5


def face_of(card: AstroRaceCard) -> int:
    return _PLACES[Card(card.kind, card.mark)]


class Claims:
    """What can be claimed under a `step`. Arrays over claims are in the order of `moves`."""

    def __init__(self, step: str) -> None:
        moves = [STEPS[step](mark) for mark in MARKS]
        self.moves = sorted(set(moves))
        self.sizes = np.array(self.moves) / self.moves[-1]
        self.positive = (self.sizes > 0).astype(float)
        self.bluffs = len(positive_moves(step))
        self.truth: Floats = np.zeros((len(self.moves), len(FACES)))
        """1 where the claim is the card's move."""
        self.truth[:, NUMBER] = np.equal.outer(self.moves, moves)
        self.worthless: Floats = (1 - self.positive) @ self.truth
        """1 for the number cards that gain no ground."""


class Count:
    """The cards since the last shuffle, as one seat knows them."""

    def __init__(self, players: int, options: Options) -> None:
        cards = all_cards(options)
        self._all = np.array([cards.count(face) for face in FACES], dtype=float)
        self._players = players
        self._specials_each = int(self._all[SPECIAL].sum()) // players if options["deck"] == "personal" else None
        self.shuffle(0)

    def shuffle(self, deck_size: int) -> None:
        self.unshown = self._all.copy()
        """The counts of the cards that have not been shown, which every seat knows."""
        self.uncalled: list[int] = []
        """The claims whose cards stayed hidden, which everyone can count too."""
        self._unseen = self._all.copy()
        self._hints: list[Floats] = []
        self._weights = np.ones(len(FACES))
        self._decks = [deck_size] * self._players
        self._specials = [float(self._specials_each or 0)] * self._players

    def see(self, seat: int, face: int, *, public: bool) -> None:
        self._unseen[face] -= 1
        self.unshown[face] -= public
        self._draw(seat, not FACES[face].mark)

    def hint(self, seat: int, likelihood: Floats, chances: Floats) -> None:
        """Another seat's card stayed hidden. `likelihood` is that of what the seat did, with each card."""
        self._hints.append(likelihood)
        self._draw(seat, float(chances[SPECIAL] @ likelihood[SPECIAL] / (chances @ likelihood)))

    def chances(self, seat: int) -> Floats:
        """For each card, the chance that the seat draws it next."""
        chances: Floats = self._unseen * self._weights
        if self._hints:
            # Iterative proportional fitting shares the unseen cards out between the hidden ones and the deck.
            hints = np.array(self._hints)
            in_deck = self._unseen.sum() - len(hints)
            for _ in range(_FITTING_STEPS):
                self._weights = 1 / ((1 / (hints @ chances)) @ hints + in_deck / chances.sum())
                chances = self._unseen * self._weights
        if self._specials_each is not None:
            special = min(max(self._specials[seat] / self._decks[seat], 0.01), 0.99)
            chances[SPECIAL] *= special / (chances[SPECIAL].sum() or 1)
            chances[NUMBER] *= (1 - special) / (chances[NUMBER].sum() or 1)
        return chances / float(chances.sum())

    def _draw(self, seat: int, special: float) -> None:
        self._decks[seat] -= 1
        self._specials[seat] -= special
