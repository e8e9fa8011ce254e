"""CupService. The comments in cups.proto are its contract."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from urllib.parse import quote

from madang.v1 import cups_pb2 as pb
from madang_ladder.contests import cup_view, cups
from madang_ladder.contests.cup_view import CupRound, CupTable, CupView
from madang_ladder.errors import DatabaseError
from madang_ladder.rpc.calls import Service, refusals, unary
from madang_ladder.site import Caller
from madang_net.rpc import Context

# Reports go by the clock and not by the dispatcher's steps, which would tell how many sealed matches are played.
_REPORT_SECONDS = 0.5


class CupService(Service):
    @unary
    def CreateCup(self, request: pb.CreateCupRequest, caller: Caller) -> pb.CreateCupResponse:
        options = {name: getattr(request, name) for name in ("double", "private", "matches", "players", "season")}
        cup, notes = cups.create_cup(self.site, caller, request.name, request.ladder, request.top, **options)
        return pb.CreateCupResponse(cup=self._cup(cup), notes=notes)

    @unary
    def ListCups(self, request: pb.ListCupsRequest, caller: Caller) -> pb.ListCupsResponse:
        every = cup_view.list_cups(self.site, caller, request.ladder)
        return pb.ListCupsResponse(cups=(self._cup(replace(cup, rounds=())) for cup in every))

    @unary
    def GetCup(self, request: pb.GetCupRequest, caller: Caller) -> pb.GetCupResponse:
        return pb.GetCupResponse(cup=self._cup(cup_view.get_cup(self.site, caller, request.cup)))

    async def RunCup(self, request: pb.RunCupRequest, context: Context) -> AsyncIterator[pb.RunCupResponse]:
        async with refusals(context):
            caller = await self.caller(context)
            cup = await asyncio.to_thread(cups.run_cup, self.site, caller, request.cup)
            yield pb.RunCupResponse(cup=self._cup(cup))
            while cup.state == "playing":
                await asyncio.sleep(_REPORT_SECONDS)
                try:
                    cup = await asyncio.to_thread(cup_view.get_cup, self.site, caller, cup.name)
                except DatabaseError as error:
                    cup = replace(cup, waiting=str(error))
                yield pb.RunCupResponse(cup=self._cup(cup))

    @unary
    def StopCup(self, request: pb.StopCupRequest, caller: Caller) -> pb.StopCupResponse:
        return pb.StopCupResponse(cup=self._cup(cups.stop_cup(self.site, caller, request.cup)))

    @unary
    def RevealCup(self, request: pb.RevealCupRequest, caller: Caller) -> pb.RevealCupResponse:
        cup = cups.reveal_cup(self.site, caller, request.cup, request.round, request.all)
        return pb.RevealCupResponse(cup=self._cup(cup))

    @unary
    def DeleteCup(self, request: pb.DeleteCupRequest, caller: Caller) -> pb.DeleteCupResponse:
        cups.delete_cup(self.site, caller, request.cup)
        return pb.DeleteCupResponse()

    def _cup(self, cup: CupView) -> pb.Cup:
        return pb.Cup(
            **{name: getattr(cup, name) for name in ("name", "double", "private", "state", "waiting")},
            ladder=cup.ladder.name,
            season=cup.season.name,
            entries=(
                pb.CupEntry(seed=one.seed, bot=one.bot, version=one.version.number, disqualified=one.disqualified)
                for one in cup.entries
            ),
            rounds=map(_round, cup.rounds),
            winner=cup.winner.bot if cup.winner else "",
            filler=cup.filler.bot,
            url=self.site.web and f"{self.site.web.rstrip('/')}/cups/{quote(cup.name)}",
        )


def _round(one: CupRound) -> pb.CupRound:
    about = {name: getattr(one, name) for name in ("number", "name", "part", "if_needed", "revealed")}
    return pb.CupRound(**about, tables=map(_table, one.tables))


def _table(table: CupTable) -> pb.CupTable:
    points = {place.entry.bot: place.points for place in table.places if place.entry}
    bots = [entry.bot for entry in table.order] or list(points)
    same = ("matches", "decided_by", "deciding_match", "going_on", "fillers", "length")
    return pb.CupTable(
        **{name: getattr(table, name) for name in same},
        bots=bots,
        points=[points[bot] for bot in bots],
        advancing=[entry.bot for entry in table.advancing],
        places=len(table.places),
    )
