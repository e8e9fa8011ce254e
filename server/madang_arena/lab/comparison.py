"""Plays NEW and OLD on the same deals until the judge knows which is stronger."""

from collections.abc import Callable, Iterator
from contextlib import closing

from madang_arena.lab.judge import NEW, OLD, EloStanding, Judge, Pair, read
from madang_arena.lab.pairing import Pairing, Setup
from madang_arena.lab.playout_luck import PlayoutLuck
from madang_arena.lab.playout_terms import PlayoutTerms
from madang_arena.lab.score_judge import ScoreJudge, ScoreStanding
from madang_arena.referee import Outcome
from madang_arena.series import Plan, play_series
from madang_games import find_game
from madang_games.chance import seed_from_text
from madang_games.record import exact_score
from madang_house.luck import luck_model

_USUAL_MARGIN_ELO = 20


class Comparison:
    def __init__(self, setup: Setup, keep: int = 0) -> None:
        self.setup = setup
        self.matches = 0
        self.parted = 0
        """Deals on which the two did not play alike."""
        self.left_out = 0
        """Deals with a late move."""
        self.widest: list[Pair] = []
        """The `keep` deals on which the two differ most, the widest first."""
        self._keep = keep
        self._model = luck_model(setup.game, setup.players, setup.options)
        self.pairing = pairing = Pairing(setup)
        self._judge: Judge | ScoreJudge
        if pairing.by_score:
            self._judge = ScoreJudge(setup.margin, setup.error, pairing.kind.low_wins)
        else:
            margin = _USUAL_MARGIN_ELO if setup.margin is None else setup.margin
            direct = 1 / (setup.players - 1) if setup.same_table else 0
            self._judge = Judge(margin, setup.error, self._model.weights, pairing.share, direct)
        has_own_terms = self._model.weights and not pairing.by_score
        terms = PlayoutTerms(find_game(setup.game), pairing.kind)
        self.playouts = PlayoutLuck(terms, setup.jobs, False if has_own_terms else setup.playouts)

    @property
    def standing(self) -> EloStanding | ScoreStanding:
        return self._judge.standing

    def run(self, on_deal: Callable[[], None] = lambda: None) -> None:
        """Raises `BrokenBotError`. After Ctrl-C, its attributes hold the result so far."""
        setup = self.setup
        with closing(play_series(setup.game, self.pairing.bots, self._plans(), setup.jobs)) as outcomes:
            for number in range(setup.max_matches // 2):
                played = {bot: self._checked(next(outcomes), number, bot) for bot in self.pairing.order(number)}
                new, old = played[NEW].record, played[OLD].record
                pair = Pair(number, number % setup.players, new, old, self.pairing.other_seat(number))
                if any(seat["strikes"] for record in (pair.new, pair.old) for seat in record["seats"]):
                    self.left_out += 1
                else:
                    self._add(pair)
                on_deal()
                if self.standing.verdict != "undecided":
                    return

    def _plans(self) -> Iterator[Plan]:
        setup = self.setup
        for number in range(setup.max_matches // 2):
            for bot in self.pairing.order(number):
                yield self.pairing.plan(number, bot, seed_from_text(setup.seed, number))

    def _checked(self, outcome: Outcome, number: int, tested: int) -> Outcome:
        self.matches += 1
        self.pairing.check(outcome, number, tested)
        return outcome

    def _add(self, pair: Pair) -> None:
        if isinstance(self._judge, ScoreJudge):
            new, old = self._judge.scores(pair)
            self._judge.add(pair, self.playouts.luck_in(pair, new - old))
        else:
            reading = read(pair, self._model)
            self._judge.add(reading, self.playouts.luck_in(pair, reading.new - reading.old))
        if pair.parting is not None:
            self.parted += 1
            self.widest = sorted([*self.widest, pair], key=_width, reverse=True)[: self._keep]


def _width(pair: Pair) -> tuple[float, ...]:
    new, old = pair.new["seats"][pair.seat], pair.old["seats"][pair.seat]
    return abs(new["rank"] - old["rank"]), abs(exact_score(new) - exact_score(old))
