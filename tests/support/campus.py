"""A `Stage` with courses. Its arena plays real matches at random, so their records verify, and each seat has a log."""

import io
import json
import zipfile

from madang.v1 import courses_pb2, cups_pb2, host_pb2, ladder_pb2, sign_in_pb2, submissions_pb2
from madang.v1.courses_pb2_grpc import CourseServiceStub
from madang.v1.cups_pb2_grpc import CupServiceStub
from madang.v1.ladder_pb2_grpc import LadderServiceStub
from madang.v1.sign_in_pb2_grpc import SignInServiceStub
from madang.v1.submissions_pb2_grpc import SubmissionServiceStub
from madang_games.chance import commitment
from tests.support.scripted_arena import ScriptedArena, Stage, bearer, until
from tests.web.records import random_record

_SERVICES = (
    (ladder_pb2, LadderServiceStub),
    (courses_pb2, CourseServiceStub),
    (cups_pb2, CupServiceStub),
    (sign_in_pb2, SignInServiceStub),
    (submissions_pb2, SubmissionServiceStub),
)


class PlayingArena(ScriptedArena):
    def outcome(self, spec):
        bots = [seat.bot for seat in spec.seats]
        about = {"id": spec.match_id, "ladder": spec.ladder, "round": spec.round}
        record = random_record(spec.game, len(bots), options=dict(spec.options), bots=bots, seed=spec.seed, **about)
        logs = [host_pb2.SeatDiary(seat=seat, log=f"confidential log of {bot}") for seat, bot in enumerate(bots)]
        return host_pb2.Outcome(
            match_id=spec.match_id, commitment=commitment(spec.seed), record=json.dumps(record).encode(), diaries=logs
        )


class Campus(Stage):
    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self.arena = PlayingArena(self)

    def call(self, method, user="admin", **fields):
        messages, stub = next(pair for pair in _SERVICES if hasattr(pair[0], f"{method}Request"))
        request = getattr(messages, f"{method}Request")(**fields)
        return getattr(stub(self.channel), method)(request, metadata=bearer(self.tokens.get(user, user)))

    async def add_course(self, name, roster="", ladder="", organiser="", **settings):
        await self.call("CreateCourse", name=name, settings=settings)
        if organiser:
            await self.token(organiser)
            await self.call("AddPerson", course=name, person=organiser, role="organiser")
        if ladder:
            rules = {"game": "no-thanks", "min_players": 3, "house": {"bots": ["random", "basic"]}}
            await self.call("CreateLadder", organiser or "admin", name=ladder, course=name, settings=rules)
        return await self.enrol(name, roster, organiser or "admin") if roster else []

    async def enrol(self, course, roster, user="admin", **fields):
        """Keeps the new tokens, by user."""
        imported = await self.call("ImportRoster", user, file=roster.encode(), course=course, **fields)
        self.tokens |= {person.user: person.token for person in imported.people if person.token}
        return list(imported.people)

    async def send(self, user, *ladders, bot="bot", code="pass"):
        """Uploads a bot, and leaves it waiting for its check."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr(zipfile.ZipInfo("bot.py"), code)
        header = {"bot": bot, "ladders": ladders, "size": data.tell()}
        parts = [submissions_pb2.SubmitRequest(header=header), submissions_pb2.SubmitRequest(chunk=data.getvalue())]
        stub = SubmissionServiceStub(self.channel)
        return (await stub.Submit(iter(parts), metadata=bearer(self.tokens[user]))).version

    async def submit(self, user, *ladders, **details):
        """Uploads a bot, which passes its check."""
        earlier = len(self.arena.checks)
        version = await self.send(user, *ladders, **details)
        [check] = await until(lambda: self.arena.checks[earlier:])
        report = host_pb2.CheckReport(check_id=check.check_id, stage="CHECK_STAGE_PASSED", log="confidential build")
        await self.arena.send(checks=[report])
        await self.settle()
        return version

    async def grades(self, ladder, user="admin"):
        """By person, their team's label, their owner and their bot."""
        found = (await self.call("GetGrades", user, ladder=ladder)).grades
        return {grade.name: (grade.team, grade.owner, grade.standing.bot) for grade in found}


async def whole(stream):
    return [part async for part in stream]
