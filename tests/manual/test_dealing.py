"""Deals from the words of docs/protocol.md alone, and finds the cards of real matches."""

import hashlib
import itertools
import random
import re

import pytest

from madang_games import find_game
from madang_games.chance import commitment, seed_from_text
from madang_games.sampling import play_at_random
from tests.support.manual import page, section

WORDS = section(page("protocol"), "From seed to cards")
PREFIX = re.search(r"over the text `(.*?)`", WORDS)[1]
TOP = {"end": -1, "front": 0}[re.search(r"dealt from the \*\*(\w+)\*\*", WORDS)[1]]
NO_THANKS, ASTRO_RACE, PERSONAL = (re.findall(r"`(.*?)`", row) for row in re.findall(r"^\| .*`.*", WORDS, re.MULTILINE))


def shuffled(cards, seed, label, **numbers):
    label = re.sub(r"[NS]", lambda letter: str(numbers[letter[0]]), label)
    output = hashlib.shake_256(PREFIX.encode() + seed + label.encode()).digest(4000)
    words = (int.from_bytes(output[at : at + 4], "big") for at in range(0, len(output), 4))
    cards = list(cards)
    for i in reversed(range(1, len(cards))):
        other = next(word for word in words if word < 2**32 // (i + 1) * (i + 1)) % (i + 1)
        cards[i], cards[other] = cards[other], cards[i]
    return cards


def played(game_id, players, seed, **options):
    """The events of a match, hidden ones too."""
    game = find_game(game_id)
    state = game.start(players, game.resolve(players, options), seed)
    return [event for event, _ in play_at_random(state, random.Random(1), max_steps=100_000).history]


@pytest.fixture(params=range(3))
def seed(request):
    seed = seed_from_text("manual", request.param)
    assert commitment(seed) == hashlib.sha256(seed).hexdigest()
    return seed


def test_no_thanks(seed):
    turned = [event["card_turned"]["card"] for event in played("no-thanks", 3, seed) if "card_turned" in event]
    decks = [shuffled(range(3, 36), seed, NO_THANKS[0], N=number)[9:] for number in range(3)]
    assert turned == [deck.pop(TOP) for deck in decks for _ in range(24)]


def shared_deck(seed, number, players):
    label, *faces = ASTRO_RACE
    copies = [2, 4, 4, 4, 4, 4, 5, 2, 2, 2, 2, 2, 3]
    cards = [face for face, count in zip(faces, copies, strict=True) for _ in range(count)]
    return [shuffled(cards, seed, label, N=number)] * players


def personal_decks(seed, number, players):
    label, *faces = ASTRO_RACE
    copies = [2, 4, 6, 8, 10, 12, 7, 2, 2, 2, 2, 2, 0]
    cards = [face for face, count in zip(faces, copies, strict=True) for _ in range(count)]
    pool = shuffled(cards, seed, label, N=number)
    numbers, specials = filter(str.isdigit, pool), itertools.filterfalse(str.isdigit, pool)
    hands = ([*itertools.islice(numbers, 12), *itertools.islice(specials, 10 // players)] for _ in range(players))
    return [shuffled(hand, seed, PERSONAL[1], N=number, S=seat) for seat, hand in enumerate(hands)]


@pytest.mark.parametrize(("deck", "deal"), [("shared", shared_deck), ("personal", personal_decks)])
def test_astro_race(seed, deck, deal):
    numbers = itertools.count()
    decks = deal(seed, next(numbers), 3)
    for event in played("astro-race", 3, seed, deck=deck, pieces="20", penalty="return", scoring="arrival-order"):
        if draw := event.get("drew") or event.get("drew_open"):
            if not decks[draw["seat"]]:
                decks = deal(seed, next(numbers), 3)
            assert decks[draw["seat"]].pop(TOP) == str(draw["card"]["mark"] or draw["card"]["kind"])
    assert next(numbers) > 1, "The match was too short to need a second shuffle."
