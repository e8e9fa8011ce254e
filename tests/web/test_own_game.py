"""A lecturer's own games on a real server, and students who have only Madang and a token."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from uv import find_uv_bin

from tests.support.commands import ROOT, json_lines, madang, refusal, write
from tests.support.packages import Python
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

MARKUP = "<img src=x onerror=alert(1)>"
VARIANT = """
from dataclasses import replace
from pathlib import Path

import kuhn_poker
from variant_words import TITLE

RULES = (Path(__file__).parent / "variant.md").read_text()
GAME = replace(kuhn_poker.GAME, id="variant", title=TITLE, rules=RULES)
"""
PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "Variant.Game"
version = "2.0"
dependencies = ["madang", "kuhn-poker", "numpy"]
entry-points."madang.games" = { variant = "variant:GAME" }
[tool.hatch.build.targets.wheel]
include = ["variant*"]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """guess-sum and variant are editable, kuhn-poker was installed by path, and liars-dice from a wheel."""
    folder = tmp_path_factory.mktemp("lecturer")
    madang("new-game", folder / "guess-sum")
    (variant := folder / "variant").mkdir()
    files = {"variant.py": VARIANT, "variant_words.py": f"TITLE = {MARKUP!r}", "variant.md": MARKUP}
    for name, text in (files | {"pyproject.toml": PROJECT, "solution.py": "# Not for students."}).items():
        write(variant / name, text)
    examples = shutil.copytree(ROOT / "docs" / "examples", folder / "examples")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=examples / "liars-dice", check=True)
    server = Python(folder / "venv")
    server.install("-e", folder / "guess-sum", "-e", variant, examples / "kuhn-poker", *examples.glob("*/dist/*.whl"))
    site = Site(folder, "--trust-uploads")
    site.command, site.python = server.madang, server
    with site:
        site.token = site.add_user("ada")
        yield site


def test_from_new_game_to_a_ladder_a_replay_and_practice(site, page, tmp_path):
    require("javascript")
    site.run("ladder", "create", "class", "--game", "guess-sum", "--players", 2, "--house", "random")
    ada, env = Python(tmp_path / "venv"), {"MADANG_CONFIG_DIR": str(tmp_path / "config")}
    ada.run("login", "--server", site.address, "--token", site.token, env=env)
    new = ("new", tmp_path / "snake", "--game", "guess-sum")
    assert "madang games guess-sum --install" in ada.run(*new, env=env, status=2).stderr

    asked = ada.run("games", "guess-sum", "--install", env=env, input="n\n", status=1).stderr
    assert "Nothing was installed" in asked and not list(ada.packages.glob("guess*"))
    sha256 = re.search(r"guess_sum-1.0-py3-none-any.whl.*SHA-256 (\w{64}).*Install it\?", asked, re.DOTALL)[1]
    ada.run("games", "guess-sum", "--install", env=env, input="y\n")
    ada.run(*new, env=env)
    ada.run("check", tmp_path / "snake", "--game", "guess-sum", "--move-ms", 20_000, env=env)

    page.goto(f"{site.web}/sign-in")
    page.get_by_label("Your token").fill(site.token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Ladders").click()
    page.get_by_role("link", name="Guess sum").first.click()
    for words in "the nearest guess wins", "Rounds in a match", '"legal_actions": ["guess', sha256:
        expect(page.locator("main")).to_contain_text(words)
    with page.expect_download() as download:
        page.get_by_role("link", name="JavaScript").click()
    download.value.save_as(tmp_path / "script.zip")
    for name, bot in ("snake", "snake"), ("script", "script.zip"):
        ada.run("submit", tmp_path / bot, "--name", name, "--ladder", "class", env=env)
    records = site.play("class", 6)
    seats = [seat for record in records for seat in record["seats"]]
    assert {seat["bot"] for seat in seats} == {"ada/snake", "ada/script", "house/random"}
    assert not any(seat["strikes"] or seat["forfeited"] for seat in seats)

    page.goto(f"{site.web}/matches/{records[0]['id']}")
    page.get_by_role("button", name="Last step").click()
    expect(page.locator(".board")).to_contain_text("Round 4")
    page.get_by_role("link", name="About the game").click()
    page.get_by_label("Seats").select_option("2")
    page.get_by_label("Variant").select_option("one-round")
    page.get_by_role("button", name="Play Guess sum").click()
    page.locator(".board [data-action]").first.click()
    expect(page.locator(".board")).to_contain_text("The dice last shown")
    expect(page.locator(".board [data-action]")).to_have_count(0)


def test_uv_installs_a_variant_with_its_parent_and_nothing_else_of_its_project(site, tmp_path):
    ada = Python(tmp_path / "venv", with_pip=False)
    (ada.packages / "numpy-2.0.dist-info").mkdir()  # uv does not look at borrowed packages, and must fetch none.
    write(ada.packages / "numpy-2.0.dist-info" / "METADATA", "Metadata-Version: 2.1\nName: numpy\nVersion: 2.0\n")
    env = site.as_user(site.token) | {"PATH": f"{Path(find_uv_bin()).parent}{os.pathsep}/usr/bin", "UV_OFFLINE": "1"}
    done = ada.run("games", "variant", "--install", "--yes", "--json", env=env)
    names = [wheel["name"] for wheel in json.loads(done.stdout)["wheels"]]
    assert names == ["variant_game-2.0-py2.py3-none-any.whl", "kuhn_poker-1.0-py3-none-any.whl"]
    assert "as wheels: numpy\n" in done.stderr
    ours = {path.name for path in ada.packages.glob("[ksv]*.*") if path.is_file()}
    assert ours == {"kuhn_poker.py", "variant.py", "variant.md", "variant_words.py"}

    for _ in range(2):  # The second time puts the server's rules back, though the version is the same.
        ada.run("games", "liars-dice", "--install", "--yes", env=env)
        rules = ada.packages / "liars_dice.py"
        assert rules.read_bytes() == (ROOT / "docs/examples/liars-dice/liars_dice.py").read_bytes()
        rules.unlink()


def test_replay_and_export_need_no_copy_of_the_game(site, tmp_path):
    site.add_ladder("dice", "liars-dice", house=["random", "search"], options={"dice": "1"})
    match, env = site.play("dice", 2)[0]["id"], site.as_user(site.token)
    for call in ("replay", match), ("replay", match, "--seat", 1), ("export", "dice", "--bot", "house/random"):
        without, with_copy = madang(*call, env=env), site.python.run(*call, env=env)
        assert "bid" in without.stdout and (without.stdout, without.stderr) == (with_copy.stdout, with_copy.stderr)
    assert {row["bot"] for row in json_lines(without.stdout)} == {"house/random"}
    madang("replay", match, "--html", tmp_path / "match.html", env=env)
    assert (tmp_path / "match.html").read_bytes() == httpx.get(f"{site.web}/matches/{match}.html").content
    madang("replay", match, "--seat", 1, "--html", tmp_path / "seat.html", env=env)
    seen = (tmp_path / "seat.html").read_text(encoding="utf-8")
    assert "Only what seat 1 saw" in seen and '"only":1' in seen and '"only":0' not in seen
    assert "seats 0 to 1" in refusal("replay", match, "--seat", 2, env=env)


def test_a_games_text_stays_text(site, tmp_path):
    text = httpx.get(f"{site.web}/games/variant").text
    assert "<img src=x" not in text and text.count("&lt;img src=x") >= 3
    (tmp_path / "bot.zip").write_bytes(httpx.get(f"{site.web}/games/variant/starters/go.zip").content)
    assert "variant-go/bot.go" in zipfile.ZipFile(tmp_path / "bot.zip").namelist()
    assert httpx.get(f"{site.web}/games/variant/starters/cobol.zip").status_code == 404


def test_a_private_courses_game_is_hidden_with_it(site):
    site.run("course", "create", "exam", "--private")
    for name, game in ("final", "kuhn-poker"), ("warm-up", "no-thanks"):
        site.run("ladder", "create", name, "--game", game, "--players", 2, "--course", "exam")
    for path in "", "/view.js", "/starters/python.zip":
        assert httpx.get(f"{site.web}/games/kuhn-poker{path}").status_code == 404
    for path in "/", "/play", "/games/kuhn":
        assert "kuhn-poker" not in httpx.get(site.web + path).text
    assert "warm-up" not in httpx.get(f"{site.web}/games/no-thanks").raise_for_status().text
    install = ("games", "kuhn-poker", "--install")
    assert "Unknown game" in refusal(*install, env=site.as_user(site.token))
    assert "SHA-256" in site.run(*install, status=1).stderr
    assert "needs a token" in refusal("games", "guess-sum", "--install", "--server", site.address, status=1)
