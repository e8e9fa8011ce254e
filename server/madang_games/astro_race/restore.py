"""A state from what one seat has seen."""

from collections.abc import Sequence

from madang_games.astro_race.cards import Card, all_cards
from madang_games.astro_race.comets import Group
from madang_games.astro_race.decks import Decks, Drawn
from madang_games.astro_race.rules import AstroRace
from madang_games.astro_race.track import Player
from madang_games.chance import SEED_BYTES, Chance
from madang_games.game import View
from madang_games.options import Options

_UNKNOWN = Card("unknown")


def restore(players: int, options: Options, seat: int, events: Sequence[View], observation: View) -> AstroRace:
    """The pieces come from the observation, and the cards from the events since the last shuffle."""
    state = AstroRace(players, options, Chance(bytes(SEED_BYTES)))
    track = state.track
    track.players = [_player(view) for view in observation["players"]]
    track.views = [player.view() for player in track.players]
    track.arrivals = sum(player.arrived for player in track.players)
    state.resume(observation)
    _restore_cards(state.decks, options, seat, events)
    state.card = state.decks.hidden[-1].card
    state.history[:] = [(event, seat if "drew" in event or "decided" in event else None) for event in events]
    return state


def _player(view: View) -> Player:
    groups = tuple(Group(group["cell"], group["size"]) for group in view["groups"])
    return Player(groups, view["reserve"], view["arrived"], view["removed"], view["score"])


def _card(view: View) -> Card:
    return Card(view["kind"], view["mark"])


def _restore_cards(decks: Decks, options: Options, seat: int, events: Sequence[View]) -> None:
    """`decks` is a first deal. With its drawn cards put back, it tells how many of each sort a deck starts with."""
    for drawn in decks.hidden:
        decks.deck_of(drawn.seat).append(drawn.card)
    hidden, shown = _draws(events)
    seen = [*shown, *(drawn for drawn in hidden if drawn.seat == seat)]
    unseen = list(all_cards(options))
    for drawn in seen:
        unseen.remove(drawn.card)
    numbers, others = [card for card in unseen if card.mark], [card for card in unseen if not card.mark]
    for deck in decks.decks:
        gone = [drawn.card for drawn in seen if decks.deck_of(drawn.seat) is deck]
        size, count = len(deck) - len(gone), sum(c.mark > 0 for c in deck) - sum(c.mark > 0 for c in gone)
        deck[:] = [numbers.pop() if place < count else others.pop() for place in range(size)]
    for place, drawn in enumerate(hidden):
        if drawn.seat != seat:
            # Numbers lie at the bottom, and go first to the claims that only a number allows.
            hidden[place] = drawn._replace(card=decks.deck_of(drawn.seat).pop(0 if drawn.surely_number else -1))
    decks.hidden, decks.undealt = hidden, numbers + others
    decks.shown = [decks.faces[drawn.card] for drawn in shown]


def _draws(events: Sequence[View]) -> tuple[list[Drawn], list[Drawn]]:
    """The cards drawn since the last shuffle: those that were not shown, and those that were."""
    start = next((place for place in reversed(range(len(events))) if "shuffled" in events[place]), None)
    if start is None:
        raise ValueError("No deck was shuffled")
    hidden: list[Drawn] = []
    shown: list[Drawn] = []
    # A shuffle for the mover's card is told just after the start of that turn.
    for event in events[start - ("turn_started" in events[start - 1]) :]:
        match event:
            case {"turn_started": {"seat": mover}}:
                hidden.append(Drawn(mover, _UNKNOWN))
            case {"drew": {"card": card}}:
                hidden[-1] = hidden[-1]._replace(card=_card(card))
            case {"claimed": {"claim": claim}}:
                hidden[-1] = hidden[-1]._replace(surely_number=claim <= 0)
            case {"shown": {"card": card}}:
                shown.append(Drawn(hidden.pop().seat, _card(card)))
            case {"drew_open": {"seat": caller, "card": card}}:
                shown.append(Drawn(caller, _card(card)))
    return hidden, shown
