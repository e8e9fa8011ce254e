"""What each way that a turn can end is worth to one seat. The game's own code moves the pieces."""

import math
from collections.abc import Sequence
from typing import cast

from madang.v1.astro_race_pb2 import AstroRaceObservation
from madang_games import Options, View
from madang_games.astro_race.cards import MARKS, STEPS, Card
from madang_games.astro_race.comets import Group
from madang_games.astro_race.decks import Decks
from madang_games.astro_race.effects import Effect, Use, caught_effects, revealed_effects
from madang_games.astro_race.landing import LANDINGS
from madang_games.astro_race.track import Player, Track

OWN_RISK = 0.5
"""The pieces that it expects to lose, as a share of what others lose. So it hurries when ahead, and not when behind."""
VARIANCE = 0.15
"""Of a player's pieces, for each turn still to come."""


class _QuietTrack(Track):
    def tell(self, kind: str, fields: View) -> None:
        pass


class _AverageDeck:
    """For `double`: the mean advance is close to 6."""

    def draw(self, seat: int) -> Card:
        return Card("number", 6)

    def show(self) -> View:
        return {}


class Outlook:
    def __init__(self, players: int, seat: int, options: Options) -> None:
        self._seat = seat
        self._track = _QuietTrack(players, options, [])
        self._landing = LANDINGS[options["landing"]]
        self._revealed, self._caught = revealed_effects(options), caught_effects(options)
        self._scoring, self._max_rounds = options["scoring"], int(options["max_rounds"])
        self._pieces = int(options["pieces"])
        self._speed = 1.5 + sum(map(STEPS[options["step"]], MARKS)) / len(MARKS)
        # Pieces lost in a round. More players call more and draw more black holes, but a piece is lost only once.
        self._risk = min(0.04 + 0.02 * players, 0.6 * self._speed / self._track.finish)

    def look_at(self, table: AstroRaceObservation) -> None:
        self._mover = table.mover
        self._players = [
            Player(tuple([Group(g.cell, g.size) for g in p.groups]), p.reserve, p.arrived, p.removed, p.score)
            for p in table.players
        ]
        self._arrivals = sum([player.arrived for player in self._players])
        self._rounds_left = self._max_rounds - table.round
        self._turns_now = [self._turns(player) for player in self._players]
        self._is_race = self._track.scoring.is_race or self._rounds_left < 0.8 * self._turns_now[self._seat]

    def uncalled(self, cell: int, move: int, revealed: Card | None = None) -> float:
        self._landing(self._reset(), self._mover, cell, move)
        if revealed:
            self._take_effect(self._revealed[revealed.kind], [self._mover])
        return self._value()

    def true(self, cell: int, move: int, callers: Sequence[int]) -> float:
        track = self._reset()
        for seat in callers:
            track.lose(seat, "wrong-call")
        self._landing(track, self._mover, cell, move)
        return self._value()

    def caught(self, cell: int, card: Card, callers: Sequence[int]) -> float:
        track = self._reset()
        track.lose(self._mover, "caught", cell)
        if card.mark:
            for seat in track.still_in(callers):
                track.advance(seat, card.mark, "call")
        else:
            self._take_effect(self._caught[card.kind], callers)
        return self._value()

    def _reset(self) -> Track:
        track = self._track
        track.players, track.arrivals, track.closed = list(self._players), self._arrivals, False
        return track

    def _take_effect(self, effect: Effect | None, callers: Sequence[int]) -> None:
        if effect:
            effect(Use(self._track, cast(Decks, _AverageDeck()), self._mover, callers))

    def _value(self) -> float:
        """Roughly how many of the others the seat will finish ahead of, and a little for the margin."""
        players = self._track.players
        turns = [
            known if player is before else self._turns(player)
            for player, before, known in zip(players, self._players, self._turns_now, strict=True)
        ]
        worths, turns = self._race(players, turns) if self._is_race else self._survival(players, turns)
        mine, my_turns, value = worths[self._seat], turns[self._seat], 0.0
        for worth, its_turns in zip(worths, turns, strict=True):
            spread = math.sqrt(0.05 + VARIANCE * (my_turns + its_turns))
            value += 0.5 * math.tanh(0.85 * (mine - worth) / spread) + 0.005 * (mine - worth)
        return value

    def _turns(self, player: Player) -> float:
        """Until the player is out."""
        finish = self._track.finish + 1
        cells = player.reserve * finish
        for group in player.groups:
            cells += finish - group.cell
        return cells / self._speed

    def _survival(self, players: list[Player], turns: list[float]) -> tuple[list[float], list[float]]:
        """Each seat's likely score, in pieces, and its turns at risk. The last player left in risks nothing."""
        last = sorted(turns)[-2]
        turns = [own if own < last else last for own in turns]
        losses = [self._risk * own for own in turns]
        losses[self._seat] *= OWN_RISK
        if self._scoring == "count":
            return [self._pieces - p.removed - lost for p, lost in zip(players, losses, strict=True)], turns
        piece = 1 + self._pieces / 4
        return [
            (p.score + (p.racing - lost) * (p.removed + 1 + lost / 2)) / piece
            for p, lost in zip(players, losses, strict=True)
        ], turns

    def _race(self, players: list[Player], turns: list[float]) -> tuple[list[float], list[float]]:
        """The same where the match ends before all are home, so that only ground gained counts."""
        track, finish = self._track, self._track.finish
        left = min(min(turns) if track.scoring.ends_when_home else max(turns), self._rounds_left - 1)
        piece = points = 1.0
        if last := track.scoring.last_arrival:
            left = min(left, max(last - track.arrivals, 0) * finish / self._speed / len(players))
            piece, points = 0.7 * last, min(track.arrivals + 1 + len(players) / 2, last)
        ground = points * min(left / 2, 0.9) / finish
        return [
            (p.score + ground * sum([cell + (size - 1) * (cell + finish) / 2 for cell, size in p.groups])) / piece
            for p in players
        ], [left / 2] * len(players)
