"""Bots to measure house:strong against."""

from madang import Bot
from madang_games.astro_race.actions import read_claim
from madang_house.astro_race.basic import BasicBot
from madang_house.no_thanks.basic import added_points


class DrawnThreshold(Bot):
    """Like house:basic in No Thanks!, with a threshold from 6 to 18 that is drawn for each match."""

    def start(self, match):
        self.threshold = self.random.randint(6, 18)

    def play(self, turn):
        table = turn.no_thanks
        cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
        return "take" if cost <= self.threshold else "pass"


class ChipCounter(Bot):
    """Prices a chip by how few it has and how many cards are left, and lets a card that only it wants go round."""

    def start(self, match):
        self.chips = []

    def play(self, turn):
        for event in (event.no_thanks for event in turn.events):
            if event.HasField("round_started"):
                self.chips = [event.round_started.chips] * self.match.players
            elif event.HasField("passed"):
                self.chips[event.passed.seat] -= 1
            elif event.HasField("took"):
                self.chips[event.took.seat] += event.took.chips
        table, pot = turn.no_thanks, turn.no_thanks.chips_on_card
        adds = [added_points(table.card, player.cards[:]) for player in table.players]
        others = [seat for seat in range(len(adds)) if seat != turn.seat]
        if all(self.chips[seat] and adds[seat] > self.worth(pot + len(adds), seat, table) for seat in others):
            return "pass"
        return "take" if adds[turn.seat] <= self.worth(pot, turn.seat, table) else "pass"

    def worth(self, pot, seat, table):
        return 1 + pot * (1 + 2.5 * 0.9 ** self.chips[seat] * min(table.cards_left / 10, 1))


class AlwaysLie(BasicBot):
    """This and the next three are house:basic in Astro Race, but for what their names say."""

    def play(self, turn):
        action, card = super().play(turn), turn.astro_race.card
        if card.mark and read_claim(action).move == card.move:
            return self.random.choice([a for a in turn.legal_actions if 0 < read_claim(a).move != card.move])
        return action


class NeverLie(BasicBot):
    """With a special or a joker the rules leave it no choice."""

    def play(self, turn):
        card = turn.astro_race.card
        return f"move {card.move}" if card.mark else super().play(turn)


class AlwaysCall(BasicBot):
    def play(self, turn):
        return super().play(turn) if turn.astro_race.phase == "claim" else "bang"


class NeverCall(BasicBot):
    def play(self, turn):
        return super().play(turn) if turn.astro_race.phase == "claim" else "pass"


class Careful(NeverLie):
    """Lies only when it must, with a claim that many cards could back, and calls only what cannot be true."""

    def play(self, turn):
        table = turn.astro_race
        honest, _ = self._unseen(table)
        if table.phase != "claim":
            return "pass" if honest[table.claim] else "bang"
        action = super().play(turn)
        if table.card.mark:
            return action
        [move] = self.random.choices(self._bluffs, [honest[move] ** 2 + 0.01 for move in self._bluffs])
        return str(read_claim(action)._replace(move=move))
