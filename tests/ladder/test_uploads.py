"""Uploads on a real ladder with a set clock. The test plays the arena, and says how each check ends."""

import asyncio
import hashlib
import io
import zipfile

import grpc
import pytest
from sqlalchemy import update

from madang.archive import Limits
from madang.v1 import host_pb2, submissions_pb2
from madang.v1.submissions_pb2_grpc import SubmissionServiceStub
from madang_ladder.store import schema
from madang_ladder.uploads import checks
from madang_ladder.uploads.versions import HOSTED
from tests.support.scripted_arena import Stage, bearer, until

Part = submissions_pb2.SubmitRequest


def zipped(text="pass", name="bot.py"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


class Desk(Stage):
    def ask(self, method, user="ada", **fields):
        request = getattr(submissions_pb2, f"{method}Request")(**fields)
        return getattr(SubmissionServiceStub(self.channel), method)(request, metadata=bearer(self.tokens[user]))

    async def submit(self, data=None, user="ada", **header):
        data = data or zipped()
        header = {"bot": "bot", "ladders": ["main"], "size": len(data), **header}
        parts = [Part(header=header), Part(chunk=data[:10]), Part(chunk=data[10:])]
        token = await self.token(user)
        return (await SubmissionServiceStub(self.channel).Submit(iter(parts), metadata=bearer(token))).version

    async def checks(self, count):
        while len(self.arena.checks) < count:
            await self.settle()
        return self.arena.checks

    async def end_check(self, number, stage="PASSED", **report):
        check_id = (await self.checks(number))[number - 1].check_id
        await self.arena.send(checks=[host_pb2.CheckReport(check_id=check_id, stage=f"CHECK_STAGE_{stage}", **report)])
        await self.settle()

    async def versions(self, user="ada"):
        return list(reversed((await self.ask("ListVersions", user)).versions))

    async def active(self):
        return (await self.board())["ada/bot"].version


@pytest.fixture
async def desk(tmp_path):
    desk = Desk(tmp_path, submissions_a_day=3, challenge_matches_a_day=10, upload_limits=Limits(5000, 20_000, 5))
    desk.arena.hosted_slots = 4
    async with desk:
        await desk.add_ladder(house=["basic"])
        yield desk


async def refused(call, code):
    with pytest.raises(grpc.aio.AioRpcError) as raised:
        await (call.read() if hasattr(call, "read") else call)
    assert raised.value.code().name == code, raised.value.details()
    return raised.value.details()


async def test_a_version_plays_only_once_it_has_passed_and_a_failed_one_leaves_the_old_playing(desk):
    receipt = await desk.submit()
    assert (receipt.version, receipt.status, receipt.sha256) == (1, "queued", hashlib.sha256(zipped()).hexdigest())
    assert receipt.submitted_at == "2027-03-01T12:00:00+00:00" and "ada/bot" not in await desk.board()
    await desk.end_check(1)
    await desk.submit(zipped("broken"))
    await desk.end_check(2, "FAILED", log="SyntaxError\0", reason="It does not build.")
    assert await desk.active() == 1
    told = await desk.ask("GetVersionLog", bot="bot")
    assert (told.version.status, told.version.reason, told.log) == ("failed", "It does not build.", "SyntaxError")
    assert "failed its check" in await refused(desk.ask("ActivateVersion", bot="bot", version=2), "FAILED_PRECONDITION")


async def test_of_three_uploads_at_once_all_are_kept_and_the_last_good_one_is_active(desk):
    await desk.token("ada")
    receipts = await asyncio.gather(*(desk.submit() for _ in range(3)))
    assert sorted(receipt.version for receipt in receipts) == [1, 2, 3]
    for number, stage in (3, "FAILED"), (2, "PASSED"), (1, "PASSED"):
        await desk.end_check(number, stage)
    assert [version.status for version in await desk.versions()] == ["passed", "passed", "failed"]
    assert await desk.active() == 2
    assert [file.name for file in (desk.settings["data"] / "archives").iterdir()] == [f"{receipts[0].sha256}.zip"]


async def test_a_check_that_the_server_breaks_stays_queued_is_tried_again_and_uses_no_quota(desk, monkeypatch):
    monkeypatch.setattr(checks, "FIRST_RETRY_SECONDS", 0)
    await desk.submit()
    await desk.end_check(1, "BROKEN", reason="The disk is full.")
    (version,) = await desk.versions()
    assert version.status == "queued" and "The disk is full." in version.reason
    desk.site.on_upload()
    await desk.end_check(2)
    assert [(await desk.submit()).ahead for _ in range(3)] == [0, 1, 2]
    assert "next may come at 2027-03-02 12:00" in await refused(desk.submit(), "FAILED_PRECONDITION")
    await desk.pass_time(86_401)
    assert (await desk.submit()).version == 5


async def test_an_unchecked_upload_outlives_a_restart(desk):
    await desk.submit()
    await desk.checks(1)
    await desk.stop()
    await desk.start()
    await desk.arena.link()
    await desk.end_check(2)
    assert await desk.active() == 1


@pytest.mark.parametrize("lost", ["ladder", "arena"])
async def test_a_check_that_is_cut_short_uses_no_quota(desk, lost):
    await desk.submit()
    await desk.end_check(1, "BUILDING")
    if lost == "ladder":
        await desk.stop()
        with desk.site.database.write() as db:  # As after kill -9, which gives the ladder no time to note anything.
            db.execute(update(schema.versions).where(HOSTED).values(status="building", excused=False))
        await desk.start()
    await desk.arena.link()
    while (await desk.versions())[0].status != "queued":
        await desk.settle()
    assert "none of your quota" in (await desk.versions())[0].reason
    await desk.end_check(2)
    assert [(await desk.submit()).version for _ in range(3)] == [2, 3, 4]
    assert "3 times in 24 hours" in await refused(desk.submit(), "FAILED_PRECONDITION")


async def test_an_upload_a_second_before_the_deadline_counts_though_it_is_checked_after(desk):
    await desk.call("EditSeason", ladder="main", deadline="2027-03-01 12:01")
    await desk.pass_time(59)
    assert (await desk.submit()).submitted_at == "2027-03-01T12:00:59+00:00"
    await desk.pass_time(600)
    await desk.end_check(1)
    assert await desk.active() == 1
    assert "UTC" in await refused(desk.submit(), "FAILED_PRECONDITION")


async def test_a_final_is_pinned_against_uploads_and_rollbacks(desk):
    for number in (1, 2):
        await desk.submit(zipped(str(number)))
        await desk.end_check(number)
    desk.arena.holding = True
    final = desk.call("RunFinal", ladder="main")
    await final.read()
    assert "in its final" in await refused(desk.submit(), "FAILED_PRECONDITION")
    assert "in its final" in await refused(desk.ask("ActivateVersion", bot="bot"), "FAILED_PRECONDITION")
    await until(lambda: desk.arena.specs)
    archives = {seat.archive for spec in desk.arena.specs for seat in spec.seats if seat.archive}
    assert archives == {hashlib.sha256(zipped("2")).hexdigest()}
    final.cancel()


async def test_a_new_version_starts_near_the_old_with_a_wide_interval_and_a_rollback_restores_the_old(desk):
    await desk.submit()
    await desk.end_check(1)
    for strength, matches in (-2000, 25), (2000, 125):  # Sure losses, then sure wins.
        desk.arena.strength["ada/bot"] = strength
        await desk.play(matches=matches)
    old = (await desk.board())["ada/bot"]
    await desk.submit(zipped("2"))
    await desk.end_check(2)
    new = (await desk.board())["ada/bot"]
    assert (new.version, new.matches, new.running_elo) == (2, 0, old.running_elo)
    assert (
        old.elo > 1600 and new.elo == pytest.approx(old.elo, abs=50) and new.high - new.low > 4 * (old.high - old.low)
    )
    await desk.submit(zipped("3"))
    await desk.ask("ActivateVersion", bot="bot")
    await desk.end_check(3)
    back = (await desk.board())["ada/bot"]
    assert (back.version, back.matches) == (1, 150)


async def test_a_candidate_plays_challenges_unrated_and_under_a_quota(desk):
    await desk.submit(candidate=True)
    await desk.submit(user="bob")
    await desk.end_check(1)
    await desk.end_check(2)
    challenge = desk.ask("Challenge", bot="bot", rivals=["bob/bot"], matches=6)
    seats = [result.seat async for news in challenge for result in news.results]
    assert sorted(seats) == [0, 0, 0, 1, 1, 1]
    assert [[seat.bot for seat in spec.seats] for spec in desk.arena.specs].count(["ada/bot", "bob/bot"]) == 3
    assert await desk.records() == [] and "ada/bot" not in await desk.board()
    for fields, code, words in [
        ({"rivals": ["house:basic"], "matches": 5}, "FAILED_PRECONDITION", "you have 4 left"),
        ({"rivals": ["bob/bto"], "matches": 1}, "NOT_FOUND", "Did you mean 'bob/bot'"),
        ({"rivals": ["bob/bot"] * 2, "matches": 1}, "INVALID_ARGUMENT", "room for 1 to 1"),
    ]:
        assert words in await refused(desk.ask("Challenge", bot="bot", **fields), code)


async def test_a_check_takes_the_next_free_slot_ahead_of_rated_matches(desk):
    await desk.submit()
    await desk.end_check(1)
    desk.arena.holding = True
    reports = await desk.begin(matches=50)
    await desk.submit(zipped("2"))
    while desk.site.dispatcher.availability.checks < 1:
        await desk.settle()
    assert (len(desk.arena.specs), len(desk.arena.checks)) == (4, 1)
    await desk.arena.finish(desk.arena.specs[0])
    assert (len(desk.arena.specs), len(desk.arena.checks)) == (4, 2)
    reports.cancel()


@pytest.mark.parametrize(
    ("upload", "words"),
    [
        ({"size": 5001}, "over the limit"),
        ({"data": zipped("x" * 6000), "size": 100}, "over the limit"),
        ({"size": 4000}, "was to be 4,000 bytes"),
        ({"data": b"this is not a zip"}, "zip"),
        ({"data": zipped(name="../bot.py")}, "leaves the bot's folder"),
        ({"bot": "bob/bot"}, "letters"),
        ({"ladders": []}, "Name 1 to 32"),
    ],
    ids=range(7),
)
async def test_a_bad_upload_is_refused_and_nothing_is_kept(desk, upload, words):
    assert words in await refused(desk.submit(**upload), "INVALID_ARGUMENT")
    assert await desk.versions() == [] and not list(desk.settings["data"].glob("archives/*"))
