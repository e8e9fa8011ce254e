"""Ladders of OpenSpiel's games on a real server, with bots of known strength."""

import json

import pytest

from tests.operations.test_workers import SiteWithWorkers
from tests.support.commands import json_lines
from tests.support.services import Redis
from tests.support.site import Site
from tests.support.toolchains import require

pytestmark = pytest.mark.long

HANABI = r'''
import re, madang

class Bot(madang.Bot):
    plays_left = PLAYS

    def play(self, turn):
        """Plays a card that must fit while it has plays left, else hints at one that does."""
        text, legal = madang.observation(turn)["text"], list(turn.legal_actions)
        piles = dict(re.findall(r"([A-Z])(\d)", text.split("Fireworks:")[1].splitlines()[0]))
        own, partner = (re.findall(r"(\S\S) \|\| (\S\S)\|([A-Z]+)(\d+)", hand) for hand in text.split("-----"))
        fits = lambda color, rank: int(piles[color]) + 1 == int(rank)
        sure = [all(fits(color, rank) for color in colors for rank in ranks) for *_, colors, ranks in own]
        if self.plays_left and any(sure):
            self.plays_left -= 1
            return f"(play {sure.index(True)})"
        wishes = []
        for (color, rank), _, colors, ranks in partner:
            if fits(color, rank):
                wishes += [f"(reveal player +1 rank {rank})"] * (len(ranks) > 1)
                wishes += [f"(reveal player +1 color {color.lower()})"] * (len(colors) > 1)
        return next(action for action in [*wishes, "(discard 0)", legal[-1]] if action in legal)

madang.run(Bot)
'''
PLAYS = {"good": 3, "fair": 1, "poor": 0}
"""The most cards that each plays in a match. Nearly every deal allows that many, so luck cannot change their order."""
SMALL = ("--game", "openspiel:hanabi", "--players", 2, "-o", "colors=3", "-o", "ranks=3", "--move-ms", 30_000)


def add_authors(site):
    for name, plays in PLAYS.items():
        (site.folder / f"{name}.py").write_text(HANABI.replace("PLAYS", str(plays)))
    return {name: site.add_user(name) for name in PLAYS}


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def site_with_worker(tmp_path):
    require("bwrap")
    with Redis() as redis, SiteWithWorkers(tmp_path, redis) as site:
        site.worker()
        yield site


def test_mixed_partners_in_hanabi_are_put_in_order(site):
    site.run("ladder", "create", "mixed", *SMALL)
    for name, token in add_authors(site).items():
        site.connect(site.folder / f"{name}.py", token, "--name", "live", "--ladder", "mixed")
    site.play("mixed", 120)
    rows = json.loads(site.run("leaderboard", "mixed", "--json").stdout)
    assert [row["bot"] for row in rows] == [f"{name}/live" for name in PLAYS]
    assert all(0 < row["score_low"] < row["score"] < row["score_high"] < 9 for row in rows)
    assert "Mean score" in site.run("leaderboard", "mixed").stdout
    assert "Mean score" in site.run("history", "mixed", "good/live").stdout
    grades = json.loads(site.run("grades", "mixed", "--json").stdout)
    assert [grade["score"] for grade in grades] == [row["score"] for row in rows]


def test_uploaded_copies_play_hanabi_with_themselves_on_a_worker(site_with_worker):
    site, tokens = site_with_worker, add_authors(site_with_worker)
    site.run("ladder", "create", "copies", *SMALL, "--partners", "copies")
    for name in ("good", "poor"):
        site.run("submit", site.folder / f"{name}.py", "--ladder", "copies", token=tokens[name])
    for record in site.play("copies", 8):
        assert record["seats"][0]["bot"] == record["seats"][1]["bot"]
    assert [row.bot for row in site.call("GetLeaderboard", ladder="copies").standings] == ["good/good", "poor/poor"]
    [record] = json_lines(site.run("challenge", "good", "-n", 1, "--json", token=tokens["good"]).stdout)
    assert [seat["bot"] for seat in record["seats"]] == ["good/good"] * 2
