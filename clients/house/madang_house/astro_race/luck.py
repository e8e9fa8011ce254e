"""The luck of Astro Race: for each card that the mover could have drawn, its likely claim, and who would call it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from madang_games import Options
from madang_games.astro_race.actions import BANG, read_claim
from madang_games.astro_race.cards import FACES, MARKS, STEPS, all_cards
from madang_games.astro_race.rules import AstroRace
from madang_games.astro_race.track import finish_cell
from madang_games.record import Record
from madang_games.replay import replay
from madang_house.astro_race.basic import EVEN_ODDS, STAKE, WORST_MARKS
from madang_house.luck import Floats, LuckModel, stakes, surprise

_MARKS = np.array([face.mark for face in FACES])
_UNMARKED = np.eye(len(FACES))[_MARKS == 0]
_DOUBTS = EVEN_ODDS + np.linspace(-0.4, 0.4, 17)
"""The edges of the grades of doubt, within which a bot's habit of calling is taken to be the same."""
_SPREAD = 1.0
"""Pieces by which a lead moves for each piece that is still racing."""


class _Moment(NamedTuple):
    """The table as a card is drawn, and what was said about the card."""

    mover: int
    card: int
    possible: list[int]
    shown: list[int]
    positions: list[int]
    racing: list[int]
    scores: list[int]
    claim: int
    answers: list[int]
    """By seat: 1 for a call, 0 for a pass, and -1 if it was not asked."""


class AstroRaceLuck(LuckModel):
    weights = (0.6, 1, 0.4, 0, 0.3, 0.3, 0.1, *[0] * 2 * len(_UNMARKED))

    def __init__(self, players: int, options: Options) -> None:
        super().__init__(players, options)
        step = STEPS[options["step"]]
        self._finish = finish_cell(options)
        self._moves = sorted({step(mark) for mark in MARKS})
        self._true = np.array([[face.mark > 0 and step(face.mark) == move for move in self._moves] for face in FACES])
        self._bluffs = np.array(self._moves) > 0
        self._bad = np.isin(_MARKS, WORST_MARKS) | ~(self._true & self._bluffs).any(axis=1)
        self._copies = np.array([all_cards(options).count(face) for face in FACES])
        # The counts start from the ways of house:basic.
        guess = np.where(self._bad[:, None], self._bluffs / self._bluffs.sum(), self._true)
        self._claimed = np.tile(guess, (players + 1, 1, 1))
        self._called = np.tile((np.append(_DOUBTS, 1) > EVEN_ODDS + 0.01).astype(float), (players + 1, 1))
        self._asked = np.ones_like(self._called)
        self.learn()

    def learn(self) -> None:
        self._claims, self._calls = self._claimed.copy(), self._called / self._asked

    def terms(self, record: Record, seat: int, bots: Sequence[int], since: int) -> Floats:
        if not (moments := self._moments(record, since)):
            return np.zeros(len(self.weights))
        mover, card, possible, shown, positions, racing, scores, claim, answers = map(
            np.array, zip(*moments, strict=True)
        )
        rows, bot, moves = np.arange(len(moments)), np.array(bots), np.array(self._moves)
        way = np.maximum(0, positions) / self._finish
        stake = stakes(scores + racing + way / 2, _SPREAD * np.sqrt(racing.mean(axis=1)), seat)
        movers_stake, movers_way = stake[rows, mover][:, None], way[rows, mover][:, None]

        # By moment, then by seat or card, then by claim.
        honest = (self._copies - shown) @ self._true
        lies = ((self._copies - shown) @ self._bad)[:, None] / self._bluffs.sum() * self._bluffs
        reached = movers_way + moves / self._finish
        doubt = np.where(honest, lies / np.maximum(1, lies + honest), 1)[:, None]
        grade = np.searchsorted(_DOUBTS, doubt - STAKE * (way[:, :, None] - reached[:, None]))
        asked = (racing > 0) & (np.arange(self.players) != mover[:, None])
        calls = self._calls[bot[:, None], grade] * asked[:, :, None]
        claims = self._claims[bot[mover]] * np.where(honest, 1, 0.01)[:, None]
        claims /= claims.sum(axis=2, keepdims=True)

        np.add.at(self._claimed, (bot[mover], card, claim), 1)
        cells = (np.broadcast_to(bot, answers.shape), grade[rows, :, claim])
        np.add.at(self._asked, cells, answers >= 0)
        np.add.at(self._called, cells, answers > 0)

        true, false = claims * self._true, claims * ~self._true
        called = 1 - (1 - calls).prod(axis=1)
        callers_stake = np.einsum("ms,msk->mk", stake, calls)
        caught, stands = _over_claims(false, called), true + false * (1 - called[:, None])
        values = [
            -movers_stake * caught,
            -_over_claims(true, callers_stake),
            -movers_stake * caught * movers_way,
            -_over_claims(true, np.einsum("ms,msk->mk", stake * way, calls)),
            movers_stake * _over_claims(stands, np.minimum(1, reached) - movers_way),
            _over_claims(false, callers_stake) * _MARKS / self._finish,
            movers_stake * _over_claims(stands, reached >= 1),
            *(movers_stake * caught * kind for kind in _UNMARKED),
            *(movers_stake * (1 - caught) * kind for kind in _UNMARKED),
        ]
        return surprise(np.array(values), possible.astype(float), card)

    def _moments(self, record: Record, since: int) -> list[_Moment]:
        moments: list[_Moment] = []
        for match, step in replay(record):
            state = cast(AstroRace, match.state)
            if state.phase == "claim" and len(match.decisions) > since:
                # Whatever a deck holds, its order is uniform, and no bot has seen it.
                possible = Counter([state.card, *state.decks.deck_of(state.mover)])
                shown = Counter((face["kind"], face["mark"]) for face in state.decks.shown)
                table = state.track.players
                moments.append(
                    _Moment(
                        state.mover,
                        FACES.index(state.card),
                        [possible.get(face, 0) for face in FACES],
                        [shown.get(face, 0) for face in FACES],
                        [player.position for player in table],
                        [player.racing for player in table],
                        [player.score for player in table],
                        self._moves.index(read_claim(step[0]["action"]).move),
                        [-1] * self.players,
                    )
                )
            elif state.phase == "call" and moments:
                for decision in step:
                    moments[-1].answers[decision["seat"]] = int(decision["action"] == BANG)
        return moments


def _over_claims(chances: Floats, values: Floats) -> Floats:
    return np.asarray(np.einsum("mck,mk->mc", chances, values))
