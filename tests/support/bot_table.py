"""Plays SDK bots against each other with the protocol's messages, but with no arena and no clock."""

from madang import MatchStart, Turn
from madang.bot import action_and_note, new_bot
from madang_games.chance import bot_seed
from madang_games.match import Match


def play(game, sources, options, seed, watch=None):
    """Returns the finished Match; an illegal action raises. `watch(state, turn)` is called before each answer."""
    players = len(sources)
    match, bots, told = Match(game, players, options, seed), [], [0] * players
    for seat, source in enumerate(sources):
        start = MatchStart(game=game.id, options=options, seat=seat, players=players, bot_seed=bot_seed(seed, seat))
        bots.append(new_bot(source, start))
        bots[seat].start(start)
    state, field = match.state, game.proto_field
    while match.choices:
        decisions = []
        for seat, legal in match.choices.items():
            events = [{field: event} for event in state.events(seat, told[seat])]
            told[seat] = len(state.history)
            turn = Turn(
                seat=seat,
                legal_actions=legal,
                time_left_ms=6000,
                options=options,
                events=events,
                **{field: state.observe(seat)},
            )
            if watch:
                watch(state, turn)
            action, _ = action_and_note(bots[seat].play(turn))
            decisions.append({"seat": seat, "action": action, "ms": 0, "fallback": False})
        match.play(decisions)
    return match
