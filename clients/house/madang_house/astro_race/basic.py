"""house:basic tells the truth on good cards, bluffs on bad ones, and calls by counting the shown cards."""

from collections import Counter

from madang import Bot, MatchStart, Turn
from madang.v1.astro_race_pb2 import AstroRaceObservation
from madang_games.astro_race.actions import BANG, PASS, Claim, positive_moves
from madang_games.astro_race.cards import STEPS, all_cards

WORST_MARKS = (2, 3)
"""The number cards that it lies about. In the standard game they are the ones that gain no ground."""

# A right call and a wrong one each cost somebody a piece, so even odds are the base. The further a piece has come,
# the more it is worth: the caller's own raises the odds that it wants, and the mover's lowers them.
EVEN_ODDS = 0.52
STAKE = 0.15


class BasicBot(Bot):
    def start(self, match: MatchStart) -> None:
        step = match.options["step"]
        self._move_of = STEPS[step]
        self._bluffs = positive_moves(step)
        self._names_group = match.options["comets"] != "one"
        self._marks = Counter(card.mark for card in all_cards(match.options))

    def play(self, turn: Turn) -> str:
        table = turn.astro_race
        if table.phase == "claim":
            return str(self._claim(table))
        ahead = table.players[turn.seat].position - (table.claim_from + table.claim)
        return BANG if self._chance_of_a_lie(table) > EVEN_ODDS + STAKE * ahead / table.finish else PASS

    def _claim(self, table: AstroRaceObservation) -> Claim:
        card, position = table.card, table.players[table.mover].position
        cell = position if self._names_group else None
        if card.mark and card.mark not in WORST_MARKS and card.move > 0:
            return Claim(card.move, cell)
        honest, _ = self._unseen(table)
        believable = [move for move in self._bluffs if honest[move] and not (card.mark and move == card.move)]
        move = self.random.choice(believable or self._bluffs)
        return Claim(move, cell, reveal=not card.mark and _helps(table, position + move))

    def _chance_of_a_lie(self, table: AstroRaceObservation) -> float:
        """If the mover plays as this bot does."""
        if table.claim <= 0:
            return 0.0
        honest, bad = self._unseen(table)
        lies = bad / len(self._bluffs)
        return lies / (lies + honest[table.claim]) if honest[table.claim] else 1.0

    def _unseen(self, table: AstroRaceObservation) -> tuple[Counter[int], int]:
        """Of the cards not shown: how many make each move true, and how many are bad."""
        marks = dict(self._marks)
        for card in table.shown:
            marks[card.mark] -= 1
        honest: Counter[int] = Counter()
        bad = marks.pop(0, 0)
        for mark, count in marks.items():
            honest[move := self._move_of(mark)] += count
            if mark in WORST_MARKS or move <= 0:
                bad += count
        return honest, bad


def _helps(table: AstroRaceObservation, cell: int) -> bool:
    """Whether the mover gains by revealing its card once it has moved to that cell."""
    if table.card.kind == "retrograde":
        return 2 * cell < table.finish
    if table.card.kind == "majority":
        return table.players[table.mover].removed == min(player.removed for player in table.players)
    return True
