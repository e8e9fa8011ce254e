"""madang demo, as a newcomer sees it."""

import json
import re
import subprocess
from statistics import mean
from types import SimpleNamespace

import httpx
import pytest

from madang_cli.play.demo_bots import DOZEN
from tests.support.commands import MADANG, json_lines, madang, wait_for

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("demo"), pytest.mark.timeout(400)]

GAMES = ("no-thanks", "astro-race")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    log = tmp_path_factory.mktemp("demo") / "output"
    with log.open("wb") as file:
        process = subprocess.Popen([*MADANG, "demo"], stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        wait_for(lambda: "Ctrl-C" in log.read_text("utf-8") or process.poll() is not None, log.read_text, seconds=300)
        said = log.read_text("utf-8")
        assert process.poll() is None, said
        server, token = re.search(r"--server (\S+)\s+--token\s+(\S+)", said).groups()
        with httpx.Client(base_url=re.search(r"browser: (\S+)", said)[1], trust_env=False, timeout=60) as browser:
            yield SimpleNamespace(said=said, browser=browser, env={"MADANG_SERVER": server, "MADANG_TOKEN": token})
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text("utf-8")


def board(demo, ladder):
    return {row["bot"]: row for row in json.loads(madang("leaderboard", ladder, "--json", env=demo.env).stdout)}


def test_a_live_match_is_on_the_first_page_even_while_the_other_ladders_are_busy(demo):
    for _ in range(10):
        [link] = re.findall(r'href="([^"]+)">Watch a match in slow-motion', demo.browser.get("/").text)
    assert demo.browser.get(link).status_code == 200


@pytest.mark.parametrize("game", GAMES)
def test_a_dozen_bots_differ_in_strength_and_their_ratings_keep_moving(demo, game):
    before = board(demo, game)
    elos = [before[f"house/{name}"]["elo"] for name in DOZEN]
    assert len(before) == 12 and mean(elos[:4]) > mean(elos[-4:]) + 50
    wait_for(lambda: any(row["elo"] != before[bot]["elo"] for bot, row in board(demo, game).items()))
    for record in json_lines(madang("matches", game, "--json", env=demo.env).stdout):
        assert len({seat["bot"] for seat in record["seats"]}) == 4
        assert not any(seat["strikes"] for seat in record["seats"])


def test_the_cup_has_a_winner_and_its_addresses_open(demo):
    cup = json.loads(madang("cup", "show", "demo-cup", "--json", env=demo.env).stdout)
    assert len(cup["entries"]) == 12 and f"won by {cup['winner']}" in demo.said
    assert not any(table["fillers"] for one in cup["rounds"] for table in one["tables"])
    bracket, presenter = re.findall(r"http\S+/cups/\S+", demo.said)
    assert cup["winner"].removeprefix("house/") in demo.browser.get(bracket).raise_for_status().text
    demo.browser.get(presenter).raise_for_status()
