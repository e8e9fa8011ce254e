"""Follows the guides word for word. The author's and the organiser's are in tests/lab and tests/ladder."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, madang, write
from tests.support.manual import apply_diff, blocks_in, commands, page, section, walk_through
from tests.support.packages import Python
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


def test_the_game_maker_goes_from_an_idea_to_a_students_bot(tmp_path):
    require("bwrap", "java")
    make, change, open_ladder, enter = blocks_in("sh", walk_through("plugins"))
    maker, student = Python(tmp_path / "maker"), Python(tmp_path / "student")
    printed = {}
    for program, *words in commands(make + change):
        if program == "pip":
            maker.install(*words[1:], cwd=tmp_path)
        else:
            printed[words[0]] = maker.run(*words, cwd=tmp_path).stdout
    assert "passes" in printed["games"] and "Seat 0, share" in printed["balance"] and (tmp_path / "match.html").exists()

    site = Site(tmp_path / "site")
    site.command = maker.madang
    with site:
        token = [maker.run(*words[1:], env=site.as_user()).stdout.strip() for words in commands(open_ladder)][-1]
        own = {"MADANG_CONFIG_DIR": str(tmp_path / "config")}
        for _, *words in commands(enter, {"HOST:PORT": site.address, "TOKEN": token}):
            student.run(*words, env=own, cwd=tmp_path, input="y\n")
        assert "ada/mybot" in site.run("leaderboard", "class").stdout


def test_the_operator_backs_a_site_up_and_serves_the_copy(tmp_path):
    require("bwrap")
    [block] = blocks_in("sh", walk_through("operator"))
    site = Site(tmp_path)
    site.data = tmp_path / "madang-data"
    with site:
        for _, *words in commands(block):
            madang(*words, cwd=tmp_path, timeout=300)
        records = site.records("spring")
    site.data = tmp_path / "copy"
    with site:
        assert site.records("spring") == records and len(records) == 6
        assert "mybot" in site.run("versions").stdout


def test_the_contributor_makes_a_first_change(tmp_path):
    """In a copy of the checkout, which goes before the one that the guide's first command has installed."""
    guide, copy = walk_through("contributing"), tmp_path / "madang"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "node_modules", "target"))
    apply_diff(copy / re.search(r"in `(\S+\.py)`", guide)[1], *blocks_in("diff", guide))
    folders = [str(copy / folder) for folder in ("clients/python", "clients/house", "ladder", "server")]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(folders), "PATH": path}
    (copy / "docs/reference/commands.md").unlink()
    for words in commands(*blocks_in("sh", guide)):
        subprocess.run(words, cwd=copy, env=env, check=True)
    assert "`madang match`" in (copy / "docs/reference/commands.md").read_text(encoding="utf-8")


def test_grpcurl_needs_no_proto_file(tmp_path):
    require("grpcurl")
    [block] = blocks_in("sh", section(page("protocol"), "grpcurl"))
    with Site(tmp_path, "--private") as site:
        site.add_ladder("spring", house=["basic"])
        lines = commands(block, {"HOST:PORT": site.address, "TOKEN": site.add_user("ada")})
        services, fields, answer = (subprocess.check_output(words, text=True) for words in lines)
    assert "madang.v1.ArenaService" in services and "string ladder = 1" in fields
    assert [row["bot"] for row in json.loads(answer)["standings"]] == ["house/basic"]


def test_the_readmes_first_bot_plays(tmp_path):
    text = section((ROOT / "README.md").read_text(encoding="utf-8"), "A first bot")
    write(tmp_path / "bot.py", *blocks_in("python", text))
    for _, *words in commands(*blocks_in("sh", text)):
        madang(*words, cwd=tmp_path, timeout=300)
    assert (tmp_path / "replay.html").exists()
