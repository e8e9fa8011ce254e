"""Plays the trials of a tuning. Parameters come with each match, so a bot's process lasts from one to the next."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from madang_arena.entrants import bot_name, with_params
from madang_arena.lab.judge import NEW, OLD, Pair
from madang_arena.lab.pairing import Pairing
from madang_arena.lab.score_judge import side_score
from madang_arena.lab.tuning import Play, TrialResult, TuningTrial, Values
from madang_arena.series import Plan, play_series
from madang_games.record import Record, result


def as_params(values: Values) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


@contextmanager
def playing(pairing: Pairing) -> Iterator[Play]:
    """NEW and OLD of the pairing are both the tuned bot. Playing raises `BrokenBotError`."""
    setup = pairing.setup
    waiting: deque[TuningTrial] = deque()

    def plans() -> Iterator[Plan | None]:
        while True:
            while waiting:
                trial = waiting.popleft()
                yield from (_plan(pairing, trial, bot) for bot in pairing.order(trial.number))
            yield None

    def play(trials: Sequence[TuningTrial]) -> Iterator[TrialResult]:
        waiting.extend(trials)
        for trial in trials:
            records = {}
            for bot in pairing.order(trial.number):
                pairing.check(outcome := next(outcomes), trial.number, bot)
                records[bot] = outcome.record
            pair = Pair(trial.number, trial.number % setup.players, records[NEW], records[OLD])
            one, other = (_result(pairing, record, pair.seat) for record in (pair.new, pair.old))
            yield TrialResult(one, other, pair.parting is not None)

    with closing(play_series(setup.game, pairing.bots, plans(), setup.jobs)) as outcomes:
        yield play


def _plan(pairing: Pairing, trial: TuningTrial, bot: int) -> Plan:
    plan, params = pairing.plan(trial.number, bot, trial.seed), as_params(trial.one if bot == NEW else trial.other)
    name = bot_name(with_params(pairing.setup.bots[bot], params))
    seats = zip(pairing.seating(trial.number, bot), plan.spec.bots, strict=True)
    names, given = zip(*((name, params) if seated == bot else (other, {}) for seated, other in seats), strict=True)
    return replace(plan, spec=replace(plan.spec, bots=list(names), params=given))


def _result(pairing: Pairing, record: Record, seat: int) -> float:
    return pairing.kind.merit(side_score(record, seat)) if pairing.by_score else result(record, seat)
