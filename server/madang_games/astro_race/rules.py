"""The course of a turn: claim, call, settle."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

from madang_games.astro_race.actions import ANSWERS, BANG, PASS, Claim, claim_actions, positive_moves, read_claim
from madang_games.astro_race.decks import Decks
from madang_games.astro_race.effects import Effect, Use, caught_effects, revealed_effects
from madang_games.astro_race.landing import LANDINGS
from madang_games.astro_race.track import Track
from madang_games.chance import Chance
from madang_games.game import State, View
from madang_games.options import Options


class AstroRace(State):
    """Until a card is shown, nothing public may depend on `card` or `reveal`: not an event, and not who is asked."""

    def __init__(self, players: int, options: Options, chance: Chance) -> None:
        super().__init__(players, options, chance)
        self.track = Track(players, options, self.history)
        self.decks = Decks(players, options, chance, self.history)
        self._step = options["step"]
        self._landing = LANDINGS[options["landing"]]
        self._revealed_effects, self._caught_effects = revealed_effects(options), caught_effects(options)
        self._max_rounds = int(options["max_rounds"])
        self.round = 0
        self._start_turn(0)

    def to_act(self) -> Sequence[int]:
        return self._asked

    def legal_actions(self, seat: int) -> Sequence[str]:
        return claim_actions(self._step, self.card.mark > 0, self._cells) if self.phase == "claim" else ANSWERS

    def fallback(self, seat: int) -> str:
        return str(Claim(positive_moves(self._step)[0], self._cells[0])) if self.phase == "claim" else PASS

    def play(self, actions: Mapping[int, str]) -> None:
        if self.phase == "claim":
            self._claim(read_claim(actions[self.mover]))
        else:
            self._call(actions)

    def scores(self) -> list[int]:
        return [player.score for player in self.track.players]

    def observe(self, seat: int | None) -> View:
        decks = self.decks
        view = {
            "round": self.round,
            "phase": self.phase,
            "mover": self.mover,
            "callers": self.callers,
            "shown": decks.shown,
            "cards_left": len(decks.deck_of(self.mover)),
            "players": list(self.track.views),
            "finish": self.track.finish,
            "decks_left": [len(deck) for deck in decks.decks] if len(decks.decks) > 1 else [],
        }
        if self.phase in ("call", "join"):
            view["claim"], view["claim_from"] = self.claim, self.claim_from
        if seat == self.mover and self.phase != "over":
            view["card"] = decks.faces[self.card]
        return view

    def secrets(self) -> View:
        """`card` and `reveal` while a turn is open. The other cards go by name, and each deck from its top."""
        secrets: View = {
            "decks": [[str(card) for card in reversed(deck)] for deck in self.decks.decks],
            "hidden": [{"seat": drawn.seat, "card": str(drawn.card)} for drawn in self.decks.hidden],
            "undealt": [str(card) for card in sorted(self.decks.undealt)],
        }
        if self.phase != "over":
            secrets |= {"card": self.decks.faces[self.card], "reveal": self.reveal}
        return secrets

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.history = list(self.history)
        twin.track, twin.decks = self.track.copy(twin.history), self.decks.copy(twin.history)
        return twin

    def redeal(self, seat: int | None, chance: Chance) -> Self:
        """The other seats' private events go, as they name the real cards; those of the open turn are told anew."""
        twin = self.copy()
        twin.chance = chance
        twin.decks.redeal(seat, chance)
        twin.history[:] = [entry for entry in self.history if entry[1] is None or entry[1] == seat]
        if self.phase != "over" and seat != self.mover:
            twin._take_redealt_card()
        return twin

    def resume(self, observation: View) -> None:
        """For `restore`: goes to the point in a turn that an observation shows. The pieces must be in place."""
        self.round = observation["round"]
        self._start_turn(observation["mover"])
        if observation["phase"] != "claim":
            self._claim(Claim(observation["claim"], observation["claim_from"]))
        if observation["phase"] == "join":
            self._call({seat: BANG if seat in observation["callers"] else PASS for seat in self._asked})

    def _take_redealt_card(self) -> None:
        self.card = self.decks.hidden[-1].card
        claimed = self.phase != "claim"
        self.reveal = claimed and not self.card.mark and self.chance.below(2, "reveal") == 1
        events = (self._drew(), self._decided()) if claimed else (self._drew(),)
        at = len(self.history) - {"claim": 0, "call": 1, "join": 2}[self.phase]  # Before `claimed` and `called`.
        self.history[at:at] = [(event, self.mover) for event in events]

    def _start_turn(self, seat: int) -> None:
        player = self.track.players[seat]
        self.phase, self.mover = "claim", seat
        self._asked: Sequence[int] = (seat,)
        self._cells = self.track.comets.cells_to_name(player.groups, player.reserve)
        self.claim, self.claim_from, self.reveal = 0, 0, False
        self.callers: list[int] = []
        """In rising order. Replaced and never changed, so views and copies can share it."""
        self.tell({"turn_started": {"round": self.round, "seat": seat}})
        self.card = self.decks.draw(seat)
        self.tell(self._drew(), only=seat)

    def _drew(self) -> View:
        return {"drew": {"seat": self.mover, "card": self.decks.faces[self.card]}}

    def _decided(self) -> View:
        return {"decided": {"seat": self.mover, "lie": self._is_lie(), "reveal": self.reveal}}

    def _is_lie(self) -> bool:
        return not self.card.mark or self.claim != self.decks.faces[self.card]["move"]

    def _claim(self, claim: Claim) -> None:
        self.claim, self.reveal = claim.move, claim.reveal
        self.claim_from = self.track.players[self.mover].position if claim.cell is None else claim.cell
        if claim.move <= 0:
            self.decks.note_number()
        self.tell(self._decided(), only=self.mover)
        self.tell({"claimed": {"seat": self.mover, "claim": self.claim, "claim_from": self.claim_from}})
        self.phase = "call"
        self._asked = tuple(seat for seat in self.track.still_in(range(self.players)) if seat != self.mover)
        if not self._asked:
            self._settle()

    def _call(self, answers: Mapping[int, str]) -> None:
        callers = [seat for seat in self._asked if answers[seat] == BANG]
        passers = [seat for seat in self._asked if answers[seat] != BANG]
        self.tell({"called": {"callers": callers, "passers": passers, "phase": self.phase}})
        self.callers = sorted(self.callers + callers)
        if callers and passers and self.phase == "call" and self.options["challenge"] == "join":
            self.phase, self._asked = "join", tuple(passers)
        else:
            self._settle()

    def _settle(self) -> None:
        callers = [seat for seat in self.track.seats_from(self.mover) if seat in self.callers]
        if not callers:
            self._settle_uncalled()
        elif self._is_lie():
            self._settle_caught(callers)
        else:
            self._settle_true(callers)
        self._end_turn()

    def _settle_uncalled(self) -> None:
        self._let_the_move_stand()
        if self.reveal and not self.track.closed:
            self._show("revealed")
            self._take_effect(self._revealed_effects, [self.mover])

    def _settle_true(self, callers: list[int]) -> None:
        self._show("true")
        for seat in callers:
            self.track.lose(seat, "wrong-call")
        self._let_the_move_stand()

    def _settle_caught(self, callers: list[int]) -> None:
        self._show("caught")
        self.track.lose(self.mover, "caught", self.claim_from)
        if self.card.mark:
            for seat in self.track.still_in(callers):
                self.track.advance(seat, self.card.mark, "call")
        else:
            self._take_effect(self._caught_effects, callers)

    def _let_the_move_stand(self) -> None:
        self._landing(self.track, self.mover, self.claim_from, self.claim)

    def _show(self, verdict: str) -> None:
        card = self.decks.show()
        self.tell({"shown": {"seat": self.mover, "card": card, "verdict": verdict, "callers": self.callers}})

    def _take_effect(self, effects: Mapping[str, Effect | None], callers: list[int]) -> None:
        if effect := effects[self.card.kind]:
            self.tell({"effect_started": {"kind": self.card.kind, "callers": callers}})
            effect(Use(self.track, self.decks, self.mover, callers))

    def _end_turn(self) -> None:
        track = self.track
        left = list(track.still_in(track.seats_from((self.mover + 1) % self.players)))
        if track.closed:
            self._end("last-arrival")
        # Here no piece is ever removed, so a player who is out has brought all its pieces home.
        elif track.scoring.ends_when_home and len(left) < self.players:
            self._end("first-home")
        elif not left:
            self._end("no-pieces")
        elif len(left) == 1 and self.options["ending"] == "credit":
            if not track.scoring.is_race:
                track.credit(left[0])
            self._end("last-player")
        elif left[0] > self.mover:
            self._start_turn(left[0])
        elif self.round + 1 < self._max_rounds:
            self.round += 1
            self._start_turn(left[0])
        else:
            self._end("max-rounds")

    def _end(self, reason: str) -> None:
        self.phase, self._asked, self.callers = "over", (), []
        self.tell({"ended": {"reason": reason, "scores": self.scores()}})
