"""Astro Race as numbers, for learning. Trained policies depend on the order of every entry."""

from collections import Counter

from madang_games.astro_race.actions import ANSWERS, claim_actions
from madang_games.astro_race.cards import FACES, MARKS, STEPS, Card, all_cards
from madang_games.astro_race.track import finish_cell
from madang_games.encoding import Encoding, one_hot
from madang_games.game import View
from madang_games.options import Options


class AstroRaceEncoding(Encoding):
    def __init__(self, players: int, options: Options, seat: int) -> None:
        super().__init__(players, options, seat)
        step, self._cells = options["step"], range(finish_cell(options))
        named = (None,) if options["comets"] == "one" else tuple(self._cells)
        claims = (*claim_actions(step, True, named), *claim_actions(step, False, named))
        self.actions = (*ANSWERS, *dict.fromkeys(claims))
        self._moves = sorted(set(map(STEPS[step], MARKS)))
        self._copies = Counter(all_cards(options))
        self._pieces, self._max_rounds = int(options["pieces"]), int(options["max_rounds"])
        self._top_score = {
            "arrival-order": sum(range(16)),
            "removed-plus-one": (self._pieces + 1) ** 2 / 2,  # Jokers can bring removed pieces back to score too.
        }.get(options["scoring"], self._pieces)
        self._tails = options["comets"] == "tails"
        self._drawn: list[Card] = []
        """This seat's own cards since the last shuffle that were not shown."""
        self._claims: list[int] = []
        """The others' claims since the last shuffle whose cards were not shown."""
        self._tallies = [Counter[str]() for _ in range(players)]

    def follow(self, event: View) -> None:
        match event:
            case {"shuffled": _}:
                self._drawn, self._claims = [], []
            case {"drew": {"card": card}}:
                self._drawn.append(_face(card))
            case {"claimed": {"seat": seat, "claim": claim}} if seat != self.seat:
                self._claims.append(claim)
            case {"called": {"callers": callers, "passers": passers}}:
                for seat in (*callers, *passers):
                    self._tallies[seat]["calls" if seat in callers else "passes"] += 1
            case {"shown": {"seat": seat, "card": card, "verdict": verdict}}:
                (self._drawn if seat == self.seat else self._claims).pop()
                if card["mark"]:
                    self._tallies[seat][verdict] += 1

    def vector(self, table: View) -> list[float]:
        shown, cards = Counter(map(_face, table["shown"])), self._copies.total()
        vector = one_hot(table["phase"], ("claim", "call", "join"))
        vector += one_hot(_face(table["card"]) if "card" in table else None, FACES)
        vector += one_hot(table.get("claim"), self._moves) + one_hot(table.get("claim_from"), self._cells)
        vector += [shown[face] / (self._copies[face] or 1) for face in FACES]
        vector += [self._drawn.count(face) / (self._copies[face] or 1) for face in FACES]
        vector += [self._claims.count(move) / cards for move in self._moves]
        vector += (table["cards_left"] / cards, table["round"] / self._max_rounds)
        for seat in self.seats:
            player, tally = table["players"][seat], self._tallies[seat]
            pieces = [0.0] * len(self._cells)
            for group in player["groups"]:
                for place in range(group["size"]):
                    pieces[group["cell"] - place * self._tails] += 1
            pieces += (player["reserve"], player["arrived"], player["removed"])
            vector += (seat == table["mover"], seat in table["callers"], *(count / self._pieces for count in pieces))
            vector.append(player["score"] / self._top_score)
            vector += (_rate(tally["caught"], tally["true"]), _rate(tally["calls"], tally["passes"]))
        return vector


def _face(card: View) -> Card:
    return Card(card["kind"], card["mark"])


def _rate(yes: int, no: int) -> float:
    return (yes + 1) / (yes + no + 2)
