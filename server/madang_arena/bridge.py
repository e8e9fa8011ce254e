"""Lets a JSON-lines bot play over a gRPC stream, with a process for each match in play."""

import asyncio
from collections.abc import Callable, Sequence

from madang.connection import Outbox
from madang.errors import MadangError
from madang.player import as_json
from madang.v1.arena_pb2 import NOTICE_CODE_FORFEIT, NOTICE_CODE_LATE, ArenaMessage, Move
from madang_arena.entrants import ProgramEntrant
from madang_arena.log import Log
from madang_arena.referee import NOTE_BYTES
from madang_arena.seats.bot_process import BotProcess
from madang_arena.seats.diagnosis import LateTurn


class _EchoLog(Log):
    """The author is at this terminal, so the bot's output is shown as it comes."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self._show = show

    def write(self, data: bytes) -> None:
        self._show(data.decode(errors="replace"))


class _BridgedSeat:
    def __init__(self, match_id: str, outbox: Outbox) -> None:
        self.match_id, self.outbox = match_id, outbox
        self.opening_lines: list[bytes] = []
        """The lines sent before the first move, which a fresh process would need again."""
        self.unanswered: set[int] = set()
        self.moved = self.forfeited = False
        self.process: BotProcess | None = None
        self.late: LateTurn | None = None


class Bridge:
    def __init__(self, entrant: ProgramEntrant, say: Callable[[str], None], show: Callable[[str], None]) -> None:
        self._entrant, self._say, self._show = entrant, say, show
        self._seats: dict[tuple[str, int], _BridgedSeat] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def begin(self, outbox: Outbox) -> None:
        # Starting a process again would cost time on the clock, so each is kept, and given a MatchStart anew.
        self._outbox = outbox
        for seat in self._seats.values():
            if seat.process:
                self._release(seat.process)
        self._seats.clear()

    def receive(self, messages: Sequence[ArenaMessage]) -> None:
        for message in messages:
            kind = message.WhichOneof("kind")
            if kind == "notice":
                for seat in self._seats.values():
                    if seat.match_id == message.notice.match_id:
                        self._notice(seat, message)
            elif kind in ("match_start", "turn", "match_end"):
                body = getattr(message, kind)
                key = (body.match_id, body.seat)
                if kind == "match_start":
                    body.params.update(self._entrant.program.params | dict(body.params))
                    self._seats[key] = _BridgedSeat(body.match_id, self._outbox)
                    self._give_process(self._seats[key], self._entrant.take_idle())
                elif kind == "turn":
                    self._seats[key].unanswered.add(body.turn_id)
                self._send(self._seats[key], message)
                if kind == "match_end":
                    self._end(self._seats.pop(key))

    def _notice(self, seat: _BridgedSeat, message: ArenaMessage) -> None:
        seat.forfeited |= message.notice.code == NOTICE_CODE_FORFEIT
        if message.notice.code == NOTICE_CODE_LATE and seat.process and message.notice.turn_id in seat.unanswered:
            late = seat.late = LateTurn(seat.process, message.notice.turn_id)
            late.look()
            self._say(f"Match {seat.match_id}: no move came in time. {late.diagnosis()}")
        self._send(seat, message)

    def _send(self, seat: _BridgedSeat, message: ArenaMessage) -> None:
        line = as_json(message).encode() + b"\n"
        if not seat.moved:
            seat.opening_lines.append(line)
        if seat.process:
            seat.process.send(line)

    def _give_process(self, seat: _BridgedSeat, used: BotProcess | None) -> None:
        if used:
            self._attach(seat, used, fresh=False)
        else:
            task = asyncio.create_task(self._start(seat))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _start(self, seat: _BridgedSeat) -> None:
        try:
            process = await self._entrant.start()
        except MadangError as error:
            self._resign(seat, str(error))
            return
        self._show(process.log.text())
        process.log = _EchoLog(self._show)
        if seat in self._seats.values():
            self._attach(seat, process, fresh=True)
        else:
            self._release(process)

    def _attach(self, seat: _BridgedSeat, process: BotProcess, fresh: bool) -> None:
        def move(turn_id: int, action: str, note: str) -> None:
            if seat.late:
                seat.late.moved(turn_id)
            if turn_id in seat.unanswered:
                seat.unanswered.remove(turn_id)
                seat.moved = True
                seat.outbox.send([Move(turn_id=turn_id, action=_sendable(action), note=_sendable(note))])
            elif fresh or seat.moved:  # Otherwise the process is answering a turn from a stream that has ended.
                self._say(f"The bot answered turn {turn_id}, which is not open. Answer each turn once, by its turn_id.")

        def exited(why: str) -> None:
            seat.process = None
            if fresh or seat.moved:
                self._resign(seat, why)
            else:
                self._give_process(seat, None)  # The bot was written to play only one match.

        def hear(answer: str) -> None:
            if seat.late and (news := seat.late.hear(answer)):
                self._say(news)

        seat.process, process.on_move, process.on_exit, process.on_answer = process, move, exited, hear
        for line in seat.opening_lines:
            process.send(line)

    def _resign(self, seat: _BridgedSeat, why: str) -> None:
        self._say(f"Match {seat.match_id}: the bot resigns. {why}")
        seat.outbox.resign(seat.match_id)

    def _end(self, seat: _BridgedSeat) -> None:
        if process := seat.process:
            if seat.forfeited or seat.unanswered:
                process.stop("It had fallen behind.")
            self._release(process)

    def _release(self, process: BotProcess) -> None:
        process.on_move, process.on_exit = lambda turn_id, action, note: None, lambda why: None
        self._entrant.idle.append(process)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)
        self.begin(self._outbox)
        await self._entrant.close()


def _sendable(text: str) -> str:
    return text[:NOTE_BYTES].encode(errors="replace").decode()
