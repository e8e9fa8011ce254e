"""House bots at Astro Race with no referee between, which is several times quicker."""

from madang import MatchStart, Turn
from madang.bot import new_bot
from madang_games.chance import bot_seed
from madang_house import house_bot


def seated(name, state, seat):
    """A function that gives the bot's action in the state as it then is."""
    match = MatchStart(options=state.options, seat=seat, bot_seed=bot_seed(state.chance.seed, seat))
    bot = new_bot(house_bot(name, "astro-race"), match)
    bot.start(match)
    return lambda: bot.play(Turn(seat=seat, legal_actions=state.legal_actions(seat), astro_race=state.observe(seat)))


def play(state, names):
    """Plays the match to its end, and returns the number of decisions."""
    bots = [seated(name, state, seat) for seat, name in enumerate(names)]
    decisions = 0
    while seats := state.to_act():
        decisions += len(seats)
        state.apply({seat: bots[seat]() for seat in seats})
    return decisions
