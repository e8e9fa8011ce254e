"""From an author's folder to rated matches, on a real server with its sandbox."""

import json
import random
import subprocess
import zipfile

import grpc
import pytest

from madang.v1 import cups_pb2, ladder_pb2, submissions_pb2
from tests.support.commands import json_lines, madang, refusal, write
from tests.support.raw_bot import RawBot
from tests.support.site import Site
from tests.support.toolchains import require

BOT = """
    import json, sys

    print("my secret plan", file=sys.stderr)
    for line in sys.stdin:
        if turn := json.loads(line).get("turn"):
            move = {"turn_id": turn["turn_id"], "action": turn["legal_actions"][0], "note": "my secret note"}
            print(json.dumps(move), flush=True)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("bwrap")
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.mark.long
def test_an_author_logs_in_submits_reads_logs_and_rolls_back(site, tmp_path):
    site.add_ladder("spring", house=["random"], options={"rounds": "1"})
    options = {"cwd": tmp_path, "env": {"MADANG_CONFIG_DIR": str(tmp_path / "config")}}
    (tmp_path / "mybot" / ".venv").mkdir(parents=True)
    (tmp_path / "mybot" / ".venv" / "python").touch()
    source = write(tmp_path / "mybot" / "bot.py", BOT)
    assert "token is wrong" in refusal("login", site.address, "--token", "wrong", status=1, **options)
    assert "as grace" in madang("login", site.address, input=site.add_user("grace") + "\n", **options).stdout

    first = madang("submit", "mybot", "--ladder", "spring", "--json", **options)
    assert {"bot": "grace/mybot", "version": 1, "status": "passed"}.items() <= json.loads(first.stdout).items()
    assert ".venv" in first.stderr and "SHA-256" in first.stderr
    write(source, "import numpyy")
    assert "No module named 'numpyy'" in madang("submit", "mybot", status=1, **options).stderr
    (record,) = site.play("spring", 1)
    assert {(seat["bot"], seat["version"]) for seat in record["seats"]} == {("grace/mybot", 1), ("house/random", 0)}
    assert record["id"] in madang("logs", "mybot", "--version", 1, **options).stdout
    assert "my secret plan\n[note on decision" in madang("logs", record["id"], **options).stdout

    write(source, BOT.replace("plan", "scheme"))
    assert "madang activate mybot 3" in madang("submit", "mybot", "--no-activate", **options).stdout
    assert "2 matches" in madang("challenge", "mybot", "house:basic", "-n", 2, **options).stdout
    assert len(site.records("spring")) == 1
    assert "version 3 now plays" in madang("activate", "mybot", 3, **options).stdout
    assert "version 1 now plays" in madang("rollback", "mybot", **options).stdout
    listed = json.loads(madang("versions", "--json", **options).stdout)
    assert [(one["status"], one["active_in"]) for one in listed] == [
        ("passed", []),
        ("failed", []),
        ("passed", ["spring"]),
    ]
    madang("download", "mybot", "--version", 2, **options)
    assert zipfile.ZipFile(tmp_path / "mybot-2.zip").read("bot.py") == b"import numpyy"
    assert "512 MB" in madang("limits", **options).stdout


def test_a_folder_with_no_clear_entry_point_is_refused_before_it_costs_a_submission(site, tmp_path):
    site.add_ladder("unclear")
    token = site.add_user("unclear")
    for name in ("one.py", "two.py"):
        write(tmp_path / name, BOT)
    assert "madang.toml" in refusal("submit", tmp_path, "--ladder", "unclear", env=site.as_user(token))
    assert not site.call("ListVersions", token).versions


@pytest.mark.long
def test_no_call_lets_one_user_read_replace_or_play_as_anothers_bot(site, tmp_path):
    site.add_ladder("main", house=["random"], options={"rounds": "1"})
    ada, eve, bot = site.add_user("ada"), site.add_user("eve"), write(tmp_path / "bot.py", BOT)
    site.run("submit", bot, "--ladder", "main", token=ada)
    (record,) = site.play("main", 1)
    site.run("rubric", "set", "main", write(tmp_path / "rubric.csv", "rule,points\nplays,10\n"))
    site.call("CreateCup", name="gala", ladder="main", top=2)
    before = site.call("ListVersions", ada), site.call("ListEntries", ada), site.call("GetLadder", ladder="main")
    aim = {"bot": "ada/bot", "name": "ada", "owner": "ada", "ladder": "main", "id": record["id"], "version": 1}
    aim |= {"change": "withdraw", "role": "author", "rivals": ["house/random"], "matches": 1, "cup": "gala"}
    answered = set()
    for module in ladder_pb2, submissions_pb2, cups_pb2:
        for method in (method for service in module.DESCRIPTOR.services_by_name.values() for method in service.methods):
            fields = {name: value for name, value in aim.items() if name in method.input_type.fields_by_name}
            try:
                if method.name == "Submit":
                    header = {"bot": "ada/bot", "ladders": ["main"]}
                    response = site.remote(eve).Submit(iter([module.SubmitRequest(header=header)]))
                else:
                    response = site.call(method.name, eve, **fields)
                text = str(list(response) if method.server_streaming else response)
            except grpc.RpcError as error:
                expected = "INVALID_ARGUMENT" if method.name == "Submit" else "PERMISSION_DENIED"
                assert error.code().name == expected, (method.name, error.details())
                text = error.details()
            else:
                answered.add(method.name)
            assert "secret" not in text and ada not in text
    own = {"WhoAmI", "GetMarks", "CreateSignInLink", "ListEntries"}
    public = {"ListLadders", "GetLadder", "GetLeaderboard", "ListMatches", "GetMatch", "GetBotResults", "ListSeasons"}
    assert answered == own | public | {"GetLimits", "ListCups", "GetCup"}
    with RawBot(site, eve, "main", name="ada/bot") as impostor:
        assert impostor.ending()[0] == grpc.StatusCode.INVALID_ARGUMENT
    assert before == (
        site.call("ListVersions", ada),
        site.call("ListEntries", ada),
        site.call("GetLadder", ladder="main"),
    )
    assert json.loads(site.run("submit", bot, "--ladder", "main", "--json", token=eve).stdout)["bot"] == "eve/bot"
    assert all("my secret plan" in str(site.call("GetMatchLogs", token, id=record["id"])) for token in (ada, None))


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("language", ["python", "go", "rust", "java", "javascript", "cpp"])
def test_each_kit_goes_from_new_to_rated_matches_of_both_games(site, tmp_path, language):
    require(language)
    ladders = {game: f"{language}-{game}" for game in ("no-thanks", "astro-race")}
    for game, ladder in ladders.items():
        site.add_ladder(ladder, game, players=3, house=["basic", "random"])
    madang("new", tmp_path / "kit", "--language", language)
    flags = [f"--ladder={ladder}" for ladder in ladders.values()]
    site.run("submit", tmp_path / "kit", *flags, token=site.add_user(language), timeout=300)
    for ladder in ladders.values():
        seats = [seat for record in site.play(ladder, 3) for seat in record["seats"] if seat["version"]]
        assert [(seat["bot"], seat["strikes"], seat["forfeited"]) for seat in seats] == [
            (f"{language}/kit", 0, False)
        ] * 3


@pytest.mark.long
def test_a_submitted_bot_reads_30_megabytes_of_weights_that_git_ignores(site, tmp_path):
    site.add_ladder("heavy", house=["random"])
    weights = random.Random(0).randbytes(30 << 20)
    (tmp_path / "weights.bin").write_bytes(weights)
    write(tmp_path / ".gitignore", "*.bin\n")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    write(
        tmp_path / "bot.py",
        f"    import numpy; assert numpy.fromfile('weights.bin', 'u1').sum() == {sum(weights)}{BOT}",
    )
    site.run("submit", tmp_path, "--name", "heavy", "--ladder", "heavy", token=site.add_user("heavy"))
    site.play("heavy", 1)
    (record,) = json_lines(site.run("matches", "heavy", "--json").stdout)
    assert not any(decision["fallback"] for decision in record["decisions"])
