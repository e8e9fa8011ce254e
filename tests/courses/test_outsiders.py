"""Goes through every RPC and every route as people from outside a course.

Requests are filled in by the names of their fields, so a new RPC or route is tried without a word here. One whose
fields are all unknown fails until it is added to `Targets`, or to `NAMES_NOTHING_IN_A_COURSE`.
"""

import importlib
import pkgutil
import re
from contextlib import suppress

import grpc
import httpx
import pytest
from sqlalchemy import select
from starlette.routing import Route

import madang.v1
from madang_ladder.people import sessions
from madang_ladder.site import Caller
from madang_ladder.store import lookup, schema
from madang_ladder.web.app import make_app
from madang_ladder.web.page_request import Web
from tests.support.campus import Campus
from tests.support.scripted_arena import HOST_TOKEN, bearer, until

# Every name in the course holds "hush". All that only its staff or an owner may read holds "confidential".
ROSTER = """name,email,id,team
Hush Ada,confidential-ada@example.edu,confidential-1,Hush Team
Hush Bob,confidential-bob@example.edu,confidential-2,
Both,both@example.edu,3,Hush Team
"""
OTHER_ROSTER = "name,email,team\nStudent,student@example.edu,Team 1\nBoth,both@example.edu,Team 1\n"
OUTSIDERS = ("", "Student", "organiser", "site-staff")
NAMES_NOTHING_IN_A_COURSE = {
    # The arena's own calls, which need the host token.
    "FetchArchive",
    "Host",
    # A login is about the caller alone.
    "verifier",
    # Madang's own games and practice tables are the same for everybody. test_own_game.py tries a course's own game.
    "game",
    "language",
    "table",
    "anything",
}
FORM_FIELDS = {
    "name": "new",
    "text": "Hello",
    "timezone": "UTC",
    "game": "no-thanks",
    "players": "3",
    "top": "2",
    "round": "all",
    "change": "create",
    "season": "1",
    "deadline": "2037-01-01",
    "until": "2037-02-01",
    "early": "on",
    "invitation": "1",
    "rules": "rule,points\nplays,1",
    "filename": "eve.csv",
    "content": "bmFtZQpFdmUK",
    "email": "eve@example.edu",
}
"""With these, the forms of a course's pages would work for its organiser."""
MAKE_THE_NAME = {"AddUser", "CreateCourse", "CreateCup", "CreateLadder", "StartSeason", "EditSeason", "RenamePerson"}
"""Their `name` is a new one, and not a user's."""


class Targets(dict):
    """By the name of a request's field or of a route's parameter, a value that points into the course."""

    def __init__(self, word, match):
        super().__init__(
            course=f"{word}-course",
            cup=f"{word}-cup",
            ladder=f"{word}-ladder",
            ladders=[f"{word}-ladder"],
            bot=f"{word}-Team/{word}-bot",
            rivals=["house/basic"],
            owner=f"{word}-Team",
            person=f"{word}-Ada",
            name=f"{word}-Ada",
            id=match,
            ids=[match],
        )


def rpcs():
    """All but Play, which the arena serves by asking Admit."""
    modules = [name for _, name, _ in pkgutil.iter_modules(madang.v1.__path__) if name.endswith("_pb2")]
    for module in (importlib.import_module(f"madang.v1.{name}") for name in modules):
        for service in module.DESCRIPTOR.services_by_name.values():
            yield from ((module, method) for method in service.methods if service.name != "ArenaService")


def request_for(module, method, targets, token):
    kind = getattr(module, method.input_type.name)
    if method.name == "Submit":
        return kind(header={"bot": "mine", "ladders": targets["ladders"], "size": 10})
    if method.name == "Admit":
        return kind(token=token, hello={"bot": "mine", "ladders": targets["ladders"]})
    if method.name == "WithdrawInvitation":
        return kind(course=targets["course"], id=1)
    texts = [field.name for field in method.input_type.fields if field.type == field.TYPE_STRING]
    filled = {name: targets[name] for name in texts if name in targets}
    assert filled or not texts or {method.name, *texts} & NAMES_NOTHING_IN_A_COURSE, f"Tell this test of {method.name}."
    plain = {"name": "new"} if method.name in MAKE_THE_NAME else {}
    plain |= {"change": {"ChangeTeam": "create"}.get(method.name, "withdraw"), "matches": 1, "text": "Hello"}
    plain |= {"file": b"name\nEve\n", "deadline": "2037-01-01"}
    fields = method.input_type.fields_by_name
    return kind(
        **filled
        | {name: value for name, value in plain.items() if name in fields and name in (*texts, "file", "matches")}
    )


async def call(campus, module, method, targets, user):
    """The status, and all that was sent back."""
    token = campus.tokens.get(user, "")
    request = request_for(module, method, targets, token)
    answer = getattr(module, method.output_type.name)
    stub = campus.channel.unary_stream(
        f"/{method.containing_service.full_name}/{method.name}", type(request).SerializeToString, answer.FromString
    )
    stream, parts = stub(request, metadata=bearer(HOST_TOKEN if method.name == "Admit" else token)), []
    with suppress(grpc.RpcError):
        async for part in stream:
            parts.append(str(part))
    return (await stream.code()).name, "".join(parts) + (await stream.details() or "")


def routes(campus):
    for route in make_app(Web(campus.site)).routes:
        if isinstance(route, Route):
            yield from ((verb, route) for verb in route.methods - {"HEAD"})


async def visit(campus, browser, verb, route, targets, user, **headers):
    values = dict.fromkeys(NAMES_NOTHING_IN_A_COURSE, "no-thanks") | dict.fromkeys(("number", "round", "index"), "1")
    values |= targets | {"name": targets["bot"].partition("/")[2] if "{owner}" in route.path else targets["course"]}
    assert route.param_convertors.keys() <= values.keys(), f"Tell this test of {route.path}."
    browser.cookies.clear()
    if user:
        with campus.site.database.read() as db:
            caller = Caller(lookup.find_user(db, user).id)
        browser.cookies["madang_session"] = sessions.begin(campus.site, caller)
    form = {name: targets[name] for name in ("course", "ladder", "owner", "person")} | {"action": "pause"}
    form |= FORM_FIELDS
    if verb == "POST":
        form["csrf"] = headers["x-csrf-token"] = re.search(
            r'name="csrf" value="(\w+)"', (await browser.get("/sign-in")).text
        )[1]
    query = {"ladder": targets["ladder"], "name": "mine"} if route.path == "/account/upload" else {}
    sent = {"data": form} if verb == "POST" else {}
    async with browser.stream(verb, route.path_format.format(**values), params=query, headers=headers, **sent) as page:
        is_stream = "event-stream" in page.headers.get("content-type", "")
        body = await anext(page.aiter_bytes()) if is_stream else await page.aread()
    return page.status_code, body.decode(errors="replace")


def stored(campus):
    """Every row that an outsider has no business changing."""
    theirs = {"tokens": "Hush", "browser_sessions": None, "admin_log": None, "history": None}
    with campus.site.database.read() as db:
        rows = {
            name: set(db.execute(select(table))) for name, table in schema.metadata.tables.items() if name not in theirs
        }
        in_course = schema.users.c.name.like("Hush%") | (schema.users.c.name == "Both")
        return rows | {"tokens": set(db.execute(select(schema.tokens).join(schema.users).where(in_course)))}


@pytest.fixture
async def campus(tmp_path):
    async with Campus(tmp_path, web_port=0, requests_a_minute=0, failed_sign_ins_a_minute=0) as campus:
        await campus.add_course("hush-course", ROSTER, "hush-ladder", private=True, description="Hush, now.")
        await campus.add_course("other", OTHER_ROSTER, "other-ladder", "organiser")
        await campus.call("CreateInvitation", course="hush-course")
        await campus.call("Announce", course="hush-course", text="Hush!")
        campus.tokens["site-staff"] = (await campus.call("AddUser", name="site-staff", role="staff")).token
        await campus.submit("Hush-Ada", "hush-ladder", bot="hush-bot", code="confidential = 1")
        await campus.submit("Both", "other-ladder")
        await campus.play("hush-ladder", 2)
        await campus.call("CreateCup", name="hush-cup", ladder="hush-ladder", top=3, private=True)
        await campus.send("Hush-Bob", "hush-ladder", bot="hush-waiting")
        campus.arena.holding = True
        await campus.begin("hush-ladder", 1)
        [playing] = await until(lambda: list(campus.arena.held.values()))
        campus.matches = ((await campus.records("hush-ladder"))[0]["id"], playing.match_id)
        async with httpx.AsyncClient(base_url=campus.ladder.web, trust_env=False, timeout=60) as campus.browser:
            yield campus


async def everything(campus, user, word, matches):
    """By RPC or route, its status and answer. Those that take a match are asked for a stored one and one in play."""
    answers = {}
    for at, match in enumerate(matches):
        targets = Targets(word, match)
        for module, method in rpcs():
            if not at or "id" in method.input_type.fields_by_name:
                answers[method.name, at] = await call(campus, module, method, targets, user)
        for verb, route in routes(campus):
            if (not at or "{id}" in route.path) and route.path != "/account/token":
                answers[f"{verb} {route.path}", at] = await visit(campus, campus.browser, verb, route, targets, user)
    return answers


def without_echo(text, word, matches):
    """A refusal may repeat what was asked. A form's hidden tokens differ each time."""
    text = re.sub("[0-9a-f]{32,}", "", text)
    asked = [value for value in Targets(word, "").values() if value and isinstance(value, str)]
    for value in sorted([*asked, *matches], key=len, reverse=True):
        text = text.replace(value, "X")
    return text


@pytest.mark.long
async def test_to_outsiders_a_private_course_is_like_one_that_does_not_exist(campus):
    before, nowhere = stored(campus), ("0" * 12, "1" * 12)
    for user in OUTSIDERS:
        real = await everything(campus, user, "hush", campus.matches)
        made_up = await everything(campus, user, "hash", nowhere)
        for key, (status, text) in real.items():
            assert status == made_up[key][0] and status not in (500, "INTERNAL"), (user, key, text)
            if status in (200, "OK") and "live" not in key[0]:
                assert not re.search("|".join(("hush", "confidential", *campus.matches)), text, re.I), (user, key)
            else:
                assert without_echo(text, "hush", campus.matches) == without_echo(made_up[key][1], "hash", nowhere)
    assert stored(campus) == before


@pytest.mark.long
async def test_outsiders_and_students_change_nothing_and_read_no_work_in_a_public_course(campus):
    await campus.call("EditCourse", course="hush-course", settings={"private": False})
    before = stored(campus)
    for user in ("", "Student", "organiser"):
        answers = await everything(campus, user, "hush", campus.matches)
        for key, (status, text) in answers.items():
            assert status not in (500, "INTERNAL") and "confidential" not in text, (user, key, text)
        # The requests do point into the course, so the refusals above are no accident.
        for name in ("GetCup", "GET /cups/{cup}", "GET /cups/{cup}/present"):
            assert "hush-bot" in answers[name, 0][1], name
        for name in ("GetCourse", "GetLeaderboard", "GetMatch", "GET /matches/{id}", "GET /bots/{owner}/{name}"):
            assert answers[name, 0][0] in ("OK", 200) and "hush" in answers[name, 0][1].lower(), name
        assert "event: start" in answers["GET /matches/{id}/live", 1][1]
    assert stored(campus) == before


async def test_a_page_that_is_rendered_once_for_many_keeps_insiders_and_outsiders_apart(campus):
    pages = [route for _, route in routes(campus) if route.path in ("/", "/ladders/{ladder}", "/cups/{cup}")]
    for route in pages:
        for user in ("Hush-Bob", "Student", "", "Both"):
            targets, refresh = Targets("hush", ""), {"x-refresh": "1"}
            _, text = await visit(campus, campus.browser, "GET", route, targets, user, **refresh)
            assert ("hush-bot" in text) == (user in ("Hush-Bob", "Both")), (route.path, user)
    assert len(pages) == 3
