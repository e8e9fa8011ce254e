"""What `madang demo` does with its site. Its bots connect over gRPC, like anybody's, so they need no sandbox."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import grpc

import madang
from madang.endpoint import Endpoint
from madang.errors import MadangError
from madang.v1 import cups_pb2 as cups_pb
from madang.v1 import ladder_pb2 as pb
from madang.v1.cups_pb2_grpc import CupServiceStub
from madang.v1.ladder_pb2_grpc import LadderServiceStub
from madang_cli.common.ladder_client import print_standings
from madang_cli.common.terminal import progress, say
from madang_cli.play.demo_bots import DOZEN, SLOW, Style, make_bot
from madang_cli.serve.site import RunningSite

if TYPE_CHECKING:
    from madang.v1.cups_pb2_grpc import CupServiceAsyncStub
    from madang.v1.ladder_pb2_grpc import LadderServiceAsyncStub

GAMES = {"no-thanks": "standard", "astro-race": "quick"}
"""Each has a ladder of its name, with that preset."""
SLOW_LADDER = "slow-motion"
SLOW_GAME = "astro-race"
CUP = "demo-cup"
CUP_LADDER = "astro-race"
SEATS = 4

_SERIES_MATCHES = 8
_SLOTS = 4
_MOVE_MS = 10_000
"""Long enough for a slow bot's pause, and for a busy laptop."""
_MATCHES_AN_HOUR = 1200
"""Once the standings are shown: enough to keep the ratings moving."""


async def play_demo(site: RunningSite, matches: int, stay: bool) -> None:
    admin = Endpoint(site.address, site.admin_token)
    async with admin.async_channel() as channel:
        demo = _Demo(channel, admin)
        try:
            await demo.add_ladders()
            if stay:
                await demo.add_slow_ladder()
                say(f"Watch it in a browser: {site.web}\n", "bold")
            for game in GAMES:
                await demo.play_round(game, matches)
            bracket = await demo.play_cup()
            say(f"Standings and replays: {site.web}", "bold")
            if stay:
                say(f"The cup's bracket: {bracket}")
                say(f"For a projector: {bracket}/present\n")
                await demo.invite()
                await asyncio.gather(*demo.bots)
        except grpc.aio.AioRpcError as error:
            raise MadangError(f"The demo failed: {error.details()}") from None
        finally:
            for bot in demo.bots:
                bot.cancel()
            await asyncio.gather(*demo.bots, return_exceptions=True)


class _Demo:
    def __init__(self, channel: grpc.aio.Channel, admin: Endpoint) -> None:
        self._ladder: LadderServiceAsyncStub = LadderServiceStub(channel)
        self._cups: CupServiceAsyncStub = CupServiceStub(channel)
        self._server, self._as_admin = admin.server, admin.metadata
        self.bots: list[asyncio.Task[None]] = []

    async def add_ladders(self) -> None:
        for game in GAMES:
            await self._create_ladder(game, game)
        await self._connect(DOZEN, list(GAMES), _SLOTS)

    async def add_slow_ladder(self) -> None:
        """Its bots fill one table and play one match at a time, so the next starts as the last is stored."""
        await self._create_ladder(SLOW_LADDER, SLOW_GAME)
        await self._connect(SLOW, [SLOW_LADDER], slots=1)
        await self._play_on(SLOW_LADDER)

    async def play_round(self, game: str, matches: int) -> None:
        request = pb.RunLadderRequest(ladder=game, matches=matches)
        with progress(f"Playing {game}", matches) as show:
            async for news in self._ladder.RunLadder(request, metadata=self._as_admin):
                show(news.progress.played, news.progress.waiting)
        board = await self._ladder.GetLeaderboard(pb.GetLeaderboardRequest(ladder=game), metadata=self._as_admin)
        say(f"{game}: {matches:,} rated matches at tables of {SEATS}", "bold")
        print_standings(board.standings)
        say()

    async def play_cup(self) -> str:
        """Returns the address of its bracket."""
        request = cups_pb.CreateCupRequest(name=CUP, ladder=CUP_LADDER, top=len(DOZEN), matches=_SERIES_MATCHES)
        cup = (await self._cups.CreateCup(request, metadata=self._as_admin)).cup
        with progress(f"Playing the rounds of {CUP}", len(cup.rounds)) as show:
            async for news in self._cups.RunCup(cups_pb.RunCupRequest(cup=CUP), metadata=self._as_admin):
                cup = news.cup
                show(sum(all(table.advancing for table in one.tables) for one in cup.rounds), cup.waiting)
        say(f"{CUP}: a knockout of the {len(cup.entries)} bots of {CUP_LADDER}, won by {cup.winner}\n", "bold")
        return cup.url

    async def invite(self) -> None:
        for game in GAMES:
            await self._play_on(game)
        guest = await self._ladder.AddUser(pb.AddUserRequest(name="guest"), metadata=self._as_admin)
        say(f"The ladders play on. To see a match live, choose {SLOW_LADDER} under Matches on the first page.")
        say("To enter a bot of your own, from another terminal:")
        say(f"  madang connect bot.py --ladder {next(iter(GAMES))} --server {self._server} --token {guest.token}")
        say("Ctrl-C stops the demo, and nothing is kept.")

    async def _create_ladder(self, name: str, game: str) -> None:
        settings = pb.LadderSettings(game=game, preset=GAMES[game], min_players=SEATS, move_ms=_MOVE_MS)
        await self._ladder.CreateLadder(pb.CreateLadderRequest(name=name, settings=settings), metadata=self._as_admin)

    async def _play_on(self, ladder: str) -> None:
        settings = pb.LadderSettings(continuous=True, matches_per_hour=_MATCHES_AN_HOUR)
        await self._ladder.EditLadder(pb.EditLadderRequest(ladder=ladder, settings=settings), metadata=self._as_admin)

    async def _connect(self, bots: Mapping[str, Style], ladders: Sequence[str], slots: int) -> None:
        """Returns once the ladders can seat them all. With fewer, a bot would get two seats at a table."""
        token = (await self._ladder.IssueToken(pb.IssueTokenRequest(name="house"), metadata=self._as_admin)).token
        for name, style in bots.items():
            playing = madang.connect_async(
                make_bot(style),
                name=name,
                ladders=ladders,
                server=self._server,
                token=token,
                concurrency=slots,
                say=lambda _: None,
            )
            self.bots.append(asyncio.create_task(playing))
        while await self._count_ready(ladders[0]) < len(bots):
            ended, _ = await asyncio.wait(self.bots, timeout=0.1)
            for bot in ended:
                bot.result()

    async def _count_ready(self, ladder: str) -> int:
        found = await self._ladder.ListEntries(pb.ListEntriesRequest(ladder=ladder), metadata=self._as_admin)
        return sum(entry.status == "ready" for entry in found.entries)
