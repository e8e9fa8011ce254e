"""Plays the matches that the figures need, in three stages. Variants take turns, so an early stop is fair."""

import itertools
import multiprocessing
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TypeAlias

from madang_arena import system
from madang_arena.entrants import LocalBot, bot_name
from madang_arena.lab.balance.figures import Figures
from madang_arena.lab.balance.leads import lead_history_by_chances
from madang_arena.lab.balance.variants import Variant
from madang_arena.lab.broken_bots import BrokenBotError, fault_of
from madang_arena.referee import Outcome
from madang_arena.series import Plan, play_series
from madang_games import Game
from madang_games.chance import SEED_BYTES, seed_from_text
from madang_games.game import has_redeal
from madang_games.record import ClockRules, Spec, first_places
from madang_games.sampling import can_sample
from madang_house import SEARCH

USUAL_MATCHES = 4000
USUAL_SKILL_MATCHES = 200

_SECONDS_FOR_A_VARIANT = 30
_MAX_DEFAULT_SECONDS = 180
_TIME_FOR_MATCHES = 0.35
_TIME_FOR_CHANCES = 0.15
_TIME_FOR_SKILL = 0.5
_SECONDS_TO_WAIT = 0.2
"""The longest single wait for a worker. On Windows, Ctrl-C does not end such a wait."""
_NO_CLOCK = ClockRules(move_ms=3_600_000)
"""A search that the clock cuts short would not have its number of playouts."""

Show: TypeAlias = Callable[[float, str], None]
"""Takes the share of the work that is done, and a few words on the stage."""


@dataclass(frozen=True, kw_only=True)
class StudySetup:
    game: Game
    players: int
    bot: LocalBot
    clock: ClockRules
    seed: str
    jobs: int
    playouts: int
    """The highest number of playouts for the search: a power of two. With 0, skill is not measured."""
    matches: int | None = None
    """For each variant. With None it is the usual number, or as many as there is time for."""
    skill_matches: int | None = None
    """The same, for each level of the search."""
    seconds: float | None = None


@dataclass
class _Stage:
    label: str
    total: int
    seconds: float | None
    """None if all of the total must be done."""
    show: Show
    done: int = 0

    def __post_init__(self) -> None:
        self._began = time.monotonic()

    def is_out_of_time(self) -> bool:
        return self.seconds is not None and time.monotonic() - self._began >= self.seconds

    def count_one(self) -> None:
        self.done += 1
        by_time = (time.monotonic() - self._began) / self.seconds if self.seconds else 0
        self.show(min(1, max(by_time, self.done / self.total)), f"{self.label}: {self.done:,}")


class Study:
    def __init__(self, setup: StudySetup, variants: Sequence[Variant]) -> None:
        self.setup = setup
        self.figures = [Figures(variant, self._can_sample(variant)) for variant in variants]
        self._seconds = setup.seconds or min(_SECONDS_FOR_A_VARIANT * len(variants), _MAX_DEFAULT_SECONDS)

    def run(self, show: Show) -> None:
        """The figures hold what is known so far, whenever it stops."""
        start = 0.0
        for stage, part in (
            (self._play_matches, _TIME_FOR_MATCHES),
            (self._sample_chances, _TIME_FOR_CHANCES),
            (self._play_search, _TIME_FOR_SKILL),
        ):
            stage(part * self._seconds, _part_of(show, start, part))
            start += part

    def _can_sample(self, variant: Variant) -> bool:
        game = self.setup.game
        return can_sample(game.id) and has_redeal(game.start(self.setup.players, variant.options, bytes(SEED_BYTES)))

    def _play_matches(self, seconds: float, show: Show) -> None:
        setup, seats = self.setup, range(self.setup.players)
        matches, names = setup.matches or USUAL_MATCHES, [bot_name(setup.bot)] * setup.players
        stage = _Stage("matches", matches * len(self.figures), None if setup.matches else seconds, show)
        plans = (
            Plan(self._spec(figures, seed_from_text(setup.seed, number), setup.clock, names), seats)
            for number in range(matches)
            for figures in self.figures
        )
        with closing(play_series(setup.game.id, [setup.bot for _ in seats], plans, self._jobs(stage))) as outcomes:
            for outcome, figures in zip(outcomes, itertools.cycle(self.figures)):
                if _is_clean(outcome):
                    figures.add(outcome.record)
                else:
                    figures.left_out += 1
                stage.count_one()
                if figures is self.figures[-1] and stage.is_out_of_time():
                    return

    def _sample_chances(self, seconds: float, show: Show) -> None:
        by_variant = ([(figures, record) for record in figures.records_for_chances()] for figures in self.figures)
        if not (wanted := [pair for row in itertools.zip_longest(*by_variant) for pair in row if pair]):
            return
        stage = _Stage("chances to win", len(wanted), seconds, show)
        with system.ctrl_c_ignored():
            pool = multiprocessing.get_context("spawn").Pool(self._jobs(stage))
        with pool:
            histories = pool.imap(lead_history_by_chances, [record for _, record in wanted])
            while stage.done < stage.total and not stage.is_out_of_time():
                figures, record = wanted[stage.done]
                with suppress(multiprocessing.TimeoutError):
                    if history := histories.next(_SECONDS_TO_WAIT):
                        figures.by_chances.add(history, first_places(record))
                    stage.count_one()

    def _play_search(self, seconds: float, show: Show) -> None:
        setup = self.setup
        levels = [
            (level, figures)
            for level in range(setup.playouts.bit_length())
            for figures in self.figures
            if figures.can_sample and level >= figures.skill.first_level
        ]
        if not levels:
            return
        matches = setup.skill_matches or USUAL_SKILL_MATCHES
        stage = _Stage("matches of house:search", matches * len(levels), None if setup.skill_matches else seconds, show)

        def schedule() -> Iterator[tuple[Figures, int, int]]:
            return ((figures, level, number) for number in range(matches) for level, figures in levels)

        plans = itertools.starmap(self._search_plan, schedule())
        with closing(play_series(setup.game.id, [SEARCH], plans, self._jobs(stage))) as outcomes:
            for outcome, (figures, level, number) in zip(outcomes, schedule(), strict=True):
                if _is_clean(outcome):
                    figures.skill.add(level, number, outcome.record)
                stage.count_one()
                if stage.is_out_of_time():
                    return

    def _search_plan(self, figures: Figures, level: int, number: int) -> Plan:
        params = [{"playouts": str(playouts)} for playouts in figures.skill.playouts(level, number)]
        names, seating = [bot_name(SEARCH) for _ in params], [0 for _ in params]
        seed = seed_from_text(f"{self.setup.seed} level {level}", number)
        return Plan(self._spec(figures, seed, _NO_CLOCK, names, params), seating)

    def _spec(
        self,
        figures: Figures,
        seed: bytes,
        clock: ClockRules,
        names: Sequence[str],
        params: Sequence[dict[str, str]] = (),
    ) -> Spec:
        game, options = self.setup.game.id, figures.variant.options
        return Spec(
            id=secrets.token_hex(5), game=game, options=options, seed=seed, clock=clock, bots=names, params=params
        )

    def _jobs(self, stage: _Stage) -> int:
        return min(self.setup.jobs, stage.total)


def _part_of(show: Show, start: float, part: float) -> Show:
    return lambda done, words: show(start + part * done, words)


def _is_clean(outcome: Outcome) -> bool:
    """False for a match with a late move. Raises `BrokenBotError` for anything worse."""
    seats = outcome.record["seats"]
    for number, seat in enumerate(seats):
        if fault := fault_of(outcome.record, number):
            text = f"{seat['bot']} {fault}, so its matches say nothing about the game."
            raise BrokenBotError(text, fault, outcome, seat=number, bot=number)
    return not any(seat["strikes"] for seat in seats)
