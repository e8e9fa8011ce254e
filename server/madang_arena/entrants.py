"""Trusted bots on this machine, which give a seat for each match: house bots and authors' own programs."""

import asyncio
import sys
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from madang.errors import UsageError, unknown
from madang.params import HOW_TO_WRITE, Params, checked_params, join_params, split_params
from madang_arena import programs
from madang_arena.programs import Program
from madang_arena.seats.base import LiveSeatState, Seat, Turn
from madang_arena.seats.bot_process import BotProcess, environment_with
from madang_arena.seats.in_process import InProcessSeat, RandomSeat
from madang_arena.seats.process import ProcessSeat
from madang_games.chance import bot_seed
from madang_games.dealer import Dealer
from madang_games.faults import is_plug_in
from madang_games.registry import OPENSPIEL, find_game
from madang_games.turns import Message
from madang_house import SEARCH, check_params, house_bot, house_names, thinks

LocalBot: TypeAlias = Program | str
"""A program, or the name of a house bot with its parameters, such as `search@playouts=50`."""

_HOUSE = "house:"
_SECONDS_TO_FINISH = 1.0


def load_bot(text: str, game: str, say: Callable[[str], None]) -> LocalBot:
    """Reads a BOT argument of a command: `house:NAME`, or a program. Either may end in `@KEY=VALUE,...`."""
    if bot := house_name(text):
        house_bot(split_params(bot)[0], game)
        return bot
    return programs.load(text, say)


def house_name(text: str) -> str | None:
    """The house bot that a BOT argument names, with its parameters; None for any other bot."""
    if not text.lower().startswith(_HOUSE):
        return None
    name, params = split_params(text[len(_HOUSE) :])
    if "@" in name:
        raise UsageError(HOW_TO_WRITE)
    if (name := name.lower()) not in house_names():
        raise unknown("house bot", name, house_names())
    check_params(name, params)
    return join_params(name, params)


def params_of(bot: LocalBot) -> dict[str, str]:
    return split_params(bot)[1] if isinstance(bot, str) else bot.params


def with_params(bot: LocalBot, params: Params) -> LocalBot:
    """The same bot, as if these parameters had been typed after its others."""
    if not isinstance(bot, str):
        return replace(bot, given_params=checked_params({**bot.given_params, **params}.items()))
    name, given = split_params(bot)
    check_params(name, given := checked_params({**given, **params}.items()))
    return join_params(name, given)


def bot_name(bot: LocalBot) -> str:
    if isinstance(bot, str):
        return f"house/{bot}"
    # It comes from a file's name, which may hold bytes that are no text, and which macOS gives decomposed.
    return join_params(unicodedata.normalize("NFC", bot.name.encode(errors="replace").decode()), bot.given_params)


def house_program(bot: str) -> Program:
    name, params = split_params(bot)
    module = ("madang_house.search",) if name == SEARCH else ("madang_house", name)
    argv = (sys.executable, "-P", "-m", *module)
    return Program(f"house/{name}", argv, Path.cwd(), {}, given_params=params, takes_samples=name == SEARCH)


class Entrant(ABC):
    @abstractmethod
    async def seat(self) -> Seat: ...

    async def close(self) -> None:  # noqa: B027
        """Returns when no process of this bot is left."""


def entrant(bot: LocalBot, game: str) -> Entrant:
    if not isinstance(bot, str):
        return ProgramEntrant(bot)
    name, params = split_params(bot)
    return ProgramEntrant(house_program(bot)) if thinks(name) else _QuickHouseEntrant(name, game, params)


class _QuickHouseEntrant(Entrant):
    def __init__(self, name: str, game: str, params: Params) -> None:
        self._source, self._params = house_bot(name, game), params
        # Makers try out a game with house:random, so in their games its turns are built and checked like any other's.
        self._needs_no_turns = name == "random" and (game.startswith(OPENSPIEL) or not is_plug_in(find_game(game)))

    async def seat(self) -> Seat:
        return RandomSeat() if self._needs_no_turns else InProcessSeat(self._source, self._params)


class ProgramEntrant(Entrant):
    """A process that ends a match with no forfeit and no unanswered turn is kept for the next."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._environment = environment_with(program.env)
        self._running: set[BotProcess] = set()
        self.idle: list[BotProcess] = []
        self.was_investigated = False

    async def seat(self) -> Seat:
        seat = _SearchSeat if self.program.takes_samples else _BorrowedSeat
        if process := self.take_idle():
            return seat(process, self, used=True)
        return seat(await self.start(), self, used=False)

    def take_idle(self) -> BotProcess | None:
        while self.idle:
            if not (process := self.idle.pop()).exit_reason:
                return process
        return None

    async def start(self) -> BotProcess:
        process = await BotProcess.start(self.program.argv, self.program.cwd, self._environment)
        self._running.add(process)
        process.ended.add_done_callback(lambda _: self._running.discard(process))
        return process

    async def close(self) -> None:
        await asyncio.gather(*(p.close(_SECONDS_TO_FINISH if p in self.idle else 0) for p in list(self._running)))


class _BorrowedSeat(ProcessSeat):
    """Borrows a process from a `ProgramEntrant` for one match, and then gives it back or stops it."""

    def __init__(self, process: BotProcess, owner: ProgramEntrant, used: bool) -> None:
        super().__init__(process, owner.program.params)
        self.owner, self._used = owner, used
        self._restart: asyncio.Task[None] | None = None
        self._over = False

    def ask(self, turn: Turn) -> None:
        if not self._restart:
            super().ask(turn)

    def exited(self, why: str) -> None:
        # A bot written to play one match exits at its end, perhaps only after the next has begun.
        if self._used and not self.moved and not self._over:
            self._used = False
            self._restart = asyncio.create_task(self._start_again())
        else:
            super().exited(why)

    def end(self, match_end: Message) -> None:
        self._over = True
        super().end(match_end)
        if self.state.forfeited_at is not None or self.process.turns.overdue:
            self.process.stop("It had fallen behind.")
        else:
            self.owner.idle.append(self.process)

    def discard(self) -> None:
        self.owner.idle.append(self.process)

    async def _start_again(self) -> None:
        try:
            process = await self.owner.start()
        except Exception as error:
            self.state.forfeit(str(error))
            return
        if self._over:
            self.owner.idle.append(process)
            return
        self.process, self._restart, process.log = process, None, self.log
        self.start(self.state)
        if self.state.turn:
            self.ask(self.state.turn)


async def explain_silence(seat: Seat) -> bool:
    """After a match: adds to the log why a program stopped answering, and returns whether it did.

    That may take seconds, so it is done once in a series.
    """
    if not isinstance(seat, _BorrowedSeat) or seat.exit or seat.owner.was_investigated:
        return False
    if not (seat.process.turns.overdue or seat.state.forfeited_at is not None):
        return False
    if found := await seat.investigate():
        seat.owner.was_investigated = True
        if str(found) not in seat.log.text():
            seat.log.remark(str(found))
    return bool(found)


class _SearchSeat(_BorrowedSeat):
    """The real state stays in the arena. The search's process gets a sample of it with each turn."""

    def start(self, state: LiveSeatState) -> None:
        self._dealer = Dealer(state.number, bot_seed(state.spec.seed, state.number))
        super().start(state)

    def turn_line(self, turn: Turn) -> Message:
        return super().turn_line(turn) | {"sample": self._dealer.deal(self.state.match.state)}
