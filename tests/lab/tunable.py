"""A No Thanks! bot with three parameters. tests/bench/tune.c plays the same way."""

import madang
from madang_house.no_thanks.basic import added_points


class Tunable(madang.Bot):
    def start(self, match):
        self.base, self.early, self.rich = (float(match.params.get(name, 0)) for name in ("base", "early", "rich"))

    def play(self, turn):
        table = turn.no_thanks
        cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
        limit = self.base + self.early * table.cards_left - self.rich * table.my_chips
        return "take" if cost <= limit else "pass"


if __name__ == "__main__":
    madang.run(Tunable)
