"""A ladder's house bots with parameters, and secret baselines, on a real server with its sandbox."""

import grpc
import pytest

from madang.errors import UsageError
from madang_ladder.ladder_settings import LadderSettings
from tests.operations.test_workers import SiteWithWorkers
from tests.support.campus import Campus
from tests.support.commands import refusal, wait_for, write
from tests.support.scripted_arena import until
from tests.support.services import Redis
from tests.support.site import Site
from tests.support.toolchains import require
from tests.web.visitor import Visitor

QUICK = {"options": {"rounds": "1"}}
BOT = """
    import json, sys

    for line in sys.stdin:
        message = json.loads(line)
        if start := message.get("match_start"):
            print("secret of EDITION", sorted(start["params"].items()), file=sys.stderr, flush=True)
        if turn := message.get("turn"):
            print(json.dumps({"turn_id": turn["turn_id"], "action": turn["legal_actions"][0]}), flush=True)
"""


@pytest.mark.parametrize(
    ("house", "cause"),
    [
        ("easy=serch@playouts=5", "Did you mean 'search'"),
        ("easy=search@playouts=many", "whole number"),
        ("easy=search@playouts", "Write it like"),
        ("basic:2", "Write it like"),
        ("ta/basic", "NAME=ta/basic"),
        ("strong=search@playouts=5", "NAME=search@playouts=5"),
        ("easy=random,Easy=basic", "Another house bot is called Easy"),
        ("a b=random", "holds a space"),
        (",".join(f"bot{n}=random" for n in range(33)), "at most 32"),
    ],
)
def test_a_bad_house_setting_says_what_to_write(house, cause):
    with pytest.raises(UsageError, match=cause):
        LadderSettings().changed({"game": "no-thanks", "min_players": 2, "house": house})


async def test_an_organiser_takes_baselines_only_from_the_staff_and_the_uploads_of_their_own_course(tmp_path):
    async with Campus(tmp_path) as campus:
        await campus.add_course("ai", ladder="ai-main", organiser="ann")
        await campus.add_course("games", ladder="games-main", organiser="gus")
        await campus.token("ta")
        await campus.call("AddPerson", course="games", person="ta", role="staff")
        secret = await campus.submit("ta", "games-main", bot="baseline", code="'for games'")

        def use(ladder, organiser):
            settings = {"house": {"bots": ["ta/baseline", "easy=search@playouts=50"]}}
            return campus.call("EditLadder", organiser, ladder=ladder, settings=settings)

        with pytest.raises(grpc.RpcError, match="ta is not staff of ai"):
            await use("ai-main", "ann")
        await campus.call("AddPerson", course="ai", person="ta", role="staff")
        with pytest.raises(grpc.RpcError, match="that you may read"):
            await use("ai-main", "ann")
        await use("games-main", "gus")
        assert (await campus.call("RenamePerson", person="ta", name="Tam Bell")).user != "ta"
        await campus.call("EditLadder", "gus", ladder="games-main", settings={"strikes": 4})
        await campus.begin("games-main", 1)
        seats = {seat.bot: seat for spec in await until(lambda: list(campus.arena.specs)) for seat in spec.seats}
        assert seats["house/baseline"].archive == secret.sha256
        assert (seats["house/easy"].house, seats["house/easy"].params) == ("search", {"playouts": "50"})


@pytest.mark.long
def test_search_plays_on_a_worker(tmp_path):
    require("bwrap")
    with Redis() as redis, SiteWithWorkers(tmp_path, redis) as site:
        site.add_ladder("main", house=["easy=search@playouts=2", "random"], move_ms=60_000, **QUICK)
        updates = site.start_round("main", 1)
        wait_for(lambda: "worker" in site.waiting(), site.waiting)
        site.worker()
        list(updates)
        assert list(map(lineup, site.records("main"))) == [{("house/easy", 1, 0), ("house/random", 0, 0)}]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("bwrap")
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


def folder_of(tmp_path, edition="one"):
    (tmp_path / "baseline").mkdir(exist_ok=True)
    write(tmp_path / "baseline" / "madang.toml", "[params]\ndepth = 3\nmood = 'calm'\n")
    return write(tmp_path / "baseline" / "bot.py", BOT.replace("EDITION", edition)).parent


def lineup(record):
    return {(seat["bot"], seat["version"], seat["strikes"]) for seat in record["seats"]}


@pytest.mark.long
def test_search_plays_under_a_name_of_its_own_and_a_change_is_a_new_version(site):
    site.add_ladder("named", house=["easy=search@playouts=2", "random"], move_ms=60_000, **QUICK)
    (record,) = site.play("named", 1)
    assert lineup(record) == {("house/easy", 1, 0), ("house/random", 0, 0)}
    site.run("ladder", "edit", "named", "--house", "easy=search@playouts=3,search@playouts=1")
    assert {("house/easy", 2, 0), ("house/search", 1, 0)} in map(lineup, site.play("named", 1))


@pytest.mark.long
def test_a_staff_upload_is_a_pinned_and_secret_house_bot(site, tmp_path):
    ta, ada = site.call("AddUser", name="ta", role="staff").token, site.add_user("ada")
    site.add_ladder("course", **QUICK)

    def edit(house):
        return "ladder", "edit", "course", "--house", house

    def log_of_a_new_match():
        before = site.records("course")
        (record,) = [one for one in site.play("course", 1) if one not in before]
        return record, site.run("logs", record["id"]).stdout

    site.run("submit", folder_of(tmp_path), "--ladder", "course", "--no-activate", token=ta)
    site.run("submit", folder_of(tmp_path, "ada"), "--ladder", "course", "--name", "mine", token=ada)
    assert "ada is not staff" in refusal(*edit("ada/mine"), status=1, env=site.as_user())
    assert "no version 2" in refusal(*edit("ta/baseline:2"), status=1, env=site.as_user())
    site.run(*edit("ta/baseline"))
    site.run("submit", folder_of(tmp_path, "two"), "--no-activate", token=ta)
    site.run("ladder", "edit", "course", "--strikes", 4)

    record, logs = log_of_a_new_match()
    assert lineup(record) == {("house/baseline", 1, 0), ("ada/mine", 1, 0)}
    assert "secret of one [('depth', '3'), ('mood', 'calm')]" in logs
    own = site.run("logs", record["id"], token=ada).stdout
    assert "secret of ada" in own and "secret of one" not in own
    for bot in "house/baseline", "ta/baseline":
        with pytest.raises(grpc.RpcError) as refused:
            list(site.call("DownloadVersion", ada, bot=bot, version=1))
        assert refused.value.code() == grpc.StatusCode.PERMISSION_DENIED
        refusal("logs", bot, status=1, env=site.as_user(ada))
    with Visitor(site.web) as visitor:
        assert visitor.get("/bots/house/baseline").status_code == 200
    for rival in "house:baseline", "house:search@playouts=1":
        assert "2 matches" in site.run("challenge", "mine", rival, "-n", 2, token=ada).stdout

    site.run(*edit("ta/baseline:2@depth=9"))
    record, logs = log_of_a_new_match()
    assert ("house/baseline", 2, 0) in lineup(record)
    assert "secret of two [('depth', '9'), ('mood', 'calm')]" in logs


@pytest.mark.long
def test_a_bot_that_connects_gets_its_parameters_and_search_can_connect(site, tmp_path):
    site.add_ladder("connected", move_ms=60_000, **QUICK)
    bot = site.connect(f"{folder_of(tmp_path)}@depth=7", site.add_user("bo"), "--ladder", "connected")
    site.connect("house:search@playouts=2", site.add_user("cy"), "--ladder", "connected")
    (record,) = site.play("connected", 1)
    assert lineup(record) == {("bo/baseline", 0, 0), ("cy/search", 0, 0)}
    bot.expect("[('depth', '7'), ('mood', 'calm')]")
