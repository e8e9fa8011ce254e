"""What the pages say, on a ladder with made-up results."""

import csv
import io
import re
import socket

import pytest
from sqlalchemy import select

from madang.errors import MadangError
from madang_games.replay import verify
from madang_ladder.contests import results
from madang_ladder.site import Caller
from madang_ladder.store import lookup, schema
from madang_ladder.web.charts import Scale
from tests.web.filled import fill, ladder_alone
from tests.web.visitor import Visitor


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    with ladder_alone(
        tmp_path_factory.mktemp("data"), public_address="cs.example:50051", site_name="CS <101>"
    ) as ladder:
        fill(ladder, "과제", bots=14, rounds=3, matches_a_round=40, cron="0 3 * * *", timezone="Asia/Seoul")
        yield ladder


@pytest.fixture
def visitor(ladder):
    with Visitor(ladder.web) as visitor:
        yield visitor


def test_home_has_the_ladders_their_next_round_and_this_servers_address(visitor):
    words = visitor.words("/")
    assert re.search(r"Next round \d{4}-\d\d-\d\d 03:00 KST \(Asia/Seoul", words)
    assert "--server cs.example:50051" in words
    assert "--ladder 과제" in words
    assert "CS &lt;101&gt;" in visitor.get("/").text


def test_standings_and_their_csv_are_the_leaderboard(ladder, visitor):
    _, board = results.leaderboard(ladder.site, Caller(), "과제")
    words = visitor.words("/ladders/과제")
    for one in board.standings:
        assert f"{one.rank} {one.version.bot}" in words
        assert f"{round(one.elo)} {round(one.low)} to {round(one.high)}" in words
    rows = csv.DictReader(io.StringIO(visitor.get("/ladders/과제/standings.csv").content.decode("utf-8-sig")))
    assert [(row["bot"], float(row["elo"])) for row in rows] == [
        (one.version.bot, round(one.elo, 1)) for one in board.standings
    ]


def test_a_round_compares_its_ranks_with_the_round_before(ladder, visitor):
    with ladder.site.database.read() as db:
        rows = db.execute(select(schema.history).where(schema.history.c.round_id.in_([1, 2]))).all()
        names = lookup.versions_by_id(db, (row.version_id for row in rows))
    was = {row.version_id: row.rank for row in rows if row.round_id == 1}
    words = visitor.words("/ladders/과제/rounds/2")
    moved = [row for row in rows if row.round_id == 2 and row.rank != was[row.version_id]]
    assert moved
    for row in moved:
        by = was[row.version_id] - row.rank
        assert f"{row.rank} {'▲' if by > 0 else '▼'} {abs(by)} {names[row.version_id].bot} " in words
    gaps = [int(gap) for gap in re.findall(r"rated (\d+) higher", words)]
    assert gaps and gaps == sorted(gaps, reverse=True) and gaps[-1] >= 50


def test_worst_losses_come_first_and_pages_go_on(ladder, visitor):
    with ladder.site.database.read() as db:
        its = select(schema.versions.c.id).where(schema.versions.c.bot_id == lookup.find_bot(db, "house/basic"))
        query = select(schema.matches.c.id).join(schema.seats).where(schema.seats.c.version_id.in_(its))
        worst = db.scalars(query.where(schema.seats.c.change < 0).order_by(schema.seats.c.change)).all()
    assert len(worst) > 10
    pages = (visitor.get(f"/bots/house/basic?matches=losses&page={page}").text for page in range(4))
    assert re.findall(r'href="/matches/(\w+)"', "".join(pages)) == worst
    assert "No such matches" in visitor.words("/bots/house/basic?matches=strikes")


def test_a_record_can_be_verified_and_taken_away(visitor):
    match_id = re.search(r'href="/matches/(\w+)"', visitor.get("/").text)[1]
    verify(visitor.get(f"/matches/{match_id}.json").json())
    assert "attachment" in visitor.get(f"/matches/{match_id}.html").headers["content-disposition"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/ladders/과재", 404, "Choose from: 과제"),
        ("/ladders/과제?season=9", 404, "Unknown season"),
        ("/ladders/과제/rounds/9", 404, "It has had 3 rounds"),
        ("/ladders/과제/rounds/" + "9" * 30, 400, "whole number"),
        ("/ladders/과제?grid=-1", 400, "whole number"),
        ("/bots/ada/gredy", 404, "Did you mean 'ada/greedy'"),
        ("/bots/ada/greedy?matches=best", 400, "Choose from: newest"),
        ("/matches/<script>%00", 404, "There is no match '<script>"),
        ("/matches/nothing.json", 404, "There is no match"),
        ("/games/chess/view.js", 404, "Unknown game"),
        ("/play/123", 404, "no such practice match"),
        ("/nowhere/at/all", 404, "/ladders/NAME"),
    ],
)
def test_a_wrong_address_gets_help(visitor, path, status, words):
    assert words in visitor.words(path, status)
    assert "<script>" not in visitor.get(path).text


def test_refreshes_share_a_rendering_that_names_nobody(ladder, visitor):
    visitor.sign_in(ladder.admin_token)
    assert 'data-user="admin"' in visitor.get("/").text
    assert 'data-user=""' in visitor.get("/", headers={"x-refresh": "1"}).text


def test_every_answer_has_the_policy(visitor):
    for path in ("/", "/static/site.js", "/nowhere", "/healthz"):
        policy = visitor.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_a_new_site_says_how_to_begin(tmp_path):
    with ladder_alone(tmp_path) as ladder, Visitor(ladder.web) as visitor:
        assert "No ladders yet" in visitor.words("/")


def test_a_port_in_use_is_named(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(MadangError, match="Choose another with --web-port"),
        ladder_alone(tmp_path, web_port=taken.getsockname()[1]),
    ):
        pass


@pytest.mark.parametrize("values", [[], [1500, 1500], [1499.5, 1503], [-120, 2900]])
def test_a_scale_has_a_few_ticks_within_it(values):
    scale = Scale.around(values)
    assert 2 <= len(scale.ticks) <= 8
    assert all(scale.low <= tick <= scale.high for tick in scale.ticks)
