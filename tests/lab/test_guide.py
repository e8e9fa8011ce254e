"""Follows docs/author.md to the letter."""

import shutil

import pytest

from tests.support.commands import json_lines, madang
from tests.support.manual import apply_diff, blocks, commands, walk_through
from tests.support.site import Site


@pytest.mark.long
@pytest.mark.timeout(900)
def test_the_guide_leads_from_new_to_a_rated_bot(tmp_path):
    home, printed = tmp_path / "home", {}
    home.mkdir()
    settings = {"MADANG_CONFIG_DIR": str(tmp_path / "config")}
    with Site(tmp_path / "site", "--trust-uploads") as site:
        site.add_ladder("practice", players=4, house=("basic", "random"))
        given = {"HOST:PORT": site.address, "TOKEN": site.add_user("ada")}
        for kind, block in blocks(walk_through("author")):
            if kind == "diff":
                apply_diff(home / "mybot/bot.py", block)
            elif kind == "text":  # What the command before it prints.
                assert block.strip() in list(printed.values())[-1]
            for words in commands(block, given) if kind == "sh" else ():
                match words:
                    case ["cp", "-r", source, target]:
                        shutil.copytree(home / source, home / target)
                    case ["madang", command, *rest]:
                        printed[command] = madang(command, *rest, cwd=home, env=settings, timeout=600).stdout
                        if command == "submit":
                            site.play("practice", 2)
                    case _:
                        pytest.fail(f"No way to run: {words}")
    assert {"new", "check", "match", "compare", "rerun", "submit"} <= set(printed)
    assert "ada/mybot" in printed["leaderboard"]
    assert "ada/mybot" in {row["bot"] for row in json_lines((home / "training.jsonl").read_text())}
    assert (home / "first.html").exists() and list((home / "differences").glob("*.html"))
