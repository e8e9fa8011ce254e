"""The organiser's guide, run as it is written against a real server."""

import csv
import json
import shlex
import sys

import pytest

from madang_ladder.contests.config_file import parse_config
from tests.support.commands import madang, refusal
from tests.support.manual import blocks_in, page
from tests.support.site import Site


def blocks(language):
    return blocks_in(language, page("organiser"))


def rows(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")  # Excel takes it for UTF-8 only with this mark.
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_guides_config_file_is_valid():
    assert [ladder.name for ladder in parse_config(blocks("toml")[0].encode(), "madang.toml")] == ["course", "연습"]


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_guide_goes_from_roster_to_grades(tmp_path):
    (tmp_path / "class.csv").write_text(blocks("csv")[0] + "=1+1,,20270005,,\n", encoding="cp949")
    (tmp_path / "rubric.csv").write_text(blocks("csv")[1])
    with Site(tmp_path) as site:
        printed = {}
        for line in "".join(blocks("sh")).splitlines():
            if "ladder run" in line:
                tokens = {row["user"]: row["token"] for row in rows(tmp_path / "tokens.csv")}
                for user in "Ada-Lovelace", "김민수":
                    site.connect("house:basic", tokens[user], "--name", "mybot", "--ladder", "course")
            done = madang(*shlex.split(line)[1:], cwd=tmp_path, env={"MADANG_DATA": str(site.data)}, timeout=300)
            printed[line] = done.stdout + done.stderr

        assert "5 to add" in printed["madang roster import class.csv --course ai --dry-run"]
        assert "5 added" in printed["madang roster import class.csv --course ai --tokens tokens.csv"]
        assert "2037-06-01 18:00 KST" in printed["madang ladder show course"]
        assert "at worst" in printed["madang ladder run course --matches 12"]
        assert "at worst" in printed["madang season final course --dry-run"]
        assert "the final of season spring (closed)" in printed["madang leaderboard course --season spring"]
        ada, minsu, seoyeon, alan, formula = rows(tmp_path / "grades.csv")
        assert (minsu["name"], minsu["id"], minsu["team"], minsu["bot"]) == (
            "김민수",
            "20270002",
            "Comets",
            "Comets/mybot",
        )
        assert (seoyeon["rank"], seoyeon["elo"]) == (minsu["rank"], minsu["elo"])
        assert ada["matches"] == minsu["matches"] == "24"
        assert float(ada["low"]) < float(ada["elo"]) < float(ada["high"])
        assert float(ada["vs house/random"]) > 0.5
        assert (alan["email"], alan["bot"], alan["rank"], formula["name"]) == ("alan@example.edu", "", "", "'=1+1")
        moodle = {row["ID number"]: row["Bot project"] for row in rows(tmp_path / "moodle.csv")}
        assert moodle == {row["id"]: row["points"] for row in (ada, minsu, seoyeon, alan, formula)}
        assert float(ada["points"]) >= 50 and alan["points"] == "0"

        student = {"cwd": tmp_path, "env": {"MADANG_CONFIG_DIR": str(tmp_path / "student")}}
        login = blocks("text")[0].replace("HOST:PORT", site.address).replace("TOKEN", tokens["이서연"])
        madang(*shlex.split(login)[1:], **student)
        shown = madang("rubric", "show", "course", "--season", "spring", **student).stdout
        assert f"Comets/mybot has {minsu['points']} of 100 points." in shown
        assert sys.platform == "win32" or (tmp_path / "tokens.csv").stat().st_mode & 0o077 == 0
        assert not [token for token in (site.admin_token, *tokens.values()) if token in site.process.output()]


@pytest.mark.long
@pytest.mark.timeout(600)
def test_commands_refuse_in_one_line_and_lose_no_token(tmp_path):
    with Site(tmp_path) as site:
        here = {"cwd": tmp_path, "env": {"MADANG_DATA": str(site.data)}}
        site.add_ladder("main")
        (tmp_path / "class.csv").write_text("name\nAda\n")
        (tmp_path / "tokens.csv").write_text("earlier tokens")
        assert "exists" in refusal("roster", "import", "class.csv", "--tokens", "tokens.csv", **here)
        [ada] = json.loads(madang("roster", "import", "class.csv", "--json", **here).stdout)
        assert "Only staff" in refusal("ladder", "pause", "main", "--token", ada["token"], status=1, **here)
        assert "Did you mean 'main'" in refusal("leaderboard", "mian", **here)
        assert "cannot be -5" in refusal("ladder", "edit", "main", "--move-ms", "-5", **here)

        lonely = madang("ladder", "run", "main", "--matches", "3", "--patience", "0.5", status=1, **here)
        assert "No bot is entered" in lonely.stderr.splitlines()[-1]
        assert not site.call("GetLadder", ladder="main").ladder.rounds

        madang("user", "token", **here)  # The admin's own: commands on this machine must go on working.
        assert "Ada" in madang("user", "list", **here).stdout
