"""Astro Race positions set up by hand, and option combinations for property tests."""

import random

from hypothesis import strategies as st

from madang_games import Choice
from madang_games.astro_race import GAME
from madang_games.astro_race.cards import Card
from madang_games.astro_race.comets import Group
from madang_games.astro_race.decks import Drawn
from madang_games.astro_race.track import Player

SEED = bytes(32)
EVERY_CARD = (2, 3, 4, 5, 6, 7, 8, "close", "black-hole", "double", "majority", "retrograde", "joker")


def card(name):
    """A number card by its mark, any other by its kind."""
    return Card("number", name) if isinstance(name, int) else Card(name)


def start(players=3, preset=None, **options):
    return GAME.start(players, GAME.resolve(players, options, preset), SEED)


def player(*groups, reserve=9, arrived=0, removed=0):
    """Each group is a cell, or (cell, size)."""
    groups = tuple(Group(*group) if isinstance(group, tuple) else Group(group, 1) for group in groups)
    return Player(groups, reserve, arrived, removed, score=arrived)


def table(*players, **options):
    """A match in which seat 0 is to claim. Each player is a `player`, or the cell of its one piece."""
    state = start(len(players), **options)
    track = state.track
    track.players = [each if isinstance(each, Player) else player(each) for each in players]
    track.views = [each.view() for each in track.players]
    state._cells = track.comets.cells_to_name(track.players[0].groups, track.players[0].reserve)
    return state


def give(state, name, then=()):
    """Puts a card in the mover's hand, and those of `then` on top of the deck, the first uppermost."""
    state.card = card(name)
    state.decks.hidden[-1] = Drawn(state.mover, state.card)
    state.history[-1] = (state._drew(), state.mover)
    for place, other in enumerate(then, 1):
        state.decks.deck_of(state.mover)[-place] = card(other)
    return state


def turn(state, name, action, callers=(), then=()):
    """Plays a whole turn. Nobody joins a call late."""
    give(state, name, then).apply({state.mover: action})
    while state.phase in ("call", "join"):
        state.apply({seat: "bang" if seat in callers else "pass" for seat in state.to_act()})
    return state


def column(state, field):
    return [each[field] for each in state.observe(None)["players"]]


def cells(state):
    return column(state, "position")


def groups(state, seat=0):
    return [(group["cell"], group["size"]) for group in column(state, "groups")[seat]]


def told(state, kind, seat=None):
    return [event[kind] for event in state.events(seat) if kind in event]


def random_play(state, seed, call_rate=0.5):
    """Yields the state before each step, and at the end."""
    dice = random.Random(seed)
    yield state
    while state.to_act():
        if state.phase == "claim":
            state.apply({state.mover: dice.choice(state.legal_actions(state.mover))})
        else:
            state.apply({seat: "bang" if dice.random() < call_rate else "pass" for seat in state.to_act()})
        yield state


@st.composite
def matches(draw, most_rounds=40):
    """A new match under any options that go together."""
    options = {each.name: draw(st.sampled_from(each.values)) for each in GAME.options if isinstance(each, Choice)}
    options["penalty"] = "return" if options["scoring"] in ("arrival-order", "first-home") else "remove"
    if options["comets"] == "tails":
        options |= {"landing": "share", "double": draw(st.sampled_from(["draw", "draw-twice"]))}
    personal = options["deck"] == "personal"
    options["jokers"] = 0 if personal else draw(st.integers(0, 8))
    options["pieces"] = draw(st.integers(1, 20))
    options["max_rounds"] = draw(st.integers(1, most_rounds))
    players = draw(st.integers(2, 4 if personal else 12))
    if draw(st.booleans()):
        numbers = draw(st.lists(st.integers(0, 12), min_size=7, max_size=7))
        while sum(numbers) < (12 * players if personal else 7):
            numbers[numbers.index(min(numbers))] += 1
        specials = draw(st.lists(st.integers(0, 4), min_size=5, max_size=5))
        options["numbers"], options["specials"] = ("-".join(map(str, counts)) for counts in (numbers, specials))
        options["length"] = draw(st.integers(4, 30))
    return GAME.start(players, GAME.resolve(players, options), draw(st.binary(min_size=32, max_size=32)))
