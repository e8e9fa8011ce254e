"""A private cup gives nothing away. Every RPC and route is tried, so a new one needs no word here."""

import json
import logging
import re

import httpx
import pytest

from madang_games.replay import verify
from madang_ladder import backup
from tests.courses.test_outsiders import ROSTER, Targets, call, routes, rpcs, visit
from tests.support.campus import PlayingArena
from tests.support.cups import ON_BOTH_DATABASES, CupStage, match_ids, tables
from tests.support.scripted_arena import refusal, until

pytestmark = pytest.mark.long

READING = re.compile("Get|List|Export|Narrate|Render|Download|WhoAmI")
LEFT_OUT = {"RevealCup", "StopCup", "DeleteCup", "RunCup", "RunLadder", "RunFinal"}
"""These would end the secret, or wait for the matches that the test holds. The cup's calls answer as GetCup does."""
POSTS_LEFT_OUT = re.compile("/cups/|/account/token")
"""These would end the secret, or revoke the token that the test uses."""
# Forms' tokens, and metrics of the process and of the requests themselves.
NOISE = re.compile(r"[0-9a-f]{32,}|^madang_(ladder_|rate_limited).*", re.MULTILINE)


@pytest.fixture
async def campus(tmp_path):
    campus = CupStage(tmp_path, web_port=0, requests_a_minute=0, failed_sign_ins_a_minute=0)
    campus.arena = PlayingArena(campus)
    async with campus:
        await campus.add_course("hush-course", ROSTER, "hush-ladder")
        await campus.submit("Hush-Ada", "hush-ladder", bot="hush-bot")
        await campus.submit("Hush-Bob", "hush-ladder", code="...")  # Only its archive tells a sealed seat's bot.
        await campus.play("hush-ladder", 2)
        await campus.create("hush-cup", "hush-ladder", private=True, matches=1)
        async with httpx.AsyncClient(base_url=campus.ladder.web, trust_env=False, timeout=60) as campus.browser:
            yield campus


async def answers(campus, user, matches, changing=False):
    """By RPC or route, what comes back. Those that take a match are asked for each of `matches`."""
    found = {}
    for at, match in enumerate(matches):
        targets = Targets("hush", match) | {"number": "2"}  # The first table is a bye.
        for module, method in rpcs():
            wanted = not at or "id" in method.input_type.fields_by_name
            if wanted and bool(READING.match(method.name)) != changing and method.name not in LEFT_OUT:
                found[method.name, at] = await call(campus, module, method, targets, user)
        for verb, route in routes(campus):
            wanted = not at or "{id}" in route.path
            if wanted and (verb == "POST") == changing and not POSTS_LEFT_OUT.search(route.path):
                found[f"{verb} {route.path}", at] = await visit(campus, campus.browser, verb, route, targets, user)
    for match in matches:
        found = {key: (status, text.replace(match, "MATCH")) for key, (status, text) in found.items()}
    return {key: (status, NOISE.sub("", text)) for key, (status, text) in found.items()}


def bots_in(spec):
    return {seat.archive or seat.house for seat in spec.seats}


async def test_nothing_that_anybody_can_read_changes_while_a_private_cup_is_played(campus, caplog):
    caplog.set_level(logging.DEBUG, "madang_ladder")
    arena, users, nowhere = campus.arena, ("admin", "Hush-Ada"), ("y" * 12, "z" * 12)
    arena.specs.clear()
    arena.holding = True
    await campus.call("PauseLadder", ladder="hush-ladder", paused=True)
    await campus.start_cup("hush-cup")
    before = {user: await answers(campus, user, nowhere) for user in users}
    assert not arena.specs and "hush-bot" in before["admin"]["GetCup", 0][1]
    assert {status for (name, _), (status, _) in before["admin"].items() if "/cups" in name} == {200}

    await campus.call("PauseLadder", ladder="hush-ladder", paused=False)
    await campus.settle()

    async def reach_the_final():
        await arena.finish()
        await campus.settle()
        return bots_in(arena.specs[-1]) != bots_in(arena.specs[0])

    await until(reach_the_final)  # After a tie, the semi-final has a second match.
    await campus.call("PauseLadder", ladder="hush-ladder", paused=True)
    await campus.settle()
    sealed = (arena.specs[0].match_id, next(iter(arena.held.values())).match_id)
    for user in users:
        after = await answers(campus, user, sealed)
        changed = {name for (name, at), answer in after.items() if answer != before[user][name, at]}
        # The admin log tells of the two pauses.
        assert changed <= {"ListAdminLog", "GET /admin"}, user
        for name in changed:
            assert after[name, 0][1].lower().count("hush-bot") == before[user][name, 0][1].lower().count("hush-bot")
    log = (await campus.call("ListAdminLog")).actions
    assert [line.action for line in log[:4]] == ["ladder pause", "ladder resume", "cup run", "ladder pause"]

    assert not re.search("hush-bot|/bot|house/", f"{arena.specs} {caplog.text}")
    for key, (status, text) in (await answers(campus, "admin", sealed, changing=True)).items():
        assert status not in (500, "INTERNAL") and "confidential log" not in text, key
        assert key[0] != "VoidMatch" or status == "NOT_FOUND"


async def test_a_sealed_match_is_not_counted_while_it_waits_nor_named_when_it_breaks(campus):
    campus.arena.holding = True
    await campus.create("long", "hush-ladder", private=True, matches=6)
    await campus.start_cup("long")
    metrics = (await campus.browser.get("/metrics")).text
    assert len(campus.arena.held) == 2 and "queued_matches 0.0" in metrics and "running_matches 0.0" in metrics
    while not (aside := (await campus.call("ListSetAside")).matches):
        await campus.arena.finish(void="The sandbox broke.")
        await campus.settle()
    assert [list(match.bots) for match in aside] == [["(sealed)"]] * len(aside)


async def test_a_reveal_brings_one_round_with_its_records_and_logs_under_the_names_of_today(campus):
    assert "madang cup run" in await refusal(campus.call("RevealCup", cup="hush-cup"), "FAILED_PRECONDITION")
    campus.arena.specs.clear()
    hidden = await campus.play_cup("hush-cup")
    assert (hidden["state"], hidden["winner"], match_ids(hidden)) == ("played", "", [])
    assert tables(hidden)[-1]["bots"] == tables(hidden)[0]["bots"] == [hidden["entries"][0]["bot"]]
    await campus.call("RenamePerson", person="Hush-Bob", name="Robert")
    assert "hush-cup" in await refusal(campus.call("ErasePerson", person="Robert"), "FAILED_PRECONDITION")

    for _ in range(2):
        await campus.call("RevealCup", cup="hush-cup", round=1)
    half = await campus.cup("hush-cup")
    assert not half["winner"] and len(tables(half)[-1]["bots"]) == 3 and not tables(half)[-1]["matches"]
    for spec in campus.arena.specs:
        found = await campus.call("GetMatch", id=spec.match_id).code()
        assert found.name == ("OK" if spec.match_id in match_ids(half) else "NOT_FOUND")

    await campus.call("RevealCup", cup="hush-cup")
    cup = await campus.cup("hush-cup")
    assert sorted(match_ids(cup)) == sorted(spec.match_id for spec in campus.arena.specs) and cup["state"] == "over"
    for table in tables(cup):
        for match in table["matches"]:
            verify(record := await campus.record(match))
            assert sorted(seat["bot"] for seat in record["seats"]) == sorted(table["bots"])
            assert "confidential log" in str(await campus.call("GetMatchLogs", id=match))
    assert "All of hush-cup" in await refusal(campus.call("RevealCup", cup="hush-cup"), "FAILED_PRECONDITION")
    await campus.call("ErasePerson", person="Robert")
    assert "Robert" in json.dumps(cup) and "Robert" not in json.dumps(await campus.cup("hush-cup"))


async def test_it_is_not_known_whether_a_second_final_was_played_until_the_first_is_revealed(stage):
    await stage.add_ladder()
    bots = await stage.enter(2)
    await stage.create("once", double=True, private=True)
    await stage.play_cup("once")
    await stage.create("twice", double=True, private=True)
    stage.arena.holding = True
    await stage.start_cup("twice")
    await stage.arena.finish()
    stage.arena.strength[bots[1]] = 10_000
    await stage.release()
    await stage.played("twice")

    async def reveal(name):
        await stage.call("RevealCup", cup=name)
        return await stage.cup(name)

    once, twice = await reveal("once"), await reveal("twice")
    assert once["rounds"][1:] == twice["rounds"][1:] and once["rounds"][2]["if_needed"]
    once, twice = await reveal("once"), await reveal("twice")
    assert [(len(cup["rounds"]), cup["winner"]) for cup in (once, twice)] == [(2, bots[0]), (3, "")]
    assert (await reveal("twice"))["winner"] == bots[1]


@ON_BOTH_DATABASES
async def test_a_bot_that_is_disqualified_before_the_reveal_does_not_go_on(stage):
    await stage.add_ladder()
    bots = await stage.enter(8)
    await stage.create(private=True)
    await stage.play_cup()
    await stage.call("RevealCup", cup="cup")
    await stage.call("Disqualify", ladder="main", bot=bots[0])
    await stage.played()
    await stage.call("RevealCup", cup="cup", all=True)
    cup = await stage.cup()
    assert (tables(cup)[0]["advancing"], tables(cup)[-1]["bots"]) == ([bots[0]], [bots[1], bots[3]])


async def test_a_backup_keeps_the_sealed_matches(campus, tmp_path, database):
    await campus.play_cup("hush-cup")
    with (saved := tmp_path / "site.zip").open("wb") as file:
        backup.back_up(campus.settings["data"], None, file, saved, lambda *_: None)
    await campus.call("RevealCup", cup="hush-cup", all=True)
    revealed = await campus.cup("hush-cup")
    restored = CupStage(tmp_path / "restored", database=database)
    restored.tokens = campus.tokens
    backup.restore(saved, restored.settings["data"], database, lambda *_: None)
    async with restored:
        assert not match_ids(await restored.cup("hush-cup"))
        await restored.call("RevealCup", cup="hush-cup", all=True)
        assert (await restored.cup("hush-cup"))["rounds"] == revealed["rounds"]
        assert await restored.record(last := match_ids(revealed)[-1]) == await campus.record(last)
