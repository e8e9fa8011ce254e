"""The example of docs/plugins.md, installed by pip and played through the commands."""

import json
import re
import shutil
import subprocess
import sys
import urllib.request

import pytest

from tests.support.commands import ROOT, json_lines, madang, write
from tests.support.manual import blocks_in, page
from tests.support.site import Site

EXAMPLE = ROOT / "docs" / "examples" / "kuhn-poker"
GUIDE = page("plugins")


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(EXAMPLE, folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder / "site", source], check=True
    )
    return {"PYTHONPATH": str(folder / "site")}


def test_the_example_is_as_the_guide_says():
    source = (EXAMPLE / "kuhn_poker.py").read_text(encoding="utf-8")
    assert blocks_in("toml", GUIDE)[0] in (EXAMPLE / "pyproject.toml").read_text(encoding="utf-8")
    assert len(source.splitlines()) < 150


def test_it_passes_the_check(env):
    assert "passes" in madang("games", "kuhn-poker", "--check", env=env).stdout


def test_match_verify_and_replay(env, tmp_path):
    bot = write(tmp_path / "bot.py", re.search(r"```python\n(import madang\n.*?)```", GUIDE, re.DOTALL)[1])
    file = tmp_path / "poker.jsonl"
    madang("match", "kuhn-poker", bot, "house:random", "-n", 4, "-o", "hands=5", "--out", file, env=env)
    for record in json_lines(file.read_text()):
        assert [seat["strikes"] + seat["forfeited"] for seat in record["seats"]] == [0, 0]
        assert sum(seat["score"] for seat in record["seats"]) == 0
    assert "4 records play again" in madang("verify", file, env=env).stdout
    assert madang("replay", file, "--match", 1, env=env).stdout.count("is dealt the") == 10
    assert madang("replay", file, "--match", 1, "--seat", 0, env=env).stdout.count("is dealt the") == 5


@pytest.mark.long
def test_a_ladder(env, tmp_path):
    bot = write(tmp_path / "bot.py", re.search(r"```python\n(import madang\n.*?)```", GUIDE, re.DOTALL)[1])
    with Site(tmp_path, env=env) as site:
        site.run("ladder", "create", "poker", "--game", "kuhn-poker", "--players", 2, "--house", "random")
        site.connect(bot, site.add_user("ada"), "--name", "kings", "--ladder", "poker")
        site.run("ladder", "run", "poker", "--matches", 6)
        standings = json.loads(site.run("leaderboard", "poker", "--json").stdout)
        records = site.run("matches", "poker", "--json").stdout
        with urllib.request.urlopen(f"{site.web.rstrip('/')}/matches/{json_lines(records)[0]['id']}") as page:
            assert "Kuhn poker" in page.read().decode()
    assert {row["bot"]: row["matches"] for row in standings} == {"ada/kings": 6, "house/random": 6}
    assert not any(seat["strikes"] for record in json_lines(records) for seat in record["seats"])
    assert "6 records play again" in madang("verify", "-", input=records, env=env).stdout
