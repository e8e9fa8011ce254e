"""A real ladder in this process, with a clock that tests set, and an arena that plays no game.

async with Stage(tmp_path) as stage:
    await stage.add_ladder("main", players=2)
    await stage.arena.connect("ada/a", "bob/b")
    await stage.play("main", 10)
"""

import asyncio
import json
import random
import time
from contextlib import AsyncExitStack, suppress
from datetime import datetime

import grpc
import pytest

from madang.v1 import host_pb2, ladder_pb2
from madang.v1.host_pb2_grpc import HostServiceStub
from madang.v1.ladder_pb2_grpc import LadderServiceStub
from madang_games.chance import commitment
from madang_ladder.contests import entries
from madang_ladder.server import running
from madang_ladder.site import SiteSettings
from madang_ladder.store import lookup
from madang_ladder.store.schema import versions

HOST_TOKEN = "the host's"


def bearer(token):
    return (("authorization", f"Bearer {token}"),) if token else ()


async def until(condition):
    """Waits until a function, plain or async, gives something true, and returns that."""
    deadline = time.monotonic() + 60
    while True:
        found = condition()
        if found := await found if asyncio.iscoroutine(found) else found:
            return found
        assert time.monotonic() < deadline, "The condition never came true."
        await asyncio.sleep(0.01)


async def refusal(call, code):
    """The details of a call that must fail with that status."""
    with pytest.raises(grpc.RpcError) as raised:
        await call
    assert raised.value.code().name == code, raised.value.details()
    return raised.value.details()


class Stage:
    def __init__(self, folder, start="2027-03-01T12:00:00+00:00", **settings):
        self.now = datetime.fromisoformat(start).timestamp()
        self.settings = {"data": folder / "data", "host_token": HOST_TOKEN, "clock": lambda: self.now, **settings}
        self.tokens = {}
        self.arena = ScriptedArena(self)

    async def __aenter__(self):
        await self.start()
        await self.arena.link()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self):
        self._stack = AsyncExitStack()
        settings = SiteSettings(**self.settings, admin_token=self.tokens.get("admin"))
        self.ladder = await self._stack.enter_async_context(running(settings))
        self.site, self.tokens["admin"] = self.ladder.site, self.ladder.admin_token
        self.channel = await self._stack.enter_async_context(grpc.aio.insecure_channel(self.ladder.address))

    async def stop(self):
        await self.arena.unlink()
        await self._stack.aclose()

    async def settle(self):
        """Returns once the dispatcher has dealt with all that it was told, and the arena has heard its answer.

        It waits for no refit and no check of an upload, which other threads begin. For those, use `until`.
        """
        for _ in range(2):
            stepped = self.site.live.next_step()
            self.site.dispatcher.wake()
            await stepped.wait()
            await self.arena.echo()

    async def pass_time(self, seconds):
        await self.settle()
        self.now += seconds
        await self.settle()

    def call(self, method, user="admin", **fields):
        request = getattr(ladder_pb2, f"{method}Request")(**fields)
        return getattr(LadderServiceStub(self.channel), method)(request, metadata=bearer(self.tokens.get(user, user)))

    async def token(self, owner):
        if owner not in self.tokens:
            self.tokens[owner] = (await self.call("IssueToken" if owner == "house" else "AddUser", name=owner)).token
        return self.tokens[owner]

    async def add_ladder(self, name="main", players=2, house=(), **settings):
        settings = {"game": "no-thanks", "min_players": players, "house": {"bots": house}, **settings}
        return (await self.call("CreateLadder", name=name, settings=settings)).ladder

    async def upload(self, bot, archive, ladder="main"):
        """Makes a hosted version the bot's entry, as if it had passed its check."""
        owner, name = bot.split("/")
        await self.token(owner)
        with self.site.change() as db:
            bot_id = entries.ensure_bot(self.site, db, lookup.find_user(db, owner).id, name)
            old = db.scalars(versions.select().where(versions.c.bot_id == bot_id).order_by(versions.c.id)).all()
            row = {"bot_id": bot_id, "kind": "hosted", "number": len(old) + 1, "archive": archive, "created_at": 0}
            row["predecessor_id"] = old[-1] if old else None
            (new,) = db.execute(versions.insert().values(row)).inserted_primary_key
            version, found = lookup.versions_by_id(db, [new])[new], lookup.find_ladder(db, ladder)
            entries.check_entry(db, found, version, self.now)
            entries.enter(self.site, db, found, version)

    async def begin(self, ladder="main", matches=0):
        """Starts a round, and lets the dispatcher see it. Pass the result to `end`."""
        reports = self.call("RunLadder", ladder=ladder, matches=matches)
        await reports.read()
        await self.settle()
        return reports

    async def end(self, reports):
        last = None
        while (report := await reports.read()) is not grpc.aio.EOF:
            last = report.progress
        assert last.finished
        return last

    async def play(self, ladder="main", matches=0):
        return await self.end(await self.begin(ladder, matches))

    async def records(self, ladder="main", **fields):
        pages = self.call("ListMatches", ladder=ladder, **fields)
        return [json.loads(record) async for page in pages for record in page.records]

    async def board(self, ladder="main", **fields):
        return {row.bot: row for row in (await self.call("GetLeaderboard", ladder=ladder, **fields)).standings}

    async def status(self, ladder="main"):
        return (await self.call("GetLadder", ladder=ladder)).ladder


class ScriptedArena:
    """Ranks the seats by `strength` and luck at once; or with `holding`, keeps matches in `held` for the test."""

    def __init__(self, stage):
        self.holding = False
        self.held = {}
        self.strength = {}
        self.quitters = set()
        self.hosted_slots = 2
        self.specs, self.receipts, self.checks, self.watched, self.revoked = [], [], [], set(), set()
        self.dismissed = set()
        self.online = {}
        self._stage = stage
        self._luck = random.Random(1)
        self._reader = None
        self._echoes = {}
        self._writing = asyncio.Lock()

    async def link(self):
        self.stream = HostServiceStub(self._stage.channel).Host(metadata=bearer(HOST_TOKEN))
        hello = host_pb2.HostHello(held=self.held, hosted_slots=self.hosted_slots)
        await self.send(hello=hello, presence=self.online.values())
        self._reader = asyncio.create_task(self._read())
        await self.echo()

    async def unlink(self):
        if reader := self._reader:
            self._reader = None
            self.stream.cancel()
            reader.cancel()
            with suppress(asyncio.CancelledError, grpc.RpcError, asyncio.InvalidStateError):
                await reader

    async def send(self, **fields):
        async with self._writing:
            await self.stream.write(host_pb2.HostRequest(**fields))

    async def echo(self):
        """Sends an outcome of no match, and waits for its receipt: all sent before it has then been answered."""
        if reader := self._reader:
            key = f"echo {self._luck.random()}"
            answered = self._echoes[key] = asyncio.get_running_loop().create_future()
            await self.send(outcomes=[host_pb2.Outcome(commitment=key)])
            await asyncio.wait([answered, reader], return_when=asyncio.FIRST_COMPLETED)
            assert answered.done(), f"The link ended: {reader!r}"

    async def admit(self, bot, ladders=("main",), token=None):
        owner, name = bot.split("/")
        request = host_pb2.AdmitRequest(token=token or await self._stage.token(owner))
        request.hello.bot = name
        request.hello.ladders.extend(ladders)
        return await HostServiceStub(self._stage.channel).Admit(request, metadata=bearer(HOST_TOKEN))

    async def connect(self, *bots, ladders=("main",), slots=1):
        admitted = [await self.admit(bot, ladders) for bot in bots]
        new = [host_pb2.Presence(bot=a.bot, ladders=a.ladders, slots=slots, token_id=a.token_id) for a in admitted]
        self.online |= {presence.bot: presence for presence in new}
        await self.send(presence=new)
        await self.echo()

    async def leave(self, *bots):
        await self.send(presence=[host_pb2.Presence(bot=self.online.pop(bot).bot) for bot in bots])
        await self.echo()

    def outcome(self, spec):
        gone = [seat.absent or seat.bot in self.quitters for seat in spec.seats]
        scores = [round(self._luck.gauss(self.strength.get(seat.bot, 0), 100)) for seat in spec.seats]
        stayed = [score for score, quit in zip(scores, gone, strict=True) if not quit]
        seats = [
            {"bot": seat.bot, "version": seat.version, "score": score, "strikes": 3 * quit, "forfeited": quit}
            | {"rank": 1 + sum(quit or other > score for other in stayed)}
            for seat, score, quit in zip(spec.seats, scores, gone, strict=True)
        ]
        key = commitment(spec.seed)
        record = {"id": spec.match_id, "commitment": key, "round": spec.round, "seats": seats}
        record |= {"played_at": "2027-03-01T12:00:00Z", "decisions": []}
        diaries = [
            host_pb2.SeatDiary(seat=at, log=f"{spec.seats[at].bot} is late") for at in range(len(gone)) if gone[at]
        ]
        return host_pb2.Outcome(
            match_id=spec.match_id, commitment=key, record=json.dumps(record).encode(), diaries=diaries
        )

    async def finish(self, *specs, void=""):
        """Ends held matches, by default all, and waits for the ladder's answer."""
        outcomes = [self.outcome(spec) for spec in specs or list(self.held.values())]
        for outcome in outcomes if void else ():
            outcome.record, outcome.void_reason = b"", void
        await self.send(outcomes=outcomes)
        await self.echo()
        return outcomes

    async def _read(self):
        async for frame in self.stream:
            for receipt in frame.receipts:
                self.held.pop(receipt.commitment, None)
                if not receipt.commitment.startswith("echo"):
                    self.receipts.append(receipt)
            self.specs += frame.matches
            self.held |= {commitment(spec.seed): spec for spec in frame.matches}
            self.checks += frame.checks
            self.revoked.update(frame.revoked)
            self.dismissed.update(frame.dismissed)
            self.watched = (self.watched | set(frame.watch)) - set(frame.unwatch)
            if frame.matches and not self.holding:
                await self.send(outcomes=map(self.outcome, frame.matches))
            for receipt in frame.receipts:
                if receipt.commitment in self._echoes:
                    self._echoes.pop(receipt.commitment).set_result(None)
