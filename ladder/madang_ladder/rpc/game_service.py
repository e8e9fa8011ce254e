"""GameService. The comments in games.proto are its contract."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import orjson

from madang.errors import MadangError
from madang.v1 import games_pb2 as pb
from madang_games.export import json_lines
from madang_games.narration import check_seat, narrate
from madang_games.record import Record
from madang_games.registry import UnknownGameError
from madang_games.replay import verify
from madang_kits.wheels import wheels_of
from madang_ladder.contests import games, results
from madang_ladder.game_threads import GameThreads
from madang_ladder.rpc.calls import Service, refusals
from madang_ladder.site import Caller, Site
from madang_net.rpc import Context

T = TypeVar("T")

_CHUNK = 1 << 20


class GameService(Service):
    def __init__(self, site: Site, render: Callable[[Record, None, int | None], str]) -> None:
        """`render` gives the offline page of a record, with no notes, for all seats or for one."""
        super().__init__(site)
        self._render = render
        # Calls take turns, so a class that exports at once cannot slow the ladder down much.
        self._thread = ThreadPoolExecutor(1, "games")
        self._game_threads = GameThreads(at_once=1)

    async def DownloadGame(
        self, request: pb.DownloadGameRequest, context: Context
    ) -> AsyncIterator[pb.DownloadGameResponse]:
        async with refusals(context):
            caller = await self.caller(context)
            caller.require("author")
            for wheel in await self._off_loop(lambda: wheels_of(games.get_game(self.site, caller, request.game).id)):
                for chunk in _chunks(wheel.content):
                    yield pb.DownloadGameResponse(wheel=wheel.name, chunk=chunk)

    async def NarrateMatch(
        self, request: pb.NarrateMatchRequest, context: Context
    ) -> AsyncIterator[pb.NarrateMatchResponse]:
        async with refusals(context):
            record, seat = await self._record(context, request.id), request.seat if request.HasField("seat") else None
            check_seat(record, seat)
            await self._play_again(record, verify)
            for text, style in await self._play_again(record, lambda record: list(narrate(record, seat))):
                yield pb.NarrateMatchResponse(text=text.encode(errors="replace").decode(), style=style or "")

    async def RenderMatch(
        self, request: pb.RenderMatchRequest, context: Context
    ) -> AsyncIterator[pb.RenderMatchResponse]:
        async with refusals(context):
            record, seat = await self._record(context, request.id), request.seat if request.HasField("seat") else None
            check_seat(record, seat)
            await self._play_again(record, verify)
            page = await self._play_again(record, lambda record: self._render(record, None, seat))
            for chunk in _chunks(page.encode(errors="replace")):
                yield pb.RenderMatchResponse(chunk=chunk)

    async def ExportTurns(
        self, request: pb.ExportTurnsRequest, context: Context
    ) -> AsyncIterator[pb.ExportTurnsResponse]:
        """A match is played again only once the caller has taken the last."""

        def stored_records(caller: Caller) -> Iterator[Record]:
            for page in results.list_records(
                self.site, caller, request.ladder, request.season, request.bot, request.last
            ):
                yield from map(orjson.loads, page)

        async with refusals(context):
            records = stored_records(await self.caller(context))
            while record := await self._off_loop(lambda: next(records, None)):
                try:
                    lines = await self._play_again(record, lambda record: json_lines(record, request.bot or None))
                except MadangError as error:
                    yield pb.ExportTurnsResponse(match_id=record["id"], skipped=str(error))
                else:
                    for chunk in _chunks(lines):
                        yield pb.ExportTurnsResponse(match_id=record["id"], chunk=chunk)

    async def _off_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _record(self, context: Context, match_id: str) -> Record:
        caller = await self.caller(context)
        record: Record = await self._off_loop(lambda: orjson.loads(results.get_match(self.site, caller, match_id)[0]))
        return record

    async def _play_again(self, record: Record, work: Callable[[Record], T]) -> T:
        """The caller learns neither the game's own error, which is for the organiser, nor the server's other games."""
        try:
            return await self._game_threads.run(record["game"], lambda: work(record), record["id"])
        except UnknownGameError:
            raise MadangError(f"The server no longer has the game {record['game']}.") from None


def _chunks(content: bytes) -> Iterator[bytes]:
    """The data in chunks. There is always at least one."""
    return (content[start : start + _CHUNK] for start in range(0, len(content) or 1, _CHUNK))
