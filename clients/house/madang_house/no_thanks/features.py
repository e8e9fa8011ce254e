"""What house:strong knows of a No Thanks! table, as its network's inputs. tests/bench/train_no_thanks.c has a twin."""

from dataclasses import dataclass

from madang.v1.no_thanks_pb2 import NoThanksEvent, NoThanksObservation
from madang_games import Options
from madang_games.no_thanks.rules import CARDS, points
from madang_house.no_thanks.basic import added_points


@dataclass
class Player:
    """One seat, as the events show it. A card's cost is the points that it adds, less the chips on it."""

    cards: set[int]
    chips: int = 0
    limit: int = 10
    """A running guess at the highest cost that it accepts."""
    dearest_take: int = 0
    cheapest_pass: int = 20
    takes: int = 0
    adds: int = 0
    """The points that the card on offer would add."""
    points: int = 0
    """The points of its cards."""
    savings: int = 0
    """By how much its cards lower the points of the unseen ones, in all."""

    def passed(self, cost: int) -> None:
        self.chips -= 1
        if cost <= self.limit:
            self.limit = max(self.limit + max(cost, 0) - 1, 0) // 2
        self.cheapest_pass = min(self.cheapest_pass, max(cost, -10))

    def took(self, card: int, chips: int) -> None:
        if self.chips:  # A seat with no chips had no choice.
            if (cost := self.adds - chips) > self.limit:
                self.limit = (self.limit + cost + 1) // 2
            self.dearest_take, self.takes = max(self.dearest_take, cost), self.takes + 1
        self.chips += chips
        self.cards.add(card)
        self.points = points(self.cards)


class Table:
    def __init__(self, players: int, options: Options) -> None:
        self.players = [Player(set()) for _ in range(players)]
        self._same = options["after_take"] == "same"
        self._last_round = int(options["rounds"]) - 1
        self._unseen: set[int] = set()
        self._pot = 0

    def follow(self, event: NoThanksEvent) -> None:
        match event.WhichOneof("kind"):
            case "passed":
                player = self.players[event.passed.seat]
                player.passed(player.adds - self._pot)
                self._pot += 1
            case "took":
                self.players[event.took.seat].took(event.took.card, event.took.chips)
            case "card_turned":
                card, self._pot = event.card_turned.card, 0
                self._unseen.remove(card)
                for player in self.players:
                    player.adds = added_points(card, player.cards)
                    player.savings = sum(map(self._saving, player.cards))
            case "round_started":
                self._unseen = set(CARDS)
                for player in self.players:
                    player.cards, player.points, player.chips = set(), 0, event.round_started.chips

    def features(self, seat: int, table: NoThanksObservation) -> list[float]:
        """Each is scaled to about -2 to 2. Players go by their distance after the seat, which is itself at 0."""
        n, card, pot, left, unseen = len(self.players), table.card, self._pot, table.cards_left, self._unseen
        players = self.players[seat:] + self.players[:seat]
        scores = [p.points - p.chips + seen.total for p, seen in zip(self.players, table.players, strict=True)]
        scores = scores[seat:] + scores[:seat]
        # How often each other seat will pass before it wants the card, or must take it.
        laps = [min((max(p.adds - p.limit - pot - d, 0) + n - 1) // n, p.chips) for d, p in enumerate(players)]
        me, others, distances = players[0], players[1:], range(1, n)
        first, second, *_ = sorted(distances, key=laps.__getitem__) * 2
        chips, cost, live = me.chips, me.adds - pot, left / max(len(unseen), 1)
        below, above = card - 1 in unseen, card + 1 in unseen
        features: list[float] = [
            *(_squash(cost / 10), card / 15 - 1, _squash(pot / 10), me.adds / 15, me.adds <= 0),
            *(_squash(chips / 8) - 1, 2 / (1 + chips), 4 / (2 + chips + pot), chips == 1),
            *(left / 12 - 1, 2 / (2 + left), live, _squash(left / (3 * n)), _squash(chips / (2 + 2 * left))),
            *(live * me.savings / 80, live * self._saving(card) / 25, below + above),
            (below and card - 2 in me.cards) + (above and card + 2 in me.cards),
            sum([(card - 1 in p.cards) + (card + 1 in p.cards) for p in others]),
            (sum(unseen) / len(unseen) - 19) / 6 if unseen else 0,
            *(4 / n - 1, n / 6 - 1, self._same, table.round == self._last_round),
            _squash(sum([p.chips for p in others]) / (8 * (n - 1))) - 1,
            sum([not p.chips for p in others]) / (n - 1),
            _squash((sum(scores[1:]) / (n - 1) - scores[0]) / 50),
            sum([p.limit for p in others]) / (6 * (n - 1)) - 1.5,
            *(laps[first] == 0, chips > laps[first], _squash((chips - laps[first]) / 4)),
            _squash((cost - laps[first] * n) / 10),
        ]
        # Whatever the number of seats, four get a closer look: the likeliest takers, the poorest and the leader.
        for d in (
            first,
            second,
            min(distances, key=lambda d: players[d].chips),
            min(distances, key=scores.__getitem__),
        ):
            p = players[d]
            features += (d / n, _squash(p.chips / 8) - 1, 1 / (1 + p.chips), _squash((p.adds - pot - d) / 10))
            features += (p.adds <= 0, 1 / (1 + laps[d]), _squash((p.adds - pot - d - p.limit) / 5))
            features += (p.limit / 6 - 1.5, p.dearest_take / 10 - 1, p.cheapest_pass / 10, 2 / (2 + p.takes))
            features += (_squash((scores[d] - scores[0]) / 50), live * p.savings / 80, p.chips < chips)
        return features

    def _saving(self, card: int) -> int:
        """What holding the card takes off the points of its unseen neighbours."""
        return (card + 1) * (card + 1 in self._unseen) + card * (card - 1 in self._unseen)


def _squash(x: float) -> float:
    return x / (1 + abs(x) / 3)
