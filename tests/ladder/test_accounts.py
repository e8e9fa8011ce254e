"""Users, tokens, roles and the roster."""

import pytest

from madang.v1 import cups_pb2, host_pb2, ladder_pb2
from madang.v1.host_pb2_grpc import HostServiceStub
from madang_ladder.people import accounts
from madang_ladder.store.schema import metadata
from madang_ladder.uploads.logs import readable_logs
from tests.support.campus import Campus
from tests.support.scripted_arena import bearer, refusal

ANYONE = {"ListLadders", "GetLadder", "GetLeaderboard", "ListMatches", "GetMatch", "GetBotResults", "ListSeasons"}
ANYONE |= {"GetMarks", "ListCups", "GetCup"}
USERS = {"WhoAmI", "CreateSignInLink", "IssueToken", "ListEntries", "ChangeEntry"}
STAFF = {
    "ListUsers",
    "PauseLadder",
    "RunLadder",
    "StopRound",
    "ExtendDeadline",
    "GetGrades",
    "GetGradeFile",
    "ListSetAside",
    "ListAdminLog",
    "RunCup",
    "StopCup",
    "RevealCup",
}


async def status_of(stage, method, user):
    call = stage.call(method.name, user, **({"change": "choose"} if method.name == "ChangeEntry" else {}))
    return (await call.code()).name


@pytest.mark.parametrize("private", [False, True])
async def test_each_call_is_for_the_roles_that_the_protocol_names(tmp_path, private):
    async with Campus(tmp_path, private=private, failed_sign_ins_a_minute=0) as stage:
        await stage.token("ada")
        stage.tokens["tom"] = (await stage.call("AddUser", name="tom", role="staff")).token
        methods = [
            *ladder_pb2.DESCRIPTOR.services_by_name["LadderService"].methods,
            *cups_pb2.DESCRIPTOR.services_by_name["CupService"].methods,
        ]
        for user, allowed, refused in (
            ("mdg_wrong", set(), "UNAUTHENTICATED"),
            ("", set() if private else ANYONE, "UNAUTHENTICATED"),
            ("ada", ANYONE | USERS, "PERMISSION_DENIED"),
            ("tom", ANYONE | USERS | STAFF, "PERMISSION_DENIED"),
        ):
            statuses = {method.name: await status_of(stage, method, user) for method in methods}
            assert {name for name, status in statuses.items() if status != refused} == allowed
            assert "INTERNAL" not in statuses.values()


async def test_one_user_cannot_act_for_another_or_for_the_arena(stage):
    await stage.add_ladder()
    await stage.arena.connect("ada/a", "bob/b")
    await refusal(stage.call("IssueToken", "bob", name="ada"), "PERMISSION_DENIED")
    await refusal(stage.call("ChangeEntry", "bob", ladder="main", bot="ada/a", change="withdraw"), "PERMISSION_DENIED")
    host, admin = HostServiceStub(stage.channel), bearer(stage.tokens["admin"])
    await refusal(host.Admit(host_pb2.AdmitRequest(), metadata=admin), "UNAUTHENTICATED")
    await refusal(host.Host(metadata=admin).read(), "UNAUTHENTICATED")
    await refusal(host.FetchArchive(host_pb2.FetchArchiveRequest(), metadata=admin).read(), "UNAUTHENTICATED")

    stage.arena.quitters = {"ada/a"}
    await stage.play(matches=1)
    for user, logs in ("ada", ["ada/a is late"]), ("admin", ["ada/a is late"]), ("bob", []), ("", []):
        caller = accounts.authenticate(stage.site, stage.tokens.get(user, ""))
        found = readable_logs(stage.site, caller, stage.arena.specs[0].match_id)
        assert [seat.log for seat in found if seat.log] == logs


async def test_no_token_is_stored_and_a_rotated_or_revoked_one_cuts_off_its_bot(stage):
    await stage.add_ladder()
    await stage.arena.connect("ada/a", "bob/b", "cat/c")
    new = (await stage.call("IssueToken", "ada", rotate=True)).token
    await stage.call("RevokeTokens", name="BOB")
    await stage.settle()
    assert stage.arena.revoked == {stage.arena.online[bot].token_id for bot in ("ada/a", "bob/b")}
    for bot in "ada/a", "bob/b":
        await refusal(stage.arena.admit(bot), "UNAUTHENTICATED")
    assert (await stage.arena.admit("ada/A", ["MAIN"], token=new)).bot == "ada/a"
    stored = b"".join(path.read_bytes() for path in stage.settings["data"].glob("madang.db*"))
    with stage.site.database.read() as db:
        stored += repr([db.execute(table.select()).all() for table in metadata.sorted_tables]).encode()
    assert b"ada" in stored
    assert not [token for token in (new, *stage.tokens.values()) if token[4:].encode() in stored]


async def test_the_admins_token_is_kept_over_a_restart_unless_it_is_invalid(stage):
    first = stage.tokens["admin"]
    for given, kept in (first, True), (await stage.token("ada"), False):
        await stage.stop()
        stage.tokens["admin"] = given
        await stage.start()
        assert (stage.tokens["admin"] == given, (await stage.call("WhoAmI")).name) == (kept, "admin")


async def test_bad_requests_are_refused_with_the_cause_and_the_nearest_name(stage):
    await stage.add_ladder()
    for call, code, words in (
        (stage.call("AddUser", name="House"), "FAILED_PRECONDITION", "exists already"),
        (stage.call("AddUser", name="a/b"), "INVALID_ARGUMENT", "letters, digits"),
        (stage.call("AddUser", name="x", role="staf"), "INVALID_ARGUMENT", "Did you mean 'staff'"),
        (stage.call("GetLeaderboard", ladder="mian"), "NOT_FOUND", "Did you mean 'main'"),
        (stage.call("GetLeaderboard", ladder="\0" * 99_999), "NOT_FOUND", "Unknown ladder"),
        (stage.call("GetLeaderboard", ladder="main", season="9"), "NOT_FOUND", "Unknown season"),
        (stage.call("EditLadder", ladder="main", settings={"game": "astro-race"}), "INVALID_ARGUMENT", "cannot change"),
        (stage.add_ladder("MAIN"), "FAILED_PRECONDITION", "exists already"),
        (stage.add_ladder("x", game="nothanks"), "INVALID_ARGUMENT", "Did you mean 'no-thanks'"),
        (stage.add_ladder("x", players=13), "INVALID_ARGUMENT", "2 to 12 players, not 13"),
        (stage.add_ladder("x", max_players=2**32 - 1), "INVALID_ARGUMENT", "2 to 12 players"),
        (stage.add_ladder("x", house=["basci"]), "INVALID_ARGUMENT", "Did you mean 'basic'"),
        (stage.add_ladder("x", options={"round": "1"}), "INVALID_ARGUMENT", "Did you mean 'rounds'"),
        (stage.add_ladder("x", cron="nightly"), "INVALID_ARGUMENT", "nightly"),
        (stage.add_ladder("x", move_ms=0), "INVALID_ARGUMENT", "move-ms must be from 1"),
        (stage.add_ladder("x", matches_per_hour=0), "INVALID_ARGUMENT", "matches-per-hour must be from 1"),
        (stage.begin(matches=2_000_000), "INVALID_ARGUMENT", "1,000,000"),
        (stage.arena.admit("ada/a", []), "INVALID_ARGUMENT", "1 to 32 ladders"),
    ):
        assert words in await refusal(call, code)
    assert [ladder.name for ladder in (await stage.call("ListLadders")).ladders] == ["main"]


async def imported(stage, text, **fields):
    return (await stage.call("ImportRoster", file=text.encode(), filename="class.csv", **fields)).people


async def test_importing_again_makes_no_duplicates_even_with_new_columns(stage):
    first = await imported(stage, "name,email\n김민수,a@x.kr\n김민수,b@x.kr\nAda Lovelace,\nadmin,\n")
    assert [person.owner for person in first] == ["김민수", "김민수-2", "Ada-Lovelace", "admin-2"]
    assert len({person.token for person in first}) == 4
    again = await imported(stage, "ID;Name;Email\n2;김민수;B@x.kr\n1;김민수;a@x.kr\n3;Ada Lovelace;\n4;New;\n")
    assert [(person.owner, person.added, bool(person.token)) for person in again] == [
        ("김민수-2", False, False),
        ("김민수", False, False),
        ("Ada-Lovelace", False, False),
        ("New", True, True),
    ]
    assert (await stage.call("WhoAmI", first[0].token)).name == "김민수"
    [renamed] = await imported(stage, "id,name\n1,Minsu Kim\n", rotate=True)
    assert (renamed.owner, renamed.email) == ("김민수", "a@x.kr")
    await refusal(stage.call("WhoAmI", first[0].token), "UNAUTHENTICATED")


async def test_an_import_that_fails_on_its_last_line_adds_nobody(stage):
    await imported(stage, "name,id\nKim,1\nKim,2\n")
    before = await stage.call("ListUsers")
    assert "line 3" in await refusal(imported(stage, "name\nNew\nKim\n"), "FAILED_PRECONDITION")
    assert await stage.call("ListUsers") == before


async def test_a_team_is_one_owner_and_grades_have_a_row_for_everybody(stage):
    roster = await imported(stage, "name,team\nAda,Red\nBob,red\nCat,Blue\nDan,\n")
    assert [person.owner for person in roster] == ["Red", "Red", "Blue", "Dan"]
    stage.tokens |= {person.owner: person.token for person in roster}
    [moved] = await imported(stage, "name,team\nBob,Blue\n")
    assert (moved.owner, moved.moved_from) == ("Blue", "Red")
    await stage.add_ladder(house=["basic"])
    stage.arena.strength = {"Red/good": 2000, "Blue/b": -2000}
    for bot in "Red/good", "Blue/b":  # Only a bot that is here alone is sure to meet the house bot.
        await stage.arena.connect(bot)
        await stage.play(matches=1)
        await stage.arena.leave(bot)
    await stage.arena.connect("Red/good", "Red/poor", "Blue/b", "guest/g")
    await stage.play(matches=78)
    found = await stage.call("GetGrades", ladder="main")
    assert [(grade.name, grade.standing.bot) for grade in found.grades] == [
        ("Ada", "Red/good"),
        ("Bob", "Blue/b"),
        ("Cat", "Blue/b"),
        ("Dan", ""),
        ("guest", "guest/g"),
    ]
    assert [dict(grade.against) for grade in found.grades[:2]] == [{"house/basic": 1}, {"house/basic": 0}]
