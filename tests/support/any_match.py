"""Setups of either built-in game for property tests: any options that go together, and any number of players."""

from hypothesis import strategies as st

from madang_games import Choice, astro_race, no_thanks
from tests.support.astro_race import matches

SEEDS = st.binary(min_size=32, max_size=32)


@st.composite
def _no_thanks(draw):
    game, players = no_thanks.GAME, draw(st.integers(2, 12))
    options = {each.name: draw(st.sampled_from(each.values)) for each in game.options if isinstance(each, Choice)}
    options |= {"rounds": draw(st.integers(1, 3)), "chips": draw(st.integers(1, 55))}
    return game, players, game.resolve(players, {**options, "removed": draw(st.integers(0, 32))})


def setups(game_id, most_rounds=25):
    """The game, the number of players, and the options."""
    if game_id == "no-thanks":
        return _no_thanks()
    return matches(most_rounds).map(lambda state: (astro_race.GAME, state.players, state.options))
