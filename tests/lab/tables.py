"""Pairs of matches between quick bots, played by the real referee within this process."""

import re

from madang import Bot, observation
from madang_arena import system
from madang_arena.clock import ArenaTime
from madang_arena.lab.judge import NEW, OLD, Judge, Pair, seating
from madang_arena.referee import play_match
from madang_arena.seats.in_process import InProcessSeat
from madang_games import find_game
from madang_games.chance import seed_from_text
from madang_games.record import ClockRules, Spec
from madang_house.astro_race.basic import BasicBot
from madang_house.no_thanks.basic import added_points


def taker(threshold):
    """house:basic for No Thanks!, with another threshold than its 10."""

    class Taker(Bot):
        def play(self, turn):
            table = turn.no_thanks
            cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
            return "take" if cost <= threshold else "pass"

    return Taker


def doubter(extra):
    """house:basic for Astro Race, which thinks a lie that much likelier."""

    class Doubter(BasicBot):
        def _chance_of_a_lie(self, table):
            return super()._chance_of_a_lie(table) + extra

    return Doubter


def holder(total):
    """For OpenSpiel's Pig: rolls until this turn has brought that many points."""

    class Holder(Bot):
        def play(self, turn):
            brought = int(re.search(r"Turn total: (\d+)", observation(turn)["text"])[1])
            return "stop" if brought >= total else "roll"

    return Holder


def caller(slack):
    """For Liar's Dice: calls a bid that is `slack` dice above what it expects, or else makes the likeliest bid."""

    class Caller(Bot):
        def play(self, turn):
            view = observation(turn)
            unseen = sum(view["counts"]) - len(view["dice"])

            def excess(count, face):
                return int(count) - view["dice"].count(int(face)) - unseen / 6

            bids = [action for action in turn.legal_actions if action != "liar"]
            if not bids or (view["bids"] and excess(view["bids"][-1]["count"], view["bids"][-1]["face"]) > slack):
                return "liar"
            return min(bids, key=lambda bid: excess(*bid.split()[1:]))

    return Caller


def pairs(game, new, old, opponents, deals, seed, options=None, same_table=False):
    players, time = len(opponents) + 1, ArenaTime()
    options = find_game(game).resolve(players, options)

    async def play(bot, number, other_seat):
        bots = [new, old, *opponents]
        seats = [InProcessSeat(bots[index]) for index in seating(players, number % players, bot, other_seat)]
        dealt, clock = seed_from_text(seed, number), ClockRules(move_ms=600_000)
        spec = Spec(id="match", game=game, options=options, seed=dealt, clock=clock, bots=["bot"] * players)
        return (await play_match(spec, seats, time)).record

    with system.runner() as loop:
        for number in range(deals):
            other_seat = (number + 1 + number // players % (players - 1)) % players if same_table else None
            records = (loop.run(play(bot, number, other_seat)) for bot in (NEW, OLD))
            yield Pair(number, number % players, *records, other_seat)


def waverer(dice):
    """Draws a threshold for each turn. All such bots are equally strong, but with other `dice` play otherwise."""

    class Waverer(Bot):
        def start(self, match):
            self.random.seed(f"{dice} {match.bot_seed}")

        def play(self, turn):
            table = turn.no_thanks
            cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
            return "take" if cost <= self.random.randint(8, 20) else "pass"

    return Waverer


def judged(readings, margin, weights, error=0.05, direct=0.0):
    """The standing at which a comparison of these readings stops."""
    judge = Judge(margin, error, weights, direct=direct)
    for reading in readings:
        judge.add(reading)
        if judge.standing.verdict != "undecided":
            break
    return judge.standing
